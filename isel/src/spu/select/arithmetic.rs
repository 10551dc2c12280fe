//! The operations that lowering leaves as they are: logic, sums, constant shifts, extensions and bare floats.

use sedge_ir::{BinaryOp, ConvertOp, Type};
use sedge_isa::spu::Opcode::{self, *};

use super::Selector;
use super::instructions::immediate_form;
use crate::dag::{NodeId, low_mask};
use crate::mir::op::Arg::{self, Imm, Use};
use crate::spu::WORD_BYTES;
use crate::spu::constants::Quad;
use crate::spu::lower::shift_of_lanes;
use crate::spu::node::{self, Operation};

const WORD: i32 = WORD_BYTES as i32;

impl Selector<'_> {
    pub(super) fn binary(&mut self, id: NodeId, op: BinaryOp, lhs: NodeId, rhs: NodeId) {
        let element = self.dag.ty(id).element();
        let by_width = |halfwords, words| if element == Type::I16 { halfwords } else { words };
        match op {
            BinaryOp::Add => self.instruction(id, by_width(Ah, A), &[lhs, rhs]),
            BinaryOp::Sub => self.instruction(id, by_width(Sfh, Sf), &[rhs, lhs]),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => self.logic(id, op, lhs, rhs),
            _ if op.is_float() => self.bare_float(id, op, lhs, rhs),
            _ => {
                let (opcode, is_negated) = shift_of_lanes(op, element);
                let count = self.dag.constant(rhs).expect("other shifts are lowered");
                let count = Quad::scalar(element, if is_negated { count.wrapping_neg() } else { count });
                let (form, count) = immediate_form(opcode, count).expect("the count is below the width");
                self.with(id, form, lhs, count);
            }
        }
    }

    fn logic(&mut self, id: NodeId, op: BinaryOp, lhs: NodeId, rhs: NodeId) {
        let complemented = |(kept, other)| Some([kept, self.complement_in(other)?]);
        let one_complemented = [(lhs, rhs), (rhs, lhs)].into_iter().find_map(complemented);
        let (opcode, operands) = match (op, one_complemented) {
            (BinaryOp::Xor, _) if self.is_all_ones(rhs) => self.complement_of(lhs),
            // A mask is -1 or 0.
            (BinaryOp::Xor, _)
                if self.number(rhs) == Some(1)
                    && let Some((Operation::Truth { .. }, &[mask])) = node::view(self.dag, lhs) =>
            {
                return self.with(id, Ahi, mask, 1);
            }
            (BinaryOp::And, Some(operands)) => (Andc, operands),
            (BinaryOp::Or, Some(operands)) => (Orc, operands),
            (BinaryOp::And, None) => (And, [lhs, rhs]),
            (BinaryOp::Or, None) => (Or, [lhs, rhs]),
            _ => (Xor, [lhs, rhs]),
        };
        self.instruction(id, opcode, &operands);
    }

    fn complement_of(&self, id: NodeId) -> (Opcode, [NodeId; 2]) {
        let folded = |(op, opcode)| Some((opcode, self.folded(id, op)?.into()));
        let inverted = [(BinaryOp::And, Nand), (BinaryOp::Or, Nor), (BinaryOp::Xor, Eqv)];
        inverted.into_iter().find_map(folded).unwrap_or((Nor, [id, id]))
    }

    /// `x` of `!x`, for a vector too.
    fn complement_in(&self, id: NodeId) -> Option<NodeId> {
        self.folded(id, BinaryOp::Xor).filter(|&(_, ones)| self.is_all_ones(ones)).map(|(operand, _)| operand)
    }

    fn is_all_ones(&self, id: NodeId) -> bool {
        self.quad(id).is_some_and(|quad| quad.matches(u128::MAX))
    }

    fn bare_float(&mut self, id: NodeId, op: BinaryOp, lhs: NodeId, rhs: NodeId) {
        let by_width = |single, double| if self.dag.ty(id).element() == Type::F32 { single } else { double };
        let (opcode, operands): (_, &[NodeId]) =
            match (op, self.folded(lhs, BinaryOp::FMul), self.folded(rhs, BinaryOp::FMul)) {
                (BinaryOp::FAdd, Some((a, b)), _) => (by_width(Fma, Dfma), &[a, b, rhs]),
                (BinaryOp::FAdd, _, Some((a, b))) => (by_width(Fma, Dfma), &[a, b, lhs]),
                (BinaryOp::FSub, Some((a, b)), _) => (by_width(Fms, Dfms), &[a, b, rhs]),
                (BinaryOp::FSub, _, Some((a, b))) => (by_width(Fnms, Dfnms), &[a, b, lhs]),
                (BinaryOp::FAdd, ..) => (by_width(Fa, Dfa), &[lhs, rhs]),
                (BinaryOp::FSub, ..) => (by_width(Fs, Dfs), &[lhs, rhs]),
                _ => (by_width(Fm, Dfm), &[lhs, rhs]),
            };
        self.instruction(id, opcode, operands);
    }

    pub(super) fn resize(&mut self, id: NodeId, op: ConvertOp, operand: NodeId) {
        let (from, to) = (self.dag.ty(operand), self.dag.ty(id));
        if op == ConvertOp::Truncate {
            return self.with(id, Rotqbyi, operand, WORD);
        }
        let word = match from {
            Type::I16 => {
                let (opcode, inputs) = self.extension_of_halfword(op, operand);
                if to == Type::I32 {
                    return self.define(id, opcode, inputs);
                }
                self.step(opcode, inputs)
            }
            _ => self.reg(operand),
        };
        if op == ConvertOp::ZeroExtend {
            return self.define(id, Rotqmbyi, [Use(word), Imm(-WORD)]);
        }
        let low = self.step(Rotqmbyi, [Use(word), Imm(-WORD)]);
        self.define(id, Xswd, [Use(low)]);
    }

    /// A small mask clears the rest of the word as well.
    fn extension_of_halfword(&mut self, op: ConvertOp, halfword: NodeId) -> (Opcode, Vec<Arg>) {
        if op == ConvertOp::SignExtend {
            return (Xshw, vec![Use(self.reg(halfword))]);
        }
        let (operand, mask) = match node::view(self.dag, halfword) {
            Some((Operation::Truth { .. }, &[mask])) => (mask, 1),
            _ => self
                .folded_with(halfword, BinaryOp::And)
                .unwrap_or((halfword, low_mask(self.known(halfword).unsigned_width()))),
        };
        let (operand, mask) = (Use(self.reg(operand)), Quad::scalar(Type::I32, mask));
        match immediate_form(And, mask) {
            Some((form, mask)) => (form, vec![operand, Imm(mask)]),
            None => (And, vec![operand, self.quad_reg(mask)]),
        }
    }

    pub(super) fn sign_extend_from(&mut self, id: NodeId, bits: u32, operand: NodeId) {
        let index = |bits: u32| (bits / u8::BITS).ilog2() as usize;
        let steps = &[Xsbh, Xshw, Xswd][index(bits)..index(self.dag.ty(id).bits())];
        let (&last, earlier) = steps.split_last().expect("the type is wider than the field");
        let start = self.reg(operand);
        let narrower = earlier.iter().fold(start, |value, &opcode| self.step(opcode, [Use(value)]));
        self.define(id, last, [Use(narrower)]);
    }
}
