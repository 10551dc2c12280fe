//! Comparisons, logic on their results, and selections.
//!
//! A comparison with one user is made at that user, which keeps the four predicates free. Jumps and
//! selections take either sense, so `a <= b` is `!(a > b)` at no cost.

use std::ops::Range;

use sedge_ir::{BinaryOp, FloatCond, IntCond};
use sedge_isa::hexagon::Opcode::{self, *};

use super::operands::fits;
use super::{Selector, is_pair};
use crate::dag::{Node, NodeId};
use crate::hexagon::inst::{Inst, Test};
use crate::hexagon::intrinsics::is_predicate;
use crate::mir::VReg;
use crate::mir::op::Arg::{self, *};

/// How many levels of logic are looked through to find that it works on comparisons.
const DEEPEST_LOGIC: u32 = 4;
/// A jump that compares for itself takes any register, but only these constants.
const JUMP_IMMEDIATES: Range<i32> = -1..32;

/// A comparison holds if this instruction gives `sense`.
struct Comparison {
    opcode: Opcode,
    inputs: [Arg; 2],
    sense: bool,
}

/// Each comparison with the one that gives the opposite.
const NEGATIONS: [(Opcode, Opcode); 8] = [
    (C2_cmpeq, C4_cmpneq),
    (C2_cmpeqi, C4_cmpneqi),
    (C2_cmpgt, C4_cmplte),
    (C2_cmpgti, C4_cmpltei),
    (C2_cmpgtu, C4_cmplteu),
    (C2_cmpgtui, C4_cmplteui),
    (S2_tstbit_i, S4_ntstbit_i),
    (C2_bitsclri, C4_nbitsclri),
];

impl Selector<'_> {
    pub(super) fn is_made_in_predicate(&self, id: NodeId) -> bool {
        self.rests_on_comparisons(id, DEEPEST_LOGIC)
    }

    fn rests_on_comparisons(&self, id: NodeId, depth: u32) -> bool {
        match self.dag[id] {
            Node::IntCompare { .. } | Node::FloatCompare { .. } => true,
            Node::Binary { op: BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, lhs, rhs } => {
                depth > 0
                    && self.known(id).is_boolean()
                    && self.rests_on_comparisons(lhs, depth - 1)
                    && (self.dag.constant(rhs).is_some() || self.rests_on_comparisons(rhs, depth - 1))
            }
            _ => self.is_condition_param(id),
        }
    }

    /// The lowest bit of a word, in a predicate of either sense.
    pub(super) fn test(&mut self, id: NodeId) -> Test {
        match self.folded_with(id, BinaryOp::And) {
            Some((bits, 1)) if is_predicate(self.dag, bits) => {
                Test { predicate: self.condition_reg(bits), sense: true, is_sole_use: false }
            }
            _ => self.test_in_all_bits(id),
        }
    }

    fn test_in_all_bits(&mut self, id: NodeId) -> Test {
        let Some(Comparison { opcode, inputs, sense }) = self.comparison_here(id) else {
            return Test { predicate: self.shared_predicate(id), sense: true, is_sole_use: false };
        };
        Test { predicate: self.step(opcode, inputs), sense, is_sole_use: true }
    }

    /// The lowest bit of a word, in a predicate.
    pub(super) fn predicate(&mut self, id: NodeId) -> VReg {
        let Some(comparison) = self.comparison_here(id) else { return self.shared_predicate(id) };
        let dst = self.temp_condition();
        self.compare_into(dst, comparison);
        dst
    }

    fn shared_predicate(&mut self, id: NodeId) -> VReg {
        let Some(bits) = self.dag.constant(id) else { return self.condition_reg(id) };
        let dst = self.constant_condition();
        self.emit(Inst::PredicateConstant { dst, value: bits & 1 != 0 });
        dst
    }

    /// The instruction that gives a node's lowest bit, unless the node's own rule had better make it.
    fn comparison_here(&mut self, id: NodeId) -> Option<Comparison> {
        let lowest_bit = |word| Comparison { opcode: S2_tstbit_i, inputs: [word, Imm(0)], sense: true };
        match self.dag[id] {
            Node::Constant(_) => None,
            _ if self.is_made_in_predicate(id) => {
                (self.dag.uses(id) == 1 && self.is_movable(id)).then(|| self.comparison(id))?
            }
            _ if let Some((operand, 1)) = self.folded_with(id, BinaryOp::And) => {
                Some(lowest_bit(self.word(operand)))
            }
            _ => Some(lowest_bit(self.word(id))),
        }
    }

    /// The rule for a node that is made in a predicate.
    pub(super) fn truth_value(&mut self, id: NodeId) {
        let mut sense = true;
        let predicate = match (self.comparison(id), self.wanted_condition(id)) {
            (Some(comparison), Some(dst)) => self.compare_into(dst, comparison),
            (Some(Comparison { opcode, inputs, sense: own }), None) => {
                if let Some(direct) = word_form(opcode, own) {
                    return self.define(id, direct, inputs);
                }
                sense = own;
                self.step(opcode, inputs)
            }
            (None, _) => self.logic(id),
        };
        if self.is_needed(id) {
            self.define(id, C2_muxii, [Use(predicate), Imm(sense.into()), Imm((!sense).into())]);
        }
    }

    fn compare_into(
        &mut self,
        dst: VReg,
        Comparison { opcode, inputs: [lhs, rhs], sense }: Comparison,
    ) -> VReg {
        match NEGATIONS.iter().find(|&&(plain, _)| plain == opcode) {
            _ if sense => self.op(opcode, [Def(dst), lhs, rhs]),
            Some(&(_, negated)) => self.op(negated, [Def(dst), lhs, rhs]),
            None => {
                let opposite = self.step(opcode, [lhs, rhs]);
                self.op(C2_not, [Def(dst), Use(opposite)]);
            }
        }
        dst
    }

    /// Makes logic in its predicate. A parameter is there already.
    fn logic(&mut self, id: NodeId) -> VReg {
        let dst = self.condition_reg(id);
        let Node::Binary { op, lhs, rhs } = self.dag[id] else { return dst };
        let lhs = Use(self.predicate(lhs));
        if op == BinaryOp::Xor && self.number(rhs) == Some(1) {
            self.op(C2_not, [Def(dst), lhs]);
            return dst;
        }
        let (rhs, sense) = match op {
            BinaryOp::Xor => (self.predicate(rhs), true),
            _ => {
                let Test { predicate, sense, .. } = self.test(rhs);
                (predicate, sense)
            }
        };
        let opcode = match (op, sense) {
            (BinaryOp::And, true) => C2_and,
            (BinaryOp::And, false) => C2_andn,
            (BinaryOp::Or, true) => C2_or,
            (BinaryOp::Or, false) => C2_orn,
            _ => C2_xor,
        };
        self.op(opcode, [Def(dst), lhs, Use(rhs)]);
        dst
    }

    fn comparison(&mut self, id: NodeId) -> Option<Comparison> {
        match self.dag[id] {
            Node::IntCompare { cond, lhs, rhs } => Some(self.compare_integers(cond, lhs, rhs)),
            Node::FloatCompare { cond, lhs, rhs } => Some(self.compare_floats(cond, lhs, rhs)),
            _ => None,
        }
    }

    fn compare_integers(&mut self, cond: IntCond, lhs: NodeId, rhs: NodeId) -> Comparison {
        use IntCond::*;
        let is_pair = is_pair(self.dag.ty(lhs));
        if let Some(constant) = self.number(rhs).filter(|_| !is_pair)
            && let Some(comparison) = self.compare_with_constant(cond, lhs, constant)
        {
            return comparison;
        }
        let [of_words, of_pairs] = match cond {
            Eq | Ne => [C2_cmpeq, C2_cmpeqp],
            SGt | SLe | SLt | SGe => [C2_cmpgt, C2_cmpgtp],
            UGt | ULe | ULt | UGe => [C2_cmpgtu, C2_cmpgtup],
        };
        let operands = if matches!(cond, SLt | SGe | ULt | UGe) { [rhs, lhs] } else { [lhs, rhs] };
        Comparison {
            opcode: if is_pair { of_pairs } else { of_words },
            inputs: operands.map(|operand| self.any(operand)),
            sense: matches!(cond, Eq | SGt | SLt | UGt | ULt),
        }
    }

    fn compare_with_constant(&mut self, cond: IntCond, lhs: NodeId, constant: i32) -> Option<Comparison> {
        use IntCond::*;
        let masked = self.folded_with(lhs, BinaryOp::And).filter(|_| cond.is_equality() && constant == 0);
        let (opcode, lhs, constant, sense) = match (cond, masked) {
            (_, Some((operand, mask))) if mask.is_power_of_two() => {
                (S2_tstbit_i, operand, mask.ilog2() as i32, cond == Ne)
            }
            (_, Some((operand, mask))) if fits(C2_bitsclri, mask as i32) => {
                (C2_bitsclri, operand, mask as i32, cond == Eq)
            }
            (Eq | Ne, _) => (C2_cmpeqi, lhs, constant, cond == Eq),
            (SGt | SLe, _) => (C2_cmpgti, lhs, constant, cond == SGt),
            (UGt | ULe, _) => (C2_cmpgtui, lhs, constant, cond == UGt),
            (SGe | SLt, _) => (C2_cmpgti, lhs, constant.checked_sub(1)?, cond == SGe),
            (UGe | ULt, _) => (C2_cmpgtui, lhs, (constant as u32).checked_sub(1)? as i32, cond == UGe),
        };
        let is_better_hoisted =
            !JUMP_IMMEDIATES.contains(&constant) && self.hoists_constants() && masked.is_none();
        (!is_better_hoisted).then(|| Comparison { opcode, inputs: [self.word(lhs), Imm(constant)], sense })
    }

    fn compare_floats(&mut self, cond: FloatCond, lhs: NodeId, rhs: NodeId) -> Comparison {
        use FloatCond::*;
        let sense = matches!(cond, OEq | OGt | OGe | OLt | OLe | Unordered);
        let direct = if sense { cond } else { cond.inverse() };
        let [of_words, of_pairs] = match direct {
            OEq => [F2_sfcmpeq, F2_dfcmpeq],
            OGt | OLt => [F2_sfcmpgt, F2_dfcmpgt],
            OGe | OLe => [F2_sfcmpge, F2_dfcmpge],
            Unordered => [F2_sfcmpuo, F2_dfcmpuo],
            _ => unreachable!("{cond} takes two comparisons"),
        };
        let operands = if matches!(direct, OLt | OLe) { [rhs, lhs] } else { [lhs, rhs] };
        let opcode = if is_pair(self.dag.ty(lhs)) { of_pairs } else { of_words };
        Comparison { opcode, inputs: operands.map(|operand| self.any(operand)), sense }
    }

    pub(super) fn select(&mut self, id: NodeId, cond: NodeId, if_true: NodeId, if_false: NodeId) {
        let is_pair = is_pair(self.dag.ty(id));
        let mut choice = |id| self.immediate(id).filter(|_| !is_pair).unwrap_or_else(|| self.any(id));
        let choices = [choice(if_true), choice(if_false)];
        self.choose(id, cond, choices);
    }

    /// Gives a node the first of two operands if `cond` holds. Words may be immediates.
    pub(super) fn choose(&mut self, id: NodeId, cond: NodeId, [if_true, if_false]: [Arg; 2]) {
        let is_pair = is_pair(self.dag.ty(id));
        let Test { predicate, sense, .. } =
            if is_pair { self.test_in_all_bits(cond) } else { self.test(cond) };
        let (first, mut second) = if sense { (if_true, if_false) } else { (if_false, if_true) };
        let is_immediate = |arg| matches!(arg, Imm(_) | Symbol(..));
        let opcode = match (is_immediate(first), is_immediate(second)) {
            _ if is_pair => C2_vmux,
            (true, true) if matches!(second, Imm(value) if fits(C2_muxii, value)) => C2_muxii,
            (true, true) => {
                second = Use(self.step(A2_tfrsi, [second]));
                C2_muxri
            }
            (true, false) => C2_muxri,
            (false, true) => C2_muxir,
            (false, false) => C2_mux,
        };
        self.define(id, opcode, [Use(predicate), first, second]);
    }
}

/// The comparison that gives 0 or 1 in a general register, if there is one.
fn word_form(opcode: Opcode, sense: bool) -> Option<Opcode> {
    match opcode {
        C2_cmpeq => Some(if sense { A4_rcmpeq } else { A4_rcmpneq }),
        C2_cmpeqi => Some(if sense { A4_rcmpeqi } else { A4_rcmpneqi }),
        _ => None,
    }
}
