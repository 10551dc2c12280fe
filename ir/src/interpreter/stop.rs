//! Why a run ended early, and where.

use std::fmt;

use crate::{Origin, TrapCode};

/// The end of a call that did not return.
#[derive(Debug)]
pub struct Stop {
    pub reason: Reason,
    /// `None` if no instruction was running.
    pub place: Option<Place>,
    /// The functions that it has passed or will pass, innermost first.
    pub backtrace: Vec<Place>,
    /// How many calls from the embedder were under way when that was last added to.
    pub(super) traced_entry: Option<u32>,
}

#[derive(Debug, thiserror::Error)]
pub enum Reason {
    #[error("trap: {0:?}")]
    Trap(TrapCode),
    /// The program did what is undefined on a real target.
    #[error("{0}")]
    Fault(String),
    #[error("the program exited with status {0}")]
    Exit(i32),
    #[error("the program aborted")]
    Abort,
    #[error("the instruction budget ran out")]
    OutOfBudget,
    #[error("interrupted")]
    Interrupted,
    /// A host function failed.
    #[error("{0}")]
    Host(Box<dyn std::error::Error + Send + Sync>),
}

/// An instruction in a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub function: Box<str>,
    pub origin: Origin,
}

/// A point after which another target may rightly behave differently.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnspecifiedUse {
    pub usage: Usage,
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Branch,
    /// An address or a size.
    Address,
    /// An operand that decides whether a division traps.
    Divisor,
    /// What a host function was given or read.
    Output,
}

impl From<Reason> for Stop {
    fn from(reason: Reason) -> Stop {
        Stop { reason, place: None, backtrace: Vec::new(), traced_entry: None }
    }
}

impl From<TrapCode> for Reason {
    fn from(code: TrapCode) -> Reason {
        Reason::Trap(code)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "in @{}, {}", place.function, self.reason),
            None => self.reason.fmt(f),
        }
    }
}

impl std::error::Error for Stop {}

/// Returns a [`Reason::Fault`] with a formatted cause.
macro_rules! fault {
    ($($cause:tt)*) => {
        return Err($crate::interpreter::Reason::Fault(format!($($cause)*)).into())
    };
}
pub(super) use fault;
