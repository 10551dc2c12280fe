//! Vector operations on x86-64.
//!
//! An operation that is one instruction stays as it is, and [`instructions`] names that instruction
//! for selection. So do those that make vectors from scalars, since combines look through them. The
//! rest become short sequences here, or else fall back on the expansions that all targets share.

mod arithmetic;
mod compare;
mod convert;
pub mod instructions;
mod masks;
mod shifts;
mod shuffle;

use std::ops::{Deref, DerefMut};

use sedge_ir::{ConvertOp, TernaryOp, Type};

use super::inst::Sse;
use super::{Features, X86Node};
use crate::dag::{Node, NodeId};
use crate::lower::{Lowerer, Val};
use crate::target::Action;
use crate::vector::without_cast;

pub const BYTES: Type = Type::I8.by(16);
pub const WORDS: Type = Type::I16.by(8);
pub const DWORDS: Type = Type::I32.by(4);
pub const QWORDS: Type = Type::I64.by(2);

pub fn action(features: Features, node: &Node<Val>, ty: Type) -> Action {
    let is_legal = match *node {
        Node::Unary { op, .. } => instructions::unary(features, op, ty).is_some(),
        Node::Binary { op, .. } => instructions::binary(features, op, ty).is_some(),
        Node::Ternary { op, .. } => op == TernaryOp::Fma && features.fma,
        Node::Select { cond, .. } => !cond.ty.is_vector(),
        Node::Convert { op, operand } => op == ConvertOp::Bitcast && ty.is_vector() && operand.ty.is_vector(),
        Node::InsertLane { .. } => instructions::insert(features, ty).is_some(),
        Node::IntCompare { .. } | Node::FloatCompare { .. } | Node::Overflows { .. } => false,
        Node::Shuffle { .. } | Node::Reduce { .. } => false,
        _ => true,
    };
    if is_legal { Action::Legal } else { Action::Custom }
}

pub fn lower(features: Features, lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
    let mut v = VectorLowerer { lowerer, features };
    match node {
        Node::Convert { op, operand } => v.lower_conversion(op, operand, ty),
        Node::Reduce { op, vector } => v.lower_reduction(op, vector),
        Node::IntCompare { cond, lhs, rhs } if v.is_legal(lhs.ty) => {
            let lanes = v.compare_lanes(cond, lhs, rhs);
            Some(v.mask(lanes))
        }
        Node::FloatCompare { cond, lhs, rhs } if v.is_legal(lhs.ty) => v.lower_float_compare(cond, lhs, rhs),
        _ if !v.is_legal(ty) => None,
        Node::Unary { op, operand } => v.lower_unary(op, operand),
        Node::Binary { op, lhs, rhs } => v.lower_binary(op, lhs, rhs),
        Node::Select { cond, if_true, if_false } => Some(v.lower_select(cond, if_true, if_false)),
        Node::InsertLane { vector, index, scalar } => v.lower_insertion(vector, index, scalar),
        Node::Shuffle { lhs, rhs, order } => Some(v.lower_shuffle(lhs, rhs, order)),
        _ => None,
    }
}

pub fn pshufb(lowerer: &mut Lowerer<'_>, table: Val, indices: Val) -> Val {
    let [lhs, rhs] = [table, indices].map(|operand| without_cast(lowerer.dag, operand.node));
    X86Node::Binary { op: Sse::Pshufb, imm: 0, lhs, rhs }.add(lowerer, BYTES)
}

/// A lowerer that knows which extensions it may use.
struct VectorLowerer<'l, 'a> {
    lowerer: &'l mut Lowerer<'a>,
    features: Features,
}

impl<'a> Deref for VectorLowerer<'_, 'a> {
    type Target = Lowerer<'a>;

    fn deref(&self) -> &Lowerer<'a> {
        self.lowerer
    }
}

impl<'a> DerefMut for VectorLowerer<'_, 'a> {
    fn deref_mut(&mut self) -> &mut Lowerer<'a> {
        self.lowerer
    }
}

/// Single instructions. Each takes registers of any type, and gives one of type `ty`.
impl VectorLowerer<'_, '_> {
    #[track_caller]
    fn sse_unary(&mut self, op: Sse, imm: u8, operand: Val, ty: Type) -> Val {
        X86Node::Unary { op, imm, operand: self.source(operand) }.add(self, ty)
    }

    #[track_caller]
    fn sse(&mut self, op: Sse, lhs: Val, rhs: Val, ty: Type) -> Val {
        self.sse_with(op, 0, lhs, rhs, ty)
    }

    #[track_caller]
    fn sse_with(&mut self, op: Sse, imm: u8, lhs: Val, rhs: Val, ty: Type) -> Val {
        X86Node::Binary { op, imm, lhs: self.source(lhs), rhs: self.source(rhs) }.add(self, ty)
    }

    #[track_caller]
    fn sse_shift(&mut self, op: Sse, operand: Val, count: u32, ty: Type) -> Val {
        X86Node::Shift { op, count: count as u8, operand: self.source(operand) }.add(self, ty)
    }

    fn source(&self, value: Val) -> NodeId {
        without_cast(self.dag, value.node)
    }
}
