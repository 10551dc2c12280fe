//! How a call into compiled code ends early.
//!
//! Compiled code that cannot go on calls one of our handlers. The handler walks outwards through
//! our functions by their [frame rules](crate::FrameRule). If the first other frame is that of
//! [`Slot::call`](crate::Slot::call), it returns from there. If not, foreign frames are in the way, such as
//! those of `qsort`. To skip them could leave a lock held, so the process aborts instead.
//!
//! All that the handler reads is on the live stack. Calls may therefore nest, and be left by `longjmp`.

use std::any::Any;
use std::sync::{Mutex, PoisonError};

use crate::host;

/// The argument registers of a call. A narrow value is in the low bits.
#[derive(Default)]
pub struct Arguments {
    pub integers: [u64; Arguments::INTEGERS],
    pub floats: [u64; Arguments::FLOATS],
}

impl Arguments {
    pub const INTEGERS: usize = 6;
    pub const FLOATS: usize = 8;
}

/// The first result register of each kind.
pub struct Results {
    pub integer: u64,
    pub float: u64,
}

/// Why a call did not return.
#[derive(Debug)]
pub enum Stop {
    Trap {
        code: u32,
        position: u32,
    },
    /// The slot with this name was empty.
    Undefined(String),
    /// Whatever the host gave to the function at [`raise_address`].
    Host(Box<dyn Any + Send>),
}

/// The address of `extern "C" fn(code: u32, position: u32, stack_pointer: usize) -> !`, which stops with
/// [`Stop::Trap`]. The stack pointer is the one that the caller's frame rule goes by.
pub fn trap_handler_address() -> usize {
    host::trap_handler()
}

/// The address of what a failed check of the stack pointer calls.
pub fn poll_handler_address() -> usize {
    host::poll_handler()
}

/// The address of `extern "C" fn(Box<Stop>) -> !`, which stops for that reason.
pub fn raise_address() -> usize {
    host::raise()
}

static FATAL_HANDLER: Mutex<Option<fn(Stop)>> = Mutex::new(None);

/// Sets what runs just before the process aborts for a stop that has no call to return to.
pub fn set_fatal_handler(handler: fn(Stop)) {
    *FATAL_HANDLER.lock().unwrap_or_else(PoisonError::into_inner) = Some(handler);
}

/// Ends the process for a stop that has no call to return to.
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub(crate) fn abort(stop: Stop) -> ! {
    let handler = *FATAL_HANDLER.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(handler) = handler {
        handler(stop);
    }
    std::process::abort()
}
