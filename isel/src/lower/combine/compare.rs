//! Combines of scalar comparisons and selections.

use sedge_ir::{BinaryOp, ConvertOp, IntCond, Type, fold};

use crate::dag::{Node, low_mask, sign_extend};
use crate::lower::{Lowerer, Val};
use crate::target::Action;

impl Lowerer<'_> {
    pub(super) fn combine_compare(&mut self, cond: IntCond, lhs: Val, rhs: Val) -> Option<Val> {
        let bits = lhs.ty.bits();
        if lhs == rhs {
            return Some(self.boolean(fold::compare(cond, 0, 0, bits)));
        }
        let constant = self.constant(rhs)?;
        if let Some(holds) = self.outcome(cond, lhs, constant) {
            return Some(self.boolean(holds));
        }
        match self.dag[lhs.node] {
            // A truth value against 0 or 1 is itself or its inverse.
            _ if cond.is_equality() && self.is_condition(lhs) => {
                let truth = self.convert(ConvertOp::Truncate, lhs, Type::I1);
                Some(if (cond == IntCond::Eq) == (constant == 1) { truth } else { self.not(truth) })
            }
            // zext(x) < c -> x < c, for a constant that x's type holds.
            Node::Convert { op: ConvertOp::ZeroExtend, operand }
                if constant <= low_mask(self.dag.ty(operand).bits()) =>
            {
                Some(self.compare_with(cond.unsigned(), self.val(operand), constant))
            }
            _ => None,
        }
    }

    #[track_caller]
    fn boolean(&mut self, holds: bool) -> Val {
        self.int(Type::I1, holds.into())
    }

    /// Whether a value is 0 or 1, and made in a way that a branch can use.
    fn is_condition(&self, value: Val) -> bool {
        matches!(
            self.dag[value.node],
            Node::IntCompare { .. } | Node::FloatCompare { .. } | Node::Overflows { .. }
        )
    }

    /// The result of a comparison with a constant, if the known bits settle it.
    fn outcome(&self, cond: IntCond, lhs: Val, constant: u64) -> Option<bool> {
        let (bits, known) = (lhs.ty.bits(), self.known(lhs));
        if let Some(value) = self.constant(lhs) {
            return Some(fold::compare(cond, value, constant, bits));
        }
        if cond.is_equality() {
            let needs_more_bits = sign_extend(constant, known.signed_width) != sign_extend(constant, bits);
            return (constant & !known.possible != 0 || needs_more_bits).then_some(cond == IntCond::Ne);
        }
        let (lowest, highest) = match cond.is_signed() && known.unsigned_width() == bits {
            true => (!low_mask(known.signed_width - 1), low_mask(known.signed_width - 1)),
            false => (0, known.possible),
        };
        let holds = fold::compare(cond, lowest, constant, bits);
        (holds == fold::compare(cond, highest, constant, bits)).then_some(holds)
    }

    pub(super) fn inverse_comparison(&mut self, value: Val) -> Option<Val> {
        match self.view(value) {
            Node::IntCompare { cond, lhs, rhs } => Some(self.compare(cond.inverse(), lhs, rhs)),
            Node::FloatCompare { cond, lhs, rhs } => Some(self.compare_floats(cond.inverse(), lhs, rhs)),
            _ => None,
        }
    }

    /// `a < b ? a : b` and its like as a minimum or a maximum, if the target has that. A promoted
    /// value is compared in its extended form, which is as good a result.
    pub(in crate::lower) fn as_extreme(&mut self, cond: Val, if_true: Val, if_false: Val) -> Option<Val> {
        let Node::IntCompare { cond, lhs, rhs } = self.view(cond) else { return None };
        let ty = if_true.ty;
        let is_same = |compared: Val, chosen: Val| match (self.constant(compared), self.constant(chosen)) {
            (Some(compared), Some(chosen)) => compared & low_mask(ty.bits()) == chosen,
            _ if self.whole(chosen) == chosen => compared == chosen,
            _ => {
                self.without_high_bits(compared, ty.bits()).node
                    == self.without_high_bits(chosen, ty.bits()).node
            }
        };
        let cond = match () {
            _ if lhs.ty != self.register_type(ty) => return None,
            _ if is_same(lhs, if_true) && is_same(rhs, if_false) => cond,
            _ if is_same(rhs, if_true) && is_same(lhs, if_false) => cond.swapped(),
            _ => return None,
        };
        let op = match cond {
            IntCond::SLt | IntCond::SLe => BinaryOp::SMin,
            IntCond::SGt | IntCond::SGe => BinaryOp::SMax,
            IntCond::ULt | IntCond::ULe => BinaryOp::UMin,
            IntCond::UGt | IntCond::UGe => BinaryOp::UMax,
            IntCond::Eq | IntCond::Ne => return None,
        };
        let extreme = Node::Binary { op, lhs, rhs };
        (self.target.action(&extreme, lhs.ty) == Action::Legal).then(|| self.emit(extreme, lhs.ty))
    }

    pub(super) fn combine_select(&mut self, cond: Val, if_true: Val, if_false: Val) -> Option<Val> {
        let ty = if_true.ty;
        if let Some(holds) = self.constant(cond) {
            return Some(if holds != 0 { if_true } else { if_false });
        }
        if if_true == if_false || !ty.is_int() {
            return (if_true == if_false).then_some(if_true);
        }
        if let Some(extreme) = self.as_extreme(cond, if_true, if_false) {
            return Some(extreme);
        }
        let ones = low_mask(ty.bits());
        match (self.constant(if_true), self.constant(if_false)) {
            // c ? k + 1 : k -> c + k
            (Some(high), Some(low)) if high.wrapping_sub(low) & ones == 1 => {
                let flag = self.resize(cond, ty);
                Some(self.binary(BinaryOp::Add, flag, if_false))
            }
            (Some(low), Some(high)) if high.wrapping_sub(low) & ones == 1 => {
                let inverse = self.not(cond);
                Some(self.select(inverse, if_false, if_true))
            }
            // Logic on truth values needs no selection.
            (_, Some(0)) if self.known(if_true).is_boolean() => {
                let flag = self.resize(cond, ty);
                Some(self.binary(BinaryOp::And, flag, if_true))
            }
            (Some(1), _) if self.known(if_false).is_boolean() => {
                let flag = self.resize(cond, ty);
                Some(self.binary(BinaryOp::Or, flag, if_false))
            }
            _ => None,
        }
    }
}
