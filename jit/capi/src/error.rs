//! Errors, as C reads and makes them.

use std::any::Any;
use std::ffi::{CString, c_char};
use std::sync::{Mutex, PoisonError};
use std::{fmt, ptr};

use sedge::{Error, Trap, TrapKind};

use crate::boundary::{Out, Text, frees, look_up};

pub type Result<T = ()> = std::result::Result<T, Box<Failure>>;
/// What a function returns to C, or a callback to us.
pub type Outcome = Option<Box<Failure>>;

#[derive(Debug)]
pub struct Failure {
    kind: Kind,
    message: CString,
    position: Option<u32>,
    trap: Option<Trap>,
    /// The name of each function in the trap's backtrace.
    functions: Vec<CString>,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Misuse = 1,
    Invalid,
    Trap,
    Host,
    Undefined,
    Unavailable,
    System,
    Internal,
}

const NO_TRAP: i32 = -1;
const FIRST_TRAP: u32 = 1 << u16::BITS;
const TRAPS: [TrapKind; 8] = [
    TrapKind::Unreachable,
    TrapKind::DivisionByZero,
    TrapKind::IntegerOverflow,
    TrapKind::StackOverflow,
    TrapKind::OutOfFuel,
    TrapKind::Fault,
    TrapKind::OutOfBudget,
    TrapKind::Interrupted,
];

pub fn trap_kind(code: i32) -> Result<TrapKind> {
    match u16::try_from(code) {
        Ok(own) => Ok(TrapKind::User(own)),
        Err(_) => look_up(&TRAPS, FIRST_TRAP, code.cast_unsigned(), "a trap code"),
    }
}

pub fn misuse(message: impl fmt::Display) -> Box<Failure> {
    Failure::new(Kind::Misuse, message)
}

impl Failure {
    pub fn new(kind: Kind, message: impl fmt::Display) -> Box<Failure> {
        let message = c_string(&message.to_string());
        Box::new(Failure { kind, message, position: None, trap: None, functions: Vec::new() })
    }

    pub fn of_panic(panic: &(dyn Any + Send)) -> Box<Failure> {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        Failure::new(Kind::Internal, format_args!("a bug in Sedge: {}", text.unwrap_or("it panicked")))
    }

    /// Gives it a builder's position, unless that is zero.
    pub fn at(mut self: Box<Failure>, position: u32) -> Box<Failure> {
        self.position = (position != 0).then_some(position);
        self
    }

    /// The error that takes it through compiled frames. A trap stays one, so that its backtrace grows.
    pub fn into_error(mut self: Box<Failure>) -> Error {
        self.trap.take().map_or_else(|| Error::Host(self), Error::Trap)
    }

    fn describing(error: &Error) -> Box<Failure> {
        let (kind, position) = match error {
            Error::Invalid(diagnostic) => (Kind::Invalid, diagnostic.position()),
            Error::Trap(trap) => (Kind::Trap, trap.position()),
            Error::Host(_) => (Kind::Host, None),
            Error::Undefined(_) => (Kind::Undefined, None),
            Error::Unavailable(_) => (Kind::Unavailable, None),
            _ => (Kind::System, None),
        };
        let mut failure = Failure::new(kind, error);
        failure.position = position;
        if let Error::Trap(trap) = error {
            failure.functions = trap.backtrace().iter().map(|frame| c_string(frame.function())).collect();
            failure.trap = Some(trap.clone());
        }
        failure
    }
}

impl From<Error> for Box<Failure> {
    fn from(error: Error) -> Box<Failure> {
        match error {
            Error::Host(host) => host.downcast().unwrap_or_else(|other| Failure::new(Kind::Host, other)),
            _ => Failure::describing(&error),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message.to_string_lossy())
    }
}

impl std::error::Error for Failure {}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

frees!(sedge_error_free: Failure);

#[unsafe(no_mangle)]
extern "C" fn sedge_error_new(message: Text) -> Box<Failure> {
    Failure::new(Kind::Host, message.as_c_str().unwrap_or_default().to_string_lossy())
}

#[unsafe(no_mangle)]
extern "C" fn sedge_error_new_trap(code: i32) -> Box<Failure> {
    trap_kind(code).map_or_else(|misuse| misuse, |kind| Error::from(kind).into())
}

#[unsafe(no_mangle)]
extern "C" fn sedge_error_kind(error: Option<&Failure>) -> u32 {
    error.map_or(0, |error| error.kind as u32)
}

#[unsafe(no_mangle)]
extern "C" fn sedge_error_message(error: Option<&Failure>) -> *const c_char {
    error.map_or(c"", |error| &error.message).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn sedge_error_trap_code(error: Option<&Failure>) -> i32 {
    match error.and_then(|error| error.trap.as_ref()).map(Trap::kind) {
        Some(TrapKind::User(code)) => code.into(),
        kind => (FIRST_TRAP as i32..).zip(TRAPS).find(|&(_, it)| Some(it) == kind).map_or(NO_TRAP, |it| it.0),
    }
}

#[unsafe(no_mangle)]
extern "C" fn sedge_error_position(error: Option<&Failure>) -> u32 {
    error.and_then(|error| error.position).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn sedge_error_frame(
    error: Option<&Failure>,
    index: usize,
    position: Out<'_, u32>,
) -> *const c_char {
    let frame = error.and_then(|error| error.trap.as_ref()?.backtrace().get(index));
    if let Some(position) = position {
        position.write(frame.and_then(|frame| frame.position()).unwrap_or(0));
    }
    error.and_then(|error| error.functions.get(index)).map_or(ptr::null(), |name| name.as_ptr())
}

type FatalHandler = Option<extern "C" fn(&Failure)>;

#[unsafe(no_mangle)]
extern "C" fn sedge_set_fatal_handler(handler: FatalHandler) {
    static HANDLER: Mutex<FatalHandler> = Mutex::new(None);
    *HANDLER.lock().unwrap_or_else(PoisonError::into_inner) = handler;
    sedge::set_fatal_handler(|error| {
        let handler = *HANDLER.lock().unwrap_or_else(PoisonError::into_inner);
        handler.map_or_else(|| eprintln!("sedge: {error}"), |handler| handler(&Failure::describing(error)));
    });
}
