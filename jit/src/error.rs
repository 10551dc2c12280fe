//! What can go wrong, and how it is shown.

use std::any::Any;
use std::path::PathBuf;
use std::{fmt, io};

use sedge_ir::ErrorKind;
use sedge_runtime::{LinkError, Stop, Stopped};

use crate::locks::Mutex;
use crate::{Diagnostic, Frame, Target, Trap, TrapKind};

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
        Error::Invalid(Diagnostic::new(ErrorKind::Invalid, cause.into(), None))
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
        if let Error::Trap(trap) = &mut self {
            trap.pass_through(frames);
        }
        self
    }
}

/// An error on its way through compiled frames, where it must not be mistaken for a panic's payload.
struct Failure(Error);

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
