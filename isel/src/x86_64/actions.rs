//! Which scalar operations x86-64 has, and the custom lowering of those that it nearly has.

use sedge_ir::{BinaryOp, ConvertOp, TernaryOp, Type, UnaryOp};

use super::inst::Sse;
use super::{Features, X86Node, variadic, vector};
use crate::dag::Node;
use crate::lower::{Lowerer, Val};
use crate::target::Action;
use crate::vector::covers;

#[inline]
pub fn action(features: Features, node: &Node<Val>, ty: Type) -> Action {
    let legal_if = |is_legal| if is_legal { Action::Legal } else { Action::Expand };
    match *node {
        Node::Load { .. } | Node::Store { .. } => Action::Legal,
        _ if covers(node, ty) => vector::action(features, node, ty),
        Node::Binary { op, .. } => binary(op),
        Node::Unary { op, .. } => unary(features, op, node, ty),
        Node::Ternary { op: TernaryOp::Fma, .. } if !features.fma => Action::by_routine(node, ty),
        Node::Convert { op, operand } => convert(op, operand.ty, ty),
        Node::SignExtendFrom { bits, .. } => legal_if(matches!(bits, 8 | 16)),
        Node::VaStart { .. } | Node::VaCopy { .. } | Node::VaArg { .. } => Action::Custom,
        _ => Action::Legal,
    }
}

fn binary(op: BinaryOp) -> Action {
    use BinaryOp::*;
    match op {
        SMin | SMax | UMin | UMax | SAddSat | UAddSat | SSubSat | USubSat => Action::Expand,
        FMin | FMax | FMinNum | FMaxNum => Action::Expand,
        CopySign | Mul => Action::Custom,
        _ => Action::Legal,
    }
}

fn unary(features: Features, op: UnaryOp, node: &Node<Val>, ty: Type) -> Action {
    use UnaryOp::*;
    match op {
        CountOnes if !features.popcnt => Action::Expand,
        ReverseBits => Action::Expand,
        FNeg | FAbs => Action::Custom,
        Floor | Ceil | RoundToZero | RoundToEven if !features.sse41 => Action::by_routine(node, ty),
        _ => Action::Legal,
    }
}

fn convert(op: ConvertOp, from: Type, to: Type) -> Action {
    use ConvertOp::*;
    match op {
        UnsignedToFloat if from == Type::I32 => Action::Promote(Type::I64),
        FloatToUnsignedUnchecked if to == Type::I32 => Action::Promote(Type::I64),
        UnsignedToFloat | FloatToUnsignedUnchecked | FloatToSigned | FloatToUnsigned => Action::Expand,
        _ => Action::Legal,
    }
}

pub fn lower(features: Features, lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
    let sign = || 1_u64 << (ty.bits() - 1);
    match node {
        _ if covers(&node, ty) => vector::lower(features, lowerer, node, ty),
        Node::Unary { op: UnaryOp::FNeg, operand } => Some(mask_float(lowerer, Sse::Xorps, operand, sign())),
        Node::Unary { op: UnaryOp::FAbs, operand } => Some(mask_float(lowerer, Sse::Andps, operand, !sign())),
        Node::Binary { op: BinaryOp::CopySign, lhs, rhs } => {
            let (magnitude, sign) =
                (lowerer.unary(UnaryOp::FAbs, lhs), mask_float(lowerer, Sse::Andps, rhs, sign()));
            Some(
                X86Node::Binary { op: Sse::Orps, imm: 0, lhs: magnitude.node, rhs: sign.node }
                    .add(lowerer, ty),
            )
        }
        Node::Binary { op: BinaryOp::Mul, lhs, rhs } if lowerer.is_legal(ty) => {
            Some(scale_by_addresses(lowerer, lhs, rhs).unwrap_or_else(|| lowerer.legal(node, ty)))
        }
        Node::VaStart { list } => variadic::start(lowerer, list),
        Node::VaCopy { destination, source } => Some(variadic::copy(lowerer, destination, source)),
        Node::VaArg { list } => Some(variadic::next(lowerer, list, ty)),
        _ => None,
    }
}

/// x * 24 -> (x * 3) << 3, which is a `lea` and a shift that an address can hold.
fn scale_by_addresses(lowerer: &mut Lowerer<'_>, value: Val, factor: Val) -> Option<Val> {
    let factor = lowerer.constant(factor)?;
    let shift = factor.trailing_zeros();
    ((1..=3).contains(&shift) && matches!(factor >> shift, 3 | 5 | 9)).then(|| {
        let odd = lowerer.binary_with(BinaryOp::Mul, value, factor >> shift);
        lowerer.binary_with(BinaryOp::Shl, odd, shift.into())
    })
}

/// Logic between a scalar float and a constant, without leaving the xmm registers.
fn mask_float(lowerer: &mut Lowerer<'_>, op: Sse, value: Val, mask: u64) -> Val {
    let mask = lowerer.literal(Type::I64.by(2), mask.into());
    X86Node::Binary { op, imm: 0, lhs: value.node, rhs: mask.node }.add(lowerer, value.ty)
}
