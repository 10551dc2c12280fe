//! The part of C's library that a guest may import: output, the heap, strings and `libm`.
//!
//! The functions know a guest only through the [`Guest`] trait, and so serve any kind of machine.
//! `int` has 32 bits, `long long` 64, and `long` and `size_t` as many as a pointer.

mod format;
mod math;
mod stdio;
mod stdlib;
mod string;

use std::io::Write;

use super::Reason;
use crate::{Align, Signature, Type};

const INT_BITS: u32 = 32;

/// A machine that is stopped at a call to the library. Arguments are taken in order.
pub trait Guest {
    fn pointer_bits(&self) -> u32;
    /// The next argument, an integer or a pointer of that many bits, zero-extended.
    fn next_int(&mut self, bits: u32) -> Result<u64, Reason>;
    /// The next argument, a float of that many bits.
    fn next_float(&mut self, bits: u32) -> Result<f64, Reason>;

    fn read(&mut self, address: u64, size: u64) -> Result<&[u8], Reason>;
    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Reason>;
    /// Writes an integer in the guest's byte order.
    fn write_int(&mut self, address: u64, bits: u32, value: u64) -> Result<(), Reason>;
    /// The ranges may overlap.
    fn copy(&mut self, destination: u64, source: u64, size: u64) -> Result<(), Reason>;
    fn fill(&mut self, address: u64, byte: u8, size: u64) -> Result<(), Reason>;

    fn allocate(&mut self, size: u64, align: Align) -> Option<u64>;
    fn allocation_size(&self, address: u64) -> Result<u64, Reason>;
    fn free(&mut self, address: u64) -> Result<(), Reason>;
}

/// What a function gives. The caller narrows it to the type that the guest expects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Returned {
    Nothing,
    /// An integer or a pointer. A signed one is sign-extended.
    Int(u64),
    Float(f64),
}

/// Where a guest's output goes.
pub struct Streams<'w> {
    pub stdout: &'w mut dyn Write,
    pub stderr: &'w mut dyn Write,
}

/// The values of C's `stdout` and `stderr`. They point to nothing.
const STDOUT: u64 = 1;
const STDERR: u64 = 2;

/// The value of a global pointer of the library.
pub fn variable(name: &str) -> Option<u64> {
    match name {
        "stdout" => Some(STDOUT),
        "stderr" => Some(STDERR),
        _ => None,
    }
}

/// Whether a name is one of `setjmp`'s. Only whoever runs the guest can carry that out.
pub fn is_set_jump(name: &str) -> bool {
    matches!(name, "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp")
}

pub fn is_long_jump(name: &str) -> bool {
    matches!(name, "longjmp" | "_longjmp" | "siglongjmp")
}

/// Whether the library has a function or a variable of this name.
pub fn has(name: &str) -> bool {
    is_set_jump(name) || is_long_jump(name) || variable(name).is_some() || Function::named(name).is_some()
}

/// A function of the library.
#[derive(Clone, Copy)]
pub struct Function(Body);

#[derive(Clone, Copy)]
enum Body {
    Plain(Row<Plain>),
    Output(Row<Writer>),
    Math(math::Function),
}

/// A function's result, its parameters and its body.
type Row<F> = (CType, &'static [CType], F);
type Plain = fn(&mut dyn Guest) -> Outcome;
type Writer = fn(&mut dyn Guest, &mut Streams<'_>) -> Outcome;
type Outcome = Result<Returned, Reason>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum CType {
    Void,
    Int,
    /// A pointer, a `size_t` or a `long`.
    Word,
    LongLong,
    Float,
    Double,
    /// `...`
    More,
}

impl Function {
    pub fn named(name: &str) -> Option<Function> {
        let plain = stdlib::named(name).or_else(|| string::named(name)).map(Body::Plain);
        let body = plain.or_else(|| stdio::named(name).map(Body::Output));
        body.or_else(|| math::Function::named(name).map(Body::Math)).map(Function)
    }

    /// How compiled code calls it. Whatever is as wide as a pointer is a `ptr`.
    pub fn signature(self) -> Signature {
        let (result, params) = match self.0 {
            Body::Plain((result, params, _)) | Body::Output((result, params, _)) => (result, params.to_vec()),
            Body::Math(function) => function.prototype(),
        };
        let ty = |ty: &CType| match ty {
            CType::Int => Some(Type::I32),
            CType::Word => Some(Type::PTR),
            CType::LongLong => Some(Type::I64),
            CType::Float => Some(Type::F32),
            CType::Double => Some(Type::F64),
            CType::Void | CType::More => None,
        };
        let variadic_after = params.iter().position(|&param| param == CType::More).map(|named| named as u32);
        Signature { variadic_after, ..Signature::new(params.iter().filter_map(ty), ty(&result)) }
    }

    /// For a function of one or two floats alone, what it computes.
    pub fn formula(self) -> Option<impl Fn(f64, f64) -> f64 + Send + Sync + use<>> {
        if let Body::Math(function) = self.0 { function.formula() } else { None }
    }

    pub fn call(self, guest: &mut dyn Guest, streams: &mut Streams<'_>) -> Result<Returned, Reason> {
        match self.0 {
            Body::Plain((.., function)) => function(guest),
            Body::Output((.., function)) => function(guest, streams),
            Body::Math(function) => function.call(guest),
        }
    }
}

impl dyn Guest + '_ {
    /// A pointer, a `size_t` or a `long`.
    fn next_word(&mut self) -> Result<u64, Reason> {
        self.next_int(self.pointer_bits())
    }

    fn next_signed(&mut self, bits: u32) -> Result<i64, Reason> {
        Ok(sign_extend(self.next_int(bits)?, bits))
    }

    fn next_string(&mut self) -> Result<Vec<u8>, Reason> {
        let address = self.next_word()?;
        self.string(address, u64::MAX)
    }

    fn byte(&mut self, address: u64, offset: u64) -> Result<u8, Reason> {
        Ok(self.read(address.wrapping_add(offset), 1)?[0])
    }

    /// The bytes before the first zero, and at most `limit` of them.
    fn string(&mut self, address: u64, limit: u64) -> Result<Vec<u8>, Reason> {
        let mut bytes = Vec::new();
        for offset in 0..limit {
            match self.byte(address, offset)? {
                0 => break,
                byte => bytes.push(byte),
            }
        }
        Ok(bytes)
    }

    fn write_string(&mut self, address: u64, bytes: &[u8]) -> Result<(), Reason> {
        self.write(address, &[bytes, &[0]].concat())
    }
}

fn sign_extend(value: u64, bits: u32) -> i64 {
    let spare = u64::BITS - bits;
    (value << spare) as i64 >> spare
}
