//! Calls, returns, jumps and traps.

use super::Selector;
use crate::dag::{Node, NodeId};
use crate::mir::PinnedList;
use crate::xcore::inst::Inst;

impl Selector<'_> {
    pub(super) fn control(&mut self, id: NodeId) {
        let inst = match self.dag[id] {
            Node::Entry => Inst::Entry { args: self.glued_outputs(id) },
            Node::CallStart { bytes } => Inst::CallStart { bytes },
            Node::CallEnd { bytes } => Inst::CallEnd { bytes },
            Node::Call { callee, popped_bytes } => {
                Inst::Call(self.call(id, callee, self.glued_outputs(id), popped_bytes))
            }
            Node::TailCall { callee, stack_bytes } => {
                Inst::TailCall(self.call(id, callee, PinnedList::new(), stack_bytes))
            }
            Node::Return => Inst::Return { results: self.glued_inputs() },
            Node::SaveAllRegisters => Inst::SaveAllRegisters,
            Node::EhReturn { offset, handler } => {
                Inst::EhReturn { offset: self.local_reg(offset), handler: self.local_reg(handler) }
            }
            Node::Branch { cond } => Inst::Branch {
                test: self.test(cond),
                if_true: self.successors()[0],
                if_false: self.successors()[1],
            },
            Node::JumpTable { index, table } => {
                Inst::JumpTable { table: self.jump_table(table), index: self.reg(index) }
            }
            Node::IndirectJump { address } => Inst::JumpIndirect { target: self.reg(address) },
            Node::TrapIf { cond, code } => {
                Inst::TrapIf { test: self.test(cond), code, position: self.position(id) }
            }
            Node::Trap { code } => Inst::Trap { code, position: self.position(id) },
            node => unreachable!("{node:?} is not legal"),
        };
        self.emit(inst);
    }
}
