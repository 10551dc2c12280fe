//! Vectors of `i1`, held as lanes of 0 and -1: other widths of lane, bits in a general register, and
//! reductions.

use sedge_ir::{BinaryOp, ConvertOp, IntCond, Type, UnaryOp};

use super::instructions::by_lane;
use super::{BYTES, QWORDS, VectorLowerer};
use crate::lower::{Form, Val};
use crate::x86_64::inst::Sse::*;

impl VectorLowerer<'_, '_> {
    /// Converts the mask that `lanes` hold.
    pub(super) fn convert_mask(&mut self, op: ConvertOp, lanes: Val, ty: Type) -> Option<Val> {
        match op {
            _ if self.dag.literal(lanes.node).is_some() => None,
            ConvertOp::Bitcast if !ty.is_vector() => {
                let bits = self.mask_bits(lanes)?;
                Some(self.bitcast(bits, ty))
            }
            ConvertOp::SignExtend if self.form(ty) != Form::Scalarized => self.resize_mask(lanes, ty),
            _ => None,
        }
    }

    /// Saturation keeps 0 and -1 as they are, and so does joining a lane to itself.
    fn resize_mask(&mut self, lanes: Val, ty: Type) -> Option<Val> {
        let narrows = ty.element_bits() < lanes.ty.element_bits();
        if lanes.ty == ty {
            Some(lanes)
        } else if narrows && self.fits_register(ty) {
            let registers = self.registers(lanes)?;
            Some(self.pack(registers, [Packssdw, Packsswb], ty))
        } else if self.features.sse41 && self.fits_register(ty) {
            None
        } else if !narrows && self.fits_register(lanes.ty) {
            let wider = self.interleave(lanes, lanes);
            self.resize_mask(wider, ty)
        } else if let (Form::Split(_), Form::Split(half)) = (self.form(lanes.ty), self.form(ty)) {
            let (first, last) = self.halves(lanes);
            let [first, last] = [first, last].map(|lanes| self.resized_mask(lanes, half));
            Some(self.concatenate(first, last))
        } else {
            None
        }
    }

    fn resized_mask(&mut self, lanes: Val, ty: Type) -> Val {
        let mask = self.mask(lanes);
        self.wide_mask(mask, ty)
    }

    /// An integer with one bit for each lane.
    fn mask_bits(&mut self, lanes: Val) -> Option<Val> {
        let count = lanes.ty.lanes();
        let ty = Type::int(count);
        let gather = by_lane(lanes.ty, [Some(Pmovmskb), None, Some(Movmskps), Some(Movmskpd)]);
        match (self.form(lanes.ty), gather) {
            (Form::Scalarized, _) => None,
            (Form::Legal | Form::Widened(_), Some(gather)) => {
                let bits = self.sse_unary(gather, 0, lanes, Type::I32);
                Some(self.resize(bits, ty))
            }
            (Form::Split(half), _) if count > BYTES.lanes() || !count.is_power_of_two() => {
                let (first, last) = self.halves(lanes);
                let (low, high) = (self.mask_bits(first)?, self.mask_bits(last)?);
                let (low, high) = (self.resize(low, ty), self.resize(high, ty));
                let high = self.binary_with(BinaryOp::Shl, high, half.lanes().into());
                Some(self.binary(BinaryOp::Or, low, high))
            }
            _ => {
                let narrow = if lanes.ty.element() == Type::I64 { Type::I32 } else { Type::I8 };
                let narrowed = self.resized_mask(lanes, lanes.ty.with_element(narrow));
                self.mask_bits(narrowed)
            }
        }
    }

    pub(super) fn lower_reduction(&mut self, op: BinaryOp, vector: Val) -> Option<Val> {
        use BinaryOp::*;
        if (op, vector.ty) == (Add, BYTES) {
            let sums = self.sum_bytes(vector, QWORDS);
            let sum = self.reduce(Add, sums);
            return Some(self.resize(sum, Type::I8));
        }
        let lanes = self.mask_lanes(vector).filter(|lanes| self.dag.literal(lanes.node).is_none())?;
        if let (Form::Split(_), And | Or | Xor) = (self.form(lanes.ty), op) {
            let (first, last) = self.halves(lanes);
            let merged = self.binary(op, first, last);
            let merged = self.mask(merged);
            return Some(self.reduce(op, merged));
        }
        let bits = self.mask_bits(lanes)?;
        Some(match op {
            Or | UMax | SMin => self.compare_with(IntCond::Ne, bits, 0),
            Xor | Add => {
                let count = self.unary(UnaryOp::CountOnes, bits);
                self.resize(count, Type::I1)
            }
            _ => {
                let all = self.signed(bits.ty, -1);
                self.compare(IntCond::Eq, bits, all)
            }
        })
    }
}
