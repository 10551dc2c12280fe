//! Vector operations with NEON.
//!
//! An operation that is one instruction stays as it is, and [`instructions`] names that instruction for
//! selection. The rest become short sequences here, or else fall back on the expansions that all targets share.

mod arithmetic;
mod convert;
pub mod instructions;
mod masks;
mod shuffle;

use sedge_ir::{ConvertOp, TernaryOp, Type};
use sedge_isa::aarch64::{Opcode, Size};
use smallvec::SmallVec;

use super::AArch64Node;
use super::inst::Form;
use crate::dag::Node;
use crate::lower::{Lowerer, Val};
use crate::target::Action;
use crate::target_node::TargetNode;
use crate::vector::without_cast;

const BYTES: Type = Type::I8.by(16);

pub fn action(node: &Node<Val>, ty: Type) -> Action {
    let is_legal = match *node {
        Node::Unary { op, .. } => instructions::unary(op, ty).is_some(),
        Node::Binary { op, .. } => instructions::binary(op, ty).is_some(),
        Node::Ternary { op, .. } => op == TernaryOp::Fma,
        Node::Convert { op, operand } => op == ConvertOp::Bitcast && ty.is_vector() && operand.ty.is_vector(),
        Node::IntCompare { .. } | Node::FloatCompare { .. } | Node::Overflows { .. } => false,
        Node::Shuffle { .. } | Node::Reduce { .. } => false,
        _ => true,
    };
    if is_legal { Action::Legal } else { Action::Custom }
}

pub fn lower(lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
    match node {
        Node::Convert { op, operand } => convert::lower(lowerer, op, operand, ty),
        Node::Reduce { op, vector } => masks::reduce(lowerer, op, vector),
        Node::IntCompare { cond, lhs, rhs } if lowerer.is_legal(lhs.ty) => {
            let lanes = masks::compare_integers(lowerer, cond, lhs, rhs);
            Some(lowerer.mask(lanes))
        }
        Node::FloatCompare { cond, lhs, rhs } if lowerer.is_legal(lhs.ty) => {
            let lanes = masks::compare_floats(lowerer, cond, lhs, rhs);
            Some(lowerer.mask(lanes))
        }
        _ if !lowerer.is_legal(ty) => None,
        Node::Unary { op, operand } => arithmetic::unary(lowerer, op, operand),
        Node::Binary { op, lhs, rhs } => arithmetic::binary(lowerer, op, lhs, rhs),
        Node::Shuffle { lhs, rhs, order } => Some(shuffle::lower(lowerer, lhs, rhs, order)),
        _ => None,
    }
}

pub fn tbl(lowerer: &mut Lowerer<'_>, table: Val, indices: Val) -> Val {
    neon(lowerer, (Opcode::Tbl, Size::B), &[table, indices], BYTES)
}

/// One instruction on one or two registers of any type, which gives one of type `ty`.
#[track_caller]
fn neon(lowerer: &mut Lowerer<'_>, form: Form, operands: &[Val], ty: Type) -> Val {
    neon_with(lowerer, form, operands, 0, ty)
}

#[track_caller]
fn neon_with(
    lowerer: &mut Lowerer<'_>,
    (opcode, size): Form,
    operands: &[Val],
    immediate: u8,
    ty: Type,
) -> Val {
    let sources: SmallVec<[_; 2]> =
        operands.iter().map(|operand| without_cast(lowerer.dag, operand.node)).collect();
    let operands = lowerer.dag.add_list(&sources);
    lowerer.add(Node::Target(TargetNode::AArch64(AArch64Node { opcode, size, immediate, operands })), ty)
}

/// The legal vector with lanes of this type.
fn register_of(lane: Type) -> Type {
    lane.by(BYTES.bits() / lane.bits())
}
