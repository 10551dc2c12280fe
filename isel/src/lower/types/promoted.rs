//! Integers that live in the low bits of a wider type, and conversions between integers of any form.
//!
//! The high bits are left undefined. An operation that would see them extends its operands first,
//! and known bits remove the extensions that have no effect.

use sedge_ir::{BinaryOp, ConvertOp, Type, UnaryOp};

use super::Form;
use crate::dag::{Node, low_mask, sign_extend};
use crate::lower::{Lowerer, Val};

/// What an operation needs in the bits above its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fill {
    Any,
    Zeros,
    Sign,
}

impl Lowerer<'_> {
    /// The whole register, with zeros above the value.
    pub fn zero_extended(&mut self, value: Val) -> Val {
        self.fill_above(self.whole(value), value.ty.bits(), Fill::Zeros)
    }

    /// The whole register, with copies of the sign above the value.
    pub fn sign_extended(&mut self, value: Val) -> Val {
        self.fill_above(self.whole(value), value.ty.bits(), Fill::Sign)
    }

    fn fill_above(&mut self, whole: Val, bits: u32, fill: Fill) -> Val {
        if bits == whole.ty.bits() || fill == Fill::Any {
            return whole;
        }
        match (self.form(whole.ty), fill) {
            (Form::Expanded(half), _) => {
                let (low, high) = self.halves(whole);
                if bits > half.bits() {
                    let high = self.fill_above(high, bits - half.bits(), fill);
                    return self.pair(low, high);
                }
                let low = self.fill_above(low, bits, fill);
                self.pair_filled(low, fill)
            }
            (_, Fill::Sign) => self.emit(Node::SignExtendFrom { bits: bits as u8, operand: whole }, whole.ty),
            _ if self.known(whole).unsigned_width() <= bits => whole,
            _ => self.binary_with(BinaryOp::And, whole, low_mask(bits)),
        }
    }

    fn pair_filled(&mut self, low: Val, fill: Fill) -> Val {
        let high = if fill == Fill::Sign { self.sign_mask(low) } else { self.int(low.ty, 0) };
        self.pair(low, high)
    }

    /// A value in a wider type that is legal or expanded.
    fn widen(&mut self, value: Val, wide: Type, fill: Fill) -> Val {
        let whole = self.fill_above(self.whole(value), value.ty.bits(), fill);
        match self.form(wide) {
            _ if whole.ty == wide => whole,
            Form::Expanded(half) => {
                let low = self.widen(whole, half, fill);
                self.pair_filled(low, fill)
            }
            _ if fill == Fill::Sign => self.convert(ConvertOp::SignExtend, whole, wide),
            _ => self.convert(ConvertOp::ZeroExtend, whole, wide),
        }
    }

    /// A conversion between scalars, at least one of which is illegal.
    pub(super) fn convert_illegal(&mut self, op: ConvertOp, operand: Val, ty: Type) -> Val {
        use ConvertOp::*;
        let wide = self.register_type(ty);
        match op {
            ZeroExtend => self.widen(operand, wide, Fill::Zeros),
            SignExtend => self.widen(operand, wide, Fill::Sign),
            Truncate => {
                let mut whole = self.whole(operand);
                while whole.ty != wide && !self.is_legal(whole.ty) {
                    whole = self.halves(whole).0;
                }
                self.convert(Truncate, whole, wide)
            }
            // A promoted unsigned value is also a signed one of the wider type.
            SignedToFloat | UnsignedToFloat if self.whole(operand) != operand => {
                let whole = if op == SignedToFloat {
                    self.sign_extended(operand)
                } else {
                    self.zero_extended(operand)
                };
                self.convert(SignedToFloat, whole, ty)
            }
            FloatToSignedUnchecked | FloatToUnsignedUnchecked if wide != ty => {
                self.convert(FloatToSignedUnchecked, operand, wide)
            }
            _ => self.expand_operation(Node::Convert { op, operand }, ty),
        }
    }

    /// Carries out an operation on integers in a wider type.
    pub(in crate::lower) fn promote_operation(&mut self, node: Node<Val>, wide: Type, ty: Type) -> Val {
        let result = match node {
            Node::IntCompare { cond, lhs, rhs } => {
                let fill = if cond.is_signed() { Fill::Sign } else { Fill::Zeros };
                let (lhs, rhs) = (self.widen(lhs, wide, fill), self.widen(rhs, wide, fill));
                return self.compare(cond, lhs, rhs);
            }
            Node::Select { cond, if_true, if_false }
                if let Some(extreme) = self.as_extreme(cond, if_true, if_false) =>
            {
                return extreme;
            }
            Node::Select { cond, if_true, if_false } => {
                let (if_true, if_false) =
                    (self.widen(if_true, wide, Fill::Any), self.widen(if_false, wide, Fill::Any));
                Some(self.select(cond, if_true, if_false))
            }
            Node::Unary { op, operand } => Some(self.promote_unary(op, operand, wide)),
            Node::Binary { op, lhs, rhs } => self.promote_binary(op, lhs, rhs, wide),
            Node::AtomicUpdate { .. } | Node::CompareExchange { .. } => {
                let node = node.map(|operand| self.whole(operand));
                Some(self.emit(node, wide))
            }
            _ => None,
        };
        match result {
            Some(result) if self.register_type(ty) == wide => result,
            Some(result) => self.convert(ConvertOp::Truncate, result, ty),
            None => self.expand_operation(node, ty),
        }
    }

    fn promote_unary(&mut self, op: UnaryOp, operand: Val, wide: Type) -> Val {
        let bits = operand.ty.bits();
        let spare = u64::from(wide.bits() - bits);
        let fill = match op {
            UnaryOp::Abs => Fill::Sign,
            UnaryOp::LeadingZeros | UnaryOp::CountOnes => Fill::Zeros,
            _ => Fill::Any,
        };
        let mut operand = self.widen(operand, wide, fill);
        if op == UnaryOp::TrailingZeros {
            let one = self.int(wide, 1);
            let stop = self.binary_with(BinaryOp::Shl, one, bits.into());
            operand = self.binary(BinaryOp::Or, operand, stop);
        }
        let result = self.unary(op, operand);
        match op {
            UnaryOp::LeadingZeros => self.binary_with(BinaryOp::Sub, result, spare),
            UnaryOp::SwapBytes | UnaryOp::ReverseBits => self.binary_with(BinaryOp::LShr, result, spare),
            _ => result,
        }
    }

    fn promote_binary(&mut self, op: BinaryOp, lhs: Val, rhs: Val, wide: Type) -> Option<Val> {
        use BinaryOp::*;
        let (lhs_fill, rhs_fill) = match op {
            // A small negative constant has a shorter encoding than its zero extension.
            Add | Sub | Mul if let Some(bits) = self.constant(rhs) => {
                let (lhs, rhs) =
                    (self.widen(lhs, wide, Fill::Any), self.signed(wide, sign_extend(bits, rhs.ty.bits())));
                return Some(self.binary(op, lhs, rhs));
            }
            Add | Sub | Mul | And | Or | Xor => (Fill::Any, Fill::Any),
            SDiv | SRem | SMin | SMax => (Fill::Sign, Fill::Sign),
            UDiv | URem | UMin | UMax | LShrUnchecked => (Fill::Zeros, Fill::Zeros),
            ShlUnchecked => (Fill::Any, Fill::Zeros),
            AShrUnchecked => (Fill::Sign, Fill::Zeros),
            SMulHigh => return Some(self.promote_multiply_high(op, lhs, rhs, wide, Fill::Sign)),
            UMulHigh => return Some(self.promote_multiply_high(op, lhs, rhs, wide, Fill::Zeros)),
            _ => return None,
        };
        let (lhs, rhs) = (self.widen(lhs, wide, lhs_fill), self.widen(rhs, wide, rhs_fill));
        Some(self.binary(op, lhs, rhs))
    }

    fn promote_multiply_high(&mut self, op: BinaryOp, lhs: Val, rhs: Val, wide: Type, fill: Fill) -> Val {
        let bits = lhs.ty.bits();
        let (lhs, rhs) = (self.widen(lhs, wide, fill), self.widen(rhs, wide, fill));
        if 2 * bits <= wide.bits() {
            let product = self.binary(BinaryOp::Mul, lhs, rhs);
            return self.binary_with(BinaryOp::LShr, product, bits.into());
        }
        // With one factor at the top of its register, the wide product's high half is the narrow one's.
        let lhs = self.binary_with(BinaryOp::Shl, lhs, (wide.bits() - bits).into());
        self.binary(op, lhs, rhs)
    }
}
