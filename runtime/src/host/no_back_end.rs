//! A host that no back end compiles for. Slots still carry names, but no machine code is made or entered.

use crate::stack::StackBounds;
use crate::{Arguments, Results, Slot, Stop};

const NO_CODE: &str = "no code is compiled for this host";

pub const TRAP_BYTE: u8 = 0;
pub const IMPORT_STUB: [u8; 0] = [];

pub fn slot_stub(_slot: usize) -> [u8; 0] {
    unreachable!("{NO_CODE}")
}

/// The offset of the stack limit from the thread pointer, which on this host no code reads.
pub fn stack_limit_offset() -> i32 {
    0
}

pub fn stack_bounds() -> *mut StackBounds {
    unreachable!("{NO_CODE}")
}

pub unsafe fn enter(_slot: &Slot, _arguments: &Arguments) -> Result<Results, Box<Stop>> {
    unreachable!("{NO_CODE}")
}

pub fn trap_handler() -> usize {
    unreachable!("{NO_CODE}")
}

pub fn poll_handler() -> usize {
    unreachable!("{NO_CODE}")
}

pub fn raise() -> usize {
    unreachable!("{NO_CODE}")
}

pub fn undefined_function() -> usize {
    0
}
