//! Expansions of floating-point operations.

use sedge_ir::{BinaryOp, FloatCond, UnaryOp};

use crate::lower::{Lowerer, Val, integers_like};

impl Lowerer<'_> {
    pub(super) fn expand_float_unary(&mut self, op: UnaryOp, operand: Val) -> Option<Val> {
        let sign = self.sign_bit(integers_like(operand.ty));
        match op {
            UnaryOp::FNeg => Some(self.float_logic(BinaryOp::Xor, operand, sign)),
            UnaryOp::FAbs => {
                let magnitude = self.not(sign);
                Some(self.float_logic(BinaryOp::And, operand, magnitude))
            }
            _ => None,
        }
    }

    pub(super) fn expand_float_binary(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Option<Val> {
        match op {
            BinaryOp::CopySign => {
                let sign_bit = self.sign_bit(integers_like(lhs.ty));
                let (magnitude, sign) =
                    (self.unary(UnaryOp::FAbs, lhs), self.float_logic(BinaryOp::And, rhs, sign_bit));
                Some(self.float_logic(BinaryOp::Or, magnitude, sign))
            }
            BinaryOp::FMin | BinaryOp::FMax | BinaryOp::FMinNum | BinaryOp::FMaxNum => {
                Some(self.extreme(op, lhs, rhs))
            }
            _ => None,
        }
    }

    /// Bitwise logic with a result of `lhs`'s type.
    fn float_logic(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Val {
        let ints = integers_like(lhs.ty);
        let (a, b) = (self.bitcast(lhs, ints), self.bitcast(rhs, ints));
        let result = self.binary(op, a, b);
        self.bitcast(result, lhs.ty)
    }

    fn extreme(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Val {
        // Equal operands differ at most in the sign of a zero, which logic on the bits settles.
        let (wins, merge) = match op {
            BinaryOp::FMin | BinaryOp::FMinNum => (FloatCond::OLt, BinaryOp::Or),
            _ => (FloatCond::OGt, BinaryOp::And),
        };
        let lhs_wins = self.compare_floats(wins, lhs, rhs);
        let unequal = self.select(lhs_wins, lhs, rhs);
        let (are_equal, merged) =
            (self.compare_floats(FloatCond::OEq, lhs, rhs), self.float_logic(merge, lhs, rhs));
        let ordered = self.select(are_equal, merged, unequal);
        // With a NaN that gave `rhs`, which is wrong if `lhs` is a NaN to keep or `rhs` one to ignore.
        let suspect = if matches!(op, BinaryOp::FMin | BinaryOp::FMax) { lhs } else { rhs };
        let is_nan = self.compare_floats(FloatCond::Unordered, suspect, suspect);
        self.select(is_nan, lhs, ordered)
    }

    pub(super) fn expand_float_compare(&mut self, cond: FloatCond, lhs: Val, rhs: Val) -> Option<Val> {
        let (op, first, second) = match cond {
            FloatCond::ONe => (BinaryOp::And, FloatCond::Ordered, FloatCond::UNe),
            FloatCond::UEq => (BinaryOp::Or, FloatCond::Unordered, FloatCond::OEq),
            _ => return None,
        };
        let (first, second) = (self.compare_floats(first, lhs, rhs), self.compare_floats(second, lhs, rhs));
        Some(self.binary(op, first, second))
    }
}
