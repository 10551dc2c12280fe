//! Selection rules for AArch64.

mod addresses;
mod arithmetic;
mod atomics;
mod conditions;
mod control;
mod fields;
mod floats;
mod logic;
mod memory;
mod operands;
mod vectors;

use sedge_ir::{Align, BinaryOp, ConvertOp, Type};
use sedge_isa::aarch64::{Opcode, Size, byte_mask, float_immediate};

use super::AArch64;
use super::inst::{Form, Inst, lane_size};
use super::registers::{CONTEXT, FLOAT, GENERAL, VECTOR, number};
use crate::JitOptions;
use crate::dag::{Base, Dag, Node, NodeId, low_mask};
use crate::mir::op::Arg::{self, Def, Imm, Use};
use crate::mir::op::Op;
use crate::mir::{BlockId, RegClass, VReg};
use crate::select::{Select, Tabled, free_conversion};
use crate::target_node::TargetNode;

type Selector<'a> = crate::select::Selector<'a, AArch64>;

impl Tabled for AArch64 {
    type Opcode = Form;

    fn inst(op: Op<Form>) -> Inst {
        Inst::Op(op)
    }
}

impl Select for AArch64 {
    type Inst = Inst;

    fn class(ty: Type) -> RegClass {
        match ty {
            _ if ty.is_vector() => VECTOR,
            _ if ty.is_float() => FLOAT,
            _ => GENERAL,
        }
    }

    fn select(s: &mut Selector<'_>, id: NodeId) {
        let ty = s.dag.ty(id);
        match s.dag[id] {
            Node::Load { address, narrow, access } => s.load(id, address, narrow, access),
            Node::Store { address, value, narrow, access } => s.store(id, [address, value], narrow, access),
            Node::AtomicUpdate { .. } | Node::CompareExchange { .. } | Node::Fence { .. } => s.atomic(id),
            Node::Alloca { .. } | Node::StackSave | Node::StackRestore { .. } => s.stack(id),
            Node::CopyToReg { .. } | Node::CopyFromReg { .. } => {}
            Node::Entry | Node::Call { .. } | Node::TailCall { .. } | Node::Return => s.call_or_return(id),
            Node::Branch { .. } | Node::JumpTable { .. } | Node::IndirectJump { .. } => s.transfer(id),
            Node::TrapIf { .. } | Node::Trap { .. } => s.transfer(id),
            Node::Context => s.define(id, (Opcode::Mov, Size::D), [Imm(number(CONTEXT))]),
            Node::SetContext { value } => {
                let value = s.input(value);
                s.op((Opcode::Mov, Size::D), [Imm(number(CONTEXT)), value]);
            }
            Node::Target(TargetNode::AArch64(node)) => s.target_node(id, node),
            Node::ExtractLane { vector, index } => s.extract_lane(id, vector, index),
            _ if ty.is_vector() => s.vector(id),
            Node::Select { cond, if_true, if_false } => s.select(id, cond, if_true, if_false),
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
            Node::Constant(0) => s.vector_constant(dst, 0),
            Node::Constant(bits) => match float_immediate(bits, lane_size(ty)) {
                Some(field) => Inst::Op(Op::new((Opcode::FmovImm, lane_size(ty)), [Def(dst), Imm(field)])),
                None => s.pooled(dst, bits.into(), lane_size(ty)),
            },
            Node::Literal(literal) => s.vector_constant(dst, s.dag.literals[literal]),
            Node::Address { base: base @ (Base::Imported(_) | Base::Library(_)), .. } => {
                Inst::Import { dst, callee: base.callee().expect("it is outside") }
            }
            Node::Address { base: Base::Code(block), offset } => {
                Inst::Address { dst, place: Arg::Block(block, offset) }
            }
            node => match s.in_frame(leaf, 0).or(s.immediate(leaf)) {
                Some(place) => Inst::Address { dst, place },
                None => unreachable!("{node:?} is no leaf"),
            },
        }
    }

    /// Those that take more than one instruction, or a load.
    fn is_costly(dag: &Dag, leaf: NodeId) -> bool {
        match dag[leaf] {
            Node::Constant(_) if dag.ty(leaf).is_int() => {
                dag.signed_constant(leaf).is_some_and(|value| value.unsigned_abs() > u16::MAX.into())
            }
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

impl Selector<'_> {
    #[inline]
    fn size(&self, id: NodeId) -> Size {
        lane_size(self.dag.ty(id))
    }

    /// An instruction whose result, of type `ty`, is a step on the way to a node's value.
    fn made(&mut self, ty: Type, form: Form, inputs: impl IntoIterator<Item = Arg>) -> VReg {
        let dst = self.temp(ty);
        self.op(form, [Def(dst)].into_iter().chain(inputs));
        dst
    }

    fn integer(&mut self, id: NodeId) {
        use BinaryOp::*;
        match self.dag[id] {
            Node::Binary { op: op @ (Add | Sub), lhs, rhs } => self.add_or_subtract(id, op, lhs, rhs),
            Node::Binary { op: op @ (And | Or | Xor), lhs, rhs } => self.logic(id, op, lhs, rhs),
            Node::Binary { op: Mul, lhs, rhs } => self.multiply(id, lhs, rhs),
            Node::Binary { op: SMulHigh, lhs, rhs } => self.plain(id, (Opcode::Smulh, Size::D), [lhs, rhs]),
            Node::Binary { op: UMulHigh, lhs, rhs } => self.plain(id, (Opcode::Umulh, Size::D), [lhs, rhs]),
            Node::Binary { op: SDiv, lhs, rhs } => self.plain(id, (Opcode::Sdiv, self.size(id)), [lhs, rhs]),
            Node::Binary { op: UDiv, lhs, rhs } => self.plain(id, (Opcode::Udiv, self.size(id)), [lhs, rhs]),
            Node::Binary { op, lhs, rhs } => self.shift(id, op, lhs, rhs),
            Node::Ternary { op, operands } => self.funnel(id, op, operands),
            Node::Unary { op, operand } => self.unary(id, op, operand),
            Node::Convert { op: ConvertOp::ZeroExtend, operand } => {
                let operand = Use(self.reg(operand));
                self.define(id, (Opcode::Mov, Size::S), [operand]);
            }
            Node::Convert { op: ConvertOp::SignExtend, operand } => self.sign_extend(id, operand, u32::BITS),
            Node::SignExtendFrom { bits, operand } => self.sign_extend(id, operand, bits.into()),
            node => unreachable!("no rule for {node:?}"),
        }
    }

    /// One `movi` if the vector repeats a small number, or is made of bytes of all ones and of zeros.
    fn vector_constant(&mut self, dst: VReg, bits: u128) -> Inst {
        let field = |size: Size| {
            let lane = bits as u64 & low_mask(size.bits());
            let field = if size == Size::D { byte_mask(lane)? } else { u8::try_from(lane).ok()?.into() };
            (bits.rotate_left(size.bits()) == bits).then_some((size, field))
        };
        match [Size::D, Size::S, Size::H, Size::B].into_iter().find_map(field) {
            Some((size, field)) => Inst::Op(Op::new((Opcode::Movi, size), [Def(dst), Imm(field)])),
            None => self.pooled(dst, bits, Size::Q),
        }
    }

    fn pooled(&mut self, dst: VReg, bits: u128, size: Size) -> Inst {
        Inst::Literal { dst, size, literal: self.literal(bits, Align::dividing(size.bytes().into())) }
    }
}
