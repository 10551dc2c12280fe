//! Which operations the SPU has, and the sequences for the others.
//!
//! A sequence works on whole registers, so one serves a vector and the scalar in its first lane. It names
//! the register form of each instruction, and selection finds the immediate forms.

mod compare;
mod conversions;
mod floats;
mod integers;
mod memory;
mod multiplies;
mod shifts;
mod vectors;

use std::ops::{Deref, DerefMut};

use sedge_ir::{BinaryOp, ConvertOp, Type, UnaryOp};
use sedge_isa::spu::Opcode;

pub use self::shifts::shift_of_lanes;
use super::constants::repeated;
use super::node::{self, Operation};
use super::{Floats, QUAD, abi};
use crate::dag::Node;
use crate::lower::{Lowerer, Val};
use crate::target::Action;

pub fn action(floats: Floats, node: &Node<Val>, ty: Type) -> Action {
    match *node {
        Node::Binary { op, .. } if op.can_trap() || op == BinaryOp::FDiv => by_routine(node, ty),
        Node::Binary { op, .. } => binary(floats, op, ty),
        Node::Unary { op: UnaryOp::LeadingZeros, .. } if ty == Type::I16 => Action::Promote(Type::I32),
        Node::Unary { op: UnaryOp::LeadingZeros | UnaryOp::CountOnes | UnaryOp::SwapBytes, .. } => {
            Action::Custom
        }
        Node::Ternary { .. } if ty.is_float() && floats == Floats::Native => Action::Custom,
        Node::Unary { .. } | Node::Ternary { .. } => by_routine(node, ty),
        Node::Convert { op: ConvertOp::Bitcast, .. } => Action::Legal,
        Node::SignExtendFrom { bits: 8 | 16 | 32, .. } => Action::Legal,
        Node::SignExtendFrom { .. } | Node::Overflows { .. } | Node::Reduce { .. } => Action::Expand,
        // There is one thread.
        Node::AtomicUpdate { .. } | Node::CompareExchange { .. } => Action::Expand,
        Node::Load { .. } | Node::Store { .. } | Node::Convert { .. } => Action::Custom,
        Node::IntCompare { .. } | Node::FloatCompare { .. } | Node::Select { .. } => Action::Custom,
        Node::ExtractLane { .. } | Node::InsertLane { .. } | Node::Shuffle { .. } => Action::Custom,
        Node::VaStart { .. } | Node::VaCopy { .. } | Node::VaArg { .. } => Action::Custom,
        _ => Action::Legal,
    }
}

fn by_routine(node: &Node<Val>, ty: Type) -> Action {
    match node {
        Node::Binary { .. } if ty == Type::I16 => Action::Promote(Type::I32),
        _ => Action::by_routine(node, ty),
    }
}

fn binary(floats: Floats, op: BinaryOp, ty: Type) -> Action {
    use BinaryOp::*;
    match op {
        And | Or | Xor => Action::Legal,
        Add | Sub if matches!(ty.element(), Type::I16 | Type::I32) => Action::Legal,
        FAdd | FSub | FMul if floats == Floats::Native => Action::Legal,
        SMulHigh | UMulHigh if ty == Type::I16 => Action::Promote(Type::I32),
        SMin | SMax | UMin | UMax | SAddSat | UAddSat | SSubSat | USubSat => Action::Expand,
        FMin | FMax | FMinNum | FMaxNum | CopySign => Action::Expand,
        _ => Action::Custom,
    }
}

pub fn lower(floats: Floats, lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
    let mut l = SpuLowerer { lowerer, floats };
    let register = match node {
        Node::Convert { op, operand } => return l.lower_conversion(op, operand, ty),
        Node::Load { address, narrow, access } => return l.lower_load(ty, address, narrow, access),
        Node::Store { address, value, narrow, access } => {
            return l.lower_store(address, value, narrow, access);
        }
        Node::ExtractLane { vector, index } => return l.lower_extraction(vector, index),
        Node::InsertLane { vector, index, scalar } => return l.lower_insertion(vector, index, scalar),
        Node::IntCompare { lhs, .. } | Node::FloatCompare { lhs, .. } if !l.is_legal(lhs.ty) => return None,
        Node::IntCompare { cond, lhs, rhs } => return Some(l.lower_compare(cond, lhs, rhs)),
        Node::FloatCompare { cond, lhs, rhs } => return Some(l.lower_float_compare(cond, lhs, rhs)),
        Node::VaStart { list } => return Some(abi::start_list(&mut l, list)),
        Node::VaCopy { destination, source } => return Some(abi::copy_list(&mut l, destination, source)),
        Node::VaArg { list } => return Some(abi::next_argument(&mut l, list, ty)),
        _ if !l.is_legal(ty) => return None,
        Node::Select { cond, if_true, if_false } => l.lower_select(cond, if_true, if_false),
        Node::Shuffle { lhs, rhs, order } => l.lower_shuffle(lhs, rhs, order),
        Node::Unary { op, operand } => l.lower_unary(op, operand)?,
        Node::Binary { op, lhs, rhs } if op.is_float() => l.exact_arithmetic(op, lhs, rhs),
        Node::Binary { op, lhs, rhs } => l.lower_binary(op, lhs, rhs)?,
        Node::Ternary { operands, .. } if ty.element() == Type::F32 => l.run(Opcode::Fma, operands),
        Node::Ternary { operands, .. } => l.run(Opcode::Dfma, operands),
        _ => return None,
    };
    Some(l.retype(register, ty))
}

struct SpuLowerer<'l, 'a> {
    lowerer: &'l mut Lowerer<'a>,
    floats: Floats,
}

impl<'a> Deref for SpuLowerer<'_, 'a> {
    type Target = Lowerer<'a>;

    fn deref(&self) -> &Lowerer<'a> {
        self.lowerer
    }
}

impl<'a> DerefMut for SpuLowerer<'_, 'a> {
    fn deref_mut(&mut self) -> &mut Lowerer<'a> {
        self.lowerer
    }
}

impl SpuLowerer<'_, '_> {
    /// One instruction, on registers of any type.
    #[track_caller]
    fn run<const COUNT: usize>(&mut self, opcode: Opcode, operands: [Val; COUNT]) -> Val {
        node::add(self, Operation::Instruction(opcode), &operands, QUAD)
    }

    /// One whose second operand is the same word in every lane.
    #[track_caller]
    fn run_with(&mut self, opcode: Opcode, operand: Val, word: i32) -> Val {
        let words = self.in_every_lane(u32::BITS, word as u64);
        self.run(opcode, [operand, words])
    }

    fn in_every_lane(&mut self, lane_bits: u32, value: u64) -> Val {
        self.literal(QUAD, repeated(value, lane_bits))
    }

    #[track_caller]
    fn retype(&mut self, register: Val, ty: Type) -> Val {
        let (held_as, source) = (self.register_type(ty), node::source(self.dag, register.node));
        match [register.node, source].into_iter().find(|&id| self.dag.ty(id) == held_as) {
            Some(node) => Val { node, ty },
            None => node::add(self, Operation::Retype, &[register], held_as).retyped(ty),
        }
    }
}
