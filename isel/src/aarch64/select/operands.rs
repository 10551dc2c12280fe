//! The operands that an instruction takes for nothing: zero, and registers that are shifted or extended.

use sedge_ir::{BinaryOp, ConvertOp};
use sedge_isa::aarch64::{Extend, Shift, Size, ZR};

use super::Selector;
use crate::dag::{Node, NodeId};
use crate::mir::op::Arg::{self, Imm, Use};
use crate::select::free_conversion;

/// The last operand of an addition or a comparison, with the value of the field that changes it.
#[derive(Clone, Copy)]
pub enum Changed {
    Shifted(NodeId, i32),
    Extended(NodeId, i32),
}

impl Selector<'_> {
    /// A node in a register, for a field in which 31 is the zero register.
    #[inline]
    pub(super) fn input(&mut self, id: NodeId) -> Arg {
        if self.dag.constant(id) == Some(0) { Imm(ZR) } else { Use(self.reg(id)) }
    }

    /// A node that a user can make itself, without keeping both it and its operands alive.
    #[inline]
    pub(super) fn absorbable(&self, id: NodeId) -> Option<Node> {
        (!self.is_needed(id) && self.is_within_reach(id)).then(|| self.dag[id])
    }

    /// Such a node, if it is an operation with a constant on the right.
    #[inline]
    pub(super) fn absorbable_with_constant(&self, id: NodeId) -> Option<(BinaryOp, NodeId, u64)> {
        let Node::Binary { op, lhs, rhs } = self.dag[id] else { return None };
        Some((op, lhs, self.dag.constant(rhs)?)).filter(|_| self.absorbable(id).is_some())
    }

    /// `x` of a shift by a constant, with the shift as an operand. Only logic can rotate.
    pub(super) fn shifted(&self, id: NodeId, may_rotate: bool) -> Option<(NodeId, i32)> {
        let (op, operand, count) = self.absorbable_with_constant(id)?;
        let (shift, count) = match op {
            BinaryOp::Shl => (Shift::Left, count),
            BinaryOp::LShr => (Shift::Right, count),
            BinaryOp::AShr => (Shift::RightSigned, count),
            BinaryOp::RotateRight if may_rotate => (Shift::Rotate, count),
            BinaryOp::RotateLeft if may_rotate => (Shift::Rotate, count.wrapping_neg()),
            _ => return None,
        };
        Some((operand, shift.by(count as u32 % self.size(id).bits())))
    }

    /// `x` of an extension that would take an instruction of its own.
    pub(super) fn extension(&self, id: NodeId) -> Option<(NodeId, Extend)> {
        let (operand, bits, is_signed) = match self.dag[id] {
            Node::Convert { op: ConvertOp::ZeroExtend, operand }
                if free_conversion(self.dag, id).is_none() =>
            {
                (operand, u32::BITS, false)
            }
            Node::Convert { op: ConvertOp::SignExtend, operand } => (operand, u32::BITS, true),
            Node::SignExtendFrom { bits, operand } => (operand, bits.into(), true),
            Node::Binary { op: BinaryOp::And, lhs, rhs } => {
                let mask = self.dag.constant(rhs).filter(|mask| mask.wrapping_add(1).is_power_of_two())?;
                (lhs, mask.count_ones(), false)
            }
            _ => return None,
        };
        let is_made_by_load = is_signed && matches!(self.sole_use(operand), Some(Node::Load { .. }));
        (matches!(bits, 8 | 16 | 32) && !is_made_by_load && self.absorbable(id).is_some())
            .then(|| (operand, Extend { from: Size::of_bytes(bits / u8::BITS), is_signed }))
    }

    pub(super) fn changed(&self, id: NodeId) -> Option<Changed> {
        if let Some((operand, shift)) = self.shifted(id, false) {
            let count = u32::try_from(shift).ok().filter(|&count| count <= Extend::LONGEST_SHIFT);
            return Some(match count.and_then(|count| Some((self.extension(operand)?, count))) {
                Some(((operand, extend), count)) => Changed::Extended(operand, extend.by(count)),
                None => Changed::Shifted(operand, shift),
            });
        }
        self.extension(id).map(|(operand, extend)| Changed::Extended(operand, extend.by(0)))
    }

    /// The operands for a row that shifts its last one, or if this says so, for the row that extends it.
    pub(super) fn with_change(&mut self, lhs: NodeId, rhs: Changed) -> (bool, [Arg; 3]) {
        match rhs {
            Changed::Shifted(rhs, shift) => (false, [self.input(lhs), self.input(rhs), Imm(shift)]),
            Changed::Extended(rhs, extend) => (true, [Use(self.reg(lhs)), self.input(rhs), Imm(extend)]),
        }
    }

    /// The last operand as it can be folded, and whether the two had to be exchanged for that.
    pub(super) fn change_last(&self, lhs: NodeId, rhs: NodeId, may_swap: bool) -> (NodeId, Changed, bool) {
        match self.changed(rhs) {
            Some(changed) => (lhs, changed, false),
            None if may_swap && let Some(changed) = self.changed(lhs) => (rhs, changed, true),
            None => (lhs, Changed::Shifted(rhs, 0), false),
        }
    }
}
