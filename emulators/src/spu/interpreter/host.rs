//! Computes vectors with the host's SIMD instructions.
//!
//! A vector has the bytes of a `u128` as the host stores it. So each lane is a number to the host, although on
//! a little-endian one the lanes are in reverse order.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f64x2, u8x16, u16x8, u32x4};
use sedge_isa::spu::QUADWORD_BYTES;

use crate::spu::meanings::{Binary, Float, Unary, Vectors, Words};

const IS_REVERSED: bool = cfg!(target_endian = "little");
const WORD_0: usize = if IS_REVERSED { 3 } else { 0 };

#[derive(Clone, Copy)]
pub struct Host<S>(pub S);

/// Evaluates an expression in which a type is that of vectors with lanes of some width.
macro_rules! with_lanes {
    ($lanes:ident, $bits:expr => $body:expr) => {
        match $bits {
            8 => {
                type $lanes<S> = u8x16<S>;
                $body
            }
            16 => {
                type $lanes<S> = u16x8<S>;
                $body
            }
            _ => {
                type $lanes<S> = u32x4<S>;
                $body
            }
        }
    };
}

// Without optimisation nothing would drop the arms that a caller does not take, so then these stay out of line.
impl<S: Simd> Vectors for Host<S> {
    type Quadword = u8x16<S>;

    #[inline(always)]
    fn constant(self, value: u128) -> u8x16<S> {
        value.to_ne_bytes().simd_into(self.0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn splat<const LANE: u32>(self, value: i32) -> u8x16<S> {
        with_lanes!(Lanes, LANE => Lanes::splat(self.0, value as _).to_bytes())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn unary<const LANE: u32>(self, operation: Unary, value: u8x16<S>) -> u8x16<S> {
        with_lanes!(Lanes, LANE => {
            let lanes: Lanes<S> = value.bitcast();
            match operation {
                Unary::CountOnes => lanes.count_ones().to_bytes(),
                Unary::LeadingZeros => Lanes::from_fn(self.0, |lane| lanes[lane].leading_zeros() as _).to_bytes(),
                Unary::Gather => {
                    let lanes = if IS_REVERSED { lanes } else { lanes.reverse() };
                    self.scalar((lanes & 1).simd_eq(1).to_bitmask() as u32)
                }
            }
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn binary<const LANE: u32>(self, operation: Binary, lhs: u8x16<S>, rhs: u8x16<S>) -> u8x16<S> {
        with_lanes!(Lanes, LANE => {
            let (lhs, rhs): (Lanes<S>, Lanes<S>) = (lhs.bitcast(), rhs.bitcast());
            match operation {
                Binary::Add => (lhs + rhs).to_bytes(),
                Binary::Subtract => (lhs - rhs).to_bytes(),
                Binary::Multiply => (lhs * rhs).to_bytes(),
                Binary::And => (lhs & rhs).to_bytes(),
                Binary::Or => (lhs | rhs).to_bytes(),
                Binary::Xor => (lhs ^ rhs).to_bytes(),
                Binary::ShiftLeft => (lhs << rhs).to_bytes(),
                Binary::ShiftRight => (lhs >> rhs).to_bytes(),
                Binary::ShiftRightSigned => (lhs.cast_signed() >> rhs.cast_signed()).to_bytes(),
                Binary::Equal => lhs.simd_eq(rhs).to_vector().to_bytes(),
                Binary::Greater => lhs.cast_signed().simd_gt(rhs.cast_signed()).to_vector().to_bytes(),
                Binary::Above => lhs.simd_gt(rhs).to_vector().to_bytes(),
            }
        })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn float<const LANE: u32>(self, operation: Float, [a, b, c]: [u8x16<S>; 3]) -> u8x16<S> {
        macro_rules! compute_as {
            ($floats:ident) => {{
                let [a, b, c]: [$floats<S>; 3] = [a.bitcast(), b.bitcast(), c.bitcast()];
                match operation {
                    Float::Add => (a + b).to_bytes(),
                    Float::Subtract => (a - b).to_bytes(),
                    Float::Multiply => (a * b).to_bytes(),
                    Float::MultiplyAdd => a.mul_add_precise(b, c).to_bytes(),
                    Float::Differs => a.simd_ne(b).to_vector().to_bytes(),
                    Float::Less => a.simd_lt(b).to_vector().to_bytes(),
                }
            }};
        }
        if LANE == u32::BITS { compute_as!(f32x4) } else { compute_as!(f64x2) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn pick(self, table: u8x16<S>, indices: u8x16<S>) -> u8x16<S> {
        table.swizzle_dyn_precise(if IS_REVERSED { indices ^ (QUADWORD_BYTES as u8 - 1) } else { indices })
    }
}

impl<S: Simd> Words<Host<S>> {
    /// Word 0.
    #[inline(always)]
    pub fn number(self) -> u32 {
        self.quadword.bitcast::<u32x4<S>>()[WORD_0]
    }
}

impl<S: Simd> Host<S> {
    /// A word, with zeros after it.
    #[inline(always)]
    pub fn scalar(self, word: u32) -> u8x16<S> {
        let mut words = u32x4::splat(self.0, 0);
        words[WORD_0] = word;
        words.to_bytes()
    }

    /// Changes bytes from the order in memory to that in a vector, or back.
    #[inline(always)]
    pub fn reorder(self, bytes: u8x16<S>) -> u8x16<S> {
        if IS_REVERSED { bytes.reverse() } else { bytes }
    }
}
