//! The SPU's own single precision. Each routine gives bits and flags.
//!
//! It has IEEE's format, but the highest exponent is an ordinary one and the lowest means zero. Results are
//! truncated, saturate, and are never a negative zero. An `f64` holds every such number, and every product.

use super::flag;
use crate::rounding::two_sum;

const OVERFLOW: u32 = 4;
const UNDERFLOW: u32 = 2;
/// An operand or the result does not mean what it does to IEEE.
const DIFFERENT: u32 = 1;

pub const SIGN: u32 = 1 << (u32::BITS - 1);
pub const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
pub const HIGHEST_EXPONENT: u32 = u8::MAX as u32;
pub const BIAS: u32 = f32::MAX_EXP as u32 - 1;

/// How many more bits the fraction of an `f64` has.
pub const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
/// What the same number's bits gain by the bias of an `f64`.
const EXTRA_BIAS: i64 = ((f64::MAX_EXP - f32::MAX_EXP) as i64) << FRACTION_BITS;

pub fn exponent(bits: u32) -> u32 {
    (bits & !SIGN) >> FRACTION_BITS
}

pub fn widen(bits: u32) -> f64 {
    let magnitude = if exponent(bits) == 0 { 0 } else { i64::from(bits & !SIGN) + EXTRA_BIAS };
    f64::from_bits(u64::from(bits & SIGN) << u32::BITS | (magnitude as u64) << DROPPED_BITS)
}

pub fn truncate(value: f64) -> (u32, u32) {
    let sign = flag(value < 0.0, SIGN);
    let magnitude = (value.abs().to_bits() >> DROPPED_BITS) as i64 - EXTRA_BIAS;
    if magnitude < 1 << FRACTION_BITS {
        (0, flag(value != 0.0, UNDERFLOW | DIFFERENT))
    } else if magnitude >= SIGN.into() {
        (sign | !SIGN, OVERFLOW | DIFFERENT)
    } else {
        (sign | magnitude as u32, difference(magnitude as u32))
    }
}

fn difference(bits: u32) -> u32 {
    flag(exponent(bits) == HIGHEST_EXPONENT || f32::from_bits(bits).is_subnormal(), DIFFERENT)
}

pub fn multiply_add([a, b, c]: [u32; 3]) -> (u32, u32) {
    let (sum, error) = two_sum(widen(a) * widen(b), widen(c));
    // If the sum was rounded away from zero, the exact one truncates as the `f64` before it does.
    let overshoots = error * sum < 0.0;
    let (bits, flags) = truncate(f64::from_bits(sum.to_bits() - u64::from(overshoots)));
    (bits, flags | difference(a) | difference(b) | difference(c))
}

pub fn scaled(bits: u32, scale: u32) -> f64 {
    widen(bits) * power_of_two(scale as i32)
}

pub fn from_integer(integer: impl Into<f64>, scale: u32) -> (u32, u32) {
    truncate(integer.into() * power_of_two(-(scale as i32)))
}

/// The exponent is small enough for a normal number.
pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + f64::MAX_EXP - 1) as u64) << (f64::MANTISSA_DIGITS - 1))
}
