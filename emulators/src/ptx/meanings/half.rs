//! `f16` and `bf16` rounded to nearest, which is common enough to be done in 32-bit lanes.
//!
//! An `f32` has more than twice their precision, so a sum or a product may be rounded to it first.

use sedge_isa::ptx::Type;

use super::Lanewise;
use crate::ptx::operation::Float;
use crate::rounding::two_sum;

pub const HALF_BITS: u32 = 16;
const SIGN: u32 = 1 << (HALF_BITS - 1);
const NAN: u32 = SIGN - 1;
const SINGLE_FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;

pub trait Half: 'static {
    /// Ignores the upper half of the word.
    fn widen(bits: u32) -> f32;

    fn narrow(value: f32) -> u32;
}

pub struct Ieee;

impl Ieee {
    const FRACTION_BITS: u32 = 10;
    const DROPPED_BITS: u32 = SINGLE_FRACTION_BITS - Ieee::FRACTION_BITS;
    const INFINITY: u32 = 0x7c00;
    const LEAST_NORMAL: f32 = 1.0 / (1 << 14) as f32;
    /// The least power of two that is too large.
    const OVERFLOW: f32 = (1 << 16) as f32;
}

impl Half for Ieee {
    #[inline(always)]
    fn widen(bits: u32) -> f32 {
        let magnitude = bits & (SIGN - 1);
        let placed = magnitude << Ieee::DROPPED_BITS;
        // With an exponent of one more than its own, a subnormal number is too large by just the leading one.
        let subnormal = f32::from_bits(placed + Ieee::LEAST_NORMAL.to_bits()) - Ieee::LEAST_NORMAL;
        let normal = placed + Ieee::LEAST_NORMAL.to_bits() - (1 << SINGLE_FRACTION_BITS);
        let finite = if magnitude >> Ieee::FRACTION_BITS == 0 { subnormal.to_bits() } else { normal };
        let unsigned = if magnitude < Ieee::INFINITY { finite } else { placed | f32::INFINITY.to_bits() };
        f32::from_bits(unsigned | (bits & SIGN) << HALF_BITS)
    }

    /// The host does the rounding, in a sum with a power of two whose last place is that of the result.
    #[inline(always)]
    fn narrow(value: f32) -> u32 {
        let magnitude = value.abs().to_bits().min(Ieee::OVERFLOW.to_bits());
        let power = (magnitude & f32::INFINITY.to_bits()).max(Ieee::LEAST_NORMAL.to_bits());
        let addend = power + (Ieee::DROPPED_BITS << SINGLE_FRACTION_BITS);
        let units = (f32::from_bits(magnitude) + f32::from_bits(addend)).to_bits() - addend;
        let unsigned = ((power - Ieee::LEAST_NORMAL.to_bits()) >> Ieee::DROPPED_BITS) + units;
        if value.is_nan() { NAN } else { unsigned | value.to_bits() >> HALF_BITS & SIGN }
    }
}

pub struct Brain;

impl Half for Brain {
    #[inline(always)]
    fn widen(bits: u32) -> f32 {
        f32::from_bits(bits << HALF_BITS)
    }

    #[inline(always)]
    fn narrow(value: f32) -> u32 {
        let (bits, almost_half) = (value.to_bits(), SIGN - 1);
        if value.is_nan() {
            NAN
        } else {
            bits.wrapping_add(almost_half + (bits >> HALF_BITS & 1)) >> HALF_BITS
        }
    }
}

/// Gives the lanes back if the operation is not one of these. `bf16` has no arithmetic but `fma` on most GPUs,
/// and that needs more range than an `f32` has.
pub fn arithmetic<L: Lanewise>(operation: Float, ty: Type, lanes: L) -> Result<L::Output, L> {
    match (operation, ty) {
        (Float::Add | Float::Subtract, Type::F16 | Type::F16x2) => {
            let sign = if operation == Float::Add { 1.0 } else { -1.0 };
            Ok(on_halves(ty, lanes, move |a, b, _| a + sign * b))
        }
        (Float::Multiply, Type::F16 | Type::F16x2) => Ok(on_halves(ty, lanes, |a, b, _| a * b)),
        (Float::MultiplyAdd, Type::F16 | Type::F16x2) => {
            Ok(on_halves(ty, lanes, |a, b, c| sum_to_odd(a * b, c)))
        }
        _ => Err(lanes),
    }
}

fn on_halves<L: Lanewise>(
    ty: Type,
    lanes: L,
    meaning: impl Fn(f32, f32, f32) -> f32 + Copy + Send + Sync + 'static,
) -> L::Output {
    on_each_half(
        ty,
        lanes,
        #[inline(always)]
        move |a, b, c| Ieee::narrow(meaning(Ieee::widen(a), Ieee::widen(b), Ieee::widen(c))),
    )
}

/// Applies a meaning to whole words, or to each of their halves if the type is a pair.
pub fn on_each_half<L: Lanewise>(
    ty: Type,
    lanes: L,
    one: impl Fn(u32, u32, u32) -> u32 + Copy + Send + Sync + 'static,
) -> L::Output {
    if ty.half().is_none() {
        return lanes.ternary(one);
    }
    lanes.ternary(
        #[inline(always)]
        move |a, b, c| one(a, b, c) | one(a >> HALF_BITS, b >> HALF_BITS, c >> HALF_BITS) << HALF_BITS,
    )
}

/// As [for `f64`](super::format::to_odd).
#[inline(always)]
fn sum_to_odd(a: f32, b: f32) -> f32 {
    let (sum, error) = two_sum(a, b);
    let is_inexact = u32::from(error.abs() > 0.0);
    let went_outward = is_inexact & (error.to_bits() ^ sum.to_bits()) >> (u32::BITS - 1);
    f32::from_bits(sum.to_bits().wrapping_sub(went_outward) | is_inexact)
}
