//! Reinterprets the bits of a value whose old or new type is illegal.

use sedge_ir::{Access, BinaryOp, ByteOrder, Type};

use super::Form;
use crate::dag::Node;
use crate::lower::{Lowerer, Val, Vals};

impl Lowerer<'_> {
    pub(super) fn bitcast_illegal(&mut self, value: Val, ty: Type) -> Val {
        match (self.form(value.ty), self.form(ty)) {
            _ if value.ty == ty => value,
            _ if value.ty.is_vector() && value.ty.lanes() == 1 => {
                let scalar = self.lane(value, 0);
                self.bitcast(scalar, ty)
            }
            _ if ty.is_vector() && ty.lanes() == 1 => {
                let scalar = self.bitcast(value, ty.element());
                self.build_vector(&[scalar])
            }
            _ if self.is_joined_by_shifts(value.ty) => {
                let packed = self.pack(value);
                self.bitcast(packed, ty)
            }
            _ if self.is_joined_by_shifts(ty) => {
                let packed = self.bitcast(value, Type::int(ty.bits()));
                self.unpack(packed, ty)
            }
            (Form::Widened(_), Form::Widened(whole)) => self.bitcast(self.whole(value), whole),
            (Form::Widened(_), _) if let Some(carrier) = self.carrier(ty) => {
                let carried = self.bitcast(self.whole(value), carrier);
                self.lane(carried, 0)
            }
            (_, Form::Widened(whole)) if let Some(carrier) = self.carrier(value.ty) => {
                let zeros = self.int(carrier, 0);
                let carried = self.with_lane(zeros, 0, value);
                self.bitcast(carried, whole)
            }
            (Form::Split(_) | Form::Expanded(_), Form::Split(half) | Form::Expanded(half)) => {
                let (low, high) = self.halves(value);
                let (low, high) = self.in_memory_order(value.ty, self.in_memory_order(ty, (low, high)));
                let (low, high) = (self.bitcast(low, half), self.bitcast(high, half));
                self.add_form(Node::Pair { low, high }, ty)
            }
            (Form::Legal, Form::Expanded(half)) if value.ty.is_vector() => {
                let vector = self.bitcast(value, half.by(2));
                let lanes = (self.lane(vector, 0), self.lane(vector, 1));
                let (low, high) = self.in_memory_order(ty, lanes);
                self.pair(low, high)
            }
            (Form::Expanded(_), Form::Legal) if ty.is_vector() => {
                let (first, last) = self.in_memory_order(value.ty, self.halves(value));
                let vector = self.build_vector(&[first, last]);
                self.bitcast(vector, ty)
            }
            _ => {
                let address = self.spill(value);
                self.load(ty, address, Access::plain(self.shape.layout.natural_align(ty)))
            }
        }
    }

    /// Whether the lanes of a type become one integer by shifts, and not through memory.
    fn is_joined_by_shifts(&self, ty: Type) -> bool {
        let is_short = self.shape.vector_bits == 0 && ty.is_vector() && ty.is_int() && ty.bits() <= u64::BITS;
        is_short || has_packed_lanes(ty)
    }

    /// The legal vector whose lanes are this scalar.
    fn carrier(&self, scalar: Type) -> Option<Type> {
        let vector = scalar.checked_by(self.shape.vector_bits / scalar.bits())?;
        self.is_legal(vector).then_some(vector)
    }

    /// Exchanges the halves of a big-endian integer, and so is its own inverse.
    pub(in crate::lower) fn in_memory_order(&self, ty: Type, (low, high): (Val, Val)) -> (Val, Val) {
        let is_reversed = self.shape.layout.byte_order == ByteOrder::Big && !ty.is_vector();
        if is_reversed { (high, low) } else { (low, high) }
    }

    fn pack(&mut self, vector: Val) -> Val {
        let ty = Type::int(vector.ty.bits());
        let mut packed = self.int(ty, 0);
        for (lane, index) in self.lanes(vector).into_iter().zip(0..) {
            let lane = self.resize(lane, ty);
            let placed = self.binary_with(BinaryOp::Shl, lane, self.lane_shift(vector.ty, index).into());
            packed = self.binary(BinaryOp::Or, packed, placed);
        }
        packed
    }

    fn unpack(&mut self, packed: Val, ty: Type) -> Val {
        let lane = |index| {
            let shifted = self.binary_with(BinaryOp::LShr, packed, self.lane_shift(ty, index).into());
            self.resize(shifted, ty.element())
        };
        let lanes: Vals = (0..ty.lanes()).map(lane).collect();
        self.build_vector(&lanes)
    }
}

/// Whether a type is a vector whose lanes are not whole bytes, and so share bytes in memory.
pub fn has_packed_lanes(ty: Type) -> bool {
    ty.is_vector() && !ty.element_bits().is_multiple_of(8)
}
