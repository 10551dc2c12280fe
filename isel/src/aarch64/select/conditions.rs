//! Sets the flags for a condition, just before the instruction that reads them.
//!
//! The flags never live longer than that, so a comparison is made again for each of its users.

use sedge_ir::{BinaryOp, FloatCond, IntCond, OverflowOp};
use sedge_isa::aarch64::Opcode::{self, *};
use sedge_isa::aarch64::{Cond, ZR};

use super::Selector;
use super::arithmetic::add_immediate;
use crate::aarch64::inst::Test;
use crate::dag::{Node, NodeId};
use crate::mir::op::Arg::{self, Def, Imm, Use};

/// The largest constant that a conditional comparison takes.
const CONDITIONAL_IMMEDIATE: i64 = 31;

/// Two conditions that one `and` or `or` joins. The last is a comparison of integers.
#[derive(Clone, Copy)]
pub struct Chain {
    first: NodeId,
    needs_both: bool,
    last: (IntCond, NodeId, NodeId),
}

impl Selector<'_> {
    /// The test that holds if `cond` is 1. It needs no flags if it asks about zero or about one bit.
    pub(super) fn test(&mut self, cond: NodeId) -> Test {
        match self.negated(cond) {
            Some(opposite) => self.plain_test(opposite).inverse(),
            None => self.plain_test(cond),
        }
    }

    fn plain_test(&mut self, id: NodeId) -> Test {
        match self.dag[id] {
            Node::IntCompare { cond, lhs, rhs } if self.is_worth_comparing(id) => {
                match (cond, self.dag.signed_constant(rhs)) {
                    (IntCond::Eq, Some(0)) => self.test_for_zero(lhs),
                    (IntCond::Ne, Some(0)) => self.test_for_zero(lhs).inverse(),
                    (IntCond::SGe, Some(0)) | (IntCond::SGt, Some(-1)) => self.test_sign(lhs),
                    (IntCond::SLt, Some(0)) | (IntCond::SLe, Some(-1)) => self.test_sign(lhs).inverse(),
                    _ => Test::Flags(self.compare_integers(cond, lhs, rhs)),
                }
            }
            _ if self.is_worth_flags(id) => Test::Flags(self.comparison(id)),
            _ => self.test_for_zero(id).inverse(),
        }
    }

    fn test_for_zero(&mut self, id: NodeId) -> Test {
        match self.single_bit(id) {
            Some(field) => Test::Bit { reg: self.reg(field.source), bit: field.from as u8, is_zero: true },
            None if self.test_bits(id) => Test::Flags(Cond::Equal),
            None => Test::Zero { reg: self.reg(id), size: self.size(id), is_zero: true },
        }
    }

    /// Holds if a value is not negative.
    fn test_sign(&mut self, id: NodeId) -> Test {
        let (source, width) = match self.extension(id) {
            Some((source, extend)) if extend.is_signed => (source, extend.from),
            _ => (id, self.size(id)),
        };
        Test::Bit { reg: self.reg(source), bit: width.bits() as u8 - 1, is_zero: true }
    }

    /// The condition that holds if `cond` is 1.
    pub(super) fn flags(&mut self, cond: NodeId) -> Cond {
        let (id, is_negated) = self.negated(cond).map_or((cond, false), |opposite| (opposite, true));
        let holds =
            if self.is_worth_flags(id) { self.comparison(id) } else { self.compare_with_zero(id).inverse() };
        if is_negated { holds.inverse() } else { holds }
    }

    fn is_worth_flags(&self, id: NodeId) -> bool {
        self.is_worth_comparing(id) || (self.sole_use(id).is_some() && self.chain(id).is_some())
    }

    pub(super) fn is_sole_comparison(&self, id: NodeId) -> bool {
        matches!(self.sole_use(id), Some(Node::IntCompare { .. } | Node::FloatCompare { .. }))
    }

    /// A short run of comparisons that `and` and `or` join, each of which has no other use.
    pub(super) fn chain(&self, id: NodeId) -> Option<Chain> {
        const LONGEST: usize = 4;
        let link = |id| {
            let Node::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), lhs, rhs } = self.dag[id] else {
                return None;
            };
            [(lhs, rhs), (rhs, lhs)].into_iter().find_map(|(first, last)| {
                let Node::IntCompare { cond, lhs, rhs } = self.sole_use(last)? else { return None };
                Some(Chain { first, needs_both: op == BinaryOp::And, last: (cond, lhs, rhs) })
            })
        };
        let chain = link(id)?;
        let links =
            std::iter::successors(Some(chain), |chain| self.sole_use(chain.first).and(link(chain.first)));
        links.take(LONGEST).any(|link| self.is_sole_comparison(link.first)).then_some(chain)
    }

    fn comparison(&mut self, id: NodeId) -> Cond {
        match self.dag[id] {
            Node::IntCompare { cond, lhs, rhs } => self.compare_integers(cond, lhs, rhs),
            Node::FloatCompare { cond, lhs, rhs } => self.compare_floats(cond, lhs, rhs),
            Node::Overflows { op, lhs, rhs, wrapped } => self.overflow(op, lhs, rhs, wrapped),
            _ => self.compare_in_chain(self.chain(id).expect("it is a comparison")),
        }
    }

    pub(super) fn truth_value(&mut self, id: NodeId) {
        let cond = self.comparison(id);
        self.define(id, (Cset, self.size(id)), [Imm(cond as i32)]);
    }

    /// The last comparison is made only if it decides. Otherwise the flags are set to give the first one's answer.
    fn compare_in_chain(&mut self, Chain { first, needs_both, last: (cond, lhs, rhs) }: Chain) -> Cond {
        let (first, last) = (self.flags(first), integer_condition(cond));
        let (decides, otherwise) = if needs_both { (first, last.inverse()) } else { (first.inverse(), last) };
        let (opcode, rhs) = match self.dag.signed_constant(rhs) {
            Some(value @ 0..=CONDITIONAL_IMMEDIATE) => (CcmpImm, Imm(value as i32)),
            Some(value) if (-CONDITIONAL_IMMEDIATE..0).contains(&value) => (CcmnImm, Imm(-value as i32)),
            _ => (Ccmp, Use(self.reg(rhs))),
        };
        let inputs = [self.input(lhs), rhs, Imm(otherwise.holding_flags()), Imm(decides as i32)];
        self.op((opcode, self.size(lhs)), inputs);
        last
    }

    fn compare_integers(&mut self, cond: IntCond, lhs: NodeId, rhs: NodeId) -> Cond {
        let (size, constant) = (self.size(lhs), self.dag.signed_constant(rhs));
        if constant == Some(0) && cond.is_equality() && self.test_bits(lhs) {
            return integer_condition(cond);
        }
        if let Some((is_negative, magnitude)) = constant.and_then(add_immediate) {
            let lhs = Use(self.reg(lhs));
            self.op((if is_negative { CmnImm } else { CmpImm }, size), [lhs, Imm(magnitude)]);
            return integer_condition(cond);
        }
        let (lhs, rhs, is_swapped) = self.change_last(lhs, rhs, true);
        let (extends, inputs) = self.with_change(lhs, rhs);
        self.op((if extends { CmpExtended } else { Cmp }, size), inputs);
        integer_condition(if is_swapped { cond.swapped() } else { cond })
    }

    fn compare_with_zero(&mut self, id: NodeId) -> Cond {
        if !self.test_bits(id) {
            let value = Use(self.reg(id));
            self.op((CmpImm, self.size(id)), [value, Imm(0)]);
        }
        Cond::Equal
    }

    /// Sets the flags as for `x & y`, and says so, if a node is that and need not be made.
    fn test_bits(&mut self, id: NodeId) -> bool {
        let Some(Node::Binary { op: BinaryOp::And, lhs, rhs }) = self.absorbable(id) else { return false };
        let (form, rhs) = match self.logic_immediate(BinaryOp::And, lhs, rhs) {
            Some((size, mask)) => ((TstImm, size), Imm(mask)),
            None => ((Tst, self.size(id)), Use(self.reg(rhs))),
        };
        let lhs = Use(self.reg(lhs));
        self.op(form, [lhs, rhs]);
        true
    }

    fn overflow(&mut self, op: OverflowOp, lhs: NodeId, rhs: NodeId, wrapped: NodeId) -> Cond {
        let [by_constant, by_register] =
            if op.wrapping() == BinaryOp::Add { [AddsImm, Adds] } else { [SubsImm, Subs] };
        // The result is taken first, since it may have been simplified to one of the operands.
        let dst = self.side_result(Some(wrapped), self.dag.ty(lhs));
        let (opcode, rhs) = match self.dag.signed_constant(rhs).and_then(add_immediate) {
            Some((false, amount)) => (by_constant, Imm(amount)),
            _ => (by_register, Use(self.reg(rhs))),
        };
        let inputs = [Def(dst), Use(self.reg(lhs)), rhs];
        self.op((opcode, self.size(lhs)), inputs);
        match op {
            OverflowOp::UAdd => Cond::HigherOrSame,
            OverflowOp::USub => Cond::Lower,
            _ => Cond::Overflow,
        }
    }

    /// A NaN sets the carry and the overflow.
    fn compare_floats(&mut self, cond: FloatCond, lhs: NodeId, rhs: NodeId) -> Cond {
        let (size, lhs) = (self.size(lhs), Use(self.reg(lhs)));
        if self.dag.constant(rhs) == Some(0) {
            self.op((FcmpZero, size), [lhs]);
        } else {
            let rhs = Use(self.reg(rhs));
            self.op((Fcmp, size), [lhs, rhs]);
        }
        match cond {
            FloatCond::OEq => Cond::Equal,
            FloatCond::UNe => Cond::NotEqual,
            FloatCond::OLt => Cond::Minus,
            FloatCond::UGe => Cond::Plus,
            FloatCond::OLe => Cond::LowerOrSame,
            FloatCond::UGt => Cond::Higher,
            FloatCond::OGt => Cond::Greater,
            FloatCond::ULe => Cond::LessOrEqual,
            FloatCond::OGe => Cond::GreaterOrEqual,
            FloatCond::ULt => Cond::Less,
            FloatCond::Ordered => Cond::NoOverflow,
            FloatCond::Unordered => Cond::Overflow,
            FloatCond::ONe | FloatCond::UEq => unreachable!("{cond} is expanded"),
        }
    }

    pub(super) fn select(&mut self, id: NodeId, cond: NodeId, if_true: NodeId, if_false: NodeId) {
        let (opcode, arms, is_swapped) = match self.altered_arm(if_false) {
            _ if self.dag.ty(id).is_float() => {
                (Fcsel, [Use(self.reg(if_true)), Use(self.reg(if_false))], false)
            }
            Some((opcode, arm)) => (opcode, [self.input(if_true), self.arm(arm)], false),
            None if let Some((opcode, arm)) = self.altered_arm(if_true) => {
                (opcode, [self.input(if_false), self.arm(arm)], true)
            }
            None => (Csel, [self.input(if_true), self.input(if_false)], false),
        };
        let (cond, [first, second]) = (self.flags(cond), arms);
        let cond = if is_swapped { cond.inverse() } else { cond };
        self.define(id, (opcode, self.size(id)), [first, second, Imm(cond as i32)]);
    }

    /// The choice that makes its last operand from another node, or from zero, on the way.
    fn altered_arm(&self, id: NodeId) -> Option<(Opcode, Option<NodeId>)> {
        match self.dag.signed_constant(id) {
            Some(1) => Some((Csinc, None)),
            Some(-1) => Some((Csinv, None)),
            _ if let Some((operand, 1)) = self.folded_with(id, BinaryOp::Add) => Some((Csinc, Some(operand))),
            _ if let Some(operand) = self.complemented(id) => Some((Csinv, Some(operand))),
            _ => {
                let (zero, operand) = self.folded(id, BinaryOp::Sub)?;
                (self.dag.constant(zero) == Some(0)).then_some((Csneg, Some(operand)))
            }
        }
    }

    fn arm(&mut self, id: Option<NodeId>) -> Arg {
        id.map_or(Imm(ZR), |id| self.input(id))
    }
}

fn integer_condition(cond: IntCond) -> Cond {
    match cond {
        IntCond::Eq => Cond::Equal,
        IntCond::Ne => Cond::NotEqual,
        IntCond::SLt => Cond::Less,
        IntCond::SLe => Cond::LessOrEqual,
        IntCond::SGt => Cond::Greater,
        IntCond::SGe => Cond::GreaterOrEqual,
        IntCond::ULt => Cond::Lower,
        IntCond::ULe => Cond::LowerOrSame,
        IntCond::UGt => Cond::Higher,
        IntCond::UGe => Cond::HigherOrSame,
    }
}
