//! Rewrites that hold on every target.
//!
//! A combine sees one operation of a legal type, whose operands are already combined. It returns a
//! simpler value, or leaves the operation in canonical form: a leaf goes on the right, a constant is
//! added and never subtracted, and a constant shift count is in range and uses the checked opcode.
//! None makes more operations than it replaces, except those that remove a division.

mod arithmetic;
mod compare;
mod convert;
mod division;
mod vector;

use sedge_ir::{BinaryOp, Type, fold};

use super::{Lowerer, Val};
use crate::dag::{Node, low_mask};

impl Lowerer<'_> {
    #[inline]
    pub(super) fn combine(&mut self, node: &mut Node<Val>, ty: Type) -> Option<Val> {
        match node {
            Node::Load { .. } | Node::Branch { .. } => None,
            Node::Store { value, narrow: Some(bytes), .. } => {
                *value = self.without_high_bits(*value, u32::from(*bytes) * 8);
                None
            }
            Node::ExtractLane { .. } => self.combine_vector(*node, ty),
            _ if ty.is_vector() => self.combine_vector(*node, ty),
            Node::Binary { op, lhs, rhs } => {
                if op.is_commutative() && self.leaf_rank(*lhs) > self.leaf_rank(*rhs) {
                    std::mem::swap(lhs, rhs);
                }
                if op.is_float() { None } else { self.combine_binary(*op, *lhs, *rhs) }
            }
            Node::IntCompare { cond, lhs, rhs } => {
                if self.leaf_rank(*lhs) > self.leaf_rank(*rhs) {
                    std::mem::swap(lhs, rhs);
                    *cond = cond.swapped();
                }
                self.combine_compare(*cond, *lhs, *rhs)
            }
            &mut Node::Unary { op, operand } => {
                let folded = fold::unary(op, self.constant(operand)?, ty)?;
                Some(self.int(ty, folded))
            }
            &mut Node::Overflows { op, lhs, rhs, .. } => self.combine_overflow(op, lhs, rhs),
            &mut Node::Ternary { op, operands } => self.combine_funnel(op, operands),
            &mut Node::Select { cond, if_true, if_false } => self.combine_select(cond, if_true, if_false),
            &mut Node::Convert { op, operand } => self.combine_convert(op, operand, ty),
            Node::SignExtendFrom { bits, operand } => self.combine_sign_extension((*bits).into(), operand),
            _ => None,
        }
    }

    /// The operand of higher rank goes on the right.
    fn leaf_rank(&self, value: Val) -> u8 {
        match self.dag[value.node] {
            Node::Constant(_) => 2,
            Node::Address { .. } => 1,
            _ => 0,
        }
    }

    /// A value with the same low bits, without an operation that changes only the others.
    fn without_high_bits(&self, value: Val, bits: u32) -> Val {
        match self.dag[value.node] {
            Node::SignExtendFrom { bits: kept, operand } if u32::from(kept) >= bits => self.val(operand),
            _ => match self.with_constant(value, BinaryOp::And) {
                Some((operand, mask)) if !mask & low_mask(bits) == 0 => operand,
                _ => value,
            },
        }
    }
}
