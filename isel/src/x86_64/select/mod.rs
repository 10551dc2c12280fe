//! Selection rules for x86-64.

mod addresses;
mod atomics;
mod conditions;
mod control;
mod floats;
mod integers;
mod memory;
mod vectors;

use sedge_ir::{Align, Type};

use super::X86;
use super::inst::{Address, Base, Inst, RegMem, Size, Sse};
use super::registers::{FLOAT, GENERAL, VECTOR};
use crate::JitOptions;
use crate::dag::{self, Dag, Node, NodeId};
use crate::mir::{BlockId, RegClass, VReg};
use crate::select::{Select, free_conversion};
use crate::target_node::TargetNode;

type Selector<'a> = crate::select::Selector<'a, X86>;

impl Select for X86 {
    type Inst = Inst;

    fn class(ty: Type) -> RegClass {
        match ty {
            _ if ty.is_vector() => VECTOR,
            _ if ty.is_float() => FLOAT,
            _ => GENERAL,
        }
    }

    fn select(s: &mut Selector<'_>, id: NodeId) {
        let (node, ty) = (s.dag[id], s.dag.ty(id));
        match node {
            Node::Load { address, narrow, .. } => s.stepping(id, address, |s| s.load(id, address, narrow)),
            Node::Store { address, value, narrow, access } => {
                s.stepping(id, address, |s| s.store(address, value, narrow, access));
            }
            Node::AtomicUpdate { .. } | Node::CompareExchange { .. } | Node::Fence { .. } => s.atomic(id),
            Node::Alloca { .. } | Node::StackSave | Node::StackRestore { .. } => s.stack(id),
            Node::CopyToReg { .. } | Node::CopyFromReg { .. } => {}
            Node::Entry | Node::Call { .. } | Node::TailCall { .. } | Node::Return => s.call_or_return(id),
            Node::Branch { .. } | Node::JumpTable { .. } | Node::IndirectJump { .. } => s.transfer(id),
            Node::TrapIf { .. } | Node::Trap { .. } => s.transfer(id),
            Node::Context => s.copy_context(id),
            Node::SetContext { value } => s.set_context(value),
            Node::Target(TargetNode::X86(node)) => s.target_node(id, node),
            Node::Select { cond, if_true, if_false } => s.select(id, cond, if_true, if_false),
            Node::ExtractLane { vector, index } => s.extract_lane(id, vector, index),
            _ if ty.is_vector() => s.vector(id),
            Node::IntCompare { .. } | Node::FloatCompare { .. } | Node::Overflows { .. } => s.truth_value(id),
            Node::Convert { op, operand } if ty.is_float() || s.dag.ty(operand).is_float() => {
                s.float_conversion(id, op, operand);
            }
            _ if ty.is_float() => s.float_arithmetic(id),
            _ => s.integer(id),
        }
    }

    fn constant(s: &mut Selector<'_>, leaf: NodeId, dst: VReg) -> Inst {
        let ty = s.dag.ty(leaf);
        match s.dag[leaf] {
            Node::Constant(value) if ty.is_int() => Inst::Constant { dst, value },
            Node::Constant(0) => Inst::XmmConstant { dst, ones: false },
            Node::Literal(literal) if let bits @ (0 | u128::MAX) = s.dag.literals[literal] => {
                Inst::XmmConstant { dst, ones: bits != 0 }
            }
            Node::Address { base: dag::Base::Imported(symbol), .. } => Inst::Move {
                size: Size::Qword,
                dst,
                src: RegMem::Mem(Address::new(Base::SymbolWord(symbol), 0)),
            },
            Node::Address { .. } => {
                let address = s.constant_address(leaf).expect("only symbols have their addresses taken");
                Inst::Lea { size: Size::Qword, dst, address }
            }
            _ => Inst::XmmUnary { op: xmm_load(ty), imm: 0, dst, src: RegMem::Mem(s.pooled(leaf)) },
        }
    }

    fn is_costly(dag: &Dag, leaf: NodeId) -> bool {
        match dag[leaf] {
            Node::Constant(value) => dag.ty(leaf).is_float() || value > u32::MAX.into(),
            Node::Address { base, .. } => base.callee().is_some(),
            _ => true,
        }
    }

    #[inline]
    fn alias(dag: &Dag, id: NodeId) -> Option<NodeId> {
        free_conversion(dag, id)
    }

    fn jump(target: BlockId) -> Inst {
        Inst::Jump { target }
    }

    fn options(&self) -> JitOptions {
        self.options
    }

    fn poll(position: u32) -> Inst {
        Inst::Poll { position }
    }
}

fn xmm_load(ty: Type) -> Sse {
    match ty {
        Type::F32 => Sse::MovssLoad,
        Type::F64 => Sse::MovsdLoad,
        _ => Sse::Movups,
    }
}

fn size_of_bytes(bytes: u32) -> Size {
    Size::of_bits(bytes * 8).expect("a general register holds 1, 2, 4 or 8 bytes")
}

impl Selector<'_> {
    fn size(&self, id: NodeId) -> Size {
        if self.dag.ty(id) == Type::I64 { Size::Qword } else { Size::Dword }
    }

    /// The place in the literal pool of a float or a vector constant.
    fn pooled(&mut self, leaf: NodeId) -> Address {
        let bits = match self.dag[leaf] {
            Node::Constant(bits) => bits.into(),
            Node::Literal(literal) => self.dag.literals[literal],
            node => unreachable!("{node:?} has no place in the pool"),
        };
        Address::new(Base::Literal(self.literal(bits, Align::dividing(self.dag.ty(leaf).bytes().into()))), 0)
    }
}
