//! A function of the interpreter's C library, which the host runs for machine code too.

use sedge_ir::interpreter::libc::{self, Returned};
use sedge_ir::{Signature, Type};

use crate::cells::Cell;

pub struct LibraryFunction {
    pub name: String,
    pub signature: Signature,
    pub body: libc::Function,
}

impl LibraryFunction {
    pub fn named(name: &str) -> Option<LibraryFunction> {
        let body = libc::Function::named(name)?;
        Some(LibraryFunction { name: name.into(), signature: body.signature(), body })
    }

    /// How much text it has made, if it is of the family of `printf`. A short format can make much.
    pub fn formatted_length(&self, returned: &Returned) -> u64 {
        match (returned, self.signature.variadic_after) {
            // An error is a negative `int`.
            (&Returned::Int(length), Some(_)) => u64::try_from(length as i32).unwrap_or(0),
            _ => 0,
        }
    }

    /// What its body gave, as its signature has it.
    pub fn result(&self, returned: Returned) -> Option<Cell> {
        Some(match returned {
            Returned::Nothing => return None,
            Returned::Int(bits) => bits.into(),
            Returned::Float(number) if self.signature.results[0].ty == Type::F32 => {
                (number as f32).to_bits().into()
            }
            Returned::Float(number) => number.to_bits().into(),
        })
    }
}
