//! Comparisons, and choices by their results. For integers the machine has only `==` and signed `>`.

use sedge_ir::BinaryOp::*;
use sedge_ir::{FloatCond, IntCond};

use super::instructions::{by_lane, by_width, picking};
use super::{DWORDS, QWORDS, VectorLowerer, WORDS};
use crate::dag::Node;
use crate::lower::{Val, integers_like};
use crate::target_node::TargetNode;
use crate::vector::complemented;
use crate::x86_64::X86Node;
use crate::x86_64::inst::Sse::*;

/// The conditions of `cmpps`, in the order of its immediate.
const PREDICATES: [FloatCond; 8] = {
    use FloatCond::*;
    [OEq, OLt, OLe, Unordered, UNe, UGe, UGt, Ordered]
};

impl VectorLowerer<'_, '_> {
    /// Lanes of -1 where the condition holds, and of 0 elsewhere.
    pub(super) fn compare_lanes(&mut self, cond: IntCond, lhs: Val, rhs: Val) -> Val {
        use IntCond::*;
        let ty = lhs.ty;
        let has_unsigned = self.has(UMin, ty) || ty == WORDS;
        match cond {
            Eq if ty == QWORDS && !self.features.sse41 => {
                let halves = self.sse(Pcmpeqd, lhs, rhs, ty);
                let swapped = self.sse_unary(Pshufd, picking([1, 0, 3, 2]), halves, ty);
                self.binary(And, halves, swapped)
            }
            Eq => self.sse(by_lane(ty, [Pcmpeqb, Pcmpeqw, Pcmpeqd, Pcmpeqq]), lhs, rhs, ty),
            SGt if ty == QWORDS && !self.features.sse42 => self.greater_by_halves(lhs, rhs),
            SGt => self.sse(by_lane(ty, [Pcmpgtb, Pcmpgtw, Pcmpgtd, Pcmpgtq]), lhs, rhs, ty),
            ULe if self.has(UMin, ty) => {
                let smaller = self.binary(UMin, lhs, rhs);
                self.compare_lanes(Eq, smaller, lhs)
            }
            ULe if ty == WORDS => {
                let (excess, zeros) = (self.binary(USubSat, lhs, rhs), self.int(ty, 0));
                self.compare_lanes(Eq, excess, zeros)
            }
            // Flipping the signs turns the unsigned order into the signed one.
            UGt if !has_unsigned => {
                let sign = self.sign_bit(ty);
                let [lhs, rhs] = [lhs, rhs].map(|operand| self.binary(Xor, operand, sign));
                self.compare_lanes(SGt, lhs, rhs)
            }
            SLt | SGe | ULt | UGe => self.compare_lanes(cond.swapped(), rhs, lhs),
            Ne | SLe | ULe | UGt => {
                let opposite = self.compare_lanes(cond.inverse(), lhs, rhs);
                self.not(opposite)
            }
        }
    }

    /// The high halves decide. Where they are equal, that of `rhs - lhs` is the low halves' borrow.
    fn greater_by_halves(&mut self, lhs: Val, rhs: Val) -> Val {
        if self.dag.literal(lhs.node) == Some(0) {
            return self.negative_lanes(rhs);
        }
        let (greater, equal) = (self.sse(Pcmpgtd, lhs, rhs, QWORDS), self.sse(Pcmpeqd, lhs, rhs, QWORDS));
        let borrow = self.binary(Sub, rhs, lhs);
        let by_low = self.binary(And, equal, borrow);
        let high = self.binary(Or, greater, by_low);
        self.sse_unary(Pshufd, picking([1, 1, 3, 3]), high, QWORDS)
    }

    pub(super) fn lower_float_compare(&mut self, cond: FloatCond, lhs: Val, rhs: Val) -> Option<Val> {
        let predicate = |cond| PREDICATES.iter().position(|&known| known == cond);
        let (predicate, lhs, rhs) = match predicate(cond) {
            Some(predicate) => (predicate, lhs, rhs),
            None => (predicate(cond.swapped())?, rhs, lhs),
        };
        let op = by_width(lhs.ty, Cmpps, Cmppd);
        let lanes = self.sse_with(op, predicate as u8, lhs, rhs, integers_like(lhs.ty));
        Some(self.mask(lanes))
    }

    pub(super) fn lower_select(&mut self, cond: Val, if_true: Val, if_false: Val) -> Val {
        let mask = self.wide_mask(cond, integers_like(if_true.ty));
        match complemented(self.dag, mask.node) {
            Some(opposite) => {
                let opposite = self.val(opposite);
                let opposite = self.bitcast(opposite, mask.ty);
                self.blend(opposite, if_false, if_true)
            }
            None => self.blend(mask, if_true, if_false),
        }
    }

    /// Chooses by a mask whose lanes are 0 or -1.
    pub(super) fn blend(&mut self, mask: Val, if_set: Val, if_clear: Val) -> Val {
        let ty = if_set.ty;
        let bits = [if_set, if_clear].map(|arm| self.dag.literal(arm.node));
        match bits {
            _ if let Some(extreme) = self.float_extreme(mask, if_set, if_clear) => extreme,
            [_, Some(0)] => self.sse(Pand, mask, if_set, ty),
            [Some(0), _] => self.sse(Pandn, mask, if_clear, ty),
            [Some(u128::MAX), _] => self.sse(Por, mask, if_clear, ty),
            _ if self.features.sse41 => {
                let forms = match self.features.avx {
                    true => [Vpblendvb, Vpblendvb, Vblendvps, Vblendvpd],
                    false => [Pblendvb, Pblendvb, Blendvps, Blendvpd],
                };
                let operands = [if_clear, if_set, mask].map(|operand| self.source(operand));
                X86Node::Blend { op: by_lane(mask.ty, forms), operands: self.dag.add_list(&operands) }
                    .add(self, ty)
            }
            _ => {
                let (set, clear) =
                    (self.sse(Pand, if_set, mask, DWORDS), self.sse(Pandn, mask, if_clear, DWORDS));
                self.sse(Por, set, clear, ty)
            }
        }
    }

    /// `minps a, b` is exactly `a < b ? a : b`, and `maxps a, b` is `b < a ? a : b`.
    fn float_extreme(&mut self, mask: Val, if_set: Val, if_clear: Val) -> Option<Val> {
        let Node::Target(TargetNode::X86(X86Node::Binary { op: compare @ (Cmpps | Cmppd), imm, lhs, rhs })) =
            self.dag[mask.node]
        else {
            return None;
        };
        let (min, max) = if compare == Cmpps { (Minps, Maxps) } else { (Minpd, Maxpd) };
        let op = match (self.source(if_set), self.source(if_clear)) {
            _ if PREDICATES[usize::from(imm)] != FloatCond::OLt => return None,
            arms if arms == (lhs, rhs) => min,
            arms if arms == (rhs, lhs) => max,
            _ => return None,
        };
        Some(self.sse(op, if_set, if_clear, if_set.ty))
    }
}
