//! Combines of operations on legal vectors.

use sedge_ir::{BinaryOp, ConvertOp, Type};

use crate::dag::{Node, low_mask};
use crate::lower::{Lowerer, Val, Vals};

impl Lowerer<'_> {
    pub(super) fn combine_vector(&mut self, node: Node<Val>, ty: Type) -> Option<Val> {
        match node {
            Node::Splat { scalar } if self.small_constant(scalar).is_some() => {
                Some(self.build_vector(&Vals::from_elem(scalar, ty.lanes() as usize)))
            }
            Node::ExtractLane { vector, index } => self.combine_extraction(vector, index),
            // Lanes that are inserted one by one gather into one node.
            Node::InsertLane { vector, index, scalar } if self.is_built(vector) => {
                Some(self.rebuild_with_lane(vector, self.constant(index)? as u32, scalar))
            }
            Node::Shuffle { lhs, rhs, order } if self.is_built(lhs) && self.is_built(rhs) => {
                let mut order = self.dag.lane_orders[order].clone();
                // Undefined lanes repeat another, so that a splat is seen as one.
                let filler = order.iter().copied().flatten().next();
                order.iter_mut().for_each(|lane| *lane = lane.or(filler));
                Some(self.shuffle_by_lanes(lhs, rhs, &order))
            }
            Node::Convert { op: ConvertOp::Bitcast, operand } => match self.view(operand) {
                _ if operand.ty == ty => Some(operand),
                Node::Literal(literal) => Some(self.add(Node::Literal(literal), ty)),
                Node::Convert { op: ConvertOp::Bitcast, operand } => Some(self.bitcast(operand, ty)),
                _ => None,
            },
            Node::Binary { lhs, rhs, .. } | Node::IntCompare { lhs, rhs, .. }
                if self.is_literal(lhs) && self.is_literal(rhs) && lhs.ty.is_int() =>
            {
                Some(self.unroll(node, ty))
            }
            Node::Binary { op, lhs, rhs }
                if op.is_commutative() && self.is_literal(lhs) && !self.is_literal(rhs) =>
            {
                Some(self.binary(op, rhs, lhs))
            }
            Node::Binary { op, lhs, rhs } => self.combine_with_splat(op, lhs, rhs),
            _ => None,
        }
    }

    fn is_literal(&self, vector: Val) -> bool {
        matches!(self.dag[vector.node], Node::Literal(_))
    }

    /// Whether a vector's lanes are at hand as scalars.
    fn is_built(&self, vector: Val) -> bool {
        matches!(self.dag[vector.node], Node::Literal(_) | Node::Splat { .. } | Node::BuildVector { .. })
    }

    fn combine_extraction(&mut self, vector: Val, index: Val) -> Option<Val> {
        let lane = self.constant(index)? as u32;
        match self.view(vector) {
            _ if self.is_built(vector) => Some(self.lane(vector, lane)),
            Node::InsertLane { index: inserted, scalar, .. } if inserted == index => Some(scalar),
            _ => None,
        }
    }

    fn combine_with_splat(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Option<Val> {
        use BinaryOp::*;
        let constant = self.splat_constant(rhs)?;
        match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr if constant == 0 => Some(lhs),
            ShlUnchecked | LShrUnchecked | AShrUnchecked if constant == 0 => Some(lhs),
            And | Mul if constant == 0 => Some(rhs),
            And if constant == low_mask(lhs.ty.element_bits()) => Some(lhs),
            Mul if constant.is_power_of_two() => Some(self.binary_with(Shl, lhs, constant.ilog2().into())),
            UDiv if constant.is_power_of_two() => Some(self.binary_with(LShr, lhs, constant.ilog2().into())),
            URem if constant.is_power_of_two() => Some(self.binary_with(And, lhs, constant - 1)),
            _ => None,
        }
    }
}
