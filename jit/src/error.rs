//! What can go wrong, and how it is shown.

use std::any::Any;
use std::path::PathBuf;
use std::{fmt, io, mem};

use sedge_ir::TrapCode;
use sedge_runtime::{LinkError, MOST_FRAMES, Stop, Stopped};

use crate::locks::Mutex;
use crate::{Diagnostic, Frame, Target};

/// Why something failed. No error harms the engine, or anything defined before it.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The IR is malformed, unsupported or not known to be safe, or a signature does not match.
    Invalid(Diagnostic),
    /// The code trapped.
    Trap(Trap),
    /// An imported closure returned this error.
    Host(HostError),
    /// The function with this name was called before it was defined.
    Undefined(String),
    /// This machine cannot run code for the target, or for the [`Cpu`](crate::Cpu) that was chosen. Or
    /// else the target's Cargo feature is off.
    Unavailable(Target),
    /// A file could not be read.
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The system gave no memory for the code.
    Memory(io::Error),
}

// Deriving these would add a sixth to the time that a build for the host alone takes.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Invalid(fault) => write!(f, "{fault}"),
            Error::Trap(trap) => write!(f, "{trap}"),
            Error::Host(error) => error.fmt(f),
            Error::Undefined(name) => write!(f, "@{name} was called before it was defined"),
            Error::Unavailable(target) => f.write_str(&why_unavailable(*target)),
            Error::Read { path, cause } => write!(f, "cannot read {}: {cause}", path.display()),
            Error::Memory(cause) => write!(f, "no memory for the code: {cause}"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        if let Error::Host(error) = self { error.source() } else { None }
    }
}

pub(crate) type HostError = Box<dyn std::error::Error + Send + Sync>;

fn why_unavailable(target: Target) -> String {
    let why = match target {
        _ if !target.is_built() => return feature_is_off(&format!("the target {target}"), target.name()),
        _ if target.can_run() => " with the chosen CPU",
        _ => ", which has no emulator: only a processor of that kind runs it",
    };
    format!("this machine cannot run code for {target}{why}")
}

fn feature_is_off(what: &str, feature: &str) -> String {
    format!("{what} needs the Cargo feature `{feature}`, and Sedge was built without it")
}

impl Error {
    /// A mistake that has no place in a text.
    pub(crate) fn invalid(cause: impl Into<String>) -> Error {
        Error::Invalid(Diagnostic::new(cause.into(), None))
    }

    pub(crate) fn needs_feature(what: &str, feature: &str) -> Error {
        Error::invalid(feature_is_off(what, feature))
    }

    pub(crate) fn from_link(error: LinkError) -> Error {
        match error {
            LinkError::Memory(cause) => Error::Memory(cause),
            LinkError::TooLarge => Error::invalid("the code and data take more than 2 GiB"),
            LinkError::OutOfReach => {
                Error::invalid("the code refers to an address that its instruction cannot reach")
            }
        }
    }

    /// Resumes the panic, if that is what stopped the code.
    #[cold]
    #[expect(clippy::boxed_local, reason = "each typed call would otherwise have the code to unbox it")]
    pub(crate) fn from_stopped(stopped: Box<Stopped>) -> Error {
        Error::try_from_stopped(*stopped).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    /// A trap from a nested call gets the frames outside that one too.
    fn try_from_stopped(
        Stopped { stop, position, backtrace }: Stopped,
    ) -> Result<Error, Box<dyn Any + Send>> {
        let error = match stop {
            Stop::Host(_) => Error::try_from_stop(stop)?,
            _ => Error::Trap(Trap::new(TrapKind::from_stop(&stop), position)),
        };
        Ok(error.through(backtrace.into_iter().map(Frame)))
    }

    /// For what a closure or a lazy definition gave.
    pub(crate) fn try_from_stop(stop: Stop) -> Result<Error, Box<dyn Any + Send>> {
        let Stop::Host(payload) = stop else { unreachable!("the host stops in one way") };
        payload.downcast::<Failure>().map(|failure| failure.0)
    }

    pub(crate) fn into_stop(self) -> Stop {
        Stop::Host(Box::new(Failure(self)))
    }

    /// Adds frames to the outer end of a trap's backtrace.
    pub(crate) fn through(mut self, frames: impl IntoIterator<Item = Frame>) -> Error {
        if let Error::Trap(Trap { backtrace, .. }) = &mut self {
            let frames = mem::take(backtrace).into_iter().chain(frames);
            *backtrace = frames.take(MOST_FRAMES).collect();
        }
        self
    }
}

/// An error on its way through compiled frames, where it must not be mistaken for a panic's payload.
struct Failure(Error);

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

    fn from_stop(stop: &Stop) -> TrapKind {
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

static FATAL_HANDLER: Mutex<fn(&Error)> = Mutex::new(|error| eprintln!("sedge: {error}"));

/// Sets what runs just before the process aborts for an error that no `call` can return.
///
/// That happens when foreign code, such as `qsort` or a new thread, calls compiled code that then traps.
/// The first handler prints the error.
pub fn set_fatal_handler(handler: fn(&Error)) {
    *FATAL_HANDLER.lock() = handler;
}

pub(crate) fn report_fatal(stopped: Stopped) {
    let error =
        Error::try_from_stopped(stopped).unwrap_or_else(|_| Error::Host("a host function panicked".into()));
    let handler = *FATAL_HANDLER.lock();
    handler(&error);
}
