//! Multiplications: of words, of words into a pair or its high word, and of pairs.

use sedge_ir::BinaryOp::{self, *};
use sedge_ir::Type;
use sedge_isa::hexagon::Opcode::*;

use super::operands::{WORD_BITS, fits};
use super::{Selector, is_pair};
use crate::dag::NodeId;
use crate::mir::op::Arg::*;

/// A product of two pairs that each hold an extended word.
#[derive(Clone, Copy)]
pub struct Widening {
    factors: [NodeId; 2],
    is_signed: bool,
}

impl Selector<'_> {
    pub(super) fn multiply_words(&mut self, id: NodeId, lhs: NodeId, rhs: NodeId) {
        match self.number(rhs) {
            Some(constant) => self.multiply_by(id, lhs, constant),
            None => self.plain(id, M2_mpyi, [lhs, rhs]),
        }
    }

    pub(super) fn multiply_by(&mut self, id: NodeId, factor: NodeId, constant: i32) {
        let (factor, negated) = (self.word(factor), constant.wrapping_neg());
        if fits(M2_mpysin, negated) {
            self.define(id, M2_mpysin, [factor, Imm(negated)]);
        } else {
            self.define(id, M2_mpysip, [factor, Imm(constant)]);
        }
    }

    pub(super) fn multiply_pairs(&mut self, id: NodeId, lhs: NodeId, rhs: NodeId) {
        let lows = [self.low(lhs), self.low(rhs)];
        if let Some(Widening { is_signed, .. }) = self.widening(lhs, rhs) {
            return self.define(id, if is_signed { M2_dpmpyss_s0 } else { M2_dpmpyuu_s0 }, lows);
        }
        let product = self.step(M2_dpmpyuu_s0, lows);
        let mut cross = None;
        for (low, other) in [(lows[0], rhs), (lows[1], lhs)] {
            if self.known(other).unsigned_width() > u32::BITS {
                let (high, dst) = (self.high(other), self.temp(Type::I32));
                match cross.replace(dst) {
                    Some(src) => self.op(M2_maci, [Update { dst, src }, low, high]),
                    None => self.op(M2_mpyi, [Def(dst), low, high]),
                }
            }
        }
        let high = self.step(A2_add, [High(product), Use(cross.expect("a factor has a high word"))]);
        self.combine(id, Use(high), Low(product));
    }

    fn widening(&self, lhs: NodeId, rhs: NodeId) -> Option<Widening> {
        let factors = [lhs, rhs];
        let is_unsigned = factors.iter().all(|&factor| self.known(factor).unsigned_width() <= u32::BITS);
        let is_signed = factors.iter().all(|&factor| self.known(factor).signed_width <= u32::BITS);
        (is_signed || is_unsigned).then_some(Widening { factors, is_signed })
    }

    /// The product whose high word is the low word of this pair.
    pub(super) fn high_product(&self, pair: NodeId) -> Option<Widening> {
        let (product, WORD_BITS) = self.folded_with(pair, LShr).or(self.folded_with(pair, AShr))? else {
            return None;
        };
        let (lhs, rhs) = self.folded(product, Mul)?;
        self.widening(lhs, rhs)
    }

    pub(super) fn multiply_high(&mut self, id: NodeId, Widening { factors, is_signed }: Widening) {
        let factors = factors.map(|factor| self.low(factor));
        self.define(id, if is_signed { M2_mpy_up } else { M2_mpyu_up }, factors);
    }

    /// Selects `a + b * c` or `a - b * c`, if the node is that.
    pub(super) fn multiply_accumulate(&mut self, id: NodeId, op: BinaryOp, lhs: NodeId, rhs: NodeId) -> bool {
        let (accumulator, (a, b)) = match (op, self.folded(lhs, Mul), self.folded(rhs, Mul)) {
            (Add | Sub, _, Some(factors)) => (lhs, factors),
            (Add, Some(factors), _) => (rhs, factors),
            _ => return false,
        };
        if !is_pair(self.dag.ty(id)) {
            self.accumulate_word(id, op == Add, accumulator, [a, b]);
            return true;
        }
        let Some(Widening { factors, is_signed }) = self.widening(a, b) else { return false };
        let opcode = match (op, is_signed) {
            (Add, true) => M2_dpmpyss_acc_s0,
            (Add, false) => M2_dpmpyuu_acc_s0,
            (_, true) => M2_dpmpyss_nac_s0,
            (_, false) => M2_dpmpyuu_nac_s0,
        };
        let factors = factors.map(|factor| self.low(factor));
        self.update(id, opcode, accumulator, factors);
        true
    }

    fn accumulate_word(&mut self, id: NodeId, adds: bool, accumulator: NodeId, [a, b]: [NodeId; 2]) {
        let a = self.word(a);
        match (self.immediate(accumulator).filter(|_| adds), self.number(b)) {
            (Some(addend), Some(b)) if fits(M4_mpyri_addi, b) => {
                self.define(id, M4_mpyri_addi, [addend, a, Imm(b)])
            }
            (Some(addend), _) => {
                let b = self.word(b);
                self.define(id, M4_mpyrr_addi, [addend, a, b]);
            }
            (None, Some(b)) if adds => {
                let addend = self.word(accumulator);
                self.define(id, M4_mpyri_addr, [addend, a, Imm(b)]);
            }
            (None, Some(b)) => self.update(id, M2_macsin, accumulator, [a, Imm(b)]),
            (None, None) => {
                let b = self.word(b);
                self.update(id, if adds { M2_maci } else { M2_mnaci }, accumulator, [a, b]);
            }
        }
    }
}
