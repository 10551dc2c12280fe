//! The device's memory: its allocations, and the slots of its shared and constant variables.

pub mod address;
mod allocation;
mod spaces;
mod views;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;
use sedge_isa::ptx::{MAX_VARIABLE_BYTES, Space};

pub use self::allocation::{Allocation, Owner};
pub use self::spaces::{Attempt, Logged, MAX_ACCESS_WORDS, SharedVariables, Spaces, Strength};
pub use self::views::{View, Views};
use super::MAX_SHARED_BYTES;
use super::report::counted;

const DEFAULT_LIMIT: u64 = 16 << 30;
/// As CUDA's.
const ALIGNMENT: u64 = 256;
/// What the table spends on an allocation, so that the limit also bounds their number.
const OVERHEAD_BYTES: u64 = 128;
/// Allocations start at scattered low words, since programs hash and test the low words of pointers.
const SCATTER_RANGE: u64 = 1 << 28;
const SCATTER_STRIDE: u64 = 0x9e_3779 * ALIGNMENT;
const SCATTER_MARGIN: u64 = 1 << 24;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MemoryError {
    #[error("nothing is allocated at {} address {address:#x}", address::space_at(*address))]
    Unmapped { address: u64 },
    #[error(
        "an access of {} is out of bounds, at offset {offset} in {object} of {}",
        counted(*bytes, "byte"), counted(*size, "byte")
    )]
    OutOfBounds { address: u64, bytes: u64, offset: i64, size: u64, object: String },
    #[error("an access of {bytes} bytes is misaligned, at {} address {address:#x}", address::space_at(*address))]
    Misaligned { address: u64, bytes: u64 },
    #[error("{} address {address:#x} is read-only", address::space_at(*address))]
    ReadOnly { address: u64 },
    #[error("an access to global memory was given the {} address {address:#x}", address::space_at(*address))]
    NotGlobal { address: u64 },
    #[error("{address:#x} cannot be freed: it is not the start of a live allocation")]
    NotAllocated { address: u64 },
    #[error("the device has no room for {bytes} more bytes")]
    Exhausted { bytes: u64 },
}

impl MemoryError {
    pub fn address(&self) -> Option<u64> {
        use MemoryError::*;
        match *self {
            Unmapped { address }
            | ReadOnly { address }
            | NotGlobal { address }
            | NotAllocated { address } => Some(address),
            OutOfBounds { address, .. } | Misaligned { address, .. } => Some(address),
            Exhausted { .. } => None,
        }
    }
}

#[derive(Default)]
pub struct Memory {
    table: RwLock<Table>,
    /// Held for each atomic or volatile access that is wider than a word, so that none is seen in part.
    wide_accesses: Mutex<()>,
    /// How many allocations have been released, which makes views of them stale.
    releases: AtomicU64,
}

struct Table {
    allocations: FxHashMap<u64, Arc<Allocation>>,
    /// The name and size of the shared variable in each slot. Each block has its own copy.
    shared: FxHashMap<u32, (String, u32)>,
    slots_made: u32,
    free_slots: Vec<u32>,
    /// Never used again, so that a stale pointer always faults.
    next_window: u64,
    used: u64,
    limit: u64,
}

impl Default for Table {
    fn default() -> Table {
        let (allocations, shared, free_slots, used) = Default::default();
        let (slots_made, next_window) = (address::FIRST_FREE_SLOT, address::GLOBAL);
        Table { allocations, shared, slots_made, free_slots, next_window, used, limit: DEFAULT_LIMIT }
    }
}

impl Memory {
    /// Limits all allocations together, those of variables and of `malloc` among them.
    pub fn set_limit(&self, bytes: u64) {
        self.table.write().limit = bytes;
    }

    /// The memory is zeroed, and aligned to 256 bytes.
    pub fn allocate(&self, bytes: u64) -> Result<u64, MemoryError> {
        self.allocate_aligned(bytes, 1, true)
    }

    /// A launch that checks reports a read of what is not initialised, and has not been written.
    pub fn allocate_aligned(&self, bytes: u64, align: u32, is_initialised: bool) -> Result<u64, MemoryError> {
        self.allocate_global(bytes, align, Owner::Host, is_initialised)
    }

    pub fn free(&self, address: u64) -> Result<(), MemoryError> {
        self.size_of(address, Owner::Host).map(|_| self.release(address))
    }

    /// Allocates as the device's `malloc` does. The memory is zeroed, but counts as uninitialised.
    pub fn malloc(&self, bytes: u64, align: u32) -> Option<u64> {
        self.allocate_global(bytes, align, Owner::Heap, false).ok()
    }

    pub fn heap_size(&self, address: u64) -> Result<u64, MemoryError> {
        self.size_of(address, Owner::Heap)
    }

    pub fn heap_free(&self, address: u64) -> Result<(), MemoryError> {
        self.heap_size(address).map(|_| self.release(address))
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), MemoryError> {
        let allocation = self.find(address)?;
        allocation.read(allocation.locate(address, into.len() as u64)?, into);
        Ok(())
    }

    /// The host may write to constant variables too.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), MemoryError> {
        let allocation = self.find(address)?;
        allocation.write(allocation.locate(address, bytes.len() as u64)?, bytes);
        Ok(())
    }

    fn size_of(&self, start: u64, owner: Owner) -> Result<u64, MemoryError> {
        let found = self.find(start).ok().filter(|found| found.start == start && found.owner == owner);
        found.map(|found| found.size().into()).ok_or(MemoryError::NotAllocated { address: start })
    }

    /// Returns the variable's generic address.
    pub(super) fn define(
        &self,
        name: &str,
        space: Space,
        bytes: u32,
        align: u32,
    ) -> Result<u64, MemoryError> {
        let owner = Owner::Variable(name.to_owned());
        if space == Space::Global {
            return self.allocate_global(bytes.into(), align, owner, true);
        }
        let mut table = self.table.write();
        let fits = bytes <= MAX_SHARED_BYTES && align <= address::SLOT_MARGIN;
        let slot = fits
            .then(|| table.take_slot())
            .flatten()
            .ok_or(MemoryError::Exhausted { bytes: bytes.into() })?;
        let start = address::slot_start(address::window_of(space), slot);
        if space == Space::Shared {
            table.shared.insert(slot, (name.to_owned(), bytes));
        } else {
            table.insert(start, bytes.into(), owner, true).inspect_err(|_| table.free_slots.push(slot))?;
        }
        Ok(start)
    }

    /// Frees whatever starts there, even a variable.
    pub(super) fn release(&self, start: u64) {
        let (mut table, slot) = (self.table.write(), address::slot_at(start));
        if let Some(allocation) = table.allocations.remove(&address::key_of(start)) {
            table.used -= u64::from(allocation.revoke()) + OVERHEAD_BYTES;
            self.releases.fetch_add(1, Relaxed);
        }
        if start < address::GLOBAL {
            table.shared.remove(&slot);
            table.free_slots.push(slot);
        }
    }

    pub(super) fn find(&self, address: u64) -> Result<Arc<Allocation>, MemoryError> {
        self.table
            .read()
            .allocations
            .get(&address::key_of(address))
            .cloned()
            .ok_or(MemoryError::Unmapped { address })
    }

    fn shared_variable(&self, slot: u32) -> Option<(String, u32)> {
        self.table.read().shared.get(&slot).cloned()
    }

    fn allocate_global(
        &self,
        bytes: u64,
        align: u32,
        owner: Owner,
        is_initialised: bool,
    ) -> Result<u64, MemoryError> {
        let mut table = self.table.write();
        let window = table.next_window;
        table.next_window = window.checked_add(1 << 32).ok_or(MemoryError::Exhausted { bytes })?;
        let scattered = SCATTER_MARGIN + (window >> 32) * SCATTER_STRIDE % SCATTER_RANGE;
        let start = window + scattered.next_multiple_of(ALIGNMENT.max(align.into()));
        table.insert(start, bytes, owner, is_initialised)?;
        Ok(start)
    }
}

impl Table {
    fn take_slot(&mut self) -> Option<u32> {
        if self.free_slots.is_empty() && self.slots_made < address::SLOTS {
            self.free_slots.push(self.slots_made);
            self.slots_made += 1;
        }
        self.free_slots.pop()
    }

    fn insert(
        &mut self,
        start: u64,
        bytes: u64,
        owner: Owner,
        is_initialised: bool,
    ) -> Result<(), MemoryError> {
        if bytes > MAX_VARIABLE_BYTES.into() || self.used + bytes + OVERHEAD_BYTES > self.limit {
            return Err(MemoryError::Exhausted { bytes });
        }
        let allocation = Allocation::new(start, bytes as u32, owner, is_initialised)?;
        self.allocations.insert(address::key_of(start), Arc::new(allocation));
        self.used += bytes + OVERHEAD_BYTES;
        Ok(())
    }
}
