//! What a host function can see of the compiled frames that wait for it.

use std::sync::Arc;
use std::{fmt, ptr};

use sedge_ir::text::symbol_name;

use crate::Engine;

/// One line of a backtrace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame(pub(crate) sedge_runtime::Frame);

impl Frame {
    pub(crate) fn new(function: impl Into<Arc<str>>, position: u32) -> Frame {
        Frame(sedge_runtime::Frame { function: function.into(), position })
    }

    /// The function's name.
    pub fn function(&self) -> &str {
        &self.0.function
    }

    /// The [position](crate::Builder::position) of the instruction that it was at, if that was given one.
    pub fn position(&self) -> Option<u32> {
        (self.0.position != 0).then_some(self.0.position)
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", symbol_name(self.function()))?;
        self.position().map_or(Ok(()), |position| write!(f, " at position {position}"))
    }
}

impl Engine {
    /// In an imported closure, the compiled functions that wait for it, innermost first and at most 256.
    /// There are none on PTX, nor for a [`Program`](crate::Program) that is not the host's.
    pub fn backtrace(&self) -> Vec<Frame> {
        match self.guest() {
            Some(guest) => guest.backtrace(),
            None => sedge_runtime::backtrace().into_iter().map(Frame).collect(),
        }
    }

    /// In an imported closure on the host, shows a collector each [`REF`](crate::types::REF) that this thread's
    /// compiled functions will use again. They go on with what it leaves there.
    ///
    /// It finds the frames of every engine, through nested calls, but not those beyond a foreign function
    /// or on a coroutine's stack.
    ///
    /// # Safety
    /// Each function must be sound with the references that `visit` leaves, and `visit` must not call this again.
    pub unsafe fn visit_roots(&self, mut visit: impl FnMut(&mut u64)) {
        for address in sedge_runtime::roots() {
            // SAFETY: it is a word of a frame that is further out than this one, and nothing else borrows it.
            visit(unsafe { &mut *ptr::with_exposed_provenance_mut(address) });
        }
    }
}
