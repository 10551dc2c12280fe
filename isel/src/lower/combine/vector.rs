//! Combines of operations on legal vectors.

use sedge_ir::{BinaryOp, ConvertOp, TernaryOp, Type};

use crate::dag::{Node, NodeId, low_mask};
use crate::lower::{Lowerer, Val};

impl Lowerer<'_> {
    pub(super) fn combine_vector(&mut self, node: Node<Val>, ty: Type) -> Option<Val> {
        match node {
            Node::Splat { scalar } if self.small_constant(scalar).is_some() => Some(self.splat(scalar, ty)),
            Node::Select { cond, if_true, if_false } if !cond.ty.is_vector() => {
                Some(if self.constant(cond)? != 0 { if_true } else { if_false })
            }
            Node::ExtractLane { vector, index } => self.combine_extraction(vector, index),
            Node::BuildVector { lanes } => self.source_of_all(self.dag.list(lanes), ty),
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
                Some(self.on_splats(node, lhs, rhs, ty).unwrap_or_else(|| self.unroll(node, ty)))
            }
            Node::Ternary { op, operands: [high, low, count] } if op != TernaryOp::Fma => {
                self.shift_pair(op == TernaryOp::FunnelShl, high, low, count)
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

    /// One scalar operation stands for all lanes, if those of both operands are alike.
    fn on_splats(&mut self, node: Node<Val>, lhs: Val, rhs: Val, ty: Type) -> Option<Val> {
        let (left, right) = (self.splat_scalar(lhs)?, self.splat_scalar(rhs)?);
        let scalar = self.emit(node.map(|operand| if operand == lhs { left } else { right }), ty.element());
        Some(self.splat(scalar, ty))
    }

    /// A funnel shift or a rotation by one constant, as two shifts.
    fn shift_pair(&mut self, is_left: bool, high: Val, low: Val, count: Val) -> Option<Val> {
        let bits = u64::from(count.ty.element_bits());
        let left = match self.splat_constant(count)? % bits {
            0 => return Some(if is_left { high } else { low }),
            count if is_left => count,
            count => bits - count,
        };
        let (high, low) =
            (self.binary_with(BinaryOp::Shl, high, left), self.binary_with(BinaryOp::LShr, low, bits - left));
        Some(self.binary(BinaryOp::Or, high, low))
    }

    /// The vector that these are the lanes of, in order.
    fn source_of_all(&self, lanes: &[NodeId], ty: Type) -> Option<Val> {
        let source_of = |(&lane, place): (&NodeId, u64)| match self.dag[lane] {
            Node::ExtractLane { vector, index } if self.dag.constant(index) == Some(place) => Some(vector),
            _ => None,
        };
        let mut sources = lanes.iter().zip(0..).map(source_of);
        let source = sources.next()??;
        (self.dag.ty(source) == ty && sources.all(|other| other == Some(source))).then(|| self.val(source))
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
            Xor if let Node::Binary { op: Xor, lhs: inner, rhs: same } = self.view(lhs)
                && same == rhs =>
            {
                Some(inner)
            }
            RotateLeft | RotateRight => self.shift_pair(op == RotateLeft, lhs, lhs, rhs),
            And | Mul if constant == 0 => Some(rhs),
            And if constant == low_mask(lhs.ty.element_bits()) => Some(lhs),
            Mul if constant.is_power_of_two() => Some(self.binary_with(Shl, lhs, constant.ilog2().into())),
            UDiv if constant.is_power_of_two() => Some(self.binary_with(LShr, lhs, constant.ilog2().into())),
            URem if constant.is_power_of_two() => Some(self.binary_with(And, lhs, constant - 1)),
            _ => None,
        }
    }
}
