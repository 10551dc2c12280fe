//! Combines of conversions between scalars.

use sedge_ir::ConvertOp::{self, *};
use sedge_ir::Type;
use sedge_ir::fold;

use crate::dag::{Node, sign_extend};
use crate::lower::{Lowerer, Val};

impl Lowerer<'_> {
    pub(super) fn combine_convert(&mut self, op: ConvertOp, operand: Val, ty: Type) -> Option<Val> {
        if operand.ty == ty {
            return Some(operand);
        }
        if let Some(value) = self.constant(operand) {
            return fold::convert(op, value, operand.ty, ty).map(|folded| self.int(ty, folded));
        }
        let narrow = operand.ty.bits();
        let is_positive = || self.known(operand).unsigned_width() < narrow;
        match op {
            SignExtend if is_positive() => return Some(self.convert(ZeroExtend, operand, ty)),
            UnsignedToFloat if is_positive() => return Some(self.convert(SignedToFloat, operand, ty)),
            _ => {}
        }
        let Node::Convert { op: inner, operand: source } = self.view(operand) else { return None };
        let undoes = match (inner, op) {
            (ZeroExtend | SignExtend, Truncate) | (Bitcast, Bitcast) => true,
            (Truncate, ZeroExtend) => self.known(source).unsigned_width() <= narrow,
            (Truncate, SignExtend) => self.known(source).signed_width <= narrow,
            _ => false,
        };
        (undoes && source.ty == ty).then_some(source)
    }

    pub(super) fn combine_sign_extension(&mut self, bits: u32, operand: &mut Val) -> Option<Val> {
        if self.known(*operand).signed_width <= bits {
            return Some(*operand);
        }
        *operand = self.without_high_bits(*operand, bits);
        let value = self.constant(*operand)?;
        Some(self.signed(operand.ty, sign_extend(value, bits)))
    }
}
