//! The limit that prologues compare the stack pointer with.
//!
//! A thread's first call sets its limit, which then stays. So a call has nothing to undo, and `longjmp`
//! cannot skip the undoing.

use std::cell::Cell;

use crate::{host, system};

pub use host::stack_limit_offset;

/// What is left below the limit, for the trap handler and for host functions.
const MARGIN: usize = 96 << 10;
/// A main thread may have no bound but the machine's memory.
const LARGEST_STACK: usize = 1 << 30;

thread_local! {
    /// The lowest address and the size of this thread's stack, once known.
    static BOUNDS: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// Keeps the limit right for one call.
pub struct Limit {
    to_restore: Option<usize>,
}

impl Limit {
    #[inline]
    pub fn for_current_stack() -> Limit {
        if is_on_known_stack() { Limit { to_restore: None } } else { Limit::for_unknown_stack() }
    }

    #[cold]
    fn for_unknown_stack() -> Limit {
        if BOUNDS.get() == (0, 0)
            && let Some(stack) = system::thread_stack()
        {
            let size = stack.len().min(LARGEST_STACK);
            let low = stack.end - size;
            BOUNDS.set((low, size));
            host::replace_stack_limit(low + MARGIN);
        }
        // On a coroutine's stack or a signal stack, the thread's limit means nothing.
        Limit { to_restore: (!is_on_known_stack()).then(|| host::replace_stack_limit(0)) }
    }
}

impl Drop for Limit {
    #[inline]
    fn drop(&mut self) {
        if let Some(limit) = self.to_restore {
            host::replace_stack_limit(limit);
        }
    }
}

#[inline]
fn is_on_known_stack() -> bool {
    let (low, size) = BOUNDS.get();
    let local = 0_u8;
    (&raw const local).addr().wrapping_sub(low) < size
}
