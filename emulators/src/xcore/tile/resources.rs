//! How resources are named, allocated and freed.

use std::ops::{Index, IndexMut};

use super::threads::{Status, Synchroniser};
use super::{ChannelEnd, Halt, Lock, Outcome, Tile, Timer};
use crate::processor::Exception;
use crate::xcore::exceptions::Kind;

pub const NO_PORTS: Exception = Exception::Unsupported("ports");
pub const NO_CLOCK_BLOCKS: Exception = Exception::Unsupported("clock blocks");

/// The low byte of an id. The next byte is the resource's number.
pub mod kind {
    pub const PORT: u8 = 0;
    pub const TIMER: u8 = 1;
    pub const CHANNEL_END: u8 = 2;
    pub const SYNCHRONISER: u8 = 3;
    pub const THREAD: u8 = 4;
    pub const LOCK: u8 = 5;
    pub const CLOCK_BLOCK: u8 = 6;
    pub const CONFIGURATION: u8 = 12;
}

/// A resource that is in use, with its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resource {
    Timer(usize),
    ChannelEnd(usize),
    Synchroniser(usize),
    Thread(usize),
    Lock(usize),
}

impl Resource {
    pub fn id(self) -> u32 {
        let (kind, number) = match self {
            Resource::Timer(number) => (kind::TIMER, number),
            Resource::ChannelEnd(number) => (kind::CHANNEL_END, number),
            Resource::Synchroniser(number) => (kind::SYNCHRONISER, number),
            Resource::Thread(number) => (kind::THREAD, number),
            Resource::Lock(number) => (kind::LOCK, number),
        };
        u32::from_le_bytes([kind, number as u8, 0, 0])
    }

    /// The cause reads on into the id.
    pub fn refuse(self, cause: &'static str) -> Halt {
        Kind::IllegalResource.because(cause, self.id()).into()
    }

    pub fn unsuitable(self) -> Halt {
        self.refuse("the instruction does not apply to resource")
    }
}

/// The resources of one kind. Indexing needs one that is in use.
#[derive(Clone)]
pub struct Pool<T, const COUNT: usize>([Option<T>; COUNT]);

impl<T, const COUNT: usize> Default for Pool<T, COUNT> {
    fn default() -> Self {
        Pool([const { None }; COUNT])
    }
}

impl<T, const COUNT: usize> Pool<T, COUNT> {
    pub fn get(&self, number: usize) -> Option<&T> {
        self.0.get(number)?.as_ref()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.0.iter().enumerate().filter_map(|(number, resource)| Some((number, resource.as_ref()?)))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().flatten()
    }

    fn allocate(&mut self, resource: T) -> Option<usize> {
        let number = self.0.iter().position(Option::is_none)?;
        self.0[number] = Some(resource);
        Some(number)
    }

    fn free(&mut self, number: usize) {
        self.0[number] = None;
    }
}

impl<T, const COUNT: usize> Index<usize> for Pool<T, COUNT> {
    type Output = T;

    fn index(&self, number: usize) -> &T {
        self.get(number).expect("the resource is in use")
    }
}

impl<T, const COUNT: usize> IndexMut<usize> for Pool<T, COUNT> {
    fn index_mut(&mut self, number: usize) -> &mut T {
        self.0[number].as_mut().expect("the resource is in use")
    }
}

impl Tile {
    /// What an id names. The current thread becomes its owner, and so gets its events.
    pub(super) fn resource(&mut self, id: u32) -> Outcome<Resource> {
        let [kind, number, port_width, _] = id.to_le_bytes();
        let number = usize::from(number);
        let is_thread = || self.threads.get(number).is_some_and(|thread| thread.status != Status::Free);
        let resource = match kind {
            kind::PORT if port_width != 0 => return Err(NO_PORTS.into()),
            kind::CLOCK_BLOCK => return Err(NO_CLOCK_BLOCKS.into()),
            kind::TIMER if self.timers.get(number).is_some() => Resource::Timer(number),
            kind::CHANNEL_END if self.channel_ends.get(number).is_some() => Resource::ChannelEnd(number),
            kind::SYNCHRONISER if self.synchronisers.get(number).is_some() => Resource::Synchroniser(number),
            kind::THREAD if is_thread() => Resource::Thread(number),
            kind::LOCK if self.locks.get(number).is_some() => Resource::Lock(number),
            _ => return Err(Kind::IllegalResource.because("no resource in use has the id", id).into()),
        };
        let current = self.current;
        if let Ok(trigger) = self.trigger(resource) {
            trigger.owner = current;
        }
        Ok(resource)
    }

    /// Gives the id, or zero if there is none to be had.
    pub(super) fn allocate(&mut self, kind: u8) -> u32 {
        let owner = self.current;
        let resource = match kind {
            kind::TIMER => self.timers.allocate(Timer::default()).map(Resource::Timer),
            kind::CHANNEL_END => self.channel_ends.allocate(ChannelEnd::default()).map(Resource::ChannelEnd),
            kind::SYNCHRONISER => {
                self.synchronisers.allocate(Synchroniser { master: owner }).map(Resource::Synchroniser)
            }
            kind::THREAD => self.allocate_thread(None),
            kind::LOCK => self.locks.allocate(Lock::default()).map(Resource::Lock),
            _ => None,
        };
        resource.map_or(0, Resource::id)
    }

    pub(super) fn free(&mut self, resource: Resource) -> Outcome {
        match resource {
            Resource::Timer(number) => self.timers.free(number),
            Resource::ChannelEnd(number) if self.is_busy(number) => {
                return Err(resource.refuse("tokens or an open route keep channel end"));
            }
            Resource::ChannelEnd(number) => self.channel_ends.free(number),
            Resource::Synchroniser(number) if self.slaves(number).next().is_some() => {
                return Err(resource.refuse("threads are still bound to synchroniser"));
            }
            Resource::Synchroniser(number) => self.synchronisers.free(number),
            Resource::Thread(_) => return Err(resource.unsuitable()),
            Resource::Lock(number) => self.locks.free(number),
        }
        Ok(())
    }
}
