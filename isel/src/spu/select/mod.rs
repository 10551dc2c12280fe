//! Selection rules for the SPU.

mod arithmetic;
mod control;
mod instructions;
mod memory;
mod vectors;

use sedge_ir::{ConvertOp, SymbolKind, Type};
use sedge_isa::spu::Opcode::{self, *};
use sedge_isa::spu::SP;

use super::constants::Quad;
use super::inst::{Inst, Op, Value};
use super::node::{self, Operation};
use super::registers::QUADWORD;
use super::{QUAD, QUAD_ALIGN, SHAPE, Spu};
use crate::Callee;
use crate::dag::{Base, Dag, Node, NodeId};
use crate::mir::op::Arg::{self, Frame, Imm, Symbol, Use};
use crate::mir::{BlockId, RegClass, VReg};
use crate::select::{Select, Tabled};

type Selector<'a> = crate::select::Selector<'a, Spu>;

impl Select for Spu {
    type Inst = Inst;

    const HAS_SPARE_REGISTERS: bool = true;

    fn class(_: Type) -> RegClass {
        QUADWORD
    }

    fn select(s: &mut Selector<'_>, id: NodeId) {
        match s.dag[id] {
            _ if let Some((Operation::Instruction(opcode), operands)) = node::view(s.dag, id) => {
                s.instruction(id, opcode, operands);
            }
            _ if let Some((Operation::Truth { .. }, &[mask])) = node::view(s.dag, id) => {
                s.with(id, Andi, mask, 1)
            }
            Node::Load { address, .. } => s.load(id, address),
            Node::Store { address, value, .. } => s.store(address, value),
            Node::Binary { op, lhs, rhs } => s.binary(id, op, lhs, rhs),
            Node::Convert { op, operand } => s.resize(id, op, operand),
            Node::SignExtendFrom { bits, operand } => s.sign_extend_from(id, bits.into(), operand),
            Node::Splat { scalar } => s.splat(id, scalar),
            Node::BuildVector { lanes } => s.build_vector(id, s.dag.list(lanes)),
            Node::ExtractLane { vector, index } => s.extract_lane(id, vector, index),
            Node::InsertLane { vector, index, scalar } => s.insert_lane(id, vector, index, scalar),
            Node::Alloca { size, align } => {
                let (dst, bytes) = (s.def(id), s.reg(size));
                s.emit(Inst::Alloca { dst, bytes, align });
            }
            Node::StackSave => s.define(id, Ori, [Imm(SP.into()), Imm(0)]),
            Node::StackRestore { saved } => {
                let saved = s.reg(saved);
                s.emit(Inst::StackRestore { saved });
            }
            Node::CopyToReg { .. } | Node::CopyFromReg { .. } | Node::Fence { .. } => {}
            _ => s.control(id),
        }
    }

    fn constant(s: &mut Selector<'_>, leaf: NodeId, dst: VReg) -> Inst {
        let value = match (s.dag[leaf], s.immediate(leaf).or(s.in_frame(leaf, 0))) {
            _ if let Some(quad) = Quad::of(s.dag, leaf) => s.making(quad),
            (Node::Address { base: Base::Code(block), offset }, _) => Value::Block(block, offset),
            (_, Some(Symbol(callee, offset))) if s.is_in_store(callee, offset) => {
                Value::Absolute(callee, offset)
            }
            (_, Some(Symbol(callee, offset))) => Value::HighLow(callee, offset),
            (_, Some(Frame(region, offset))) => Value::Frame(region, offset),
            (node, _) => unreachable!("{node:?} is no leaf of this target"),
        };
        Inst::Make { dst, value }
    }

    /// The outgoing arguments move with the stack pointer.
    fn is_costly(dag: &Dag, leaf: NodeId) -> bool {
        !matches!(dag[leaf], Node::Address { base: Base::OutgoingArguments, .. })
    }

    fn alias(dag: &Dag, id: NodeId) -> Option<NodeId> {
        match dag[id] {
            Node::Convert { op: ConvertOp::Truncate, operand } if dag.ty(operand) == Type::I32 => {
                Some(operand)
            }
            Node::ExtractLane { vector, index } if vectors::is_in_slot(dag, vector, index) => Some(vector),
            _ => Some(node::source(dag, id)).filter(|&source| source != id),
        }
    }

    fn jump(target: BlockId) -> Inst {
        Inst::Jump { target }
    }
}

impl Tabled for Spu {
    type Opcode = Opcode;

    fn inst(op: Op) -> Inst {
        Inst::Op(op)
    }
}

impl Selector<'_> {
    /// An instruction with a register and an immediate.
    #[track_caller]
    fn with(&mut self, id: NodeId, opcode: Opcode, operand: NodeId, immediate: i32) {
        let operand = Use(self.reg(operand));
        self.define(id, opcode, [operand, Imm(immediate)]);
    }

    fn making(&mut self, quad: Quad) -> Value {
        match quad.steps() {
            Some((first, second)) => Value::Steps(first, second),
            None => Value::Pooled(self.literal(quad.bits, QUAD_ALIGN)),
        }
    }

    /// A register with a constant that is no node's.
    fn quad_reg(&mut self, quad: Quad) -> Arg {
        let (dst, value) = (self.constant_reg(QUAD), self.making(quad));
        self.emit(Inst::Make { dst, value });
        Use(dst)
    }

    /// Whether an address is inside its object, and so fits the short field of an absolute address.
    fn is_in_store(&self, callee: Callee, offset: i32) -> bool {
        let size = match callee {
            Callee::Symbol(symbol)
                if let SymbolKind::Data(Some(data)) = &self.module().symbols[symbol].kind =>
            {
                data.items
                    .iter()
                    .take(MOST_MEASURED)
                    .map(|item| item.size(SHAPE.layout))
                    .fold(0, u64::saturating_add)
            }
            _ => 0,
        };
        offset == 0 || u64::try_from(offset).is_ok_and(|offset| offset < size)
    }
}

/// Bounds the work for each address. An object with more items is taken to end after these.
const MOST_MEASURED: usize = 1024;
