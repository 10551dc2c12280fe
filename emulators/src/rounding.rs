//! Exact floating-point arithmetic, with IEEE's rounding modes and flags, for processors to build theirs on.
//!
//! The host's arithmetic serves when rounding is to nearest and the result is far from the ends of the range.
//! Otherwise the result is worked out in quadruple precision and then rounded. If even that cannot hold it,
//! its last bit is set, which makes the second rounding come out as a single one would.

use std::ops::{Add, Sub};

use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

/// Knuth's two-sum: the nearest sum of two floats or vectors, and exactly what the rounding lost.
#[inline(always)]
pub fn two_sum<T: Copy + Add<Output = T> + Sub<Output = T>>(lhs: T, rhs: T) -> (T, T) {
    let sum = lhs + rhs;
    let from_rhs = sum - lhs;
    (sum, (lhs - (sum - from_rhs)) + (rhs - from_rhs))
}

/// A sum that is fit to be narrowed. The mode matters here only to the sign of a zero.
pub fn wide_sum(lhs: Quad, rhs: Quad, mode: Round) -> StatusAnd<Quad> {
    let chopped = lhs.add_r(rhs, Round::TowardZero);
    match chopped.status.contains(Status::INEXACT) {
        true => Status::OK.and(Quad::from_bits(chopped.value.to_bits() | 1)),
        false => lhs.add_r(rhs, mode),
    }
}

/// Rounds a number. A result is tiny if it is before it is rounded.
pub fn narrow<F: Float>(value: Quad, mode: Round) -> StatusAnd<F>
where
    Quad: FloatConvert<F>,
{
    let rounded = value.convert_r(mode, &mut false);
    let mut status = rounded.status & Status::INEXACT;
    if status == Status::INEXACT {
        status.set(Status::OVERFLOW, rounded.value.is_infinite() || value.ilogb() > F::MAX_EXP);
        status.set(Status::UNDERFLOW, value.ilogb() < F::MIN_EXP);
    }
    status.and(rounded.value)
}
