//! Threads, and the synchronisers that start, meet and join them.

use sedge_isa::xcore::HALFWORD_BYTES;

use super::resources::Resource;
use super::{Halt, Outcome, THREADS, Tile, Wait};
use crate::xcore::registers::{ID, ORIGIN, PC, Registers, SR};

/// Its registers outlast its use, so that start-up code can give every thread a handler.
#[derive(Clone)]
pub struct Thread {
    pub registers: Registers,
    pub status: Status,
    /// The one whose slave it is.
    pub synchroniser: Option<usize>,
    /// When it last began to wait, since those who wait longest are served first.
    pub waits_since: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Free,
    Running,
    Waiting(Wait),
}

#[derive(Clone)]
pub struct Synchroniser {
    pub master: usize,
}

impl Thread {
    pub fn new(number: usize) -> Thread {
        let mut registers = Registers::default();
        registers[ID] = number as u32;
        Thread { registers, status: Status::Free, synchroniser: None, waits_since: 0 }
    }

    pub fn jump(&mut self, target: u32) {
        (self.registers[PC], self.registers[ORIGIN]) = (target, target);
    }

    /// Goes on after the short instruction at which it waits.
    pub fn finish_waiting(&mut self) {
        if self.status != Status::Waiting(Wait::Start) {
            self.jump(self.registers[PC].wrapping_add(HALFWORD_BYTES as u32));
        }
        self.status = Status::Running;
    }

    pub fn is_paused(&self) -> bool {
        matches!(self.status, Status::Waiting(Wait::Start | Wait::Master))
    }

    fn free(&mut self) {
        (self.status, self.synchroniser) = (Status::Free, None);
    }
}

impl Tile {
    pub(super) fn allocate_thread(&mut self, synchroniser: Option<usize>) -> Option<Resource> {
        let number = self.threads.iter().position(|thread| thread.status == Status::Free)?;
        let thread = &mut self.threads[number];
        (thread.status, thread.synchroniser) = (Status::Waiting(Wait::Start), synchroniser);
        thread.registers[SR] = 0;
        Some(Resource::Thread(number))
    }

    pub(super) fn synchroniser(&mut self, id: u32) -> Outcome<usize> {
        match self.resource(id)? {
            Resource::Synchroniser(number) => Ok(number),
            other => Err(other.unsuitable()),
        }
    }

    pub(super) fn thread(&mut self, id: u32) -> Outcome<&mut Thread> {
        match self.resource(id)? {
            Resource::Thread(number) => Ok(&mut self.threads[number]),
            other => Err(other.unsuitable()),
        }
    }

    pub(super) fn initialise(&mut self, id: u32, register: usize, value: u32) -> Outcome {
        let thread = self.thread(id)?;
        if !thread.is_paused() {
            return Err(thread.refuse("it is too late to set up thread"));
        }
        thread.registers[register] = value;
        if register == PC {
            thread.jump(value);
            thread.status = Status::Waiting(Wait::Start);
        }
        Ok(())
    }

    pub(super) fn start(&mut self, id: u32) -> Outcome {
        let thread = self.thread(id)?;
        if !thread.is_paused() || thread.synchroniser.is_some() {
            return Err(thread.refuse("a synchroniser or an earlier start rules out starting thread"));
        }
        thread.finish_waiting();
        Ok(())
    }

    pub(super) fn free_own_thread(&mut self) -> Outcome {
        let thread = &mut self.threads[self.current];
        if thread.synchroniser.is_some() {
            return Err(thread.refuse("only its master can end thread"));
        }
        thread.free();
        Ok(())
    }

    /// A thread with no synchroniser is its own master.
    pub(super) fn master(&mut self) -> &mut Thread {
        let synchroniser = self.threads[self.current].synchroniser;
        &mut self.threads[synchroniser.map_or(self.current, |number| self.synchronisers[number].master)]
    }

    pub(super) fn slaves(&self, synchroniser: usize) -> impl Iterator<Item = &Thread> {
        self.threads.iter().filter(move |thread| thread.synchroniser == Some(synchroniser))
    }

    /// Wherever a master and all its slaves have met, lets the slaves go on or frees them.
    pub(super) fn synchronise(&mut self) {
        for master in 0..THREADS {
            if let Status::Waiting(Wait::Slaves { synchroniser, joins }) = self.threads[master].status
                && self.slaves(synchroniser).all(Thread::is_paused)
            {
                let slaves =
                    self.threads.iter_mut().filter(|thread| thread.synchroniser == Some(synchroniser));
                slaves.for_each(if joins { Thread::free } else { Thread::finish_waiting });
                self.threads[master].finish_waiting();
            }
        }
    }
}

impl Thread {
    fn refuse(&self, cause: &'static str) -> Halt {
        Resource::Thread(self.registers[ID] as usize).refuse(cause)
    }
}
