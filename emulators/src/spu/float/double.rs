//! Double precision, which is IEEE's, except that a subnormal operand counts as zero and there is only one NaN
//! among the results.
//!
//! The host computes both lanes, rounded to nearest, along with what that loses. Software floats take over for
//! the other modes, and for flags that cannot be told so near the ends of the range. But a flag that is raised
//! already need not be told.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f64x2, mask64x2, u32x4, u64x2};
use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::flags::*;
use super::{Bits, Flagged, number, power_of_two, vector};
use crate::rounding::{self, wide_sum};
use crate::spu::interpreter::Host;
use crate::spu::meanings::Words;
use crate::spu::meanings::floats::{Doubles, Floats, Rounded};

/// A single is in the high word of its lane.
#[derive(Clone, Copy)]
struct Format {
    nan: u64,
    least_normal: f64,
}

const DOUBLE: Format = Format { nan: 0x7ff8_0000_0000_0000, least_normal: f64::MIN_POSITIVE };
const SINGLE: Format = Format { nan: 0x7fc0_0000_0000_0000, least_normal: f32::MIN_POSITIVE as f64 };

/// Below this, no step towards the error of a multiply-add overflows.
const LARGE: f64 = power_of_two(1000);

/// Takes finite operands, and gives bits and flags.
type Software = fn([Quad; 3], Round) -> (u64, u32);

/// What the host has made of an operation, which is seen as `a * b + c`.
struct Nearest<S: Simd> {
    operands: [f64x2<S>; 3],
    format: Format,
    bits: u64x2<S>,
    value: f64x2<S>,
    is_inexact: mask64x2<S>,
    /// Whether that can be trusted, and the result does not underflow.
    is_sure: mask64x2<S>,
}

#[inline(always)]
pub fn sum<S: Simd>(status: u32x4<S>, a: f64x2<S>, b: f64x2<S>) -> Flagged<S> {
    let ([a, b], flags) = flush([a, b]);
    let operands = [a, f64x2::splat(a.simd, 1.0), b];
    let nearest = Nearest::new(operands, doubles(a).sum(doubles(b)), mask64x2::splat(a.simd, true));
    nearest.conclude(status, flags, |[a, _, b], mode| round::<Double>(wide_sum(a, b, mode).value, mode))
}

#[inline(always)]
pub fn product<S: Simd>(status: u32x4<S>, a: f64x2<S>, b: f64x2<S>) -> Flagged<S> {
    let ([a, b], flags) = flush([a, b]);
    let operands = [a, b, f64x2::splat(a.simd, 0.0)];
    let nearest = Nearest::new(operands, doubles(a).product(doubles(b)), is_far_from_underflow(a, b));
    nearest.conclude(status, flags, |[a, b, _], mode| round::<Double>((a * b).value, mode))
}

#[inline(always)]
pub fn multiply_add<S: Simd>(status: u32x4<S>, operands: [f64x2<S>; 3]) -> Flagged<S> {
    let (operands @ [a, b, c], flags) = flush(operands);
    let rounded = doubles(a).multiply_add(doubles(b), doubles(c));
    let is_sure = is_far_from_underflow(a, b) & ((a * b).abs() + c.abs()).simd_lt(LARGE);
    Nearest::new(operands, rounded, is_sure).conclude(status, flags, |[a, b, c], mode| {
        round::<Double>(wide_sum((a * b).value, c, mode).value, mode)
    })
}

#[inline(always)]
pub fn negate<S: Simd>((results, flags): Flagged<S>) -> Flagged<S> {
    let results: f64x2<S> = results.bitcast();
    (results.is_nan().select(results, -results).bitcast(), flags)
}

/// The singles are IEEE's.
#[inline(always)]
pub fn widen<S: Simd>(lanes: u64x2<S>) -> Flagged<S> {
    let high_words = lanes >> u32::BITS;
    let (values, _) = f32x4::with_bits(high_words.narrow(high_words)).widen();
    let dropped = below(values, SINGLE.least_normal);
    let (bits, flags) = (values.bits() ^ dropped, flag(dropped.simd_ne(0), SUBNORMAL_OPERAND));
    let is_nan = values.is_nan();
    if is_nan.all_false() {
        return (bits.bitcast(), flags);
    }
    let flags = flags | flag(is_nan, NAN_OPERAND) | flag(is_nan & lacks_quiet_bit(lanes, SINGLE), INVALID);
    (is_nan.select(u64x2::splat(lanes.simd, DOUBLE.nan), bits).bitcast(), flags)
}

#[inline(always)]
pub fn narrow<S: Simd>(status: u32x4<S>, a: f64x2<S>) -> Flagged<S> {
    let ([a], flags) = flush([a]);
    let operands = [a, f64x2::splat(a.simd, 1.0), f64x2::splat(a.simd, 0.0)];
    let singles = a.narrow(a);
    let ((value, _), (words, _)) = (singles.widen(), singles.bits().widen());
    let is_inexact = value.simd_ne(a);
    let is_sure = !is_inexact | value.abs().simd_gt(SINGLE.least_normal);
    let nearest = Nearest { operands, format: SINGLE, bits: words << u32::BITS, value, is_inexact, is_sure };
    nearest.conclude(status, flags, |[a, ..], mode| round::<Single>(a, mode))
}

impl<S: Simd> Nearest<S> {
    #[inline(always)]
    fn new(operands: [f64x2<S>; 3], rounded: Rounded<Host<S>>, is_sure: mask64x2<S>) -> Self {
        let value: f64x2<S> = rounded.value.0.quadword.bitcast();
        let is_inexact = to_mask(rounded.is_inexact);
        Nearest { operands, format: DOUBLE, bits: value.bits(), value, is_inexact, is_sure }
    }

    #[inline(always)]
    fn conclude(self, status: u32x4<S>, flags: u32x4<S>, software: Software) -> Flagged<S> {
        let Nearest { operands: [a, b, c], format, bits, value, is_inexact, is_sure } = self;
        let modes = status & vector(a.simd, ROUNDING_MODES);
        if (flag(!(is_sure & is_finite(value)), INEXACT) | modes).simd_eq(0).all_true() {
            return (bits.bitcast(), flags | flag(is_inexact, INEXACT));
        }
        let bits = value.is_nan().select(u64x2::splat(a.simd, format.nan), bits).bitcast();
        let flags = flags | self.nan_flags();

        let is_rounded = is_finite(a) & is_finite(b) & is_finite(c);
        let is_doubtful = is_rounded & !is_sure;
        let doubts = flag(is_doubtful, INEXACT)
            | flag(is_doubtful & value.abs().simd_le(format.least_normal), UNDERFLOW);
        if (doubts & !status | modes).simd_eq(0).all_true() {
            let overflow = flag(is_rounded & !is_finite(value), OVERFLOW | INEXACT);
            return (bits, flags | overflow | flag(is_rounded & is_inexact, INEXACT));
        }
        let operands = [number::<S>(a.bitcast()), number::<S>(b.bitcast()), number::<S>(c.bitcast())];
        let (bits, raised) = round_in_software(number(status), operands, number(bits), software);
        (vector(a.simd, bits), flags | vector(a.simd, raised))
    }

    #[inline(always)]
    fn nan_flags(&self) -> u32x4<S> {
        let [a, b, c] = self.operands;
        let has_nan_factor = a.is_nan() | b.is_nan();
        let has_nan = has_nan_factor | c.is_nan();
        let makes_nan = self.value.is_nan() & !has_nan | (a * b).is_nan() & !has_nan_factor;
        flag(has_nan, NAN_OPERAND) | flag(makes_nan | signals(a) | signals(b) | signals(c), INVALID)
    }
}

/// Replaces the results of the lanes whose operands are finite, and gives their flags.
#[cold]
fn round_in_software(
    status: u128,
    operands: [u128; 3],
    mut results: u128,
    software: Software,
) -> (u128, u128) {
    let mut all_flags = 0;
    for lane in LANES {
        let operands = operands.map(|operand| Double::from_bits((operand >> lane.value) as u64 as u128));
        if operands.iter().all(|operand| operand.is_finite()) {
            let mode = MODES[(status >> lane.mode) as usize % MODES.len()];
            let (result, flags) = software(operands.map(|operand| operand.convert(&mut false).value), mode);
            results = results & !(u128::from(u64::MAX) << lane.value) | u128::from(result) << lane.value;
            all_flags |= u128::from(flags) << lane.flags;
        }
    }
    (results, all_flags)
}

fn round<F: Float>(value: Quad, mode: Round) -> (u64, u32)
where
    Quad: FloatConvert<F>,
{
    let rounded = rounding::narrow::<F>(value, mode);
    let flags = [(Status::INEXACT, INEXACT), (Status::OVERFLOW, OVERFLOW), (Status::UNDERFLOW, UNDERFLOW)];
    let flags =
        flags.into_iter().filter(|&(raised, _)| rounded.status.contains(raised)).map(|(_, flag)| flag);
    ((rounded.value.to_bits() as u64) << (Double::BITS - F::BITS), flags.sum())
}

/// Leaves only the sign of what is subnormal.
#[inline(always)]
fn flush<S: Simd, const COUNT: usize>(mut operands: [f64x2<S>; COUNT]) -> ([f64x2<S>; COUNT], u32x4<S>) {
    let mut all_dropped = u64x2::splat(operands[0].simd, 0);
    for operand in &mut operands {
        let dropped: u64x2<S> = doubles(*operand).subnormal_bits().quadword.bitcast();
        *operand = f64x2::with_bits(operand.bits() ^ dropped);
        all_dropped |= dropped;
    }
    (operands, flag(all_dropped.simd_ne(0), SUBNORMAL_OPERAND))
}

/// The bits of each magnitude that is below a bound, and otherwise zero.
#[inline(always)]
fn below<S: Simd>(values: f64x2<S>, bound: f64) -> u64x2<S> {
    values.abs().bits() & values.abs().simd_lt(bound).to_vector().cast_unsigned()
}

#[inline(always)]
fn is_finite<S: Simd>(values: f64x2<S>) -> mask64x2<S> {
    values.abs().simd_le(f64::MAX)
}

#[inline(always)]
fn is_far_from_underflow<S: Simd>(a: f64x2<S>, b: f64x2<S>) -> mask64x2<S> {
    to_mask(doubles(a).is_far_from_underflow(doubles(b)))
}

#[inline(always)]
fn to_mask<S: Simd>(words: Words<Host<S>>) -> mask64x2<S> {
    words.quadword.bitcast::<u64x2<S>>().simd_ne(0)
}

#[inline(always)]
fn signals<S: Simd>(values: f64x2<S>) -> mask64x2<S> {
    values.is_nan() & lacks_quiet_bit(values.bits(), DOUBLE)
}

#[inline(always)]
fn lacks_quiet_bit<S: Simd>(bits: u64x2<S>, format: Format) -> mask64x2<S> {
    (bits & (1 << format.nan.trailing_zeros())).simd_eq(0)
}

/// The flags of each lane are within that lane's half of FPSCR.
#[inline(always)]
fn flag<S: Simd>(condition: mask64x2<S>, flag: u32) -> u32x4<S> {
    let lanes: u32x4<S> = condition.to_vector().bitcast();
    lanes & vector(lanes.simd, in_both_lanes(flag))
}

#[inline(always)]
fn doubles<S: Simd>(values: f64x2<S>) -> Doubles<Host<S>> {
    Floats(Words { vectors: Host(values.simd), quadword: values.to_bytes() })
}
