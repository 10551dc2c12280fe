//! Memory as one thread of the host sees it while it runs a block, one lane's access at a time.
//!
//! These accesses are the definition: they find every fault, and keep the log. Steps try a whole warp's first.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use super::{Allocation, Memory, MemoryError, Owner, Views, address};
use crate::memory::Access;
use crate::ptx::lanes::{Rows, WORD_BYTES};
use crate::ptx::observe::Transfer;

pub const MAX_ACCESS_WORDS: usize = 8;
const CACHE_ENTRIES: usize = 256;

/// A strong access is atomic or volatile, and so may be how threads talk to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    Weak,
    Strong,
    /// It also publishes the thread's earlier accesses.
    Releasing,
}

/// One lane's access.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub lane: usize,
    pub address: u64,
    /// A power of two, to which the address must be aligned.
    pub bytes: u32,
    pub strength: Strength,
    /// Where the lane's stack ends.
    pub stack_top: u32,
}

pub struct Logged {
    pub transfer: Transfer,
    pub strength: Strength,
    /// It is a store of what was there already.
    pub is_idle: bool,
}

/// A block's copy of each shared variable, by slot, made when it is first touched.
pub type SharedVariables = FxHashMap<u32, Arc<Allocation>>;

pub struct Spaces<'a, const W: usize> {
    pub memory: &'a Memory,
    pub parameters: Arc<Allocation>,
    /// The stacks of the running warp. A row has the same word of each lane's.
    pub local: Rows<W>,
    /// No other thread of the host has a part in this launch.
    pub is_alone: bool,
    /// Some access since this was cleared may have been waiting for another thread.
    pub has_polled: bool,
    pub is_checked: bool,
    /// Present if anything observes the launch.
    pub log: Option<Vec<Logged>>,
    dynamic_bytes: u32,
    shared: SharedVariables,
    cache: [Option<Arc<Allocation>>; CACHE_ENTRIES],
    views: Option<Box<Views>>,
}

impl<'a, const W: usize> Spaces<'a, W> {
    pub fn new(memory: &'a Memory, parameters: Arc<Allocation>, dynamic_bytes: u32) -> Self {
        let (local, is_alone, has_polled, is_checked, log, shared) = Default::default();
        let cache = [const { None }; CACHE_ENTRIES];
        Spaces {
            memory,
            parameters,
            local,
            is_alone,
            has_polled,
            is_checked,
            log,
            dynamic_bytes,
            shared,
            cache,
            views: None,
        }
    }

    /// What one block left must not reach the next, or results would depend on which host thread ran it.
    pub fn clear_shared(&self) {
        self.shared.values().for_each(|variable| variable.clear());
    }

    /// Turns to another block's shared memory.
    pub fn swap_shared(&mut self, other: &mut SharedVariables) {
        for variable in self.shared.values() {
            self.cache[cache_index(variable.start)] = None;
        }
        mem::swap(&mut self.shared, other);
        self.views = None;
    }

    #[inline]
    pub fn views(&mut self) -> &mut Views {
        let releases = self.memory.releases.load(Relaxed);
        self.views.take_if(|views| views.releases != releases);
        self.views.get_or_insert_with(|| Views::new(releases).into())
    }

    /// Has a view show the allocation at an address, and returns whether that is a change.
    pub fn move_view(&mut self, index: usize, address: u64) -> bool {
        let found = self.locate(address, 1).is_ok().then(|| self.cache[cache_index(address)].clone());
        found.flatten().is_some_and(|allocation| self.views().show(index, allocation))
    }

    /// The allocation that was last used near an address, which need not contain it.
    #[inline]
    pub fn cached(&self, address: u64) -> Option<&Allocation> {
        self.cache[cache_index(address)].as_deref()
    }

    /// The allocation that holds some bytes, and their offset. They are not local.
    pub fn locate(&mut self, address: u64, bytes: u64) -> Result<(&Allocation, u32), MemoryError> {
        if self.cached(address).is_none_or(|cached| cached.offset_of(address, bytes).is_none()) {
            self.cache[cache_index(address)] = Some(self.find(address)?);
        }
        let allocation = self.cached(address).expect("it was just cached");
        Ok((allocation, allocation.locate(address, bytes)?))
    }

    fn find(&mut self, address: u64) -> Result<Arc<Allocation>, MemoryError> {
        let allocation = match address::window_at(address) {
            address::PARAMETERS => self.parameters.clone(),
            address::SHARED => self.find_shared(address)?,
            _ => self.memory.find(address)?,
        };
        if !self.is_checked {
            allocation.stop_tracking();
        }
        Ok(allocation)
    }

    fn find_shared(&mut self, address: u64) -> Result<Arc<Allocation>, MemoryError> {
        let slot = address::slot_at(address);
        if !self.shared.contains_key(&slot) {
            let (owner, bytes) = match self.memory.shared_variable(slot) {
                Some((name, bytes)) => (Owner::Variable(name), bytes),
                None if slot == address::DYNAMIC_SHARED_SLOT => (Owner::DynamicShared, self.dynamic_bytes),
                None if slot == address::RESERVED_SHARED_SLOT => {
                    (Owner::ReservedShared, address::RESERVED_SHARED_BYTES)
                }
                None => return Err(MemoryError::Unmapped { address }),
            };
            let start = address::slot_start(address::SHARED, slot);
            self.shared.insert(slot, Arc::new(Allocation::new(start, bytes, owner, true)?));
        }
        Ok(self.shared[&slot].clone())
    }

    /// Copies bytes out for the host, which needs no alignment and is not logged.
    pub fn read(
        &mut self,
        lane: usize,
        stack_top: u32,
        address: u64,
        into: &mut [u8],
    ) -> Result<(), MemoryError> {
        if address::window_at(address) == address::LOCAL {
            for (offset, byte) in (locate_local(address, into.len() as u64, stack_top)?..).zip(into) {
                *byte = (self.local[(offset / WORD_BYTES) as usize][lane] >> (offset % WORD_BYTES * 8)) as u8;
            }
        } else {
            let (allocation, offset) = self.locate(address, into.len() as u64)?;
            allocation.read(offset, into);
        }
        Ok(())
    }

    /// Copies bytes in for the host.
    pub fn write(
        &mut self,
        lane: usize,
        stack_top: u32,
        address: u64,
        bytes: &[u8],
    ) -> Result<(), MemoryError> {
        self.put(lane, stack_top, address, bytes)?;
        self.record(lane, Access::Store, address, bytes, Strength::Weak, false);
        Ok(())
    }

    fn put(&mut self, lane: usize, stack_top: u32, address: u64, bytes: &[u8]) -> Result<(), MemoryError> {
        if address::window_at(address) == address::LOCAL {
            for (offset, &byte) in (locate_local(address, bytes.len() as u64, stack_top)?..).zip(bytes) {
                let (word, shift) =
                    (&mut self.local[(offset / WORD_BYTES) as usize][lane], offset % WORD_BYTES * 8);
                *word = *word & !(0xff << shift) | u32::from(byte) << shift;
            }
        } else {
            let (allocation, offset) = self.locate_writable(address, bytes.len() as u64)?;
            allocation.write(offset, bytes);
        }
        Ok(())
    }

    fn locate_writable(&mut self, address: u64, bytes: u64) -> Result<(&Allocation, u32), MemoryError> {
        if !address::is_writable(address) {
            return Err(MemoryError::ReadOnly { address });
        }
        self.locate(address, bytes)
    }

    /// Compilers build atomics on bytes from a strong load and a swap of the word that holds them.
    /// So those two may reach a word in which an allocation ends, and this says how much of it exists.
    pub fn bytes_present(&mut self, attempt: Attempt) -> Result<u32, MemoryError> {
        let Attempt { address, bytes, strength, .. } = attempt.aligned()?;
        if strength == Strength::Weak || bytes != WORD_BYTES {
            return Ok(bytes);
        }
        Ok(self
            .locate(address, 1)
            .map_or(bytes, |(found, offset)| found.size().saturating_sub(offset).clamp(1, bytes)))
    }

    /// What is past the bytes that were asked for is zero.
    pub fn load(&mut self, attempt: Attempt) -> Result<[u32; MAX_ACCESS_WORDS], MemoryError> {
        let length = self.bytes_present(attempt)?;
        self.load_prefix(attempt, length)
    }

    pub fn load_prefix(
        &mut self,
        attempt: Attempt,
        length: u32,
    ) -> Result<[u32; MAX_ACCESS_WORDS], MemoryError> {
        let Attempt { lane, address, strength, stack_top, .. } = attempt.aligned()?;
        let mut buffer = Buffer::default();
        let bytes = &mut buffer.as_flattened_mut()[..length as usize];
        self.indivisibly(attempt, |spaces| spaces.read(lane, stack_top, address, bytes))?;
        self.record(lane, Access::Load, address, bytes, strength, false);
        Ok(buffer.map(u32::from_le_bytes))
    }

    pub fn store(&mut self, attempt: Attempt, words: [u32; MAX_ACCESS_WORDS]) -> Result<(), MemoryError> {
        let Attempt { lane, address, strength, stack_top, .. } = attempt.aligned()?;
        let (new, mut old) = (words.map(u32::to_le_bytes), Buffer::default());
        let bytes = &new.as_flattened()[..attempt.bytes as usize];
        let old = &mut old.as_flattened_mut()[..bytes.len()];
        let is_idle = self.is_checked && self.read(lane, stack_top, address, old).is_ok() && old == bytes;
        self.indivisibly(attempt, |spaces| spaces.put(lane, stack_top, address, bytes))?;
        self.record(lane, Access::Store, address, bytes, strength, is_idle);
        Ok(())
    }

    /// Atomically replaces at most 8 bytes, and returns what they were.
    pub fn update(&mut self, attempt: Attempt, change: impl Fn(u64) -> u64) -> Result<u64, MemoryError> {
        let Attempt { lane, address, bytes, strength, stack_top } = attempt.aligned()?;
        let (length, mask) = (bytes as usize, u64::MAX >> (u64::BITS - bytes * 8));
        let old = if bytes > WORD_BYTES || address::window_at(address) == address::LOCAL {
            self.indivisibly(attempt, |spaces| {
                let mut old = [0; 8];
                spaces.read(lane, stack_top, address, &mut old[..length])?;
                let old = u64::from_le_bytes(old);
                spaces.put(lane, stack_top, address, &change(old).to_le_bytes()[..length]).map(|()| old)
            })?
        } else {
            let is_private = self.is_private(address);
            let (allocation, offset) = self.locate_writable(address, bytes.into())?;
            let shift = offset % WORD_BYTES * 8;
            let field = |word: u32| u64::from(word >> shift) & mask;
            let replace = |word: u32| word ^ (((field(word) ^ change(field(word))) & mask) << shift) as u32;
            field(allocation.update(offset, is_private, replace).0)
        };
        let new = change(old) & mask;
        self.has_polled |= new == old;
        self.record(lane, Access::Load, address, &old.to_le_bytes()[..length], strength, false);
        self.record(lane, Access::Store, address, &new.to_le_bytes()[..length], strength, new == old);
        Ok(old)
    }

    /// Whether no other thread of the host can reach an address.
    #[inline]
    pub fn is_private(&self, address: u64) -> bool {
        self.is_alone || address < address::GLOBAL
    }

    /// Keeps the host's other threads from seeing part of a strong access.
    fn indivisibly<T>(&mut self, attempt: Attempt, access: impl FnOnce(&mut Self) -> T) -> T {
        let is_exposed = attempt.strength != Strength::Weak && !self.is_private(attempt.address);
        let _guard = (is_exposed && attempt.bytes > WORD_BYTES).then(|| self.memory.wide_accesses.lock());
        access(self)
    }

    #[inline]
    fn record(
        &mut self,
        lane: usize,
        access: Access,
        address: u64,
        bytes: &[u8],
        strength: Strength,
        is_idle: bool,
    ) {
        if let Some(log) = &mut self.log {
            let transfer = Transfer { lane: lane as u32, access, address, bytes: bytes.into() };
            log.push(Logged { transfer, strength, is_idle });
        }
    }
}

type Buffer = [[u8; WORD_BYTES as usize]; MAX_ACCESS_WORDS];

impl Attempt {
    fn aligned(self) -> Result<Attempt, MemoryError> {
        if self.address as u32 & (self.bytes - 1) != 0 {
            return Err(MemoryError::Misaligned { address: self.address, bytes: self.bytes.into() });
        }
        Ok(self)
    }
}

#[inline]
fn cache_index(address: u64) -> usize {
    // Each window starts at its own place, so that the first few slots and allocations never collide.
    const WINDOW_SPACING: u64 = 37;
    let place = match address {
        address::GLOBAL.. => address >> 32,
        _ => address::key_of(address) + (address >> 32) * WINDOW_SPACING,
    };
    place as usize % CACHE_ENTRIES
}

fn locate_local(address: u64, bytes: u64, stack_top: u32) -> Result<u32, MemoryError> {
    let offset = address as u32;
    if u64::from(offset) + bytes > stack_top.into() {
        let (offset, size, object) =
            (i64::from(offset as i32), stack_top.into(), "the thread's stack".to_owned());
        return Err(MemoryError::OutOfBounds { address, bytes, offset, size, object });
    }
    Ok(offset)
}
