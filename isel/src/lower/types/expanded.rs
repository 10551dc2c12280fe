//! Integers that are held as two halves, which may be expanded again.

use sedge_ir::{BinaryOp, IntCond, OverflowOp, Type, UnaryOp};

use super::Form;
use crate::Routine;
use crate::dag::Node;
use crate::lower::{Lowerer, Val};

impl Lowerer<'_> {
    /// An integer from 64-bit words, the lowest first. Those that are missing are zero.
    pub(in crate::lower) fn join_words(&mut self, ty: Type, words: &[Val]) -> Val {
        let wide = self.register_type(ty);
        match (words, self.form(wide)) {
            ([], _) => self.int(ty, 0),
            (_, Form::Expanded(half)) if wide.bits() > u64::BITS => {
                let (low, high) = words.split_at(words.len().min((half.bits() / u64::BITS) as usize));
                let (low, high) = (self.join_words(half, low), self.join_words(half, high));
                self.pair(low, high).retyped(ty)
            }
            ([word, ..], _) => *word,
        }
    }

    /// The value of an integer constant of any form, or of every lane of one, if it fits 64 bits.
    pub fn small_constant(&mut self, value: Val) -> Option<u64> {
        if value.ty.is_vector() {
            return self.splat_constant(value);
        }
        if self.is_legal(self.register_type(value.ty)) {
            return self.constant(value);
        }
        let whole = self.zero_extended(value);
        let (low, high) = self.halves(whole);
        match (self.small_constant(low)?, self.small_constant(high)?) {
            (low, 0) => Some(low),
            (low, high) if whole.ty.bits() <= u64::BITS => Some(high << (whole.ty.bits() / 2) | low),
            _ => None,
        }
    }

    pub(super) fn expanded_operation(&mut self, node: Node<Val>, ty: Type) -> Val {
        use BinaryOp::*;
        let (low, high) = match node {
            Node::Binary { op: op @ (And | Or | Xor), lhs, rhs } => {
                let (lhs, rhs) = (self.halves(lhs), self.halves(rhs));
                (self.binary(op, lhs.0, rhs.0), self.binary(op, lhs.1, rhs.1))
            }
            Node::Binary { op: Add, lhs, rhs } => self.carry_chain(OverflowOp::UAdd, lhs, rhs),
            Node::Binary { op: Sub, lhs, rhs } => self.carry_chain(OverflowOp::USub, lhs, rhs),
            Node::Binary { op: Mul, lhs, rhs } => self.multiply_halves(lhs, rhs),
            Node::Binary { op: UDiv, lhs, rhs } => return self.divide_wide(lhs, rhs),
            Node::Binary { op: op @ (ShlUnchecked | LShrUnchecked | AShrUnchecked), lhs, rhs } => {
                match self.small_constant(rhs) {
                    Some(count) => self.shift_halves_by(op, lhs, count % u64::from(ty.bits())),
                    None => self.shift_halves(op, lhs, rhs),
                }
            }
            Node::Unary { op, operand } if op != UnaryOp::Abs => self.unary_halves(op, operand),
            Node::Select { cond, if_true, if_false } => {
                let (if_true, if_false) = (self.halves(if_true), self.halves(if_false));
                (self.select(cond, if_true.0, if_false.0), self.select(cond, if_true.1, if_false.1))
            }
            Node::IntCompare { cond, lhs, rhs } => return self.compare_halves(cond, lhs, rhs),
            _ => return self.expand_operation(node, ty),
        };
        self.pair(low, high)
    }

    fn carry_chain(&mut self, op: OverflowOp, lhs: Val, rhs: Val) -> (Val, Val) {
        let (lhs, rhs) = (self.halves(lhs), self.halves(rhs));
        let (low, carry) = self.checked(op, lhs.0, rhs.0);
        let carry = self.resize(carry, low.ty);
        let high = self.binary(op.wrapping(), lhs.1, rhs.1);
        (low, self.binary(op.wrapping(), high, carry))
    }

    fn multiply_halves(&mut self, lhs: Val, rhs: Val) -> (Val, Val) {
        let (lhs, rhs) = (self.halves(lhs), self.halves(rhs));
        let low = self.binary(BinaryOp::Mul, lhs.0, rhs.0);
        if self.is_legal(low.ty) && [lhs, rhs].into_iter().all(|(low, high)| self.sign_mask(low) == high) {
            return (low, self.binary(BinaryOp::SMulHigh, lhs.0, rhs.0));
        }
        let mut high = self.binary(BinaryOp::UMulHigh, lhs.0, rhs.0);
        for (a, b) in [(lhs.0, rhs.1), (lhs.1, rhs.0)] {
            if self.small_constant(a) != Some(0) && self.small_constant(b) != Some(0) {
                let cross = self.binary(BinaryOp::Mul, a, b);
                high = self.binary(BinaryOp::Add, high, cross);
            }
        }
        (low, high)
    }

    fn divide_wide(&mut self, lhs: Val, rhs: Val) -> Val {
        match self.small_constant(rhs) {
            Some(divisor) if divisor.is_power_of_two() => {
                self.binary_with(BinaryOp::LShr, lhs, divisor.ilog2().into())
            }
            _ => self.call_routine(Routine::WideDivide { bits: lhs.ty.bits() as u16 }, &[lhs, rhs], lhs.ty),
        }
    }

    /// Orders the halves as `(from, to)`, the way that bits travel in a shift. It is its own inverse.
    fn along(op: BinaryOp, (low, high): (Val, Val)) -> (Val, Val) {
        if op == BinaryOp::ShlUnchecked { (low, high) } else { (high, low) }
    }

    /// What comes in behind a shift.
    fn shifted_in(&mut self, op: BinaryOp, from: Val) -> Val {
        if op == BinaryOp::AShrUnchecked { self.sign_mask(from) } else { self.int(from.ty, 0) }
    }

    /// The half that takes in the other's bits, after a shift by `count` modulo the half's width.
    fn funnel(&mut self, op: BinaryOp, (low, high): (Val, Val), count: Val) -> Val {
        use sedge_ir::TernaryOp::{FunnelShl, FunnelShr};
        let op = if op == BinaryOp::ShlUnchecked { FunnelShl } else { FunnelShr };
        self.emit(Node::Ternary { op, operands: [high, low, count] }, low.ty)
    }

    fn shift_halves_by(&mut self, op: BinaryOp, value: Val, count: u64) -> (Val, Val) {
        let halves = self.halves(value);
        let (from, _) = Self::along(op, halves);
        let width = u64::from(from.ty.bits());
        let within = self.int(from.ty, count % width);
        let shifted = self.binary(op, from, within);
        let result = match count < width {
            true => (shifted, self.funnel(op, halves, within)),
            false => (self.shifted_in(op, from), shifted),
        };
        Self::along(op, result)
    }

    fn shift_halves(&mut self, op: BinaryOp, value: Val, count: Val) -> (Val, Val) {
        let halves = self.halves(value);
        let (from, _) = Self::along(op, halves);
        let width = u64::from(from.ty.bits());
        let count = self.halves(count).0;
        let within = self.binary_with(BinaryOp::And, count, width - 1);
        let shifted = self.binary(op, from, within);
        let (funnelled, behind) = (self.funnel(op, halves, within), self.shifted_in(op, from));
        let beyond = self.binary_with(BinaryOp::And, count, width);
        let is_far = self.compare_with(IntCond::Ne, beyond, 0);
        Self::along(op, (self.select(is_far, behind, shifted), self.select(is_far, shifted, funnelled)))
    }

    fn unary_halves(&mut self, op: UnaryOp, operand: Val) -> (Val, Val) {
        let (low, high) = self.halves(operand);
        let (of_low, of_high) = (self.unary(op, low), self.unary(op, high));
        let count = match op {
            UnaryOp::SwapBytes | UnaryOp::ReverseBits => return (of_high, of_low),
            UnaryOp::LeadingZeros => self.count_through(high, of_high, of_low),
            UnaryOp::TrailingZeros => self.count_through(low, of_low, of_high),
            _ => self.binary(BinaryOp::Add, of_low, of_high),
        };
        (count, self.int(count.ty, 0))
    }

    /// Counts zeros from one end: the second half counts only if the first is all zeros.
    fn count_through(&mut self, first: Val, in_first: Val, in_second: Val) -> Val {
        let is_zero = self.compare_with(IntCond::Eq, first, 0);
        let in_both = self.binary_with(BinaryOp::Add, in_second, first.ty.bits().into());
        self.select(is_zero, in_both, in_first)
    }

    fn compare_halves(&mut self, cond: IntCond, lhs: Val, rhs: Val) -> Val {
        let (lhs, rhs) = (self.halves(lhs), self.halves(rhs));
        if cond.is_equality() {
            let (low, high) =
                (self.binary(BinaryOp::Xor, lhs.0, rhs.0), self.binary(BinaryOp::Xor, lhs.1, rhs.1));
            let difference = self.binary(BinaryOp::Or, low, high);
            return self.compare_with(cond, difference, 0);
        }
        let by_high = self.compare(cond, lhs.1, rhs.1);
        if matches!(cond.unsigned(), IntCond::ULt | IntCond::UGe) && self.small_constant(rhs.0) == Some(0) {
            return by_high;
        }
        let by_low = self.compare(cond.unsigned(), lhs.0, rhs.0);
        let is_tie = self.compare(IntCond::Eq, lhs.1, rhs.1);
        self.select(is_tie, by_low, by_high)
    }
}
