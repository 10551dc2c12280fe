//! The floating-point routines. Each takes usr and the bits of its operands, and gives bits and sticky flags.

pub mod arithmetic;
pub mod compare;
pub mod convert;
pub mod estimate;

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use super::registers::usr;
use crate::rounding;

/// The bits of a result, and the flags that it sets.
type Flagged = (i64, i64);

/// Every result that is not a number is all ones.
const NAN: i64 = -1;

/// The bit of an `f64` that is worth half of the last bit of an `f32`.
const HALFWAY_BIT: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS - 1;

pub trait Format: Float + FloatConvert<Quad> {
    fn to_host(bits: i64) -> f64;

    /// The nearest value to `sum + error`, if it is not tiny or huge. `sum` is the nearest `f64` to that.
    fn from_host(sum: f64, error: f64) -> Option<Flagged>;

    fn narrow(value: Quad, mode: Round) -> StatusAnd<Self>;

    fn read(bits: i64) -> Self {
        Self::from_bits(bits as u128 & ((1 << Self::BITS) - 1))
    }

    fn widen(bits: i64) -> Quad {
        Self::read(bits).convert(&mut false).value
    }
}

impl Format for Single {
    fn to_host(bits: i64) -> f64 {
        f32::from_bits(bits as u32).into()
    }

    fn from_host(sum: f64, error: f64) -> Option<Flagged> {
        // The error matters only if the sum is halfway between two `f32`s.
        let may_be_tie = error != 0.0 && sum.to_bits().trailing_zeros() == HALFWAY_BIT;
        let rounded = sum as f32;
        let is_ordinary = sum == 0.0 || rounded.is_finite() && rounded.abs() > f32::MIN_POSITIVE;
        let flags = flag(error != 0.0 || f64::from(rounded) != sum, usr::INEXACT);
        (is_ordinary && !may_be_tie).then_some((rounded.to_bits().into(), flags))
    }

    fn narrow(value: Quad, mode: Round) -> StatusAnd<Single> {
        rounding::narrow(value, mode)
    }
}

impl Format for Double {
    fn to_host(bits: i64) -> f64 {
        f64::from_bits(bits as u64)
    }

    fn from_host(sum: f64, error: f64) -> Option<Flagged> {
        let is_ordinary = sum.is_finite() && error.is_finite();
        is_ordinary.then_some((sum.to_bits() as i64, flag(error != 0.0, usr::INEXACT)))
    }

    fn narrow(value: Quad, mode: Round) -> StatusAnd<Double> {
        rounding::narrow(value, mode)
    }
}

fn flag(condition: bool, flag: i64) -> i64 {
    if condition { flag } else { 0 }
}

fn mode(status: i64) -> Round {
    match status >> usr::ROUNDING_SHIFT & 0b11 {
        0 => Round::NearestTiesToEven,
        1 => Round::TowardZero,
        2 => Round::TowardNegative,
        _ => Round::TowardPositive,
    }
}

/// The flag for any operand that is a signalling NaN.
fn signals<F: Format>(operands: &[i64]) -> i64 {
    flag(operands.iter().any(|&bits| F::to_host(bits).is_nan() && F::read(bits).is_signaling()), usr::INVALID)
}

fn quickly<F: Format>(mode: Round, sum: f64, error: f64) -> Option<Flagged> {
    F::from_host(sum, error).filter(|_| mode == Round::NearestTiesToEven)
}

/// Keeps the slow way out of line, so that the quick one needs no frame.
#[cold]
#[inline(never)]
fn slowly(compute: impl FnOnce() -> Flagged) -> Flagged {
    compute()
}

/// Rounds what was computed from some operands.
fn round<F: Format>(exact: StatusAnd<Quad>, mode: Round, operands: &[i64]) -> Flagged {
    let StatusAnd { status, value } = exact;
    if value.is_nan() {
        return (NAN, signals::<F>(operands) | flag(status.contains(Status::INVALID_OP), usr::INVALID));
    }
    let rounded = F::narrow(value, mode);
    let has = |status| rounded.status.contains(status);
    let flags = flag(has(Status::INEXACT), usr::INEXACT)
        | flag(has(Status::OVERFLOW), usr::OVERFLOW)
        | flag(has(Status::UNDERFLOW), usr::UNDERFLOW);
    (rounded.value.to_bits() as i64, flags)
}

/// Multiplies by a power of two.
fn scale<F: Format>(bits: i64, exponent: i32, mode: Round) -> Flagged {
    round::<F>(Status::OK.and(F::widen(bits).scalbn(exponent)), mode, &[bits])
}
