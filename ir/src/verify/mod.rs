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

/// The most bytes that one function's slots may take, with their padding.
pub const MAX_SLOT_BYTES: u64 = 1 << 30;
/// The most operands and results that an intrinsic may have together.
pub const MAX_INTRINSIC_VALUES: usize = 256;
/// The most bytes that a signature's parameters and results may take, structs by value included.
pub const MAX_SIGNATURE_BYTES: u64 = 1 << 24;
/// The most bytes of data in one module, with their padding.
pub const MAX_DATA_BYTES: u64 = 1 << 30;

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
