//! Operations in terms of more basic ones, for the types and targets that lack them.
//!
//! These rules name no width, so each serves legal, promoted and expanded integers, and vectors.

mod atomics;
mod bits;
mod conversions;
mod floats;
mod integers;
mod misaligned;
mod variadic;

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
            Node::Load { address, narrow, access } => Some(self.load_by_halves(ty, address, narrow, access)),
            Node::Store { address, value, narrow, access } => {
                Some(self.store_by_halves(address, value, narrow, access))
            }
            Node::AtomicUpdate { op, address, value, bytes, .. } => {
                Some(self.update_plainly(op, address, value, bytes))
            }
            Node::CompareExchange { address, expected, replacement, bytes, .. } => {
                Some(self.exchange_plainly([address, expected, replacement], bytes))
            }
            Node::VaStart { list } => Some(self.start_on_stack(list)),
            Node::VaCopy { destination, source } => Some(self.copy_cursor(destination, source)),
            Node::VaArg { list } => Some(self.next_on_stack(list, ty)),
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
