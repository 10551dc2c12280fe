//! How a call into compiled code ends early.
//!
//! Compiled code that cannot go on calls one of our handlers. The handler walks outwards through
//! our functions by their [frame rules](crate::FrameRule), and stops at the first [clean-up](crate::Cleanup).
//! If the first other frame is that of [`Slot::call`], it returns from there. If not, foreign frames are in
//! the way, such as those of `qsort`. To skip them could leave a lock held, so the process aborts instead.
//!
//! The walk reads only the live stack. Calls may therefore nest, and be left by `longjmp`.

use std::any::Any;
use std::sync::OnceLock;

use crate::frames::{Activation, Frame};
use crate::{Slot, cleanup, heap, host};

/// How many frames a backtrace keeps. They are the innermost.
pub const MOST_FRAMES: usize = 256;

/// Why a call did not return.
#[derive(Debug)]
pub enum Stop {
    Trap {
        code: u32,
    },
    StackOverflow,
    Interrupted,
    /// A clean-up was ended where none had begun.
    NothingToResume,
    /// Whatever a [`HostFunction`](crate::HostFunction) or a hook gave.
    Host(Box<dyn Any + Send>),
}

#[derive(Debug)]
pub struct Stopped {
    pub stop: Stop,
    /// That of the instruction, or zero.
    pub position: u32,
    pub backtrace: Vec<Frame>,
}

/// What the engine does for this crate.
pub struct Hooks {
    /// Gives an empty slot a target. It must not panic.
    pub fill: fn(&Slot) -> Result<(), Stop>,
    /// Runs just before the process aborts for a stop that has no call to return to.
    pub before_abort: fn(Stopped),
}

static HOOKS: OnceLock<Hooks> = OnceLock::new();

impl Hooks {
    /// The first to be installed stay.
    pub fn install(self) {
        HOOKS.get_or_init(|| self);
    }
}

pub fn hooks() -> &'static Hooks {
    HOOKS.get().expect("the engine installs its hooks before it runs any code")
}

/// Without a position, the activation is at a call that has one.
///
/// # Safety
/// The activation must be that of the handler's caller, and no frame within it may own anything.
pub unsafe fn begin(stop: Stop, position: Option<u32>, activation: Activation) -> ! {
    let mut backtrace = Vec::new();
    // SAFETY: the caller promises it.
    unsafe { heap::lock().frames.trace(activation, position, &mut backtrace) };
    let stopped = Box::new(Stopped { stop, position: position.unwrap_or(0), backtrace });
    // SAFETY: the caller promises it.
    unsafe { go_on(stopped, activation) }
}

/// # Safety
/// As for [`begin`].
pub unsafe fn go_on(stopped: Box<Stopped>, activation: Activation) -> ! {
    let innermost = cleanup::innermost().addr();
    let has_passed_it = |at: &Activation| (activation.stack_pointer..at.stack_pointer).contains(&innermost);
    // SAFETY: the caller promises it.
    let end = unsafe { heap::lock().frames.walk(activation).find(has_passed_it) };
    if end.is_some() {
        // SAFETY: the clean-up is in a live frame of ours, and those within that own nothing.
        unsafe { cleanup::run_innermost(stopped, activation.stack_pointer) }
    }
    // SAFETY: the caller promises it.
    let outermost = unsafe { first_foreign(activation) };
    if !host::is_gate(outermost.resume_at) {
        (hooks().before_abort)(*stopped);
        std::process::abort();
    }
    cleanup::abandon(activation.stack_pointer..outermost.stack_pointer);
    // SAFETY: the frames that are skipped are compiled code's and the handler's, which own nothing.
    unsafe { host::leave(outermost.stack_pointer, stopped) }
}

/// Whether a stop would have a call to return to.
///
/// # Safety
/// The activation must be live on this thread's stack.
pub unsafe fn can_return(activation: Activation) -> bool {
    // SAFETY: the caller promises it.
    host::is_gate(unsafe { first_foreign(activation) }.resume_at)
}

/// # Safety
/// The activation must be live on this thread's stack.
unsafe fn first_foreign(activation: Activation) -> Activation {
    // SAFETY: the caller promises it.
    unsafe { heap::lock().frames.walk(activation).last() }.unwrap_or(activation)
}
