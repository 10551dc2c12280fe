//! Operations on vectors of an illegal type: on halves, on a whole register, or lane by lane.

use sedge_ir::{BinaryOp, ConvertOp, IntCond, Type};

use super::Form;
use crate::dag::Node;
use crate::lower::{Lowerer, Val, Vals, integers_like};

impl Lowerer<'_> {
    pub(super) fn vector_operation(&mut self, node: Node<Val>, subject: Type, ty: Type) -> Val {
        match node {
            Node::Splat { scalar } => self.splat(scalar, ty),
            Node::ExtractLane { vector, index } => self.extract_lane(vector, index),
            Node::InsertLane { vector, index, scalar } => self.insert_lane(vector, index, scalar),
            Node::Reduce { op, vector } => self.reduce_by_halves(op, vector),
            _ if let Some(result) = self.mask_operation(node, ty) => result,
            _ => self.lanewise(node, subject, ty),
        }
    }

    fn lanewise(&mut self, node: Node<Val>, subject: Type, ty: Type) -> Val {
        let source = match node {
            Node::Convert { operand, .. } => operand.ty,
            _ => subject,
        };
        match (self.form(source), self.form(subject)) {
            (Form::Split(half), _) | (_, Form::Split(half)) => {
                let low = self.on_lanes(node, ty, 0, half.lanes());
                let high = self.on_lanes(node, ty, half.lanes(), half.lanes());
                self.concatenate(low, high)
            }
            // The undefined lanes would have to pass the checks of a division.
            _ if matches!(node, Node::Binary { op, .. } if op.can_trap()) => self.unroll(node, ty),
            (Form::Widened(from), Form::Widened(to)) if from.lanes() == to.lanes() => {
                let whole = self.on_lanes(node, ty, 0, to.lanes());
                self.subvector(whole, 0, ty.lanes())
            }
            _ => self.unroll(node, ty),
        }
    }

    /// The operation on `count` lanes of its operands, from `first` on.
    fn on_lanes(&mut self, node: Node<Val>, ty: Type, first: u32, count: u32) -> Val {
        let node =
            node.map(
                |operand| {
                    if operand.ty.is_vector() { self.subvector(operand, first, count) } else { operand }
                },
            );
        self.emit(node, ty.by(count))
    }

    /// One scalar operation for each lane.
    pub fn unroll(&mut self, node: Node<Val>, ty: Type) -> Val {
        let on_lane = |index| {
            let node =
                node.map(|operand| if operand.ty.is_vector() { self.lane(operand, index) } else { operand });
            self.emit(node, ty.element())
        };
        let lanes: Vals = (0..ty.lanes()).map(on_lane).collect();
        self.build_vector(&lanes)
    }

    /// Keeps vectors of `i1` in registers, as lanes of 0 and -1, through the operations that allow it.
    fn mask_operation(&mut self, node: Node<Val>, ty: Type) -> Option<Val> {
        use BinaryOp::{And, Or, Xor};
        use ConvertOp::*;
        Some(match node {
            Node::Binary { op: op @ (And | Or | Xor), lhs, rhs } => {
                let (lhs, rhs) = self.wide_masks(lhs, rhs)?;
                let wide = self.binary(op, lhs, rhs);
                self.mask(wide)
            }
            // The condition takes the shape of the arms, so that all three are taken apart alike.
            Node::Select { cond, if_true, if_false }
                if cond.ty.is_vector() && self.form(ty) != Form::Scalarized =>
            {
                let wide = self.wide_mask(cond, integers_like(ty));
                let cond = self.mask(wide);
                self.lanewise(Node::Select { cond, if_true, if_false }, ty, ty)
            }
            Node::Select { cond, if_true, if_false } => {
                let (if_true, if_false) = self.wide_masks(if_true, if_false)?;
                let wide = self.select(cond, if_true, if_false);
                self.mask(wide)
            }
            Node::Convert { op: SignExtend, operand } => self.resize_signed(self.mask_lanes(operand)?, ty),
            Node::Convert { op, operand } if self.mask_lanes(operand).is_some() => {
                let mut wide = self.wide_mask(operand, integers_like(ty));
                if matches!(op, ZeroExtend | UnsignedToFloat) {
                    wide = self.binary_with(And, wide, 1);
                }
                self.convert(SignedToFloat, wide, ty)
            }
            Node::Convert { op: Truncate, operand } if ty.element() == Type::I1 => {
                let low_bit = self.binary_with(And, operand, 1);
                self.compare_with(IntCond::Eq, low_bit, 1)
            }
            _ => return None,
        })
    }

    /// Both as integer lanes of one type, if either is held so.
    fn wide_masks(&mut self, a: Val, b: Val) -> Option<(Val, Val)> {
        let ty = self.mask_lanes(a).or(self.mask_lanes(b))?.ty;
        Some((self.wide_mask(a, ty), self.wide_mask(b, ty)))
    }

    pub fn reduce(&mut self, op: BinaryOp, vector: Val) -> Val {
        self.emit(Node::Reduce { op, vector }, vector.ty.element())
    }

    pub(in crate::lower) fn reduce_by_halves(&mut self, op: BinaryOp, vector: Val) -> Val {
        if let (Some(wide), BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) = (self.mask_lanes(vector), op) {
            let reduced = self.reduce(op, wide);
            return self.convert(ConvertOp::Truncate, reduced, Type::I1);
        }
        if vector.ty.lanes().is_multiple_of(2) && self.form(vector.ty) != Form::Scalarized {
            let half = vector.ty.lanes() / 2;
            let (first, last) = (self.subvector(vector, 0, half), self.subvector(vector, half, half));
            let merged = self.binary(op, first, last);
            return self.reduce(op, merged);
        }
        let lanes = self.lanes(vector);
        lanes[1..].iter().fold(lanes[0], |sum, &lane| self.binary(op, sum, lane))
    }
}
