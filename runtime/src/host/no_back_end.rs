//! A host that no back end compiles for. Threads still take interrupts, but no machine code is made or entered.

use std::ops::Range;
use std::{io, mem};

use crate::thread::Thread;
use crate::{Arguments, Results, Slot, Stopped};

const NO_CODE: &str = "no code is compiled for this host";

pub const TRAP_BYTE: u8 = 0;
pub const INTEGER_ARGUMENTS: usize = 8;
pub const CALL_REACH: u64 = 2 << 30;
pub const VENEER: [u8; 0] = [];

pub struct SavedRegisters;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field;

impl Field {
    pub(crate) fn fill(self, _: &mut [u8; 4], _from: usize, _to: usize) -> Option<()> {
        unreachable!("{NO_CODE}")
    }
}

macro_rules! absent_handlers {
    ($($name:ident)*) => {$(
        pub fn $name() {
            unreachable!("{NO_CODE}")
        }
    )*};
}

absent_handlers!(trap poll call_host enter_cleanup resume);

pub fn publish(_written_at: usize, _code: Range<usize>) -> io::Result<()> {
    Ok(())
}

pub fn slot_stub(_slot: usize) -> Vec<u8> {
    unreachable!("{NO_CODE}")
}

/// The offset of the stack limit from the thread pointer, which on this host no code reads.
pub fn stack_limit_offset() -> i32 {
    0
}

pub fn thread() -> *const Thread {
    // SAFETY: zeros are valid for the record.
    thread_local!(static THREAD: Thread = const { unsafe { mem::zeroed() } });
    THREAD.with(std::ptr::from_ref)
}

pub unsafe fn peek(_address: usize) -> usize {
    unreachable!("{NO_CODE}")
}

pub unsafe fn enter(_: &Slot, _target: Option<usize>, _: &Arguments) -> Result<Results, Box<Stopped>> {
    unreachable!("{NO_CODE}")
}

pub fn is_gate(_return_address: usize) -> bool {
    unreachable!("{NO_CODE}")
}

pub unsafe fn leave(_stack_pointer: usize, _: Box<Stopped>) -> ! {
    unreachable!("{NO_CODE}")
}

pub unsafe fn return_again(_: &SavedRegisters) -> ! {
    unreachable!("{NO_CODE}")
}
