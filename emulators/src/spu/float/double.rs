//! Double precision. Each routine gives bits and flags.
//!
//! It is IEEE's, except that a subnormal operand counts as zero and there is only one NaN among the results.

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::flag;
use super::single::power_of_two;
use crate::rounding::{self, two_sum, wide_sum};

const OVERFLOW: u32 = 0x2000;
const UNDERFLOW: u32 = 0x1000;
const INEXACT: u32 = 0x800;
const INVALID: u32 = 0x400;
const NAN_OPERAND: u32 = 0x200;
const SUBNORMAL_OPERAND: u32 = 0x100;

const NAN: u64 = 0x7ff8_0000_0000_0000;
const SINGLE_NAN: u32 = 0x7fc0_0000;

/// Between these, neither a product nor what its rounding loses comes near the ends of the range.
const SMALL: f64 = power_of_two(-900);
const LARGE: f64 = power_of_two(1000);

pub fn multiply_add(operands: [u64; 3], mode: Round) -> (u64, u32) {
    let [(a, a_flags), (b, b_flags), (c, c_flags)] = operands.map(operand);
    let (bits, flags) = fused(a, b, c, mode);
    (bits, flags | a_flags | b_flags | c_flags)
}

pub fn negated_multiply_add(operands: [u64; 3], mode: Round) -> (u64, u32) {
    let (bits, flags) = multiply_add(operands, mode);
    (if bits == NAN { NAN } else { (-f64::from_bits(bits)).to_bits() }, flags)
}

fn fused(a: f64, b: f64, c: f64, mode: Round) -> (u64, u32) {
    let (product, result) = (a * b, a.mul_add(b, c));
    let is_ordinary = (product.abs() > SMALL || a == 0.0 || b == 0.0) && product.abs() + c.abs() < LARGE;
    if is_ordinary && mode == Round::NearestTiesToEven {
        // This is Boldo and Muller's exact error of a fused multiply-add.
        let (tail, tail_error) = two_sum(c, a.mul_add(b, -product));
        let (sum, sum_error) = two_sum(product, tail);
        (result.to_bits(), flag(sum - result + sum_error != -tail_error, INEXACT))
    } else if result.is_nan() {
        let is_invalid = !a.is_nan() && !b.is_nan() && (product.is_nan() || !c.is_nan());
        (NAN, flag(is_invalid, INVALID))
    } else if a.is_infinite() || b.is_infinite() || c.is_infinite() {
        (result.to_bits(), 0)
    } else {
        fused_slowly(a, b, c, mode)
    }
}

#[cold]
fn fused_slowly(a: f64, b: f64, c: f64, mode: Round) -> (u64, u32) {
    let product = (quad(a) * quad(b)).value;
    round::<Double>(wide_sum(product, quad(c), mode).value, mode)
}

/// The single is in the high word, and is one of IEEE's.
pub fn widen(bits: u64) -> (u64, u32) {
    let bits = (bits >> u32::BITS) as u32;
    match f32::from_bits(bits) {
        value if value.is_nan() => (NAN, nan_flags(bits & SINGLE_NAN == SINGLE_NAN)),
        value if value.is_subnormal() => (0_f64.copysign(value.into()).to_bits(), SUBNORMAL_OPERAND),
        value => (f64::from(value).to_bits(), 0),
    }
}

pub fn narrow(bits: u64, mode: Round) -> (u64, u32) {
    let (value, operand_flags) = operand(bits);
    let nearest = value as f32;
    let is_exact = f64::from(nearest) == value;
    let is_ordinary = nearest.is_finite() && nearest.abs() > f32::MIN_POSITIVE;
    let (single, flags) = if value.is_nan() {
        (SINGLE_NAN.into(), 0)
    } else if is_exact || is_ordinary && mode == Round::NearestTiesToEven {
        (nearest.to_bits().into(), flag(!is_exact, INEXACT))
    } else {
        round::<Single>(quad(value), mode)
    };
    (single << u32::BITS, flags | operand_flags)
}

fn operand(bits: u64) -> (f64, u32) {
    match f64::from_bits(bits) {
        value if value.is_nan() => (value, nan_flags(bits & NAN == NAN)),
        value if value.is_subnormal() => (0_f64.copysign(value), SUBNORMAL_OPERAND),
        value => (value, 0),
    }
}

fn nan_flags(is_quiet: bool) -> u32 {
    NAN_OPERAND | flag(!is_quiet, INVALID)
}

fn quad(value: f64) -> Quad {
    Double::from_bits(value.to_bits().into()).convert(&mut false).value
}

#[cold]
fn round<F: Float>(value: Quad, mode: Round) -> (u64, u32)
where
    Quad: FloatConvert<F>,
{
    let rounded = rounding::narrow::<F>(value, mode);
    let has = |status| rounded.status.contains(status);
    let flags = flag(has(Status::INEXACT), INEXACT)
        | flag(has(Status::OVERFLOW), OVERFLOW)
        | flag(has(Status::UNDERFLOW), UNDERFLOW);
    (rounded.value.to_bits() as u64, flags)
}
