//! Events and interrupts, by which a timer or a channel end that is ready sends its owner to a vector.

use super::resources::Resource;
use super::{Outcome, Status, Tile, Wait};
use crate::xcore::RAM_BASE;
use crate::xcore::registers::{ED, PC, SR, sr};

#[derive(Clone, Copy, Default)]
pub struct Trigger {
    /// The thread that last used the resource.
    pub owner: usize,
    pub is_enabled: bool,
    pub interrupts: bool,
    pub vector: u32,
    /// What goes in ed, in place of the resource's id. The chip keeps only an offset into its memory.
    pub environment: Option<u16>,
}

impl Tile {
    pub(super) fn trigger(&mut self, resource: Resource) -> Outcome<&mut Trigger> {
        match resource {
            Resource::Timer(number) => Ok(&mut self.timers[number].trigger),
            Resource::ChannelEnd(number) => Ok(&mut self.channel_ends[number].trigger),
            other => Err(other.unsuitable()),
        }
    }

    /// Whether it would fire if its resource were ready.
    pub(super) fn is_armed(&self, trigger: &Trigger) -> bool {
        let permission = if trigger.interrupts { sr::INTERRUPTS_ENABLED } else { sr::EVENTS_ENABLED };
        let owner = &self.threads[trigger.owner];
        trigger.is_enabled
            && owner.registers[SR] & permission != 0
            && !matches!(owner.status, Status::Free | Status::Waiting(Wait::Start))
    }

    /// In order of priority, each with whether its resource is ready.
    pub(super) fn armed_triggers(&self) -> impl Iterator<Item = (Resource, Trigger, bool)> {
        let timers = self.timers.iter().map(|(number, timer)| {
            (Resource::Timer(number), timer.trigger, timer.ticks_until_ready(self.time) == 0)
        });
        let ends = (self.channel_ends.iter())
            .map(|(number, end)| (Resource::ChannelEnd(number), end.trigger, !end.buffer.is_empty()));
        timers.chain(ends).filter(|(_, trigger, _)| self.is_armed(trigger))
    }

    /// Each that fires disarms its owner's others of the same sort, so this ends.
    pub(super) fn fire_triggers(&mut self) {
        while let Some((resource, trigger)) = self.next_to_fire() {
            let thread = &mut self.threads[trigger.owner];
            if trigger.interrupts {
                thread.enter_kernel(thread.registers[PC]);
                thread.registers[SR] |= sr::IN_INTERRUPT;
            } else {
                thread.registers[SR] &= !(sr::EVENTS_ENABLED | sr::ENABLING_EVENTS);
            }
            thread.registers[ED] = trigger.environment.map_or(resource.id(), |it| RAM_BASE | u32::from(it));
            thread.jump(trigger.vector);
            thread.status = Status::Running;
        }
    }

    fn next_to_fire(&self) -> Option<(Resource, Trigger)> {
        self.armed_triggers()
            .find_map(|(resource, trigger, is_ready)| is_ready.then_some((resource, trigger)))
    }

    /// Disables the current thread's events, but not its interrupts.
    pub(super) fn clear_events(&mut self) {
        self.registers()[SR] &= !(sr::EVENTS_ENABLED | sr::ENABLING_EVENTS);
        let timers = self.timers.iter_mut().map(|timer| &mut timer.trigger);
        for trigger in timers.chain(self.channel_ends.iter_mut().map(|end| &mut end.trigger)) {
            trigger.is_enabled &= trigger.owner != self.current || trigger.interrupts;
        }
    }
}
