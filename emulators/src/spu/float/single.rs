//! The SPU's own single precision.
//!
//! It has IEEE's format, but the highest exponent is an ordinary one and the lowest means zero. Results are
//! truncated, saturate, and are never a negative zero. An `f64` holds every such number, and every product.

use fearless_simd::prelude::*;
use fearless_simd::{f64x4, mask32x4, mask64x4, u32x4, u64x4};

use super::{Bits, Flagged, power_of_two};
use crate::spu::interpreter::Host;
use crate::spu::meanings::Words;
use crate::spu::meanings::floats::{self, Shortcut};

const OVERFLOW: u32 = 4;
const UNDERFLOW: u32 = 2;
/// An operand or the result does not mean what it does to IEEE.
const DIFFERENT: u32 = 1;

pub const SIGN: u32 = 1 << (u32::BITS - 1);
pub const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
pub const HIGHEST_EXPONENT: u32 = u8::MAX as u32;
pub const BIAS: u32 = f32::MAX_EXP as u32 - 1;
const EXPONENT_MASK: u32 = HIGHEST_EXPONENT << FRACTION_BITS;

/// How many more bits the fraction of an `f64` has.
const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
/// How much more an `f64` adds to an exponent.
const EXTRA_BIAS: i32 = f64::MAX_EXP - f32::MAX_EXP;

pub fn exponent(bits: u32) -> u32 {
    (bits & EXPONENT_MASK) >> FRACTION_BITS
}

#[inline(always)]
pub fn multiply_add<S: Simd>(a: u32x4<S>, b: u32x4<S>, c: u32x4<S>) -> Flagged<S> {
    let words = |singles: u32x4<S>| Words { vectors: Host(singles.simd), quadword: singles.to_bytes() };
    let Shortcut { result, doubts } = floats::single_multiply_add([words(a), words(b), words(c)]);
    if doubts.quadword.simd_eq(0).all_true() {
        return (result.quadword.bitcast(), u32x4::splat(a.simd, 0));
    }
    let (result, flags) = truncate(sum_to_truncate(widen(a) * widen(b), widen(c)));
    (result, flags | flag(is_unlike_ieee(a) | is_unlike_ieee(b) | is_unlike_ieee(c), DIFFERENT))
}

#[inline(always)]
fn is_unlike_ieee<S: Simd>(singles: u32x4<S>) -> mask32x4<S> {
    let exponents = singles & EXPONENT_MASK;
    exponents.simd_eq(EXPONENT_MASK) | exponents.simd_eq(0) & (singles & !SIGN).simd_ne(0)
}

/// A sum, rounded towards zero. If the host has rounded it away, taking the larger term from it is exact, and
/// leaves more than the other.
#[inline(always)]
fn sum_to_truncate<S: Simd>(a: f64x4<S>, b: f64x4<S>) -> f64x4<S> {
    let sum = a + b;
    let (magnitude, sign) = (sum.abs(), sum.bits() & (-0_f64).to_bits());
    let (a, b) = (f64x4::with_bits(a.bits() ^ sign), f64x4::with_bits(b.bits() ^ sign));
    let overshoots = (magnitude - a).simd_gt(b) | (magnitude - b).simd_gt(a);
    // A mask is minus one.
    f64x4::with_bits(sum.bits() + overshoots.to_vector().cast_unsigned())
}

#[inline(always)]
pub fn to_integers<S: Simd>(singles: u32x4<S>, scale: i32, convert: impl Fn(f64) -> u32) -> Flagged<S> {
    let scaled = widen(singles) * power_of_two(scale);
    (u32x4::from_fn(singles.simd, |lane| convert(scaled[lane])), u32x4::splat(singles.simd, 0))
}

#[inline(always)]
pub fn from_integers<S: Simd>(words: u32x4<S>, scale: i32, convert: impl Fn(u32) -> f64) -> Flagged<S> {
    truncate(f64x4::from_fn(words.simd, |lane| convert(words[lane])) * power_of_two(-scale))
}

#[inline(always)]
pub fn widen<S: Simd>(singles: u32x4<S>) -> f64x4<S> {
    const KEPT: u64 = (SIGN as u64) << u32::BITS | (!SIGN as u64) << DROPPED_BITS;
    let flushed = singles & flag((singles & EXPONENT_MASK).simd_ne(0), !0);
    let (low, high) = flushed.cast_signed().widen();
    let fields = low.combine(high).cast_unsigned() << DROPPED_BITS & KEPT;
    f64x4::with_bits(fields) * power_of_two(EXTRA_BIAS)
}

#[inline(always)]
pub fn truncate<S: Simd>(values: f64x4<S>) -> Flagged<S> {
    const LEAST: f64 = f32::MIN_POSITIVE as f64;
    const BEYOND_IEEE: f64 = power_of_two(f32::MAX_EXP);
    const BEYOND: f64 = 2.0 * BEYOND_IEEE;
    let (magnitudes, sign) = (values.abs(), values.bits() >> u32::BITS & u64::from(SIGN));
    let is_tiny = magnitudes.simd_lt(LEAST);
    let saturated = magnitudes.min(BEYOND.next_down()).bits() >> DROPPED_BITS;
    let results = (sign | (saturated - ((EXTRA_BIAS as u64) << FRACTION_BITS))) & wide_flag(!is_tiny, !0);
    let flags = wide_flag(is_tiny & values.simd_ne(0.0), UNDERFLOW | DIFFERENT)
        | wide_flag(magnitudes.simd_ge(BEYOND_IEEE), DIFFERENT)
        | wide_flag(magnitudes.simd_ge(BEYOND), OVERFLOW);
    (low_words(results), low_words(flags))
}

#[inline(always)]
fn low_words<S: Simd>(lanes: u64x4<S>) -> u32x4<S> {
    let (low, high) = lanes.split();
    low.narrow(high)
}

#[inline(always)]
fn flag<S: Simd>(condition: mask32x4<S>, flag: u32) -> u32x4<S> {
    condition.to_vector().cast_unsigned() & flag
}

#[inline(always)]
fn wide_flag<S: Simd>(condition: mask64x4<S>, flag: u32) -> u64x4<S> {
    condition.to_vector().cast_unsigned() & u64::from(flag)
}
