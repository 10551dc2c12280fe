//! Calls, returns, jumps and traps.

use sedge_isa::spu::{Immediate, Opcode};

use super::Selector;
use crate::dag::{Node, NodeId};
use crate::mir::PinnedList;
use crate::spu::inst::{Inst, Test};
use crate::spu::node::{self, Operation};

impl Selector<'_> {
    pub(super) fn control(&mut self, id: NodeId) {
        let inst = match self.dag[id] {
            Node::Entry => Inst::Entry { args: self.glued_outputs(id) },
            Node::Call { callee, popped_bytes: stack_bytes } => {
                let results = self.glued_outputs(id);
                match self.number(callee).filter(|&address| Immediate::Address.holds(address)) {
                    Some(target) => Inst::CallAt(self.call_of(id, target, results, stack_bytes)),
                    None => Inst::Call(self.call(id, callee, results, stack_bytes)),
                }
            }
            Node::TailCall { callee, stack_bytes } => {
                Inst::TailCall(self.call(id, callee, PinnedList::new(), stack_bytes))
            }
            Node::Return => Inst::Return { results: self.glued_inputs() },
            Node::Branch { cond } => Inst::Branch {
                test: self.test(cond, true),
                if_true: self.successors()[0],
                if_false: self.successors()[1],
            },
            Node::JumpTable { index, table } => {
                Inst::JumpTable { table: self.jump_table(table), index: self.reg(index) }
            }
            Node::IndirectJump { address } => Inst::JumpIndirect { target: self.reg(address) },
            Node::TrapIf { cond, code } => {
                Inst::TrapIf { test: self.test(cond, true), code, position: self.position(id) }
            }
            Node::Trap { code } => Inst::Trap { code, position: self.position(id) },
            node => unreachable!("{node:?} is not legal"),
        };
        self.emit(inst);
    }

    /// A branch needs no 0 or 1, and no comparison with zero.
    fn test(&mut self, cond: NodeId, sense: bool) -> Test {
        if let Some(opposite) = self.negated(cond) {
            return self.test(opposite, !sense);
        }
        let Some((Operation::Truth { is_halfword }, &[mask])) = node::view(self.dag, cond) else {
            return Test { reg: self.reg(cond), is_halfword: true, sense };
        };
        match node::view(self.dag, mask) {
            Some((Operation::Instruction(Opcode::Ceq | Opcode::Ceqh), &[value, zero]))
                if self.dag.constant(zero) == Some(0) =>
            {
                Test { reg: self.reg(value), is_halfword, sense: !sense }
            }
            _ => Test { reg: self.reg(mask), is_halfword, sense },
        }
    }
}
