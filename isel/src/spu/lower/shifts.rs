//! Shifts and rotations. The SPU shifts right by a negated count, and a doubleword only as part of its quadword.

use sedge_ir::BinaryOp::{self, *};
use sedge_ir::Type;
use sedge_isa::spu::Opcode::{self, *};

use super::SpuLowerer;
use super::integers::DOUBLEWORD_BYTES;
use crate::dag::Node;
use crate::lower::Val;

/// The instruction for halfwords or words, and whether it takes the negated count.
pub fn shift_of_lanes(op: BinaryOp, element: Type) -> (Opcode, bool) {
    let (halfwords, words, is_negated) = match op {
        BinaryOp::Shl | ShlUnchecked => (Shlh, Opcode::Shl, false),
        LShr | LShrUnchecked => (Rothm, Rotm, true),
        AShr | AShrUnchecked => (Rotmah, Rotma, true),
        _ => (Roth, Rot, op == RotateRight),
    };
    (if element == Type::I16 { halfwords } else { words }, is_negated)
}

impl SpuLowerer<'_, '_> {
    /// `None` has a count taken modulo the width, or a rotation made of shifts.
    pub(super) fn lower_shift(&mut self, op: BinaryOp, value: Val, count: Val) -> Option<Val> {
        let (ty, constant) = (value.ty, self.constant(count));
        let (is_checked, is_rotation) =
            (matches!(op, BinaryOp::Shl | LShr | AShr), matches!(op, RotateLeft | RotateRight));
        match ty.element() {
            // These stay, since combines look through them.
            Type::I16 | Type::I32 if is_checked && constant.is_some() => {
                Some(self.legal(Node::Binary { op, lhs: value, rhs: count }, ty))
            }
            _ if is_checked && constant.is_none() => None,
            Type::I16 | Type::I32 => {
                let (opcode, is_negated) = shift_of_lanes(op, ty.element());
                let count = if is_negated { self.negate(count) } else { count };
                Some(self.run(opcode, [value, count]))
            }
            _ if ty == Type::I64 && !is_rotation => {
                let count = self.resize(count, Type::I32);
                Some(self.shift_doubleword(op, value, count))
            }
            _ => None,
        }
    }

    fn shift_doubleword(&mut self, op: BinaryOp, value: Val, count: Val) -> Val {
        match op {
            // From the end of the register, so that zeros come in behind it.
            BinaryOp::Shl | ShlUnchecked => {
                let at_end = self.run_with(Rotqmby, value, -(DOUBLEWORD_BYTES as i32));
                let count = self.binary_with(Add, count, u64::BITS.into());
                self.shift_quadword_left(at_end, count)
            }
            LShr | LShrUnchecked => self.shift_quadword_right(value, count),
            _ => {
                let high_sign = self.run_with(Rotma, value, 1 - u32::BITS as i32);
                let sign = self.run(Fsm, [high_sign]);
                if self.constant(count) == Some((u64::BITS - 1).into()) {
                    return sign;
                }
                let flipped = self.run(Opcode::Xor, [value, sign]);
                let shifted = self.shift_quadword_right(flipped, count);
                self.run(Opcode::Xor, [shifted, sign])
            }
        }
    }

    fn shift_quadword_left(&mut self, register: Val, count: Val) -> Val {
        if let Some(count) = self.constant(count) {
            return self.by_bytes_and_bits(register, [Shlqby, Shlqbi], count as i32);
        }
        let by_bytes = self.run(Shlqbybi, [register, count]);
        self.run(Shlqbi, [by_bytes, count])
    }

    fn shift_quadword_right(&mut self, register: Val, count: Val) -> Val {
        if let Some(count) = self.constant(count) {
            return self.by_bytes_and_bits(register, [Rotqmby, Rotqmbi], -(count as i32));
        }
        // The count of bytes is divided before it is negated, so it must be rounded the other way.
        let (negated, slack) = (self.negate(count), self.int(Type::I32, (u8::BITS - 1).into()));
        let rounded = self.binary(Sub, slack, count);
        let by_bytes = self.run(Rotqmbybi, [register, rounded]);
        self.run(Rotqmbi, [by_bytes, negated])
    }

    fn by_bytes_and_bits(&mut self, register: Val, opcodes: [Opcode; 2], count: i32) -> Val {
        let steps = opcodes.into_iter().zip([count / u8::BITS as i32, count % u8::BITS as i32]);
        steps
            .filter(|&(_, count)| count != 0)
            .fold(register, |it, (opcode, count)| self.run_with(opcode, it, count))
    }
}
