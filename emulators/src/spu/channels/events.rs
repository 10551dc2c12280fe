//! Events, which wait until they are acknowledged, and the decrementer, which raises one.

/// The decrementer counts a PlayStation 3's time base, which ticks about this many times more slowly than its
/// clock. An instruction is taken to last one cycle, so that every run is the same.
pub const INSTRUCTIONS_PER_TICK: u64 = 40;

/// How many instructions the decrementer takes to come round.
const PERIOD: u64 = INSTRUCTIONS_PER_TICK << u32::BITS;

/// Its value is its bit in the status and the mask.
#[derive(Clone, Copy)]
pub enum Event {
    TagStatus = 0x1,
    ListStall = 0x2,
    QueueHasRoom = 0x8,
    MailArrived = 0x10,
    Timer = 0x20,
    InterruptMailTaken = 0x40,
    MailTaken = 0x80,
    Signal2 = 0x100,
    Signal1 = 0x200,
    ReservationLost = 0x400,
    Synchronised = 0x1000,
}

#[derive(Clone, Default)]
pub struct Events {
    pending: u32,
    mask: u32,
    /// Whether an event in the mask has been pending since the status was read.
    has_news: bool,
    /// The decrementer, in instructions.
    countdown: u64,
    is_counting: bool,
}

impl Events {
    pub fn raise(&mut self, event: Event) {
        self.has_news |= event as u32 & self.mask & !self.pending != 0;
        self.pending |= event as u32;
    }

    pub fn has_news(&self) -> bool {
        self.has_news
    }

    /// A wait that the decrementer will end skips the time until it does.
    pub fn read_status(&mut self) -> Option<u32> {
        let timer_is_news = Event::Timer as u32 & self.mask & !self.pending != 0;
        if !self.has_news && self.is_counting && timer_is_news {
            self.pass_time(self.instructions_to_timer());
        }
        std::mem::take(&mut self.has_news).then_some(self.pending & self.mask)
    }

    pub fn mask(&self) -> u32 {
        self.mask
    }

    pub fn set_mask(&mut self, mask: u32) {
        self.mask = mask;
        self.has_news |= self.pending & mask != 0;
    }

    /// To acknowledge the decrementer's event while it is masked stops the decrementer.
    pub fn acknowledge(&mut self, events: u32) {
        self.is_counting &= events & !self.mask & Event::Timer as u32 == 0;
        self.pending &= !events;
        self.has_news |= self.pending & self.mask != 0;
    }

    pub fn decrementer(&self) -> u32 {
        (self.countdown / INSTRUCTIONS_PER_TICK) as u32
    }

    pub fn start_decrementer(&mut self, ticks: u32) {
        self.countdown = (u64::from(ticks) + 1) * INSTRUCTIONS_PER_TICK - 1;
        self.is_counting = true;
    }

    /// The event comes when the decrementer goes below zero.
    pub fn instructions_to_timer(&self) -> u64 {
        if self.is_counting { self.countdown + 1 } else { u64::MAX }
    }

    /// No more than [`Events::instructions_to_timer`].
    pub fn pass_time(&mut self, instructions: u64) {
        if self.is_counting {
            if instructions > self.countdown {
                self.countdown += PERIOD;
                self.raise(Event::Timer);
            }
            self.countdown -= instructions;
        }
    }
}
