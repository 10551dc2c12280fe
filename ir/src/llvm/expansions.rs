//! The operations that take several instructions.

use super::body::Body;
use crate::fold::low_mask;
use crate::{
    Access, Align, BinaryOp, ConvertOp, InstData, IntCond, TernaryOp, Type, UnaryOp, Value, ValueDef,
};

pub fn mantissa_digits(float: Type) -> u32 {
    if float.element() == Type::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS }
}

impl Body {
    /// A product, sum or difference that may be contracted. A sum takes in a product that may be too.
    pub fn contract(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        let negate_if_subtracted = |body: &mut Body, operand| match op {
            BinaryOp::FSub => body.emit(InstData::Unary { op: UnaryOp::FNeg, operand }, body.ty(operand)),
            _ => operand,
        };
        let operands = match (self.factors(lhs), self.factors(rhs)) {
            _ if op == BinaryOp::FMul => {
                let product = self.binary(op, lhs, rhs);
                self.contractible.push(product);
                return product;
            }
            (Some((a, b)), _) => [a, b, negate_if_subtracted(self, rhs)],
            (_, Some((a, b))) => [negate_if_subtracted(self, a), b, lhs],
            (None, None) => return self.binary(op, lhs, rhs),
        };
        self.emit(InstData::Ternary { op: TernaryOp::FMulAdd, operands }, self.ty(lhs))
    }

    fn factors(&self, product: Value) -> Option<(Value, Value)> {
        self.contractible.binary_search(&product).ok()?;
        let ValueDef::Result(inst) = self.function.values[product].def else { return None };
        let InstData::Binary { lhs, rhs, .. } = *self.function.inst(inst) else { return None };
        Some((lhs, rhs))
    }

    /// Rounds ties away from zero. Adding a whole half would also round up the float just below it.
    pub fn round(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let bits = match ty.element() {
            Type::F32 => 0.5_f32.next_down().to_bits().into(),
            _ => 0.5_f64.next_down().to_bits(),
        };
        let nearly_half = self.int(ty, bits as i64);
        let outwards = self.binary(BinaryOp::CopySign, nearly_half, value);
        let operand = self.binary(BinaryOp::FAdd, value, outwards);
        self.emit(InstData::Unary { op: UnaryOp::RoundToZero, operand }, ty)
    }

    /// Floats round at each step, so the lanes are taken in order.
    pub fn ordered_reduce(&mut self, op: BinaryOp, start: Value, vector: Value) -> Value {
        (0..self.ty(vector).lanes()).fold(start, |total, index| {
            let lane = self.lane(vector, index);
            self.binary(op, total, lane)
        })
    }

    /// Shifts left, and gives the type's limit if shifting back with `undo` shows that bits were lost.
    pub fn saturating_shift(&mut self, undo: BinaryOp, value: Value, count: Value) -> Value {
        let ty = self.ty(value);
        let shifted = self.binary(BinaryOp::ShlUnchecked, value, count);
        let restored = self.binary(undo, shifted, count);
        let fits = self.compare(IntCond::Eq, restored, value);
        let mut limit = self.int(ty, -1);
        if undo == BinaryOp::AShrUnchecked {
            let largest = self.binary_with(BinaryOp::LShrUnchecked, limit, 1);
            let sign = self.binary_with(undo, value, i64::from(ty.element_bits()) - 1);
            limit = self.binary(BinaryOp::Xor, largest, sign);
        }
        self.select(fits, shifted, limit)
    }

    /// Gives -1, 0 or 1.
    pub fn three_way(&mut self, less: IntCond, lhs: Value, rhs: Value, ty: Type) -> Value {
        let [above, below] = [less.swapped(), less].map(|cond| {
            let holds = self.compare(cond, lhs, rhs);
            self.convert(ConvertOp::ZeroExtend, holds, ty)
        });
        self.binary(BinaryOp::Sub, above, below)
    }

    /// Each class of floats is a range of bit patterns, with or without the sign.
    pub fn is_float_class(&mut self, value: Value, mantissa_digits: u32, classes: u64) -> Value {
        let ty = self.ty(value);
        let width = ty.element_bits();
        let (sign, normal) = (1_u64 << (width - 1), 1 << (mantissa_digits - 1));
        let infinity = sign - normal;
        let quiet_nan = infinity + normal / 2;
        // The magnitudes of a class, and its bits in `classes` when negative and when positive.
        let ranges = [
            (infinity + 1..quiet_nan, 0, 0),
            (quiet_nan..sign, 1, 1),
            (infinity..infinity + 1, 2, 9),
            (normal..infinity, 3, 8),
            (1..normal, 4, 7),
            (0..1, 5, 6),
        ];
        let int = ty.with_element(Type::int(width));
        let bits = self.convert(ConvertOp::Bitcast, value, int);
        let magnitude = self.binary_with(BinaryOp::And, bits, low_mask(width - 1) as i64);
        let mut found = self.int(ty.with_element(Type::I1), 0);
        for (range, negative, positive) in ranges {
            let (tested, start) = match [negative, positive].map(|bit: u32| classes >> bit & 1 != 0) {
                [true, true] => (magnitude, range.start),
                [true, false] => (bits, sign + range.start),
                [false, true] => (bits, range.start),
                [false, false] => continue,
            };
            let distance = self.binary_with(BinaryOp::Sub, tested, start as i64);
            let length = self.int(int, (range.end - range.start) as i64);
            let is_within = self.compare(IntCond::ULt, distance, length);
            found = self.binary(BinaryOp::Or, found, is_within);
        }
        found
    }

    /// Follows an entry of a table that holds 32-bit distances from its own start.
    pub fn load_relative(&mut self, table: Value, offset: Value) -> Value {
        let address = self.pointer_add(table, offset, 1);
        let access = Access::plain(self.layout.natural_align(Type::I32));
        let distance = self.emit(InstData::Load { address, access }, Type::I32);
        self.pointer_add(table, distance, 1)
    }

    pub fn masked_load(&mut self, addresses: Value, mask: Value, fallback: Value) -> Value {
        let ty = self.ty(fallback);
        let spare = self.slot_for(ty.element());
        let loaded = (0..ty.lanes()).fold(fallback, |vector, index| {
            let address = self.lane_address(addresses, mask, index, ty, spare);
            let lane =
                self.emit(InstData::Load { address, access: Access::plain(Align::BYTE) }, ty.element());
            self.with_lane(vector, index, lane)
        });
        self.select(mask, loaded, fallback)
    }

    pub fn masked_store(&mut self, vector: Value, addresses: Value, mask: Value) {
        let ty = self.ty(vector);
        let spare = self.slot_for(ty.element());
        for index in 0..ty.lanes() {
            let (address, value) =
                (self.lane_address(addresses, mask, index, ty, spare), self.lane(vector, index));
            self.effect(InstData::Store { address, value, access: Access::plain(Align::BYTE) });
        }
    }

    /// Where a lane of a masked access goes. One that is off goes to `spare`, which needs no branch.
    fn lane_address(&mut self, addresses: Value, mask: Value, index: u32, ty: Type, spare: Value) -> Value {
        let address = if self.ty(addresses).is_vector() {
            self.lane(addresses, index)
        } else {
            self.offset(addresses, (index * self.layout.size_of(ty.element())).into())
        };
        let (is_on, address) = (self.lane(mask, index), self.cast_space(address, Type::PTR));
        self.select(is_on, address, spare)
    }
}
