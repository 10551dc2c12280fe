//! Products of any width, from the multiplies of halfwords that the SPU has.

use sedge_ir::Type;
use sedge_isa::spu::Opcode::*;

use super::SpuLowerer;
use super::integers::DOUBLEWORD_BYTES;
use crate::lower::Val;
use crate::spu::WORD_BYTES;
use crate::spu::pattern::{Pattern, SECOND};

const HALFWORD_BITS: i32 = u16::BITS as i32;

impl SpuLowerer<'_, '_> {
    pub(super) fn multiply(&mut self, lhs: Val, rhs: Val) -> Val {
        match lhs.ty.element() {
            Type::I16 if lhs.ty.is_vector() => {
                let products = [Mpyhhu, Mpyu].map(|opcode| self.run(opcode, [lhs, rhs]));
                let low_halves = |byte: u32| (byte / 2 * SECOND + 2 + byte % 2) as u8;
                self.shuffle_bytes(products, Pattern::in_each_lane(WORD_BYTES, low_halves))
            }
            Type::I16 => self.run(Mpy, [lhs, rhs]),
            Type::I32 if [lhs, rhs].iter().all(|&it| self.known(it).signed_width <= u16::BITS) => {
                self.run(Mpy, [lhs, rhs])
            }
            Type::I32 => self.low_products(lhs, rhs),
            _ => self.multiply_doublewords(lhs, rhs),
        }
    }

    /// Whether every lane of a value is known to fit so many bits.
    fn fits(&self, value: Val, bits: u32) -> bool {
        self.known(value).unsigned_width() <= bits || self.splat_constant_fits(value, bits)
    }

    fn splat_constant_fits(&self, value: Val, bits: u32) -> bool {
        value.ty.element_bits() > bits && self.splat_constant(value).is_some_and(|it| it >> bits == 0)
    }

    /// The low word of the product of each pair of words.
    fn low_products(&mut self, lhs: Val, rhs: Val) -> Val {
        let mut sum = self.run(Mpyu, [lhs, rhs]);
        for (high, low) in [(lhs, rhs), (rhs, lhs)] {
            if !self.fits(high, u16::BITS) {
                let cross = self.run(Mpyh, [high, low]);
                sum = self.run(A, [sum, cross]);
            }
        }
        sum
    }

    /// The high word of the unsigned product of each pair of words. No partial sum exceeds a word.
    pub(super) fn high_products(&mut self, lhs: Val, rhs: Val) -> Val {
        let swapped = self.run_with(Rot, rhs, HALFWORD_BITS);
        let lows = self.run(Mpyu, [lhs, rhs]);
        let (carry, cross) = (self.run_with(Rotm, lows, -HALFWORD_BITS), self.run(Mpyu, [lhs, swapped]));
        let first = self.run(A, [cross, carry]);
        let first_low = self.run_with(And, first, u16::MAX.into());
        let second = self.run(Mpyhhau, [lhs, swapped, first_low]);
        let [first_high, second_high] = [first, second].map(|sum| self.run_with(Rotm, sum, -HALFWORD_BITS));
        let carries = self.run(A, [first_high, second_high]);
        self.run(Mpyhhau, [lhs, rhs, carries])
    }

    /// Both words of the result are worked out in the place of the low one.
    fn multiply_doublewords(&mut self, lhs: Val, rhs: Val) -> Val {
        let (low, mut high) = (self.low_products(lhs, rhs), self.high_products(lhs, rhs));
        for (upper, lower) in [(lhs, rhs), (rhs, lhs)] {
            if !self.fits(upper, u32::BITS) {
                let upper = self.words_moved_down(upper);
                let cross = self.low_products(upper, lower);
                high = self.run(A, [high, cross]);
            }
        }
        let low_words = |byte: u32| (byte / WORD_BYTES * SECOND + WORD_BYTES + byte % WORD_BYTES) as u8;
        self.shuffle_bytes([high, low], Pattern::in_each_lane(DOUBLEWORD_BYTES, low_words))
    }
}
