//! The floating-point routines, and the status register that collects their flags.
//!
//! They work on all lanes at once, and are inlined into the interpreter. A scalar has junk in its other lanes, so
//! an operand that is subnormal or not a number is common, and must not be slow.

mod double;
mod estimate;
pub mod flags;
mod single;

use fearless_simd::prelude::*;
use fearless_simd::{f64x2, u8x16, u32x4};
use sedge_isa::spu::QUADWORD_BYTES;

/// Takes three operands, and ignores those that it does not need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    /// `a * b + c`, truncated once.
    Single,
    EstimateReciprocal,
    EstimateReciprocalRoot,
    /// Refines the estimate `b` for the number `a`.
    Interpolate,
    /// `a` times this power of two, truncated and saturated.
    ToSigned(i32),
    ToUnsigned(i32),
    /// `a` over this power of two.
    FromSigned(i32),
    FromUnsigned(i32),
    /// `a + b`, and `a * b`.
    DoubleSum,
    DoubleProduct,
    /// `a * b + c`, rounded once.
    Double,
    /// The same, negated after it is rounded.
    NegatedDouble,
    /// From words 0 and 2 to doubles, and back.
    Widen,
    Narrow,
}

/// FPSCR. Each word has the flags of one lane of singles in its low bits. Above those, word 0 has the rounding
/// modes, words 1 and 2 the flags of the doubles, and word 3 a bit for each lane that has divided by zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Status([u8; QUADWORD_BYTES]);

/// A result, and the bits that it sets in FPSCR.
type Flagged<S> = (u32x4<S>, u32x4<S>);

/// The library's `to_bits` and `from_bits` are not always inlined, and a call would spill every vector.
trait Bits<S: Simd>: SimdFloat<S> {
    #[inline(always)]
    fn bits(self) -> Self::Bits {
        self.bitcast()
    }

    #[inline(always)]
    fn with_bits(bits: Self::Bits) -> Self {
        bits.bitcast()
    }
}

impl<S: Simd, Floats: SimdFloat<S>> Bits<S> for Floats {}

impl Status {
    const WRITABLE: u128 = 0x00000f07_00003f07_00003f07_00000f07;
    const FIRST_DIVISION_BY_ZERO: u32 = 0x800;

    pub fn from_bits(bits: u128) -> Status {
        Status((bits & Status::WRITABLE).to_ne_bytes())
    }

    pub fn to_bits(self) -> u128 {
        u128::from_ne_bytes(self.0)
    }

    #[inline(always)]
    pub fn apply<S: Simd>(&mut self, routine: Routine, operands: [u8x16<S>; 3]) -> u8x16<S> {
        let status: u32x4<S> = u8x16::load_array_ref(operands[0].simd, &self.0).bitcast();
        let (result, flags) = compute(routine, operands, status);
        (status | flags).to_bytes().store_array(&mut self.0);
        result.to_bytes()
    }
}

#[inline(always)]
fn compute<S: Simd>(routine: Routine, [a, b, c]: [u8x16<S>; 3], status: u32x4<S>) -> Flagged<S> {
    let doubles @ [x, y, _]: [f64x2<S>; 3] = [a.bitcast(), b.bitcast(), c.bitcast()];
    let [a, b, c]: [u32x4<S>; 3] = [a.bitcast(), b.bitcast(), c.bitcast()];
    match routine {
        Routine::Single => single::multiply_add(a, b, c),
        Routine::EstimateReciprocal => estimates(a, estimate::reciprocal),
        Routine::EstimateReciprocalRoot => estimates(a, estimate::reciprocal_root),
        Routine::Interpolate => estimate::interpolate(a, b),
        Routine::ToSigned(scale) => single::to_integers(a, scale, |value| value as i32 as u32),
        Routine::ToUnsigned(scale) => single::to_integers(a, scale, |value| value as u32),
        Routine::FromSigned(scale) => single::from_integers(a, scale, |word| word.cast_signed().into()),
        Routine::FromUnsigned(scale) => single::from_integers(a, scale, f64::from),
        Routine::DoubleSum => double::sum(status, x, y),
        Routine::DoubleProduct => double::product(status, x, y),
        Routine::Double => double::multiply_add(status, doubles),
        Routine::NegatedDouble => double::negate(double::multiply_add(status, doubles)),
        Routine::Widen => double::widen(x.bits()),
        Routine::Narrow => double::narrow(status, x),
    }
}

#[inline(always)]
fn estimates<S: Simd>(operand: u32x4<S>, estimate: impl Fn(u32) -> u32) -> Flagged<S> {
    let words = [3, 2, 1, 0].map(|words_after| (number(operand) >> (words_after * u32::BITS)) as u32);
    let zeros = (0..).zip(words).filter(|&(_, word)| single::exponent(word) == 0);
    let flags = zeros.fold(0, |flags, (lane, _)| flags | Status::FIRST_DIVISION_BY_ZERO >> lane);
    (u32x4::from_fn(operand.simd, |lane| estimate(operand[lane])), vector(operand.simd, flags.into()))
}

#[inline(always)]
fn vector<S: Simd>(simd: S, quadword: u128) -> u32x4<S> {
    u8x16::simd_from(simd, quadword.to_ne_bytes()).bitcast()
}

#[inline(always)]
fn number<S: Simd>(vector: u32x4<S>) -> u128 {
    u128::from_ne_bytes(*vector.to_bytes())
}

/// The exponent is small enough for a normal number.
pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + f64::MAX_EXP - 1) as u64) << (f64::MANTISSA_DIGITS - 1))
}
