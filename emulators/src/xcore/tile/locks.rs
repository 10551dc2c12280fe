//! Locks. A lock passes straight to the thread that has waited longest, so none starves.

use super::resources::Resource;
use super::{Halt, Outcome, Tile, Wait};

#[derive(Clone, Default)]
pub struct Lock {
    pub holder: Option<usize>,
}

impl Tile {
    /// Gives the lock's id, which goes in `register` if the thread has to wait.
    pub(super) fn acquire(&mut self, lock: usize, register: usize) -> Outcome<u32> {
        if self.locks[lock].holder.is_some() {
            return Err(Halt::Wait(Wait::Lock { lock, register }));
        }
        self.locks[lock].holder = Some(self.current);
        Ok(Resource::Lock(lock).id())
    }

    pub(super) fn release(&mut self, released: usize) {
        let next = self.longest_waiting(|wait| match wait {
            Wait::Lock { lock, register } if lock == released => Some(register),
            _ => None,
        });
        self.locks[released].holder = next.map(|(thread, _)| thread);
        if let Some((thread, register)) = next {
            self.threads[thread].registers[register] = Resource::Lock(released).id();
            self.threads[thread].finish_waiting();
        }
    }
}
