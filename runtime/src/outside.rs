//! Calls from compiled code out to the host, and what the host can see from there of the frames that wait.

use std::ptr;

use crate::frames::{Activation, Frame};
use crate::heap;
use crate::stop::{self, Stop};
use crate::thread::Thread;

/// What [`Handlers::call_host`](crate::Handlers::call_host) calls, with its first three arguments. It must not unwind.
pub type HostFunction = unsafe extern "C" fn(usize, usize, usize) -> Option<Box<Stop>>;

/// Where compiled code was left.
pub struct Exit {
    activation: Activation,
    outer: *const Exit,
}

/// # Safety
/// The activation must be that of the handler's caller, and the function sound for its arguments.
pub unsafe fn call(function: HostFunction, [a, b, c]: [usize; 3], activation: Activation) {
    let thread = Thread::current();
    let exit = Exit { activation, outer: thread.innermost_exit.get() };
    // Coroutines do not end in the order that they began, so only the thread's own stack is linked.
    let is_linked = thread.owns(activation.stack_pointer);
    if is_linked {
        thread.innermost_exit.set(&exit);
    }
    let cleanup = thread.innermost_cleanup.replace(ptr::null());
    // SAFETY: the caller promises it.
    let stop = unsafe { function(a, b, c) };
    thread.innermost_cleanup.set(cleanup);
    if is_linked {
        thread.innermost_exit.set(exit.outer);
    }
    if let Some(stop) = stop.map(|boxed| *boxed) {
        // SAFETY: the caller promises it, and this frame owns nothing more.
        unsafe { stop::begin(stop, None, activation) }
    }
}

/// Where each run of compiled frames on this thread's stack starts, innermost first.
fn exits() -> impl Iterator<Item = Activation> {
    // SAFETY: an exit is linked only while its frame is live, which is further out than this one.
    let follow = |exit: *const Exit| unsafe { exit.as_ref() };
    std::iter::successors(follow(Thread::current().innermost_exit.get()), move |exit| follow(exit.outer))
        .map(|exit| exit.activation)
}

/// The compiled functions that wait for the host on this thread, innermost first.
pub fn backtrace() -> Vec<Frame> {
    let (heap, mut frames) = (heap::lock(), Vec::new());
    // SAFETY: the activations are live.
    exits().for_each(|exit| unsafe { heap.frames.trace(exit, None, &mut frames) });
    frames
}

/// The addresses of the references that those functions hold.
pub fn roots() -> Vec<usize> {
    let (heap, mut roots) = (heap::lock(), Vec::new());
    // SAFETY: the activations are live.
    exits().for_each(|exit| unsafe { heap.frames.find_roots(exit, &mut roots) });
    roots
}
