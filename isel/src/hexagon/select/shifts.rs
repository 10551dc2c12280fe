//! Shifts and rotations, alone and folded into the operation that uses them.

use sedge_ir::BinaryOp::{self, *};
use sedge_isa::hexagon::Opcode::{self, *};

use super::operands::fits;
use super::{Selector, is_pair};
use crate::dag::{Node, NodeId};
use crate::mir::op::Arg::*;

/// The forms of one shift on one width.
struct Forms {
    by_constant: Opcode,
    by_register: Opcode,
    /// By a constant, and then added, subtracted, ANDed, ORed or XORed.
    accumulating: [Option<Opcode>; 5],
}

const ACCUMULATIONS: [BinaryOp; 5] = [Add, Sub, And, Or, Xor];

#[rustfmt::skip]
fn forms(op: BinaryOp, is_pair: bool) -> Option<Forms> {
    let forms = |by_constant, by_register, [add, sub, and, or]: [Opcode; 4], xor| {
        Forms { by_constant, by_register, accumulating: [Some(add), Some(sub), Some(and), Some(or), xor] }
    };
    Some(match (op, is_pair) {
        (Shl | ShlUnchecked, false) => forms(S2_asl_i_r, S2_asl_r_r,
            [S2_asl_i_r_acc, S2_asl_i_r_nac, S2_asl_i_r_and, S2_asl_i_r_or], Some(S2_asl_i_r_xacc)),
        (LShr | LShrUnchecked, false) => forms(S2_lsr_i_r, S2_lsr_r_r,
            [S2_lsr_i_r_acc, S2_lsr_i_r_nac, S2_lsr_i_r_and, S2_lsr_i_r_or], Some(S2_lsr_i_r_xacc)),
        (AShr | AShrUnchecked, false) => forms(S2_asr_i_r, S2_asr_r_r,
            [S2_asr_i_r_acc, S2_asr_i_r_nac, S2_asr_i_r_and, S2_asr_i_r_or], None),
        (Shl | ShlUnchecked, true) => forms(S2_asl_i_p, S2_asl_r_p,
            [S2_asl_i_p_acc, S2_asl_i_p_nac, S2_asl_i_p_and, S2_asl_i_p_or], Some(S2_asl_i_p_xacc)),
        (LShr | LShrUnchecked, true) => forms(S2_lsr_i_p, S2_lsr_r_p,
            [S2_lsr_i_p_acc, S2_lsr_i_p_nac, S2_lsr_i_p_and, S2_lsr_i_p_or], Some(S2_lsr_i_p_xacc)),
        (AShr | AShrUnchecked, true) => forms(S2_asr_i_p, S2_asr_r_p,
            [S2_asr_i_p_acc, S2_asr_i_p_nac, S2_asr_i_p_and, S2_asr_i_p_or], None),
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn shift(&mut self, id: NodeId, op: BinaryOp, operand: NodeId, count: NodeId) {
        let ty = self.dag.ty(id);
        let width = u64::from(ty.bits());
        match (forms(op, is_pair(ty)), self.dag.constant(count)) {
            (_, Some(count))
                if op == Shl
                    && let Some((factor, by)) = self.as_product(operand) =>
            {
                self.multiply_by(id, factor, by << count);
            }
            (Some(forms), Some(count)) => self.with_constants(id, forms.by_constant, operand, [count]),
            (Some(forms), None) => {
                let must_wrap = matches!(op, Shl | LShr | AShr) && self.known(count).possible >= width;
                let mut count = if is_pair(ty) { self.low(count) } else { self.word(count) };
                if must_wrap {
                    count = Use(self.step(A2_andir, [count, Imm(width as i32 - 1)]));
                }
                let operand = self.any(operand);
                self.define(id, forms.by_register, [operand, count]);
            }
            (None, count) => {
                let count = count.expect("only a rotation by a constant is legal");
                let left = if op == RotateLeft { count } else { count.wrapping_neg() } % width;
                self.with_constants(id, if is_pair(ty) { S6_rol_i_p } else { S6_rol_i_r }, operand, [left]);
            }
        }
    }

    /// A word that is another times a constant: `x * c`, or `-(x << n)`.
    fn as_product(&self, id: NodeId) -> Option<(NodeId, i32)> {
        match self.sole_use(id).filter(|_| !is_pair(self.dag.ty(id)))? {
            Node::Binary { op: Mul, lhs, rhs } => Some((lhs, self.number(rhs)?)),
            Node::Binary { op: Sub, lhs, rhs } if self.number(lhs) == Some(0) => {
                let (factor, count) = self.folded_with(rhs, Shl).unwrap_or((rhs, 0));
                Some((factor, -1 << count))
            }
            _ => None,
        }
    }

    /// Selects `a op (b shifted by a constant)`, if the node is that.
    pub(super) fn shift_accumulate(&mut self, id: NodeId, op: BinaryOp, lhs: NodeId, rhs: NodeId) -> bool {
        let Some(column) = ACCUMULATIONS.iter().position(|&known| known == op) else { return false };
        let is_pair = is_pair(self.dag.ty(id));
        let orders = [(lhs, rhs), (rhs, lhs)].into_iter().take(if op == Sub { 1 } else { 2 });
        let mut matches = orders.filter_map(|(accumulator, shifted)| {
            let Node::Binary { op: shift, lhs: operand, rhs: count } = self.sole_use(shifted)? else {
                return None;
            };
            let is_plain = self.dag.constant(accumulator).is_none() && self.as_product(operand).is_none();
            let opcode = forms(shift, is_pair).filter(|_| is_plain)?.accumulating[column]?;
            Some((opcode, accumulator, operand, self.number(count)?))
        });
        let Some((opcode, accumulator, operand, count)) = matches.next() else { return false };
        let operand = self.any(operand);
        if opcode == S2_asl_i_r_acc && fits(S2_addasl_rrri, count) {
            let base = self.word(accumulator);
            self.define(id, S2_addasl_rrri, [base, operand, Imm(count)]);
        } else {
            self.update(id, opcode, accumulator, [operand, Imm(count)]);
        }
        true
    }
}
