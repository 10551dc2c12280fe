//! Comparisons and selections, through masks.
//!
//! The SPU tests only for "equal" and "greater", on lanes of up to a word. The mask for a doubleword is
//! made in its high word. IEEE floats are compared as integers, since no instruction knows a NaN.

use sedge_ir::{BinaryOp, FloatCond, IntCond, Type};
use sedge_isa::spu::Opcode::{self, *};

use super::SpuLowerer;
use super::floats::Format;
use super::integers::DOUBLEWORD_BYTES;
use crate::dag::{KnownBits, Node};
use crate::lower::{Val, integers_like};
use crate::spu::node::{self, Operation};
use crate::spu::pattern::Pattern;
use crate::spu::{Floats, WORD_BYTES};

/// A condition holds where `lanes` is all ones, or if `sense` is false, where it is zero.
#[derive(Clone, Copy)]
struct Mask {
    lanes: Val,
    sense: bool,
}

/// Picks from the instructions for bytes, halfwords and words.
fn for_lanes(bits: u32, opcodes: [Opcode; 3]) -> Opcode {
    opcodes[(bits.min(u32::BITS) / u8::BITS).ilog2() as usize]
}

impl SpuLowerer<'_, '_> {
    pub(super) fn lower_compare(&mut self, cond: IntCond, lhs: Val, rhs: Val) -> Val {
        use IntCond::*;
        if cond.is_equality() && self.constant(rhs) == Some(0) && self.is_truth(lhs) {
            let truth = lhs.retyped(Type::I1);
            return if cond == Ne { truth } else { self.not(truth) };
        }
        let (bits, is_signed) = (lhs.ty.element_bits(), cond.is_signed());
        let lowest = u64::from(is_signed) << (bits - 1);
        let (lanes, sense) = match cond.unsigned() {
            Eq | Ne => (self.equal(bits, lhs, rhs), cond == Eq),
            UGt | ULe => (self.greater(bits, is_signed, lhs, rhs), cond.unsigned() == UGt),
            // Only the right operand can be an immediate.
            _ if let Some(constant) = self.constant(rhs).filter(|&it| it != lowest) => {
                let below = self.int(rhs.ty, constant.wrapping_sub(1));
                (self.greater(bits, is_signed, lhs, below), cond.unsigned() == UGe)
            }
            _ => (self.greater(bits, is_signed, rhs, lhs), cond.unsigned() == ULt),
        };
        self.outcome_of(Mask { lanes, sense }, lhs.ty)
    }

    fn equal(&mut self, bits: u32, lhs: Val, rhs: Val) -> Val {
        let equal = self.run(for_lanes(bits, [Ceqb, Ceqh, Ceq]), [lhs, rhs]);
        if bits < u64::BITS {
            return equal;
        }
        let of_low = self.rotate_bytes(equal, WORD_BYTES);
        self.run(And, [equal, of_low])
    }

    fn greater(&mut self, bits: u32, is_signed: bool, lhs: Val, rhs: Val) -> Val {
        let opcodes = if is_signed { [Cgtb, Cgth, Cgt] } else { [Clgtb, Clgth, Clgt] };
        let greater = self.run(for_lanes(bits, opcodes), [lhs, rhs]);
        if bits < u64::BITS {
            return greater;
        }
        let (unsigned, is_tie) = (self.run(Clgt, [lhs, rhs]), self.run(Ceq, [lhs, rhs]));
        let of_low = self.rotate_bytes(unsigned, WORD_BYTES);
        self.run(Selb, [greater, of_low, is_tie])
    }

    pub(super) fn lower_float_compare(&mut self, cond: FloatCond, lhs: Val, rhs: Val) -> Val {
        use FloatCond::*;
        let is_ordered = matches!(cond, OEq | ONe | OLt | OLe | OGt | OGe | Ordered);
        let (cond, lhs, rhs) = match if is_ordered { cond } else { cond.inverse() } {
            less @ (OLt | OLe) => (less.swapped(), rhs, lhs),
            other => (other, lhs, rhs),
        };
        let is_bare = self.floats == Floats::Native && lhs.ty.element() == Type::F32;
        let lanes = match cond {
            OEq if is_bare => self.run(Fceq, [lhs, rhs]),
            OGt if is_bare => self.run(Fcgt, [lhs, rhs]),
            Ordered if is_bare => self.in_every_lane(u64::BITS, u64::MAX),
            _ if is_bare => {
                let opposite = self.run(if cond == OGe { Fcgt } else { Fceq }, [rhs, lhs]);
                self.run(Nor, [opposite, opposite])
            }
            _ => self.compare_as_integers(cond, lhs, rhs),
        };
        self.outcome_of(Mask { lanes, sense: is_ordered }, lhs.ty)
    }

    /// The bits of floats are in order as signed integers, but reversed if both are negative, and the zeros differ.
    fn compare_as_integers(&mut self, cond: FloatCond, lhs: Val, rhs: Val) -> Val {
        let format = Format::of(lhs.ty);
        let (lhs_is_nan, rhs_is_nan) = (self.is_nan(lhs), self.is_nan(rhs));
        let is_ordered = self.run(Nor, [lhs_is_nan, rhs_is_nan]);
        if cond == FloatCond::Ordered {
            return is_ordered;
        }
        let (either, zero) = (self.run(Or, [lhs, rhs]), self.in_every_lane(format.bits, 0));
        let magnitudes = self.magnitude(format, either);
        let (are_zeros, are_same) =
            (self.equal(format.bits, magnitudes, zero), self.equal(format.bits, lhs, rhs));
        let is_equal = self.run(Or, [are_zeros, are_same]);
        let holds = match cond {
            FloatCond::OEq => is_equal,
            FloatCond::ONe => return self.run(Andc, [is_ordered, is_equal]),
            _ => {
                let (as_integers, both) =
                    (self.greater(format.bits, true, lhs, rhs), self.run(And, [lhs, rhs]));
                let are_negative = self.run_with(Rotma, both, 1 - u32::BITS as i32);
                let is_greater = self.run(Xor, [as_integers, are_negative]);
                self.run(if cond == FloatCond::OGe { Or } else { Andc }, [is_greater, is_equal])
            }
        };
        self.run(And, [holds, is_ordered])
    }

    pub(super) fn is_nan(&mut self, value: Val) -> Val {
        let format = Format::of(value.ty);
        if let Some(bits) = self.constant(value) {
            let is_nan = bits & !format.sign() > format.exponent();
            return self.in_every_lane(u64::BITS, u64::from(is_nan).wrapping_neg());
        }
        let (magnitude, infinity) =
            (self.magnitude(format, value), self.in_every_lane(format.bits, format.exponent()));
        self.greater(format.bits, false, magnitude, infinity)
    }

    fn magnitude(&mut self, format: Format, register: Val) -> Val {
        let sign = self.in_every_lane(format.bits, format.sign());
        self.run(Andc, [register, sign])
    }

    /// The result of a comparison of values of a type.
    fn outcome_of(&mut self, Mask { mut lanes, sense }: Mask, compared: Type) -> Val {
        if !compared.is_vector() {
            let truth =
                node::add(self, Operation::Truth { is_halfword: compared == Type::I16 }, &[lanes], Type::I16);
            self.assume(truth, KnownBits::within(1));
            return self.binary_with(BinaryOp::Xor, truth, u64::from(!sense));
        }
        if compared.element_bits() == u64::BITS {
            let high_words = Pattern::in_each_lane(DOUBLEWORD_BYTES, |byte| (byte % WORD_BYTES) as u8);
            lanes = self.shuffle_bytes([lanes, lanes], high_words);
        }
        let lanes = self.retype(lanes, integers_like(compared));
        let lanes = if sense { lanes } else { self.not(lanes) };
        self.mask(lanes)
    }

    fn is_truth(&self, value: Val) -> bool {
        let (value, _) =
            self.with_constant(value, BinaryOp::Xor).filter(|it| it.1 == 1).unwrap_or((value, 0));
        matches!(node::view(self.dag, value.node), Some((Operation::Truth { .. }, _)))
    }

    pub(super) fn lower_select(&mut self, cond: Val, if_true: Val, if_false: Val) -> Val {
        let Mask { lanes, sense } = match cond.ty.is_vector() {
            true => self.vector_mask(cond, if_true.ty),
            false => self.scalar_mask(cond, if_true.ty),
        };
        self.run(Selb, if sense { [if_false, if_true, lanes] } else { [if_true, if_false, lanes] })
    }

    fn vector_mask(&mut self, cond: Val, ty: Type) -> Mask {
        let lanes = self.wide_mask(cond, integers_like(ty));
        match self.view(lanes) {
            Node::Binary { op: BinaryOp::Xor, lhs, rhs } if self.dag.literal(rhs.node) == Some(u128::MAX) => {
                Mask { lanes: lhs, sense: false }
            }
            _ => Mask { lanes, sense: true },
        }
    }

    /// A mask that covers a value of this type.
    fn scalar_mask(&mut self, cond: Val, ty: Type) -> Mask {
        let bit = self.zero_extended(cond);
        let (bit, sense) = match self.with_constant(bit, BinaryOp::Xor) {
            Some((opposite, 1)) => (opposite, false),
            _ => (bit, true),
        };
        let (lanes, is_halfword) = match node::view(self.dag, bit.node) {
            Some((Operation::Truth { is_halfword }, &[lanes])) => (self.val(lanes), is_halfword),
            _ => (self.negate(bit), true),
        };
        let lanes = match ty.bits() {
            u16::BITS => lanes,
            u32::BITS if is_halfword => self.run(Xshw, [lanes]),
            u32::BITS => lanes,
            _ => self.run(Fsm, [lanes]),
        };
        Mask { lanes, sense }
    }
}
