//! Checks everything that the back ends and the interpreter assume of a module.
//!
//! [`verify_module`] does it all. To share the work between threads, call [`verify_symbols`] once and
//! give each thread a [`Verifier`] for the bodies.

mod body;
mod control;
mod operations;
mod safety;
mod symbols;
mod values;

pub use body::Verifier;
pub use safety::{unsafe_reason, verify_safe};
pub use symbols::verify_symbols;

use crate::{DataLayout, Error, Module, Value};

/// The most bytes of text that a module is read from.
pub const MAX_TEXT_BYTES: usize = 256 << 20;
/// The most instructions in one function.
pub const MAX_INSTRUCTIONS: usize = 2_000_000;
/// The most bits in one value. An operation on it becomes code for each word, or for each pair of a lane's words.
pub const MAX_VALUE_BITS: u32 = 1 << 16;
/// The most bytes that one function's slots may take, with their padding.
pub const MAX_SLOT_BYTES: u64 = 1 << 30;
/// The most operands and results that an intrinsic may have together.
pub const MAX_INTRINSIC_VALUES: usize = 256;
/// The most bytes that a signature's parameters and results may take, structs by value included.
pub const MAX_SIGNATURE_BYTES: u64 = 1 << 24;
/// The most bytes of data in one module, with their padding.
pub const MAX_DATA_BYTES: u64 = 1 << 30;

pub(crate) fn check_text_size(text: &str) -> Result<(), Error> {
    match text.len() > MAX_TEXT_BYTES {
        true => Err(Error::at(0, format!("the text is longer than {} MiB", MAX_TEXT_BYTES >> 20))),
        false => Ok(()),
    }
}

/// For a reader, which must not go on to the end of a function that is far too large.
pub(crate) fn check_instruction_count(count: usize, text_offset: u32) -> Result<(), Error> {
    match count > MAX_INSTRUCTIONS {
        true => {
            Err(Error::at(text_offset, format!("the function has more than {MAX_INSTRUCTIONS} instructions")))
        }
        false => Ok(()),
    }
}

pub fn verify_module(module: &Module, layout: DataLayout) -> Result<(), Error> {
    verify_symbols(module, layout)?;
    let mut verifier = Verifier::default();
    module.definitions().try_for_each(|definition| verifier.verify(module, layout, definition))
}

/// What is wrong, before we know where. It is boxed so that a check that passes returns one word.
struct Fault(Box<FaultData>);

struct FaultData {
    cause: String,
    /// The operand whose definition explains the fault.
    operand: Option<Value>,
}

type Check<T = ()> = Result<T, Fault>;

impl Fault {
    #[cold]
    fn new(cause: std::fmt::Arguments<'_>, operand: Option<Value>) -> Fault {
        Fault(Box::new(FaultData { cause: cause.to_string(), operand }))
    }
}

/// Returns a fault. `about` names the operand whose definition explains it.
macro_rules! fail {
    (about $operand:expr, $($cause:tt)*) => {
        return Err($crate::verify::Fault::new(format_args!($($cause)*), Some($operand)))
    };
    ($($cause:tt)*) => {
        return Err($crate::verify::Fault::new(format_args!($($cause)*), None))
    };
}

/// Returns a fault unless the condition holds.
macro_rules! require {
    ($condition:expr, $($fault:tt)*) => {
        if !$condition {
            $crate::verify::fail!($($fault)*);
        }
    };
}

use {fail, require};
