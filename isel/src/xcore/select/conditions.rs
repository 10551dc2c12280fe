//! Comparisons and selections. A branch tests a register against zero in either sense, so `a <= b` is `!(b < a)`.

use sedge_ir::IntCond::{self, *};
use sedge_isa::xcore::Opcode;

use super::Selector;
use super::arithmetic::fits;
use crate::dag::{Node, NodeId};
use crate::mir::op::Arg::{self, Imm, Use};
use crate::xcore::inst::{Inst, Test};

/// A comparison holds if this instruction gives `sense`, as 0 or 1.
struct Comparison {
    opcode: Opcode,
    inputs: [Arg; 2],
    sense: bool,
}

impl Selector<'_> {
    pub(super) fn test(&mut self, id: NodeId) -> Test {
        let Node::IntCompare { cond, lhs, rhs } = self.dag[id] else {
            return Test { reg: self.reg(id), sense: true };
        };
        let is_with_zero = self.number(rhs) == Some(0);
        match cond {
            Eq | Ne if is_with_zero => Test { reg: self.reg(lhs), sense: cond == Ne },
            _ if self.dag.uses(id) > 1 || !self.is_movable(id) => Test { reg: self.reg(id), sense: true },
            SLt | SGe if is_with_zero => {
                let value = Use(self.reg(lhs));
                Test { reg: self.step(Opcode::AshrImm, [value, Imm(u32::BITS as i32)]), sense: cond == SLt }
            }
            _ => {
                let Comparison { opcode, inputs, sense } = self.comparison(cond, lhs, rhs);
                Test { reg: self.step(opcode, inputs), sense }
            }
        }
    }

    pub(super) fn truth_value(&mut self, id: NodeId) {
        let Node::IntCompare { cond, lhs, rhs } = self.dag[id] else {
            unreachable!("only comparisons come here")
        };
        let Comparison { opcode, inputs, sense } = self.comparison(cond, lhs, rhs);
        if sense {
            return self.define(id, opcode, inputs);
        }
        let opposite = self.step(opcode, inputs);
        self.define(id, Opcode::EqImm, [Use(opposite), Imm(0)]);
    }

    fn comparison(&mut self, cond: IntCond, lhs: NodeId, rhs: NodeId) -> Comparison {
        let sense = matches!(cond, Eq | SLt | SGt | ULt | UGt);
        let opcode = match cond {
            Eq | Ne if let Some(constant) = self.number(rhs).filter(|&it| fits(Opcode::EqImm, it)) => {
                return Comparison {
                    opcode: Opcode::EqImm,
                    inputs: [Use(self.reg(lhs)), Imm(constant)],
                    sense,
                };
            }
            Eq | Ne => Opcode::Eq,
            _ if cond.is_signed() => Opcode::Lss,
            _ => Opcode::Lsu,
        };
        let operands = if matches!(cond, SGt | SLe | UGt | ULe) { [rhs, lhs] } else { [lhs, rhs] };
        Comparison { opcode, inputs: operands.map(|operand| Use(self.reg(operand))), sense }
    }

    pub(super) fn select(&mut self, id: NodeId, cond: NodeId, if_true: NodeId, if_false: NodeId) {
        let (test, if_true, if_false) = (self.test(cond), self.reg(if_true), self.reg(if_false));
        let dst = self.def(id);
        self.emit(Inst::Select { dst, test, if_true, if_false });
    }
}
