//! Where the interpreter puts things.
//!
//! There are two arrangements, which differ in every byte of an address, in the distances between addresses,
//! and in their order. What two runs agree on, one in each, most likely depends on no address.

use cranelift_entity::EntityRef;

use super::Config;
use crate::Block;

const BLOCKS: u64 = 0x1000_0000;
const FUNCTIONS: u64 = 0x2000_0000;
const STACK: u64 = 0x3000_0000;
const HEAP: u64 = 0x4000_0000;
/// Keeps functions aligned as on a real target.
const FUNCTION_SPACING: u64 = 16;
const HEAP_GAP: u64 = 64;
pub(super) const MOST_STACK_BYTES: u64 = HEAP - STACK - HEAP_GAP;

/// How far the second arrangement is from the first, cut to the width of a pointer.
const SCATTER_OFFSET: u64 = 0x0123_4567_0189_ab50;
/// How many times as far apart it has code.
const SCATTER_SPREAD: u64 = 3;
/// What it adds between data. It is odd, so data is seldom aligned to more than was asked for.
const SCATTER_GAP: u64 = 37;

#[derive(Clone, Copy)]
pub(super) struct Addresses {
    pub is_scattered: bool,
    offset: u64,
    spread: u64,
    /// The bytes before each object on the stack.
    pub stack_gap: u64,
}

impl Addresses {
    pub fn new(config: &Config) -> Addresses {
        let offset = SCATTER_OFFSET & u64::MAX >> (u64::BITS - config.layout.pointer_bits);
        match config.is_scattered {
            true => Addresses { is_scattered: true, offset, spread: SCATTER_SPREAD, stack_gap: SCATTER_GAP },
            false => Addresses { is_scattered: false, offset: 0, spread: 1, stack_gap: 0 },
        }
    }

    pub fn block(self, block: Block) -> u64 {
        BLOCKS + self.offset + block.index() as u64 * self.spread
    }

    pub fn function(self, index: usize) -> u64 {
        FUNCTIONS + self.offset + index as u64 * FUNCTION_SPACING * self.spread
    }

    pub fn function_index(self, address: u64) -> Option<usize> {
        let (offset, spacing) = (address.checked_sub(self.function(0))?, FUNCTION_SPACING * self.spread);
        usize::try_from(offset / spacing).ok().filter(|_| offset.is_multiple_of(spacing))
    }

    pub fn stack(self) -> u64 {
        STACK + self.offset
    }

    pub fn heap(self) -> u64 {
        HEAP + self.offset + self.stack_gap
    }

    /// The unmapped bytes after each region of the heap.
    pub fn heap_gap(self) -> u64 {
        HEAP_GAP + self.stack_gap
    }

    /// Turns a list into the order in which it is given addresses, or back.
    pub fn arrange<T>(self, list: &mut [T]) {
        if self.is_scattered {
            list.reverse();
        }
    }
}
