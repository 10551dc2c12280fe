//! Moves lanes about. All of it is one shuffle of bytes, unless a rotation will do.

use sedge_ir::{BinaryOp, ConvertOp, Type};
use sedge_isa::spu::Opcode::*;

use super::SpuLowerer;
use crate::dag::{LaneOrder, Node};
use crate::lower::Val;
use crate::spu::constants::Quad;
use crate::spu::pattern::{Pattern, ZEROS};
use crate::spu::{QUAD, slot_of};

impl SpuLowerer<'_, '_> {
    pub(super) fn shuffle_bytes(&mut self, [first, second]: [Val; 2], pattern: Pattern) -> Val {
        if let Some((side, count)) = pattern.rotation() {
            return self.rotate_bytes([first, second][side], count);
        }
        let inserts_second = Quad::whole(pattern.swapped().bits()).insertion().is_some();
        let (first, second, pattern) =
            if inserts_second { (second, first, pattern.swapped()) } else { (first, second, pattern) };
        let control = self.literal(QUAD, pattern.bits());
        self.run(Shufb, [first, second, control])
    }

    pub(super) fn rotate_bytes(&mut self, register: Val, count: u32) -> Val {
        if count == 0 { register } else { self.run_with(Rotqby, register, count as i32) }
    }

    pub(super) fn lower_shuffle(&mut self, lhs: Val, rhs: Val, order: LaneOrder) -> Val {
        let (bytes, order) = (lhs.ty.element().bytes(), &self.dag.lane_orders[order]);
        let pick =
            |byte| order[(byte / bytes) as usize].map(|lane| (u32::from(lane) * bytes + byte % bytes) as u8);
        let pattern = Pattern::from_fn(pick);
        self.shuffle_bytes([lhs, rhs], pattern)
    }

    /// A constant lane is left for selection, since combines look through it.
    pub(super) fn lower_extraction(&mut self, vector: Val, index: Val) -> Option<Val> {
        let element = vector.ty.element();
        if self.is_plain_lane(vector, index) {
            return Some(self.legal(Node::ExtractLane { vector, index }, element));
        }
        let offset = self.variable_lane(vector, index)?;
        let count = self.binary_with(BinaryOp::Sub, offset, slot_of(element.bytes()).into());
        let rotated = self.run(Rotqby, [vector, count]);
        Some(self.retype(rotated, element))
    }

    pub(super) fn lower_insertion(&mut self, vector: Val, index: Val, scalar: Val) -> Option<Val> {
        if self.is_plain_lane(vector, index) {
            return Some(self.legal(Node::InsertLane { vector, index, scalar }, vector.ty));
        }
        let offset = self.variable_lane(vector, index)?;
        let mask = self.insertion_mask(scalar.ty.bytes(), offset, 0);
        let merged = self.run(Shufb, [scalar, vector, mask]);
        Some(self.retype(merged, vector.ty))
    }

    fn is_plain_lane(&self, vector: Val, index: Val) -> bool {
        let is_inside = self.constant(index).is_some_and(|lane| lane < vector.ty.lanes().into());
        self.is_legal(vector.ty) && index.ty == Type::I32 && is_inside
    }

    /// The offset of a lane that is not constant, in a vector that one register holds.
    fn variable_lane(&mut self, vector: Val, index: Val) -> Option<Val> {
        if !self.fits_register(vector.ty) || self.small_constant(index).is_some() {
            return None;
        }
        let index = self.resize(index, Type::I32);
        Some(self.binary_with(BinaryOp::Mul, index, vector.ty.element().bytes().into()))
    }

    /// Truncates or extends the lanes of one or two registers into one.
    pub(super) fn resize_lanes(&mut self, op: ConvertOp, operand: Val, ty: Type) -> Option<Val> {
        if !self.fits_register(ty) {
            return None;
        }
        let sources = match self.registers(operand)?[..] {
            [only] => [only, only],
            [first, second] => [first, second],
            _ => return None,
        };
        let (from, to) = (operand.ty.element().bytes(), ty.element().bytes());
        let pick = |byte: u32| match (byte % to + from).checked_sub(to) {
            _ if byte / to >= ty.lanes() => None,
            Some(within) => Some((byte / to * from + within) as u8),
            None => (op == ConvertOp::ZeroExtend).then_some(ZEROS),
        };
        let mut register = self.shuffle_bytes(sources, Pattern::from_fn(pick));
        if op == ConvertOp::SignExtend {
            for &opcode in &[Xsbh, Xshw, Xswd][from.ilog2() as usize..to.ilog2() as usize] {
                register = self.run(opcode, [register]);
            }
        }
        Some(self.retype(register, ty))
    }
}
