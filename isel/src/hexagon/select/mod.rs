//! Selection rules for Hexagon.

mod addresses;
mod atomics;
mod control;
mod floats;
mod memory;
mod multiplies;
mod named;
mod operands;
mod pairs;
mod predicates;
mod shifts;
mod words;

use sedge_ir::{ConvertOp, Type};
use sedge_isa::hexagon::Opcode::{self, *};
use sedge_isa::hexagon::{Kind, SP};

use super::Hexagon;
use super::inst::{Inst, Op};
use super::registers::{PAIR, PREDICATE, WORD};
use crate::dag::{Base, Dag, Node, NodeId};
use crate::mir::op::Arg::{self, *};
use crate::mir::{BlockId, RegClass, VReg};
use crate::select::{Select, Tabled};
use crate::target_node::TargetNode;

type Selector<'a> = crate::select::Selector<'a, Hexagon>;

impl Select for Hexagon {
    type Inst = Inst;

    const CONDITIONS: Option<RegClass> = Some(PREDICATE);

    fn class(ty: Type) -> RegClass {
        if is_pair(ty) { PAIR } else { WORD }
    }

    fn condition(s: &mut Selector<'_>, id: NodeId) -> VReg {
        s.predicate(id)
    }

    fn select(s: &mut Selector<'_>, id: NodeId) {
        let (node, ty) = (s.dag[id], s.dag.ty(id));
        match node {
            _ if s.is_made_in_predicate(id) => s.truth_value(id),
            Node::Load { address, narrow, access } => s.load(id, address, narrow, access),
            Node::Store { address, value, narrow, access } => s.store(id, address, value, narrow, access),
            Node::AtomicUpdate { .. } | Node::CompareExchange { .. } | Node::Fence { .. } => s.atomic(id),
            Node::Alloca { size, align } => {
                let (dst, bytes, spare) = (s.def(id), s.local_reg(size), s.temp_condition());
                s.emit(Inst::Alloca { dst, bytes, spare, align });
            }
            Node::StackSave => s.define(id, A2_tfr, [Imm(SP.into())]),
            Node::StackRestore { saved } => {
                let saved = s.word(saved);
                s.op(A2_tfr, [Imm(SP.into()), saved]);
            }
            Node::CopyToReg { .. } | Node::CopyFromReg { .. } => {}
            Node::Entry | Node::Call { .. } | Node::TailCall { .. } | Node::Return => s.call_or_return(id),
            Node::Branch { .. } | Node::JumpTable { .. } | Node::IndirectJump { .. } => s.transfer(id),
            Node::TrapIf { .. } | Node::Trap { .. } | Node::LoopBranch { .. } => s.transfer(id),
            Node::LoopStart { level, count, repeat } => s.loop_start(level, count, repeat),
            Node::Target(TargetNode::Hexagon(node)) => s.named(id, node),
            Node::Select { cond, if_true, if_false } => s.select(id, cond, if_true, if_false),
            Node::Convert { op, operand } if ty.is_float() || s.dag.ty(operand).is_float() => {
                s.float_conversion(id, op, operand);
            }
            Node::Binary { op, lhs, rhs } if ty.is_float() => s.float_arithmetic(id, op, lhs, rhs),
            _ if is_pair(ty) => s.pair_arithmetic(id),
            _ => s.word_arithmetic(id),
        }
    }

    fn constant(s: &mut Selector<'_>, leaf: NodeId, dst: VReg) -> Inst {
        let (opcode, value) = match s.dag[leaf] {
            Node::Constant(value) if is_pair(s.dag.ty(leaf)) => return Inst::PairConstant { dst, value },
            Node::Address { base: Base::Code(block), offset } => (C4_addipc, Block(block, offset)),
            _ if let Some(value) = s.immediate(leaf) => (A2_tfrsi, value),
            _ => (A2_addi, s.in_frame(leaf, 0).expect("any other leaf is in the frame")),
        };
        Inst::Op(Op::new(opcode, [Def(dst), value]))
    }

    fn is_costly(dag: &Dag, leaf: NodeId) -> bool {
        !matches!(dag[leaf], Node::Address { base: Base::Slot(_), .. })
    }

    fn alias(dag: &Dag, id: NodeId) -> Option<NodeId> {
        if let Node::Convert { op: ConvertOp::Bitcast, operand } = dag[id] { Some(operand) } else { None }
    }

    fn jump(target: BlockId) -> Inst {
        Inst::Jump { target }
    }
}

fn is_pair(ty: Type) -> bool {
    ty.bits() == u64::BITS
}

impl Tabled for Hexagon {
    type Opcode = Opcode;

    fn inst(op: Op) -> Inst {
        Inst::Op(op)
    }

    fn result_of(s: &mut Selector<'_>, opcode: Opcode) -> VReg {
        s.register_for(opcode.row().operands()[0].kind)
    }

    fn operand(s: &mut Selector<'_>, id: NodeId) -> Arg {
        s.any(id)
    }
}

impl Selector<'_> {
    /// Has an instruction give a node's value by working on `accumulator` in place.
    #[track_caller]
    fn update(
        &mut self,
        id: NodeId,
        opcode: Opcode,
        accumulator: NodeId,
        inputs: impl IntoIterator<Item = Arg>,
    ) {
        let (dst, src) = (self.def(id), self.local_reg(accumulator));
        self.op(opcode, [Update { dst, src }].into_iter().chain(inputs));
    }

    fn register_for(&mut self, kind: Kind) -> VReg {
        match kind {
            Kind::Predicate => self.temp_condition(),
            Kind::Pair => self.temp(Type::I64),
            _ => self.temp(Type::I32),
        }
    }
}
