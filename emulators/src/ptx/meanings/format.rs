//! Floating-point formats narrower than `f64`, and rounding to them in any direction.
//!
//! Every such number is an `f64` exactly, and so is the product of two. A sum is rounded *to odd*: if it is not
//! exact, its last bit is set. That keeps enough of what was lost for a second rounding to be right.
//! Nothing here branches on a value, so that loops over it become vectors.

use sedge_isa::ptx::Type;

use crate::ptx::operation::{Clamp, Rounding, Style};
use crate::rounding::two_sum;

pub const DOUBLE_FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const DOUBLE_BIAS: i64 = f64::MAX_EXP as i64 - 1;

#[derive(Clone, Copy)]
pub struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    /// The bits below the fraction, which `tf32` does not use.
    padding: u32,
    /// The least magnitude that is not a finite number's.
    infinity: u32,
}

impl Format {
    /// For a pair, that of each half.
    pub fn of(ty: Type) -> Format {
        let (exponent_bits, fraction_bits, padding) = match ty {
            Type::E4m3 => (4, 3, 0),
            Type::E5m2 => (5, 2, 0),
            Type::F16 | Type::F16x2 => (5, 10, 0),
            Type::Bf16 | Type::Bf16x2 => (8, 7, 0),
            Type::Tf32 => (8, 10, 13),
            _ => (8, 23, 0),
        };
        // `e4m3` has no infinity, and only one NaN of each sign.
        let special = if ty == Type::E4m3 { 1 } else { 1 << fraction_bits };
        let infinity = (1 << (exponent_bits + fraction_bits)) - special;
        Format { exponent_bits, fraction_bits, padding, infinity }
    }

    #[inline(always)]
    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    #[inline(always)]
    fn sign(self) -> u32 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    #[inline(always)]
    fn least_normal(self) -> u32 {
        1 << self.fraction_bits
    }

    /// Ignores the bits above the sign.
    #[inline(always)]
    pub fn widen(self, bits: u32, flushes: bool) -> f64 {
        let bits = bits >> self.padding;
        let magnitude = bits & (self.sign() - 1);
        let (exponent, fraction) = (magnitude >> self.fraction_bits, magnitude & (self.least_normal() - 1));
        let subnormal = if flushes { 0 } else { fraction };
        let significand = if exponent == 0 { subnormal } else { fraction | self.least_normal() };
        let scale = power_of_two(i64::from(exponent.max(1)) - self.bias() - i64::from(self.fraction_bits));
        let special = if fraction == 0 { f64::INFINITY } else { f64::NAN };
        let value = if magnitude < self.infinity { f64::from(significand as i32) * scale } else { special };
        if bits & self.sign() == 0 { value } else { -value }
    }

    /// Any NaN becomes the one that GPUs give, which is all ones but for the sign.
    #[inline(always)]
    pub fn narrow(self, value: f64, style: Style) -> u32 {
        let value = clamp(value, style.clamp);
        let (is_negative, magnitude) = (value.is_sign_negative(), value.abs());
        let exponent = (magnitude.to_bits() >> DOUBLE_FRACTION_BITS) as i64 - DOUBLE_BIAS;
        let exponent = exponent.max(1 - self.bias()).min(self.bias() + 1);
        let units = magnitude * power_of_two(i64::from(self.fraction_bits) - exponent);
        let units =
            round_magnitude(units.min(f64::from(2 * self.least_normal())), is_negative, style.rounding);
        // The leading one of a normal number adds one to the exponent's field.
        let field = ((exponent + self.bias() - 1) as u32) << self.fraction_bits;
        let bits = field + low_word_of(units);

        let overflows = (magnitude == f64::INFINITY) | !rounds_inward(is_negative, style.rounding);
        let greatest = self.infinity - u32::from(!overflows | style.stays_finite);
        let bits = if style.flushes & (bits < self.least_normal()) { 0 } else { bits.min(greatest) };
        let bits = if is_negative { bits | self.sign() } else { bits };
        (if value.is_nan() { self.sign() - 1 } else { bits }) << self.padding
    }
}

/// Of a whole number that is smaller than 2^51. Unlike a cast, this becomes a vector instruction.
#[inline(always)]
pub fn low_word_of(whole: f64) -> u32 {
    const SHIFTER: f64 = (3_u64 << (DOUBLE_FRACTION_BITS - 1)) as f64;
    (whole + SHIFTER).to_bits() as u32
}

#[inline(always)]
pub fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + DOUBLE_BIAS) as u64) << DOUBLE_FRACTION_BITS)
}

#[inline(always)]
pub fn clamp(value: f64, clamp: Clamp) -> f64 {
    let saturates = clamp == Clamp::Saturate;
    let is_low = (value <= 0.0) & (clamp != Clamp::None) | value.is_nan() & saturates;
    let bounded = if saturates & (value > 1.0) { 1.0 } else { value };
    if is_low { 0.0 } else { bounded }
}

#[inline(always)]
fn rounds_inward(is_negative: bool, rounding: Rounding) -> bool {
    (rounding == Rounding::Zero)
        | (rounding == Rounding::Up) & is_negative
        | (rounding == Rounding::Down) & !is_negative
}

#[inline(always)]
fn round_magnitude(magnitude: f64, is_negative: bool, rounding: Rounding) -> f64 {
    let (floor, ceiling) = (magnitude.floor(), magnitude.ceil());
    let stays = rounds_inward(is_negative, rounding)
        | (rounding == Rounding::NearestAway) & (magnitude - floor < 0.5);
    let (directed, nearest) = (if stays { floor } else { ceiling }, magnitude.round_ties_even());
    if rounding == Rounding::NearestEven { nearest } else { directed }
}

#[inline(always)]
pub fn round_to_whole(value: f64, rounding: Rounding) -> f64 {
    round_magnitude(value.abs(), value.is_sign_negative(), rounding).copysign(value)
}

/// Takes a result that was rounded to nearest, and what must be added to make it exact.
#[inline(always)]
pub fn to_odd(nearest: f64, error: f64) -> f64 {
    let is_inexact = error.abs() > 0.0;
    let went_outward = is_inexact & (error.is_sign_negative() != nearest.is_sign_negative());
    f64::from_bits(nearest.to_bits().wrapping_sub(went_outward.into()) | u64::from(is_inexact))
}

/// The direction only decides the sign of a sum that is zero.
#[inline(always)]
pub fn sum_to_odd(a: f64, b: f64, rounding: Rounding) -> f64 {
    let ((sum, error), mirrored) = (two_sum(a, b), -(-a - b));
    to_odd(if rounding == Rounding::Down { mirrored } else { sum }, error)
}

/// Turns an `f64` that was rounded to nearest in another direction. Only the error's sign counts.
pub fn redirect(nearest: f64, error: f64, rounding: Rounding) -> f64 {
    match rounding {
        Rounding::Up if error > 0.0 => nearest.next_up(),
        Rounding::Down if error < 0.0 => nearest.next_down(),
        Rounding::Zero if error > 0.0 && nearest < 0.0 => nearest.next_up(),
        Rounding::Zero if error < 0.0 && nearest > 0.0 => nearest.next_down(),
        _ => nearest,
    }
}
