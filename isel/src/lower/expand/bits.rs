//! Expansions that count, reverse and shift bits.

use sedge_ir::BinaryOp::*;
use sedge_ir::{TernaryOp, UnaryOp};

use crate::dag::low_mask;
use crate::lower::{Lowerer, Val, integers_like};

/// The low half of every group of `2 * width` bits: 0x55.., 0x33.., 0x0f.. and so on.
const fn alternating(width: u32) -> u64 {
    u64::MAX / ((1 << width) + 1)
}

impl Lowerer<'_> {
    /// Only `abs` is asked for on an illegal type, so the others see at most 64 bits.
    pub(super) fn expand_integer_unary(&mut self, op: UnaryOp, operand: Val) -> Option<Val> {
        let bits = operand.ty.element_bits();
        Some(match op {
            UnaryOp::Abs => {
                let sign = self.sign_mask(operand);
                self.negate_if(sign, operand)
            }
            UnaryOp::CountOnes => self.count_ones(operand),
            UnaryOp::LeadingZeros => {
                let smeared = (0..bits.ilog2()).fold(operand, |value, step| {
                    let shifted = self.binary_with(LShr, value, 1 << step);
                    self.binary(Or, value, shifted)
                });
                let zeros = self.not(smeared);
                self.unary(UnaryOp::CountOnes, zeros)
            }
            UnaryOp::TrailingZeros => {
                let (below, inverse) = (self.binary_with(Sub, operand, 1), self.not(operand));
                let zeros = self.binary(And, below, inverse);
                self.unary(UnaryOp::CountOnes, zeros)
            }
            UnaryOp::SwapBytes => (u8::BITS.ilog2()..bits.ilog2())
                .fold(operand, |value, step| self.swap_groups(value, 1 << step)),
            UnaryOp::ReverseBits => {
                let swapped = self.unary(UnaryOp::SwapBytes, operand);
                (0..u8::BITS.ilog2()).fold(swapped, |value, step| self.swap_groups(value, 1 << step))
            }
            _ => return None,
        })
    }

    /// The even and the odd groups of `width` bits, both in the places of the even ones.
    fn groups(&mut self, value: Val, width: u32) -> (Val, Val) {
        let odd = self.binary_with(LShr, value, width.into());
        (self.binary_with(And, value, alternating(width)), self.binary_with(And, odd, alternating(width)))
    }

    fn swap_groups(&mut self, value: Val, width: u32) -> Val {
        let (even, odd) = self.groups(value, width);
        let even = self.binary_with(Shl, even, width.into());
        self.binary(Or, even, odd)
    }

    /// Sums neighbouring groups up to bytes. From there on, no sum can carry into its neighbour.
    fn count_ones(&mut self, mut value: Val) -> Val {
        let bits = value.ty.element_bits();
        for width in (0..bits.ilog2()).map(|step| 1 << step) {
            let (even, odd) = match width < u8::BITS {
                true => self.groups(value, width),
                false => (value, self.binary_with(LShr, value, width.into())),
            };
            value = self.binary(Add, even, odd);
        }
        self.binary_with(And, value, low_mask(u8::BITS))
    }

    pub(in crate::lower) fn funnel_by_shifts(
        &mut self,
        op: TernaryOp,
        high: Val,
        low: Val,
        count: Val,
    ) -> Val {
        let bits = u64::from(high.ty.element_bits());
        let (kept, kept_shift, fill, fill_shift) = match op {
            TernaryOp::FunnelShl => (high, ShlUnchecked, low, LShrUnchecked),
            _ => (low, LShrUnchecked, high, ShlUnchecked),
        };
        let count = self.modulo_width(count);
        let fill = match self.small_constant(count) {
            _ if bits == 1 => return kept,
            Some(0) => return kept,
            Some(count) => self.binary_with(fill_shift, fill, bits - count),
            // In two steps, since a count of zero would make one step too long.
            None => {
                let (stepped, last) = (self.binary_with(fill_shift, fill, 1), self.int(count.ty, bits - 1));
                let rest = self.binary(Sub, last, count);
                self.binary(fill_shift, stepped, rest)
            }
        };
        let kept = self.binary(kept_shift, kept, count);
        self.binary(Or, kept, fill)
    }

    pub(super) fn sign_extend_by_shifts(&mut self, operand: Val, bits: u32) -> Val {
        if bits == 1 {
            let bit = self.binary_with(And, operand, 1);
            return self.negate(bit);
        }
        let spare = u64::from(operand.ty.bits() - bits);
        let raised = self.binary_with(Shl, operand, spare);
        self.binary_with(AShr, raised, spare)
    }

    pub(super) fn select_by_logic(&mut self, cond: Val, if_true: Val, if_false: Val) -> Val {
        let ints = integers_like(if_true.ty);
        let (mask, set, clear) =
            (self.wide_mask(cond, ints), self.bitcast(if_true, ints), self.bitcast(if_false, ints));
        let inverse = self.not(mask);
        let (set, clear) = (self.binary(And, set, mask), self.binary(And, clear, inverse));
        let merged = self.binary(Or, set, clear);
        self.bitcast(merged, if_true.ty)
    }
}
