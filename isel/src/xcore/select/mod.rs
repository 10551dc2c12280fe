//! Selection rules for XCore.

mod arithmetic;
mod conditions;
mod control;
mod memory;

use sedge_ir::Type;
use sedge_isa::xcore::Opcode::{self, *};

use super::data::{DataPlace, near};
use super::inst::{Inst, Op, Value};
use super::node::results;
use super::registers::WORD;
use super::{XCore, XCoreNode};
use crate::Callee;
use crate::dag::{Base, Dag, Node, NodeId};
use crate::mir::op::Arg::{Def, Frame, Imm, Symbol, Update, Use};
use crate::mir::{BlockId, RegClass, VReg};
use crate::select::{Select, Tabled};
use crate::target_node::TargetNode;

pub use arithmetic::{addition_of, fits, mask_width};

type Selector<'a> = crate::select::Selector<'a, XCore>;

impl Select for XCore {
    type Inst = Inst;

    fn class(_: Type) -> RegClass {
        WORD
    }

    fn select(s: &mut Selector<'_>, id: NodeId) {
        match s.dag[id] {
            Node::Load { address, narrow, .. } => s.load(id, address, narrow),
            Node::Store { address, value, narrow, .. } => s.store(address, value, narrow),
            Node::Binary { op, lhs, rhs } => s.binary(id, op, lhs, rhs),
            Node::Unary { op, operand } => s.unary(id, op, operand),
            Node::SignExtendFrom { bits, operand } => s.sign_extend(id, bits, operand),
            Node::IntCompare { .. } => s.truth_value(id),
            Node::Select { cond, if_true, if_false } => s.select(id, cond, if_true, if_false),
            Node::Target(TargetNode::XCore(XCoreNode::Second { first })) => s.delegate(id, first),
            Node::Target(TargetNode::XCore(XCoreNode::First { opcode, operands })) => {
                s.named(id, opcode, s.dag.list(operands));
            }
            Node::Alloca { size, align } => {
                let (dst, bytes) = (s.def(id), s.local_reg(size));
                s.emit(Inst::Alloca { dst, bytes, align });
            }
            Node::StackSave => s.define(id, LdawSp, [Imm(0)]),
            Node::StackRestore { saved } => {
                let saved = Use(s.reg(saved));
                s.op(SetSp, [saved]);
            }
            Node::FrameAddress => s.make(id, Value::FrameAddress),
            Node::ReturnAddress => s.make(id, Value::ReturnAddress),
            Node::CopyToReg { .. } | Node::CopyFromReg { .. } | Node::Fence { .. } => {}
            _ => s.control(id),
        }
    }

    fn constant(s: &mut Selector<'_>, leaf: NodeId, dst: VReg) -> Inst {
        let value = match (s.dag[leaf], s.immediate(leaf).or(s.in_frame(leaf, 0))) {
            (Node::Address { base: Base::Code(block), offset }, _) => Value::Block(block, offset),
            (_, Some(Imm(number))) => Value::Number(number as u32),
            (_, Some(Symbol(callee, offset))) => Value::Symbol(s.place(callee, offset), callee, offset),
            (_, Some(Frame(region, offset))) => Value::Frame(region, offset),
            (node, _) => unreachable!("{node:?} is no leaf of this target"),
        };
        Inst::Make { dst, value }
    }

    /// The outgoing arguments move with the stack pointer.
    fn is_costly(dag: &Dag, leaf: NodeId) -> bool {
        !matches!(dag[leaf], Node::Address { base: Base::OutgoingArguments, .. })
    }

    fn alias(_: &Dag, _: NodeId) -> Option<NodeId> {
        None
    }

    fn jump(target: BlockId) -> Inst {
        Inst::Jump { target }
    }
}

impl Tabled for XCore {
    type Opcode = Opcode;

    fn inst(op: Op) -> Inst {
        Inst::Op(op)
    }
}

impl Selector<'_> {
    fn make(&mut self, id: NodeId, value: Value) {
        let dst = self.def(id);
        self.emit(Inst::Make { dst, value });
    }

    /// A register with a number that is no node's.
    fn number_reg(&mut self, number: i32) -> VReg {
        let dst = self.constant_reg(Type::I32);
        self.emit(Inst::Make { dst, value: Value::Number(number as u32) });
        dst
    }

    /// Where an address is reached from. One outside its object might be outside the reach of dp and cp.
    fn place(&self, callee: Callee, offset: i32) -> DataPlace {
        let Callee::Symbol(symbol) = callee else { return DataPlace::Far };
        let inside = near(self.module(), symbol).filter(|&(_, size)| (offset as u32) < size);
        inside.map_or(DataPlace::Far, |(place, _)| place)
    }

    /// An instruction that lowering has chosen.
    fn named(&mut self, id: NodeId, opcode: Opcode, operands: &[NodeId]) {
        if opcode == GetId {
            return self.make(id, Value::Thread);
        }
        let second = self.take_delegated(id).first().copied();
        let (mut op, mut inputs) = (Op::new(opcode, []), operands.iter().copied());
        for (&is_read, result) in results(opcode).iter().zip([Some(id), second]) {
            let dst = match result {
                Some(result) => self.def(result),
                None => self.temp(Type::I32),
            };
            let src = inputs.by_ref().take(is_read.into()).next().map(|input| self.local_reg(input));
            op.args.push(src.map_or(Def(dst), |src| Update { dst, src }));
        }
        op.args.extend(inputs.map(|input| Use(self.reg(input))));
        self.emit(Inst::Op(op));
    }
}
