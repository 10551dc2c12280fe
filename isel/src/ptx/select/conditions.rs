//! Truth values. Each is 0 or 1 in a 16-bit register, and is made as a predicate where one is wanted.

use sedge_ir::{BinaryOp, FloatCond, IntCond, Type};

use super::{Selector, literal, sign_of, typed};
use crate::dag::{Node, NodeId};
use crate::mir::VReg;
use crate::ptx::inst::Operand;
use crate::ptx::node::{self, Operation};

/// How deep a tree of logic is worked out in predicates.
const MOST_DEPTH: u32 = 3;

fn integer_relation(cond: IntCond) -> &'static str {
    match cond.unsigned() {
        IntCond::Eq => "eq",
        IntCond::Ne => "ne",
        IntCond::ULt => "lt",
        IntCond::ULe => "le",
        IntCond::UGt => "gt",
        _ => "ge",
    }
}

/// The IR marks an ordered test with `o` before it, and PTX an unordered one with `u` after it.
fn float_relation(cond: FloatCond) -> String {
    match (cond, cond.name().split_at(1)) {
        (FloatCond::Ordered, _) => "num".into(),
        (FloatCond::Unordered, _) => "nan".into(),
        (_, ("o", relation)) => relation.into(),
        (_, (_, relation)) => format!("{relation}u"),
    }
}

impl Selector<'_> {
    pub(super) fn predicate(&mut self, id: NodeId) -> VReg {
        self.predicate_within(id, MOST_DEPTH)
    }

    fn predicate_within(&mut self, id: NodeId, depth: u32) -> VReg {
        let (relation, kind, lhs, rhs) = match self.dag[id] {
            _ if let Some((Operation::FromPredicate, &[predicate])) = node::view(self.dag, id) => {
                return self.reg(predicate);
            }
            Node::IntCompare { cond, lhs, rhs } => {
                (integer_relation(cond).into(), sign_of(cond.is_signed()), lhs, rhs)
            }
            Node::FloatCompare { cond, lhs, rhs } => (float_relation(cond), 'f', lhs, rhs),
            Node::Binary { op: op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), lhs, rhs }
                if depth > 0
                    && [lhs, rhs]
                        .iter()
                        .all(|&it| self.known(it).is_boolean() && !self.dag[it].is_leaf()) =>
            {
                let operands =
                    [lhs, rhs].map(|operand| Operand::Register(self.predicate_within(operand, depth - 1)));
                return self.step(Type::I1, &format!("{op}.pred"), operands);
            }
            _ => {
                let bit = self.register(id);
                return self.step(Type::I1, "setp.ne.b16", [bit, literal(0)]);
            }
        };
        let operands = [lhs, rhs].map(|operand| self.operand(operand));
        self.step(Type::I1, &format!("setp.{relation}.{}", typed(kind, self.dag.ty(lhs))), operands)
    }

    /// Gives a node 0 or 1, in its own width, for a condition.
    pub(super) fn truth_value(&mut self, id: NodeId, cond: NodeId) {
        let predicate = Operand::Register(self.predicate(cond));
        self.define(
            id,
            &format!("selp.{}", typed('b', self.dag.ty(id))),
            [literal(1), literal(0), predicate],
        );
    }

    pub(super) fn select(&mut self, id: NodeId, cond: NodeId, if_true: NodeId, if_false: NodeId) {
        let operands =
            [self.operand(if_true), self.operand(if_false), Operand::Register(self.predicate(cond))];
        self.define(id, &format!("selp.{}", typed('b', self.dag.ty(id))), operands);
    }
}
