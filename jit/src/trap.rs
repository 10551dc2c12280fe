//! The ways in which running code can fail.

use std::{fmt, mem};

use sedge_ir::TrapCode;
use sedge_runtime::{MOST_FRAMES, Stop};

use crate::{Error, Frame};

/// A check in the code that failed. With `{:#}` it displays its backtrace too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trap {
    kind: TrapKind,
    position: Option<u32>,
    detail: Option<Box<Detail>>,
    backtrace: Box<[Frame]>,
}

/// What a guest can tell of a trap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Detail {
    pub text: String,
    pub pc: Option<u64>,
    pub address: Option<u64>,
}

impl Trap {
    pub(crate) fn new(kind: TrapKind, position: u32) -> Trap {
        Trap { kind, position: (position != 0).then_some(position), detail: None, backtrace: Box::default() }
    }

    pub(crate) fn fault(text: String, position: u32) -> Trap {
        Trap::new(TrapKind::Fault, position).with(Detail { text, ..Detail::default() })
    }

    /// For a call that ends as only a whole program may.
    pub(crate) fn exited(status: i32) -> Trap {
        Trap::fault(format!("the program exited with status {status}"), 0)
    }

    pub(crate) fn with(self, detail: Detail) -> Trap {
        Trap { detail: Some(Box::new(detail)), ..self }
    }

    /// Adds a line to what it tells.
    pub(crate) fn with_line(mut self, line: String) -> Trap {
        match &mut self.detail {
            Some(detail) => detail.text += &format!("\n  {line}"),
            None => return self.with(Detail { text: line, ..Detail::default() }),
        }
        self
    }

    /// Adds frames to the outer end of its backtrace.
    pub(crate) fn pass_through(&mut self, frames: impl IntoIterator<Item = Frame>) {
        let frames = mem::take(&mut self.backtrace).into_iter().chain(frames);
        self.backtrace = frames.take(MOST_FRAMES).collect();
    }

    /// What happened.
    pub fn kind(&self) -> TrapKind {
        self.kind
    }

    /// The [position](crate::Builder::position) of the instruction, if it was given one.
    pub fn position(&self) -> Option<u32> {
        self.position
    }

    /// The functions that it passed through, innermost first and at most 256. One that has made a tail call,
    /// or was inlined, has no frame.
    pub fn backtrace(&self) -> &[Frame] {
        &self.backtrace
    }

    /// If an emulator stopped at an instruction or a packet, its address.
    pub fn pc(&self) -> Option<u64> {
        self.detail.as_ref()?.pc
    }

    /// If an emulator refused an access to memory, the address that it refused.
    pub fn address(&self) -> Option<u64> {
        self.detail.as_ref()?.address
    }
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "trap: {}", self.kind)?;
        if let Some(position) = self.position {
            write!(f, " at position {position}")?;
        }
        self.detail.iter().try_for_each(|detail| write!(f, ": {}", detail.text))?;
        let frames = if f.alternate() { self.backtrace() } else { &[] };
        frames.iter().try_for_each(|frame| write!(f, "\n  in {frame}"))
    }
}

/// So that a closure can fail with a trap of its own.
impl From<TrapKind> for Error {
    fn from(kind: TrapKind) -> Error {
        Error::Trap(Trap::new(kind, 0))
    }
}

/// The kinds of [`Trap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TrapKind {
    /// Code that was said to be unreachable was reached.
    Unreachable,
    /// An integer was divided by zero.
    DivisionByZero,
    /// The most negative integer was divided by -1, or a check for overflow failed.
    IntegerOverflow,
    /// The stack is used up.
    StackOverflow,
    /// The fuel is used up.
    OutOfFuel,
    /// A code of the embedder's own.
    User(u16),
    /// An emulator or the interpreter caught something that has no meaning, such as an access out of bounds.
    /// IR cannot raise this.
    Fault,
    /// The call has used up its [budget](crate::Options::budget). IR cannot raise this.
    OutOfBudget,
    /// An [`Interrupter`](crate::Interrupter) or a [`Deadline`](crate::Deadline) stopped it. IR cannot raise this.
    Interrupted,
}

impl TrapKind {
    pub(crate) fn code(self) -> Option<TrapCode> {
        Some(match self {
            TrapKind::Unreachable => TrapCode::Unreachable,
            TrapKind::DivisionByZero => TrapCode::DivisionByZero,
            TrapKind::IntegerOverflow => TrapCode::IntegerOverflow,
            TrapKind::StackOverflow => TrapCode::StackOverflow,
            TrapKind::OutOfFuel => TrapCode::OutOfFuel,
            TrapKind::User(code) => TrapCode::User(code),
            TrapKind::Fault | TrapKind::OutOfBudget | TrapKind::Interrupted => return None,
        })
    }

    pub(crate) fn from_stop(stop: &Stop) -> TrapKind {
        match *stop {
            Stop::Trap { code } => {
                TrapKind::from_code(TrapCode::from_bits(code).expect("code passes a trap code"))
            }
            Stop::StackOverflow => TrapKind::StackOverflow,
            Stop::Interrupted => TrapKind::Interrupted,
            Stop::NothingToResume | Stop::Host(_) => TrapKind::Unreachable,
        }
    }

    pub(crate) fn from_code(code: TrapCode) -> TrapKind {
        match code {
            TrapCode::Unreachable => TrapKind::Unreachable,
            TrapCode::DivisionByZero => TrapKind::DivisionByZero,
            TrapCode::IntegerOverflow => TrapKind::IntegerOverflow,
            TrapCode::StackOverflow => TrapKind::StackOverflow,
            TrapCode::OutOfFuel => TrapKind::OutOfFuel,
            TrapCode::User(code) => TrapKind::User(code),
        }
    }
}

impl fmt::Display for TrapKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TrapKind::Unreachable => f.write_str("unreachable code"),
            TrapKind::DivisionByZero => f.write_str("division by zero"),
            TrapKind::IntegerOverflow => f.write_str("integer overflow"),
            TrapKind::StackOverflow => f.write_str("stack overflow"),
            TrapKind::OutOfFuel => f.write_str("out of fuel"),
            TrapKind::User(code) => write!(f, "user code {code}"),
            TrapKind::Fault => f.write_str("fault"),
            TrapKind::OutOfBudget => f.write_str("out of budget"),
            TrapKind::Interrupted => f.write_str("interrupted"),
        }
    }
}
