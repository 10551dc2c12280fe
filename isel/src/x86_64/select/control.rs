//! Calls, returns, jumps and traps.

use sedge_ir::Type;

use super::Selector;
use crate::dag::{Node, NodeId};
use crate::mir::PinnedList;
use crate::x86_64::inst::{Call, CallTarget, Inst, RegMem};

impl Selector<'_> {
    pub(super) fn call_or_return(&mut self, id: NodeId) {
        let inst = match self.dag[id] {
            Node::Entry => Inst::Entry {
                args: self.glued_outputs(id),
                save_area: self.frame().variadic_registers.into(),
            },
            Node::Call { callee, popped_bytes } => {
                let args = self.glued_inputs();
                let target =
                    self.direct(callee).unwrap_or_else(|| CallTarget::Indirect(self.reg_mem(callee)));
                let results = self.glued_outputs(id);
                Inst::Call(Box::new(Call {
                    target,
                    args,
                    results,
                    stack_bytes: popped_bytes,
                    callee_pops: popped_bytes > 0,
                    origin: self.dag.origin(id),
                    position: self.position(id),
                }))
            }
            Node::TailCall { callee, stack_bytes } => {
                let (args, callee_pops) = (self.glued_inputs(), self.frame().pops_incoming);
                let target = self
                    .direct(callee)
                    .unwrap_or_else(|| CallTarget::Indirect(RegMem::Reg(self.reg(callee))));
                Inst::TailCall(Box::new(Call {
                    target,
                    args,
                    results: PinnedList::new(),
                    stack_bytes,
                    callee_pops,
                    origin: self.dag.origin(id),
                    position: self.position(id),
                }))
            }
            _ => Inst::Return { results: self.glued_inputs() },
        };
        self.emit(inst);
    }

    fn direct(&self, callee: NodeId) -> Option<CallTarget> {
        match self.dag[callee] {
            Node::Address { base, offset: 0 } => base.callee().map(CallTarget::Direct),
            _ => None,
        }
    }

    pub(super) fn transfer(&mut self, id: NodeId) {
        let inst = match self.dag[id] {
            Node::Branch { cond } => Inst::Branch {
                test: self.flags(cond),
                if_true: self.successors()[0],
                if_false: self.successors()[1],
            },
            Node::JumpTable { index, table } => {
                let temps = [self.temp(Type::I64), self.temp(Type::I64)];
                Inst::JumpTable { table: self.jump_table(table), temps, index: self.reg(index) }
            }
            Node::IndirectJump { address } => Inst::JumpIndirect { target: self.reg_mem(address) },
            Node::TrapIf { cond, code } => {
                Inst::TrapIf { test: self.flags(cond), code, position: self.position(id) }
            }
            Node::Trap { code } => Inst::Trap { code, position: self.position(id) },
            node => unreachable!("{node:?} does not transfer control"),
        };
        self.emit(inst);
    }
}
