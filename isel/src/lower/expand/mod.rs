//! Operations in terms of more basic ones, for the types and targets that lack them.
//!
//! These rules name no width, so each serves legal, promoted and expanded integers, and vectors.

mod bits;
mod conversions;
mod floats;
mod integers;

use sedge_ir::{TernaryOp, Type};

use super::{Lowerer, Val};
use crate::dag::Node;

impl Lowerer<'_> {
    pub fn expand_operation(&mut self, node: Node<Val>, ty: Type) -> Val {
        let expansion = match node {
            Node::Unary { op, operand } if op.is_float() => self.expand_float_unary(op, operand),
            Node::Unary { op, operand } => self.expand_integer_unary(op, operand),
            Node::Binary { op, lhs, rhs } if op.is_float() => self.expand_float_binary(op, lhs, rhs),
            Node::Binary { op, lhs, rhs } => self.expand_integer_binary(op, lhs, rhs),
            Node::Ternary { op, operands: [high, low, count] } if op != TernaryOp::Fma => {
                Some(self.funnel_by_shifts(op, high, low, count))
            }
            Node::Overflows { op, lhs, rhs, wrapped } => Some(self.expand_overflow(op, lhs, rhs, wrapped)),
            Node::FloatCompare { cond, lhs, rhs } => self.expand_float_compare(cond, lhs, rhs),
            Node::Select { cond, if_true, if_false } if cond.ty.is_vector() => {
                Some(self.select_by_logic(cond, if_true, if_false))
            }
            Node::Convert { op, operand } => self.expand_conversion(op, operand, ty),
            Node::SignExtendFrom { bits, operand } => Some(self.sign_extend_by_shifts(operand, bits.into())),
            Node::Shuffle { lhs, rhs, order } => {
                let order = self.dag.lane_orders[order].clone();
                Some(self.shuffle_by_lanes(lhs, rhs, &order))
            }
            Node::Reduce { op, vector } => Some(self.reduce_by_halves(op, vector)),
            _ => None,
        };
        match expansion {
            Some(value) => value,
            None if ty.is_vector() => self.unroll(node, ty),
            None => {
                self.refuse(format!("this target has no `{}` for {ty}", crate::dag::variant_name(&node)));
                self.int(if ty == Type::UNIT { Type::I32 } else { ty }, 0)
            }
        }
    }
}
