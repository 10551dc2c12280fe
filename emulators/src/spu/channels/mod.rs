//! The channels, through which a program reaches events, mailboxes, signals and DMA.
//!
//! Each has a count, of the words that can be read from it or written to it. Nothing else runs while the SPU
//! does, so an instruction that would wait for a count ends the run instead, and changes nothing.

mod dma;
mod events;
mod mfc;

use std::collections::VecDeque;

use sedge_isa::spu::Channel;

pub use self::dma::{DMA_ERROR, Storage};
pub use self::events::INSTRUCTIONS_PER_TICK;
use self::events::{Event, Events};
use self::mfc::Mfc;
use super::instruction_address;
use crate::processor::Exception;

const INBOX_CAPACITY: usize = 4;

/// One of the two signal notification registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    One,
    Two,
}

#[derive(Clone, Default)]
pub struct Channels {
    pub events: Events,
    pub takes_interrupts: bool,
    /// SRR0, which is where `iret` goes.
    pub return_address: u32,
    inbox: VecDeque<u32>,
    outbox: Option<u32>,
    interrupt_outbox: Option<u32>,
    signals: [Option<u32>; 2],
    signal_accumulates: [bool; 2],
    mfc: Mfc,
}

/// The program's side.
impl Channels {
    pub fn count(&self, number: u32) -> u32 {
        let Some(channel) = Channel::from_number(number) else { return 0 };
        match channel {
            Channel::ReadEventStatus => self.events.has_news().into(),
            Channel::ReadSignal1 => self.signals[Signal::One as usize].is_some().into(),
            Channel::ReadSignal2 => self.signals[Signal::Two as usize].is_some().into(),
            Channel::ReadMailbox => self.inbox.len() as u32,
            Channel::WriteMailbox => self.outbox.is_none().into(),
            Channel::WriteInterruptMailbox => self.interrupt_outbox.is_none().into(),
            Channel::Command => self.mfc.room(),
            Channel::ReadTagStatus => self.mfc.tag_status.is_some().into(),
            Channel::ReadListStallStatus => self.mfc.stalled_tags.is_some().into(),
            Channel::ReadAtomicStatus => self.mfc.atomic_status.is_some().into(),
            _ => 1,
        }
    }

    pub fn read(&mut self, number: u32) -> Result<u32, Exception> {
        let channel = channel(number)?;
        let word = match channel {
            Channel::ReadEventStatus => self.events.read_status(),
            Channel::ReadEventMask => Some(self.events.mask()),
            Channel::ReadDecrementer => Some(self.events.decrementer()),
            Channel::ReadMachineStatus => Some(self.takes_interrupts.into()),
            Channel::ReadSrr0 => Some(self.return_address),
            Channel::ReadSignal1 => self.signals[Signal::One as usize].take(),
            Channel::ReadSignal2 => self.signals[Signal::Two as usize].take(),
            Channel::ReadMailbox => self.inbox.pop_front(),
            Channel::ReadTagMask => Some(self.mfc.tag_mask),
            Channel::ReadTagStatus => self.mfc.tag_status.take(),
            Channel::ReadListStallStatus => self.mfc.stalled_tags.take(),
            Channel::ReadAtomicStatus => self.mfc.atomic_status.take(),
            _ => return Err(Exception::Illegal("the channel cannot be read")),
        };
        word.ok_or(Exception::Blocked(channel.name()))
    }

    pub fn write(&mut self, number: u32, word: u32, storage: &mut Storage) -> Result<(), Exception> {
        let channel = channel(number)?;
        let is_full = self.count(number) == 0;
        match channel {
            Channel::WriteMailbox | Channel::WriteInterruptMailbox | Channel::Command if is_full => {
                return Err(Exception::Blocked(channel.name()));
            }
            Channel::WriteMailbox => self.outbox = Some(word),
            Channel::WriteInterruptMailbox => self.interrupt_outbox = Some(word),
            Channel::WriteEventMask => self.events.set_mask(word),
            Channel::WriteEventAck => self.events.acknowledge(word),
            Channel::WriteDecrementer => self.events.start_decrementer(word),
            Channel::WriteSrr0 => self.return_address = instruction_address(word),
            // Nothing is ever on its way here, so there is nothing to wait for.
            Channel::WriteSyncRequest => self.events.raise(Event::Synchronised),
            Channel::LocalAddress => self.mfc.parameters.local = word,
            Channel::AddressHigh => self.mfc.parameters.high = word,
            Channel::AddressLow => self.mfc.parameters.low = word,
            Channel::Size => self.mfc.parameters.size = word,
            Channel::Tag => self.mfc.parameters.tag = word,
            Channel::WriteTagMask => self.mfc.tag_mask = word,
            Channel::WriteTagUpdate => self.mfc.request_tag_status(word, &mut self.events)?,
            Channel::Command => self.with_mfc(|mfc, events| mfc.issue(word, storage, events))?,
            Channel::WriteListStallAck => self.with_mfc(|mfc, events| mfc.resume(word, storage, events))?,
            _ => return Err(Exception::Illegal("the channel cannot be written")),
        }
        Ok(())
    }

    /// A change that fails leaves the channels as they were, though a list may have moved some of its data.
    fn with_mfc(
        &mut self,
        change: impl FnOnce(&mut Mfc, &mut Events) -> Result<(), Exception>,
    ) -> Result<(), Exception> {
        let (mut mfc, mut events) = (self.mfc.clone(), self.events.clone());
        change(&mut mfc, &mut events)?;
        (self.mfc, self.events) = (mfc, events);
        Ok(())
    }
}

/// The other side.
impl Channels {
    pub fn write_mailbox(&mut self, word: u32) -> bool {
        if self.inbox.is_empty() {
            self.events.raise(Event::MailArrived);
        }
        let has_room = self.inbox.len() < INBOX_CAPACITY;
        if has_room {
            self.inbox.push_back(word);
        }
        has_room
    }

    pub fn read_mailbox(&mut self) -> Option<u32> {
        self.outbox.take().inspect(|_| self.events.raise(Event::MailTaken))
    }

    pub fn read_interrupt_mailbox(&mut self) -> Option<u32> {
        self.interrupt_outbox.take().inspect(|_| self.events.raise(Event::InterruptMailTaken))
    }

    pub fn signal(&mut self, signal: Signal, bits: u32) {
        let index = signal as usize;
        let kept = self.signals[index].filter(|_| self.signal_accumulates[index]).unwrap_or(0);
        if self.signals[index].replace(kept | bits).is_none() {
            self.events.raise([Event::Signal1, Event::Signal2][index]);
        }
    }

    pub fn set_signal_accumulates(&mut self, signal: Signal, accumulates: bool) {
        self.signal_accumulates[signal as usize] = accumulates;
    }

    pub fn check_reservation(&mut self, main_memory: &[u8]) {
        self.mfc.check_reservation(main_memory, &mut self.events);
    }
}

fn channel(number: u32) -> Result<Channel, Exception> {
    Channel::from_number(number).ok_or(Exception::Illegal("there is no such channel"))
}
