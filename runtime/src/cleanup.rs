//! Clean-ups, which run when a stop passes through a call.
//!
//! Before such a call, compiled code has a [`Cleanup`] in its frame filled in, much as by `setjmp`. A stop
//! makes that return a second time, and waits in a list until the code has it go on. So code that never
//! does, or does so twice, cannot misuse memory.

use std::cell::RefCell;
use std::ops::Range;

use crate::frames::Activation;
use crate::host;
use crate::stop::{self, Stop, Stopped};
use crate::thread::Thread;

#[repr(C)]
pub struct Cleanup {
    pub(crate) outer: *const Cleanup,
    pub(crate) registers: host::SavedRegisters,
}

thread_local! {
    /// The stops whose clean-ups are running, each with the address of the record.
    static WAITING: RefCell<Vec<(usize, Box<Stopped>)>> = const { RefCell::new(Vec::new()) };
}

pub fn innermost() -> *const Cleanup {
    Thread::current().innermost_cleanup.get()
}

pub fn is_under_way() -> bool {
    WAITING.try_with(|waiting| !waiting.borrow().is_empty()).unwrap_or(false)
}

/// Takes the last stop that waits at these addresses, and drops the others.
pub fn abandon(frames: Range<usize>) -> Option<Box<Stopped>> {
    let take = |waiting: &RefCell<Vec<_>>| -> Vec<_> {
        waiting.borrow_mut().extract_if(.., |(record, _)| frames.contains(record)).collect()
    };
    WAITING.try_with(take).ok()?.pop().map(|(_, stopped)| stopped)
}

pub extern "C" fn forget_stop(record: usize) {
    abandon(record..record + 1);
}

/// A stop that has left a clean-up replaces the one that this was for.
///
/// # Safety
/// The record must be in a live frame, and no frame from the stack pointer up to that may own anything.
pub unsafe fn run_innermost(stopped: Box<Stopped>, stack_pointer: usize) -> ! {
    // SAFETY: the caller promises it.
    let (record, cleanup) = (innermost().addr(), unsafe { &*innermost() });
    Thread::current().innermost_cleanup.set(cleanup.outer);
    abandon(stack_pointer..record + 1);
    // A thread that is ending has no list, and the stop is lost.
    let _ = WAITING.try_with(|waiting| waiting.borrow_mut().push((record, stopped)));
    // SAFETY: the caller promises it.
    unsafe { host::return_again(&cleanup.registers) }
}

/// # Safety
/// As for [`stop::begin`].
pub unsafe fn resume(record: usize, activation: Activation) -> ! {
    match abandon(record..record + 1) {
        // SAFETY: the caller promises it.
        Some(stopped) => unsafe { stop::go_on(stopped, activation) },
        // SAFETY: the caller promises it.
        None => unsafe { stop::begin(Stop::NothingToResume, None, activation) },
    }
}
