//! Short ways to emit the instructions of a target whose table lists each one's operands.

use sedge_ir::Type;

use super::{Select, Selector};
use crate::dag::NodeId;
use crate::mir::VReg;
use crate::mir::op::Arg::{self, Def, Use};
use crate::mir::op::Op;

pub trait Tabled: Select {
    type Opcode: Copy;

    fn inst(op: Op<Self::Opcode>) -> Self::Inst;

    /// A new register for an instruction's first operand.
    fn result_of(selector: &mut Selector<'_, Self>, _opcode: Self::Opcode) -> VReg {
        selector.temp(Type::I32)
    }

    /// A node as an operand in a register.
    fn operand(selector: &mut Selector<'_, Self>, id: NodeId) -> Arg {
        Use(selector.reg(id))
    }
}

impl<T: Tabled> Selector<'_, T> {
    #[track_caller]
    pub fn op(&mut self, opcode: T::Opcode, args: impl IntoIterator<Item = Arg>) {
        self.emit(T::inst(Op::new(opcode, args)));
    }

    /// Has an instruction give a node's value as its first operand.
    #[track_caller]
    pub fn define(&mut self, id: NodeId, opcode: T::Opcode, inputs: impl IntoIterator<Item = Arg>) {
        let dst = self.def(id);
        self.op(opcode, [Def(dst)].into_iter().chain(inputs));
    }

    /// The same, with all of its other operands in registers.
    #[track_caller]
    pub fn plain<const COUNT: usize>(&mut self, id: NodeId, opcode: T::Opcode, operands: [NodeId; COUNT]) {
        let inputs = operands.map(|operand| T::operand(self, operand));
        self.define(id, opcode, inputs);
    }

    /// An instruction whose result is a step on the way to a node's value.
    #[track_caller]
    pub fn step(&mut self, opcode: T::Opcode, inputs: impl IntoIterator<Item = Arg>) -> VReg {
        let dst = T::result_of(self, opcode);
        self.op(opcode, [Def(dst)].into_iter().chain(inputs));
        dst
    }
}
