//! The bounds that prologues compare the stack pointer with.
//!
//! A thread's first call sets them, and they then stay. So a call has nothing to undo, and neither
//! `longjmp` nor a switch to another stack can leave them stale.

use crate::{host, system};

pub use host::stack_limit_offset;

/// What is left below the limit, for the trap handler and for host functions.
const MARGIN: usize = 96 << 10;
/// The margin takes at most one part in so many of a small stack.
const MARGINS_PER_STACK: usize = 2;
/// A main thread may have no bound but the machine's memory.
const LARGEST_STACK: usize = 1 << 30;

/// A thread's own record, which is all zeros before its first call.
#[repr(C)]
pub struct StackBounds {
    limit: usize,
    /// The stack's lowest address. Code that runs below it is on a coroutine's stack or a signal stack.
    floor: usize,
}

#[inline]
pub fn ensure_bounds() {
    // SAFETY: the record belongs to this thread, and nothing holds a reference to it.
    unsafe {
        let bounds = host::stack_bounds();
        if (*bounds).limit == 0 {
            bounds.write(find_bounds());
        }
    }
}

#[cold]
fn find_bounds() -> StackBounds {
    const UNCHECKED: StackBounds = StackBounds { limit: 1, floor: 0 };
    system::thread_stack().map_or(UNCHECKED, |stack| {
        let size = stack.len().min(LARGEST_STACK);
        let floor = stack.end - size;
        StackBounds { limit: floor + MARGIN.min(size / MARGINS_PER_STACK), floor }
    })
}
