//! Combines of scalar integer arithmetic, logic and shifts.

use sedge_ir::BinaryOp::{self, *};
use sedge_ir::{ConvertOp, IntCond, OverflowOp, TernaryOp, Type, fold};

use crate::dag::{Base, Node, low_mask, sign_extend};
use crate::lower::{Lowerer, Val};

/// An offset stays apart from its symbol beyond this, so that the sum stays in a relocation's reach.
const LARGEST_FOLDED_OFFSET: u64 = 1 << 24;

impl Lowerer<'_> {
    pub(super) fn combine_binary(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Option<Val> {
        let ty = lhs.ty;
        match (self.constant(lhs), self.constant(rhs)) {
            (Some(a), Some(b)) if let Some(folded) = fold::binary(op, a, b, ty.bits()) => {
                Some(self.int(ty, folded))
            }
            (_, Some(constant)) => self.combine_with_constant(op, lhs, constant),
            (Some(0), _) if shift_kind(op).is_some() => Some(lhs),
            _ => self.combine_variables(op, lhs, rhs),
        }
    }

    fn combine_variables(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Option<Val> {
        match op {
            Sub | Xor if lhs == rhs => Some(self.int(lhs.ty, 0)),
            And | Or if lhs == rhs => Some(lhs),
            // x + (0 - y) -> x - y
            Add if let Some(negated) = self.negation_of(rhs) => Some(self.binary(Sub, lhs, negated)),
            // A remainder comes cheaply from a quotient that is already there.
            SRem | URem => {
                let rhs = if op == SRem { self.unguarded_divisor(rhs) } else { rhs };
                let quotient = Node::Binary { op: if op == SRem { SDiv } else { UDiv }, lhs, rhs };
                let quotient = self.existing(quotient, lhs.ty)?;
                Some(self.remainder(lhs, rhs, quotient))
            }
            _ => None,
        }
    }

    /// `x == -1 ? 1 : x` gives the same remainders as `x`.
    fn unguarded_divisor(&self, divisor: Val) -> Val {
        match self.view(divisor) {
            Node::Select { cond, if_true, if_false }
                if let Node::IntCompare { cond: IntCond::Eq, lhs, rhs } = self.view(cond)
                    && lhs == if_false
                    && self.constant(rhs) == Some(low_mask(divisor.ty.bits()))
                    && self.constant(if_true) == Some(1) =>
            {
                if_false
            }
            _ => divisor,
        }
    }

    fn negation_of(&self, value: Val) -> Option<Val> {
        match self.dag[value.node] {
            Node::Binary { op: Sub, lhs, rhs } if self.dag.constant(lhs) == Some(0) => Some(self.val(rhs)),
            _ => None,
        }
    }

    fn combine_with_constant(&mut self, op: BinaryOp, lhs: Val, constant: u64) -> Option<Val> {
        let (ty, bits) = (lhs.ty, lhs.ty.bits());
        match op {
            Add | Sub | Or | Xor if constant == 0 => Some(lhs),
            Mul | UMulHigh | SMulHigh if constant == 0 => Some(self.int(ty, 0)),
            Add => self.add_constant(lhs, constant),
            Sub => Some(self.binary_with(Add, lhs, constant.wrapping_neg())),
            Mul if constant.is_power_of_two() => Some(self.binary_with(Shl, lhs, constant.ilog2().into())),
            Mul if constant == low_mask(bits) => Some(self.negate(lhs)),
            UMulHigh if self.known(lhs).unsigned_width() + constant.ilog2() < bits => Some(self.int(ty, 0)),
            And => self.and_constant(lhs, constant),
            Or if self.known(lhs).possible & !constant == 0 => Some(self.int(ty, constant)),
            Xor if constant == 1
                && let Some(inverse) = self.inverse_comparison(lhs) =>
            {
                Some(inverse)
            }
            Mul | Or | Xor => {
                let (operand, inner) = self.with_constant(lhs, op)?;
                Some(self.binary_with(op, operand, fold::binary(op, inner, constant, bits)?))
            }
            SDiv | UDiv | SRem | URem => Some(self.divide_by_constant(op, lhs, constant)),
            RotateLeft | RotateRight if constant.is_multiple_of(bits.into()) => Some(lhs),
            _ => {
                let (checked, count) = (shift_kind(op)?, constant % u64::from(bits));
                if op != checked || count != constant {
                    return Some(self.binary_with(checked, lhs, count));
                }
                self.shift_by_constant(op, lhs, count as u32)
            }
        }
    }

    fn add_constant(&mut self, lhs: Val, constant: u64) -> Option<Val> {
        match self.dag[lhs.node] {
            // A symbol that may be anywhere is read from a table, which has no room for an offset.
            Node::Address { base: Base::Imported(_), .. } => None,
            Node::Address { base, offset } => {
                let sum = sign_extend(constant, lhs.ty.bits()).checked_add(offset.into())?;
                (sum.unsigned_abs() <= LARGEST_FOLDED_OFFSET).then(|| self.address(base, sum as i32))
            }
            _ => {
                let (operand, inner) = self.with_constant(lhs, Add)?;
                Some(self.binary_with(Add, operand, inner.wrapping_add(constant)))
            }
        }
    }

    fn and_constant(&mut self, lhs: Val, mask: u64) -> Option<Val> {
        let possible = self.known(lhs).possible;
        if possible & mask == 0 {
            return Some(self.int(lhs.ty, 0));
        }
        if possible & !mask == 0 {
            return Some(lhs);
        }
        if let Some((operand, inner)) = self.with_constant(lhs, And) {
            return Some(self.binary_with(And, operand, inner & mask));
        }
        let operand = self.without_high_bits(lhs, mask.ilog2() + 1);
        (operand != lhs).then(|| self.binary_with(And, operand, mask))
    }

    fn shift_by_constant(&mut self, op: BinaryOp, lhs: Val, count: u32) -> Option<Val> {
        let (ty, bits, known) = (lhs.ty, lhs.ty.bits(), self.known(lhs));
        if count == 0 {
            return Some(lhs);
        }
        if let Some((operand, inner)) = self.with_constant(lhs, op) {
            let total = inner + u64::from(count);
            return Some(match op {
                _ if total < bits.into() => self.binary_with(op, operand, total),
                AShr => self.sign_mask(operand),
                _ => self.int(ty, 0),
            });
        }
        let undone = if op == Shl { LShr } else { Shl };
        let round_trip = self.with_constant(lhs, undone).filter(|&(_, inner)| inner == u64::from(count));
        match (op, round_trip) {
            (Shl, Some((operand, _))) => Some(self.binary_with(And, operand, !low_mask(count))),
            (LShr, Some((operand, _))) => Some(self.binary_with(And, operand, low_mask(bits - count))),
            (AShr, Some((operand, _))) => self.extend_low_bits(operand, bits - count),
            (LShr, _) if known.unsigned_width() <= count => Some(self.int(ty, 0)),
            (AShr, _) if known.unsigned_width() < bits => Some(self.binary_with(LShr, lhs, count.into())),
            _ => None,
        }
    }

    /// Only widths that machines extend from, since the expansion of any other is these two shifts.
    fn extend_low_bits(&mut self, operand: Val, bits: u32) -> Option<Val> {
        let narrow = Type::int(bits);
        if self.is_legal(narrow) && bits > 1 {
            let low = self.convert(ConvertOp::Truncate, operand, narrow);
            return Some(self.convert(ConvertOp::SignExtend, low, operand.ty));
        }
        let extension = Node::SignExtendFrom { bits: bits as u8, operand };
        let is_legal = self.target.action(&extension, operand.ty) == crate::target::Action::Legal;
        is_legal.then(|| self.emit(extension, operand.ty))
    }

    pub(super) fn combine_funnel(&mut self, op: TernaryOp, [high, low, count]: [Val; 3]) -> Option<Val> {
        let (unshifted, rotate) = match op {
            TernaryOp::FunnelShl => (high, RotateLeft),
            TernaryOp::FunnelShr => (low, RotateRight),
            TernaryOp::Fma | TernaryOp::FMulAdd => return None,
        };
        match self.constant(count) {
            Some(count) if count.is_multiple_of(high.ty.bits().into()) => Some(unshifted),
            Some(_) if self.constant(high).is_some() || self.constant(low).is_some() => {
                Some(self.funnel_by_shifts(op, high, low, count))
            }
            _ => (high == low).then(|| self.binary(rotate, high, count)),
        }
    }

    pub(super) fn combine_overflow(&mut self, op: OverflowOp, lhs: Val, rhs: Val) -> Option<Val> {
        let (a, b) = (self.known(lhs), self.known(rhs));
        let (bits, largest) = (lhs.ty.bits(), u128::from(low_mask(lhs.ty.bits())));
        let never = match op {
            OverflowOp::UAdd => u128::from(a.possible) + u128::from(b.possible) <= largest,
            OverflowOp::UMul => u128::from(a.possible) * u128::from(b.possible) <= largest,
            OverflowOp::USub => b.possible == 0,
            OverflowOp::SAdd | OverflowOp::SSub => a.signed_width.max(b.signed_width) < bits,
            OverflowOp::SMul => a.signed_width + b.signed_width <= bits,
        };
        never.then(|| self.int(Type::I1, 0))
    }
}

/// The checked form of a shift.
fn shift_kind(op: BinaryOp) -> Option<BinaryOp> {
    match op {
        Shl | ShlUnchecked => Some(Shl),
        LShr | LShrUnchecked => Some(LShr),
        AShr | AShrUnchecked => Some(AShr),
        _ => None,
    }
}
