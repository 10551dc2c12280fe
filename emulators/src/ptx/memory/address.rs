//! The generic address space.
//!
//! The high word of an address names a global allocation, or the window of another space. So an index that runs
//! off one allocation never lands in the next. The shared and constant windows are cut into slots to the same end,
//! one for each variable, and an address within such a space is its low word.

use sedge_isa::ptx::Space;

// The sum of two windows is no window and no allocation, so an address that is converted twice faults.
pub const LOCAL: u64 = 9 << 32;
pub const SHARED: u64 = 10 << 32;
pub const CONSTANT: u64 = 11 << 32;
pub const PARAMETERS: u64 = 12 << 32;
pub const FUNCTIONS: u64 = 13 << 32;
pub const GLOBAL: u64 = 32 << 32;

const SLOT_BITS: u32 = 18;
pub const SLOTS: u32 = 1 << (32 - SLOT_BITS);
/// A variable starts so far into its slot, which lets a fault just before it name it.
pub const SLOT_MARGIN: u32 = 1 << 14;
pub const DYNAMIC_SHARED_SLOT: u32 = 0;
/// What a GPU keeps back for CUDA's own libraries.
pub const RESERVED_SHARED_SLOT: u32 = 1;
pub const RESERVED_SHARED_BYTES: u32 = 1 << 10;
pub const FIRST_FREE_SLOT: u32 = 2;

/// What `cvta` adds.
pub fn window_of(space: Space) -> u64 {
    match space {
        Space::Local => LOCAL,
        Space::Shared => SHARED,
        Space::Constant => CONSTANT,
        Space::Parameter => PARAMETERS,
        Space::Global | Space::Register => 0,
    }
}

#[inline]
pub fn window_at(address: u64) -> u64 {
    address & !u64::from(u32::MAX)
}

#[inline]
pub fn is_writable(address: u64) -> bool {
    !matches!(window_at(address), CONSTANT | PARAMETERS)
}

pub fn space_at(address: u64) -> Space {
    match window_at(address) {
        LOCAL => Space::Local,
        SHARED => Space::Shared,
        CONSTANT => Space::Constant,
        PARAMETERS => Space::Parameter,
        _ => Space::Global,
    }
}

pub fn slot_start(window: u64, slot: u32) -> u64 {
    window + u64::from((slot << SLOT_BITS) + SLOT_MARGIN)
}

pub fn slot_at(address: u64) -> u32 {
    address as u32 >> SLOT_BITS
}

/// Two addresses have the same key if they can only be in the same allocation.
#[inline]
pub fn key_of(address: u64) -> u64 {
    if address >= GLOBAL { address >> 32 } else { (address >> SLOT_BITS) | 1 << 32 }
}
