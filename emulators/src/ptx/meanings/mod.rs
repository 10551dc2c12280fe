//! What each operation computes, for one lane.
//!
//! A meaning is a closure over plain Rust numbers, which is handed to a [`Lanewise`]. That decides how to apply it:
//! the interpreter wraps it in a loop over a warp, which the compiler turns into the host's vector instructions.

mod approximate;
pub mod atomic;
mod bits;
mod convert;
mod float;
pub mod format;
mod half;
mod integer;
pub mod matrix;
mod packed;
pub mod warp;

use sedge_isa::ptx::Type;

pub use self::float::canonical;
use super::lanes::{Halves, Value, choose};
use super::memory::address;
use super::operation::Operation;

/// Meanings never panic, whatever their arguments, since they are also applied to the junk in idle lanes.
pub trait Lanewise: Sized {
    type Output;

    fn is_result_wide(&self) -> bool;

    /// Exchanges the first two sources.
    fn swapped(self) -> Self;

    fn quaternary<R: Value>(
        self,
        meaning: impl Fn(u32, u32, u32, u32) -> R + Copy + Send + Sync + 'static,
    ) -> Self::Output;

    fn ternary<A: Value, B: Value, C: Value, R: Value>(
        self,
        meaning: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
    ) -> Self::Output;

    fn binary<A: Value, B: Value, R: Value>(
        self,
        meaning: impl Fn(A, B) -> R + Copy + Send + Sync + 'static,
    ) -> Self::Output;

    fn unary<A: Value, R: Value>(
        self,
        meaning: impl Fn(A) -> R + Copy + Send + Sync + 'static,
    ) -> Self::Output;

    /// For what is rare, or would gain nothing from vectors. Each source is extended with zeros from its rows.
    fn scalar(self, meaning: Scalar) -> Self::Output;
}

pub type Scalar = Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>;

/// Evaluates the expression with `$T` as the Rust type of an integer type that is at least 16 bits wide.
macro_rules! with_integer {
    ($ty:expr, $T:ident => $body:expr) => {
        match ($ty.is_signed(), $ty.bits()) {
            (true, 16) => with_type!(i16, $T => $body),
            (true, 32) => with_type!(i32, $T => $body),
            (true, _) => with_type!(i64, $T => $body),
            (false, 16) => with_type!(u16, $T => $body),
            (false, 32) => with_type!(u32, $T => $body),
            (false, _) => with_type!(u64, $T => $body),
        }
    };
}

/// The same, for operations in which neither the sign nor junk in the high bits matters.
macro_rules! with_width {
    ($is_wide:expr, $T:ident => $body:expr) => {
        if $is_wide { with_type!(u64, $T => $body) } else { with_type!(u32, $T => $body) }
    };
}

macro_rules! with_type {
    ($ty:ty, $T:ident => $body:expr) => {{
        type $T = $ty;
        $body
    }};
}

use {with_integer, with_type, with_width};

pub fn describe<L: Lanewise>(operation: Operation, lanes: L) -> L::Output {
    match operation {
        Operation::Move if lanes.is_result_wide() => lanes.unary(|a: Halves| a),
        Operation::Move => lanes.unary(|a: u32| a),
        Operation::Select if lanes.is_result_wide() => lanes.ternary(|a: Halves, b: Halves, c: u32| Halves {
            low: choose(c, a.low, b.low),
            high: choose(c, a.high, b.high),
        }),
        Operation::Select => lanes.ternary(|a, b, c| choose(c, a, b)),
        Operation::Integer(operation, ty) => integer::describe(operation, ty, lanes),
        Operation::Bits(operation, ty) => bits::describe(operation, ty, lanes),
        Operation::Packed(packed) => lanes.scalar(Box::new(move |sources| packed.apply(sources))),
        Operation::Float(operation, ty, style) => float::describe(operation, ty, style, lanes),
        Operation::Compare { relations, ty, flushes } if ty.is_float() => {
            float::compare(relations, ty, flushes, lanes)
        }
        Operation::Compare { relations, ty, .. } => integer::compare(relations, ty, lanes),
        Operation::Convert { to, from, style } => convert::describe(to, from, style, lanes),
        Operation::Extract { shift, ty } => extract(shift, ty, lanes),
        Operation::Insert { shift, ty } => {
            let mask = u32::MAX >> (u32::BITS - ty.bits()) << shift;
            lanes.binary(move |word: u32, field: u32| word & !mask | field << shift & mask)
        }
        Operation::IsInSpace(space) => {
            lanes.scalar(Box::new(move |[a, ..]| (address::space_at(a) == space).into()))
        }
    }
}

fn extract<L: Lanewise>(shift: u32, ty: Type, lanes: L) -> L::Output {
    let (left, right) = (u32::BITS - ty.bits() - shift, u32::BITS - ty.bits());
    match (ty.is_signed(), lanes.is_result_wide()) {
        (true, true) => lanes.unary(move |word: i32| {
            let value = word << left >> right;
            Halves { low: value as u32, high: (value >> (i32::BITS - 1)) as u32 }
        }),
        (true, false) => lanes.unary(move |word: i32| word << left >> right),
        (false, true) => lanes.unary(move |word: u32| Halves { low: word << left >> right, high: 0 }),
        (false, false) => lanes.unary(move |word: u32| word << left >> right),
    }
}

/// The number that the low bits stand for in an integer type.
#[inline]
fn number(bits: u64, ty: Type) -> i128 {
    let junk = u64::BITS - ty.bits();
    if ty.is_signed() { ((bits << junk) as i64 >> junk).into() } else { (bits << junk >> junk).into() }
}

/// The least and the greatest number of an integer type.
fn range(ty: Type) -> (i128, i128) {
    let count = 1_i128 << ty.bits();
    if ty.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}
