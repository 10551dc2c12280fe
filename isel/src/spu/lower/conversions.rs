//! Conversions. Those between words and floats are a few instructions, and the rest are routines.

use sedge_ir::ConvertOp::{self, *};
use sedge_ir::Type;
use sedge_isa::spu::Opcode::{self, *};

use super::SpuLowerer;
use super::integers::DOUBLEWORD_BYTES;
use crate::dag::Node;
use crate::lower::{Val, routine_for};
use crate::spu::node::{self, Operation};
use crate::spu::pattern::{Pattern, SECOND};
use crate::spu::{Floats, WORD_BYTES};

/// The doubles from 2^52 on count in ones, so the low word of this one holds an unsigned integer.
const COUNTS_IN_ONES: f64 = (1_u64 << (f64::MANTISSA_DIGITS - 1)) as f64;

impl SpuLowerer<'_, '_> {
    pub(super) fn lower_conversion(&mut self, op: ConvertOp, operand: Val, ty: Type) -> Option<Val> {
        let (is_resize, node) =
            (matches!(op, Truncate | ZeroExtend | SignExtend), Node::Convert { op, operand });
        let is_signed = matches!(op, SignedToFloat | FloatToSigned | FloatToSignedUnchecked);
        let register = match (op, operand.ty.element(), ty.element()) {
            _ if is_resize && ty.is_vector() => return self.resize_lanes(op, operand, ty),
            _ if !self.is_legal(operand.ty) || !self.is_legal(ty) => return None,
            (Truncate, Type::I64, _) if let Some(whole) = self.high_word_of(operand) => whole,
            _ if is_resize => return Some(self.legal(node, ty)),
            (SignedToFloat, Type::I16, _) => {
                return Some(self.through_word(SignExtend, SignedToFloat, operand, ty));
            }
            (UnsignedToFloat, Type::I16, _) => return Some(self.through_word(ZeroExtend, op, operand, ty)),
            (FloatToSignedUnchecked | FloatToUnsignedUnchecked, _, Type::I16) => {
                return Some(self.through_word(FloatToSignedUnchecked, Truncate, operand, ty));
            }
            (FloatTruncate, ..) => self.run(Frds, [operand]),
            (FloatExtend, ..) if self.floats == Floats::Native => self.run(Fesd, [operand]),
            (FloatExtend, ..) => self.widen_singles(operand),
            (_, Type::I32, Type::F64) => self.doubles_of_even_words(operand, is_signed),
            (_, Type::I32, Type::F32) if self.floats == Floats::Native => {
                self.unscaled(if is_signed { Csflt } else { Cuflt }, operand)
            }
            (_, Type::I32, Type::F32) => {
                self.through_doubles([operand], |l, [words]| l.doubles_of_even_words(words, is_signed))
            }
            (_, Type::F32, Type::I32) => self.words_of_singles(op, operand, is_signed),
            _ => return routine_for(&node, ty).map(|routine| self.call_routine(routine, &[operand], ty)),
        };
        Some(self.retype(register, ty))
    }

    fn through_word(&mut self, first: ConvertOp, second: ConvertOp, operand: Val, ty: Type) -> Val {
        let word = self.convert(first, operand, Type::I32);
        self.convert(second, word, ty)
    }

    /// The register that a doubleword was shifted down from, by exactly one word.
    fn high_word_of(&mut self, shifted: Val) -> Option<Val> {
        let one_word = self.in_every_lane(u32::BITS, u64::from(WORD_BYTES).wrapping_neg());
        match node::view(self.dag, node::source(self.dag, shifted.node))? {
            (Operation::Instruction(Rotqmby), &[whole, count]) if count == one_word.node => {
                Some(self.val(whole))
            }
            _ => None,
        }
    }

    /// A signed word is made unsigned by adding 2^31, which the subtraction takes off again.
    fn doubles_of_even_words(&mut self, words: Val, is_signed: bool) -> Val {
        let bias = if is_signed { i32::MIN } else { 0 };
        let unsigned = if is_signed { self.run_with(Xor, words, bias) } else { words };
        let zero = self.in_every_lane(u64::BITS, COUNTS_IN_ONES.to_bits() | u64::from(bias as u32));
        let pick = |byte: u32| byte.checked_sub(WORD_BYTES).unwrap_or(SECOND + byte) as u8;
        let doubles = self.shuffle_bytes([unsigned, zero], Pattern::in_each_lane(DOUBLEWORD_BYTES, pick));
        self.run(Dfs, [doubles, zero])
    }

    /// The instruction truncates and saturates as the IR does, but takes a NaN for a large number.
    fn words_of_singles(&mut self, op: ConvertOp, singles: Val, is_signed: bool) -> Val {
        let words = self.unscaled(if is_signed { Cflts } else { Cfltu }, singles);
        if self.floats == Floats::Native || matches!(op, FloatToSignedUnchecked | FloatToUnsignedUnchecked) {
            return words;
        }
        let is_nan = self.is_nan(singles);
        self.run(Andc, [words, is_nan])
    }

    fn unscaled(&mut self, opcode: Opcode, operand: Val) -> Val {
        let scale = self.int(Type::I32, 0);
        self.run(opcode, [operand, scale])
    }
}
