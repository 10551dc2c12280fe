//! The run-time routine for each operation that a target may lack.

use sedge_ir::{BinaryOp, ConvertOp, TernaryOp, Type, UnaryOp};

use super::Val;
use crate::Routine::{self, *};
use crate::dag::Node;

/// `ty` is the type of the result.
pub fn routine_for(node: &Node<Val>, ty: Type) -> Option<Routine> {
    let routines = match *node {
        Node::Convert { op, operand } => return converting(op, operand.ty, ty),
        Node::Binary { op: BinaryOp::SDiv, .. } => [SDiv32, SDiv64],
        Node::Binary { op: BinaryOp::UDiv, .. } => [UDiv32, UDiv64],
        Node::Binary { op: BinaryOp::SRem, .. } => [SRem32, SRem64],
        Node::Binary { op: BinaryOp::URem, .. } => [URem32, URem64],
        Node::Binary { op: BinaryOp::FAdd, .. } => [FAddF, FAdd],
        Node::Binary { op: BinaryOp::FSub, .. } => [FSubF, FSub],
        Node::Binary { op: BinaryOp::FMul, .. } => [FMulF, FMul],
        Node::Binary { op: BinaryOp::FDiv, .. } => [FDivF, FDiv],
        Node::Unary { op: UnaryOp::Sqrt, .. } => [SqrtF, Sqrt],
        Node::Unary { op: UnaryOp::Floor, .. } => [FloorF, Floor],
        Node::Unary { op: UnaryOp::Ceil, .. } => [CeilF, Ceil],
        Node::Unary { op: UnaryOp::RoundToZero, .. } => [TruncF, Trunc],
        Node::Unary { op: UnaryOp::RoundToEven, .. } => [RintF, Rint],
        Node::Ternary { op: TernaryOp::Fma, .. } => [FmaF, Fma],
        _ => return None,
    };
    by_width(ty, routines)
}

pub fn by_width(ty: Type, [narrow, wide]: [Routine; 2]) -> Option<Routine> {
    match ty {
        Type::I32 | Type::F32 => Some(narrow),
        Type::I64 | Type::F64 => Some(wide),
        _ => None,
    }
}

fn converting(op: ConvertOp, from: Type, to: Type) -> Option<Routine> {
    use ConvertOp::*;
    let (int, float) = if from.is_float() { (to, from) } else { (from, to) };
    let routines = match (op, int) {
        (ConvertOp::FloatExtend, _) => [Routine::FloatExtend; 2],
        (ConvertOp::FloatTruncate, _) => [Routine::FloatTruncate; 2],
        (SignedToFloat, Type::I32) => [FromI32F, FromI32],
        (SignedToFloat, Type::I64) => [FromI64F, FromI64],
        (UnsignedToFloat, Type::I32) => [FromU32F, FromU32],
        (UnsignedToFloat, Type::I64) => [FromU64F, FromU64],
        (FloatToSigned | FloatToSignedUnchecked, Type::I32) => [ToI32F, ToI32],
        (FloatToSigned | FloatToSignedUnchecked, Type::I64) => [ToI64F, ToI64],
        (FloatToUnsigned | FloatToUnsignedUnchecked, Type::I32) => [ToU32F, ToU32],
        (FloatToUnsigned | FloatToUnsignedUnchecked, Type::I64) => [ToU64F, ToU64],
        _ => return None,
    };
    by_width(float, routines)
}
