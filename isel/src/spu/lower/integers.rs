//! Integer arithmetic on the lanes that have no instruction for it: bytes and doublewords.

use sedge_ir::{BinaryOp, ConvertOp, Type, UnaryOp};
use sedge_isa::spu::Opcode::*;

use super::SpuLowerer;
use crate::lower::Val;
use crate::spu::WORD_BYTES;
use crate::spu::pattern::{ONES, Pattern, SECOND, ZEROS};

pub const DOUBLEWORD_BYTES: u32 = 8;
const HALFWORDS: Type = Type::I16.by(8);
const LOW_BYTE: u64 = 0xff;
const HIGH_BYTE: u64 = 0xff00;

impl SpuLowerer<'_, '_> {
    pub(super) fn lower_binary(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Option<Val> {
        use BinaryOp::*;
        match (op, lhs.ty.element()) {
            (Add | Sub, Type::I8) => Some(self.add_bytes(op, lhs, rhs)),
            (Add | Sub, _) => Some(self.add_doublewords(op, lhs, rhs)),
            (Mul | ShlUnchecked | LShrUnchecked | AShrUnchecked | SMulHigh | UMulHigh, Type::I8) => {
                Some(self.through_halfwords(op, lhs, rhs))
            }
            (Mul, _) => Some(self.multiply(lhs, rhs)),
            (UMulHigh, Type::I32) => Some(self.high_products(lhs, rhs)),
            (SMulHigh, Type::I32) => Some(self.signed_multiply_high(lhs, rhs)),
            (SMulHigh | UMulHigh, _) => None,
            _ => self.lower_shift(op, lhs, rhs),
        }
    }

    /// With the low byte of one operand cleared, nothing carries into the high byte.
    fn add_bytes(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Val {
        let (opcode, high_bytes) =
            (if op == BinaryOp::Add { Ah } else { Sfh }, self.in_every_lane(u16::BITS, HIGH_BYTE));
        let rhs_high = self.run(And, [rhs, high_bytes]);
        let (low, high) = (self.run(opcode, [rhs, lhs]), self.run(opcode, [rhs_high, lhs]));
        self.run(Selb, [low, high, high_bytes])
    }

    /// The carry of each low word moves up to its high word. A subtraction's carry is 1 unless it borrows.
    fn add_doublewords(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Val {
        let (generate, finish, into_low) =
            if op == BinaryOp::Add { (Cg, Addx, ZEROS) } else { (Bg, Sfx, ONES) };
        let carries = self.run(generate, [rhs, lhs]);
        let pick = |byte| if byte < WORD_BYTES { (byte + WORD_BYTES) as u8 } else { into_low };
        let raised = self.shuffle_bytes([carries, carries], Pattern::in_each_lane(DOUBLEWORD_BYTES, pick));
        self.run(finish, [rhs, lhs, raised])
    }

    /// Works on the even bytes and on the odd ones, each extended to a halfword.
    fn through_halfwords(&mut self, op: BinaryOp, lhs: Val, rhs: Val) -> Val {
        let is_signed = matches!(op, BinaryOp::AShrUnchecked | BinaryOp::SMulHigh);
        let [lhs, rhs] = [lhs, rhs].map(|bytes| self.bytes_as_halfwords(bytes, is_signed));
        let keeps_high = matches!(op, BinaryOp::SMulHigh | BinaryOp::UMulHigh);
        let op = if keeps_high { BinaryOp::Mul } else { op };
        let results = [0, 1].map(|side| self.binary(op, lhs[side], rhs[side]));
        let pick = |side: u32| (side * SECOND) as u8 + u8::from(!keeps_high);
        self.shuffle_bytes(results, Pattern::in_each_lane(2, pick))
    }

    fn bytes_as_halfwords(&mut self, bytes: Val, is_signed: bool) -> [Val; 2] {
        let pairs = self.convert(ConvertOp::Bitcast, bytes, HALFWORDS);
        if is_signed {
            let odd = self.run(Xsbh, [pairs]);
            return [self.binary_with(BinaryOp::AShr, pairs, u8::BITS.into()), self.retype(odd, HALFWORDS)];
        }
        [
            self.binary_with(BinaryOp::LShr, pairs, u8::BITS.into()),
            self.binary_with(BinaryOp::And, pairs, LOW_BYTE),
        ]
    }

    pub(super) fn lower_unary(&mut self, op: UnaryOp, operand: Val) -> Option<Val> {
        let element = operand.ty.element();
        match (op, element) {
            (UnaryOp::CountOnes, _) => Some(self.count_ones(operand)),
            (UnaryOp::LeadingZeros, Type::I32) => Some(self.run(Clz, [operand])),
            (UnaryOp::LeadingZeros, Type::I64) => {
                let counts = self.run(Clz, [operand]);
                let of_high = self.words_moved_down(counts);
                let is_high_zero = self.run_with(Ceq, of_high, u32::BITS as i32);
                let of_low = self.run(And, [counts, is_high_zero]);
                Some(self.low_words_of_sum(of_high, of_low))
            }
            (UnaryOp::SwapBytes, _) => {
                let reversed =
                    Pattern::in_each_lane(element.bytes(), |byte| (element.bytes() - 1 - byte) as u8);
                Some(self.shuffle_bytes([operand, operand], reversed))
            }
            _ => None,
        }
    }

    fn count_ones(&mut self, operand: Val) -> Val {
        let in_bytes = self.run(Cntb, [operand]);
        match operand.ty.element() {
            Type::I8 => in_bytes,
            Type::I16 => {
                let pairs = self.retype(in_bytes, operand.ty);
                let high = self.binary_with(BinaryOp::LShr, pairs, u8::BITS.into());
                let sums = self.binary(BinaryOp::Add, pairs, high);
                self.binary_with(BinaryOp::And, sums, LOW_BYTE)
            }
            Type::I32 => self.run_with(Sumb, in_bytes, 0),
            _ => {
                let in_words = self.run_with(Sumb, in_bytes, 0);
                let of_high = self.words_moved_down(in_words);
                self.low_words_of_sum(of_high, in_words)
            }
        }
    }

    /// Puts the high word of each doubleword where the low one was.
    pub(super) fn words_moved_down(&mut self, register: Val) -> Val {
        self.run_with(Rotqmby, register, -(WORD_BYTES as i32))
    }

    fn low_words_of_sum(&mut self, a: Val, b: Val) -> Val {
        let (sums, low_words) = (self.run(A, [a, b]), self.in_every_lane(u64::BITS, u32::MAX.into()));
        self.run(And, [sums, low_words])
    }
}
