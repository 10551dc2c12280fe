//! Calls, returns, jumps, hardware loops and traps.

use sedge_isa::hexagon::Opcode::*;

use super::Selector;
use super::operands::fits;
use crate::dag::{Node, NodeId};
use crate::hexagon::inst::Inst;
use crate::mir::op::Arg::*;
use crate::mir::{BlockId, PinnedList};

impl Selector<'_> {
    pub(super) fn call_or_return(&mut self, id: NodeId) {
        let inst = match self.dag[id] {
            Node::Entry => Inst::Entry { args: self.glued_outputs(id) },
            Node::Call { callee, popped_bytes } => {
                Inst::Call(self.call(id, callee, self.glued_outputs(id), popped_bytes))
            }
            Node::TailCall { callee, stack_bytes } => {
                Inst::TailCall(self.call(id, callee, PinnedList::new(), stack_bytes))
            }
            _ => Inst::Return { results: self.glued_inputs() },
        };
        self.emit(inst);
    }

    pub(super) fn transfer(&mut self, id: NodeId) {
        let inst = match self.dag[id] {
            Node::Branch { cond } => Inst::Branch {
                test: self.test(cond),
                if_true: self.successors()[0],
                if_false: self.successors()[1],
            },
            Node::LoopBranch { level, repeat } => {
                let leave = self.successors().iter().copied().find(|&successor| successor != repeat);
                Inst::EndLoop { level, repeat, leave: leave.expect("a counted loop has a way out") }
            }
            Node::JumpTable { index, table } => {
                let (table, index) = (self.jump_table(table), self.word(index));
                let start = Use(self.step(C4_addipc, [Table(table)]));
                let distance = self.step(L4_loadri_rr, [start, index, Imm(size_of::<i32>().ilog2() as i32)]);
                Inst::JumpIndirect { target: self.step(A2_add, [start, Use(distance)]) }
            }
            Node::IndirectJump { address } => Inst::JumpIndirect { target: self.reg(address) },
            Node::TrapIf { cond, code } => {
                Inst::TrapIf { test: self.test(cond), code, position: self.position(id) }
            }
            Node::Trap { code } => Inst::Trap { code, position: self.position(id) },
            node => unreachable!("{node:?} does not transfer control"),
        };
        self.emit(inst);
    }

    pub(super) fn loop_start(&mut self, level: u8, count: NodeId, repeat: BlockId) {
        let (by_level, count) = match self.number(count) {
            Some(count) if fits(J2_loop0i, count) => ([J2_loop0i, J2_loop1i], Imm(count)),
            _ => ([J2_loop0r, J2_loop1r], self.word(count)),
        };
        self.op(by_level[usize::from(level)], [Block(repeat, 0), count]);
    }
}
