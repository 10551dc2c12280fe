//! Which operations Hexagon has, and the custom lowering of those that it nearly has.

use sedge_ir::{Access, BinaryOp, FloatCond, TernaryOp, Type};
use sedge_isa::hexagon::Opcode::*;

use super::intrinsics::{instruction, result_of};
use crate::dag::Node;
use crate::lower::{Lowerer, Val};
use crate::target::Action;

#[inline]
pub fn action(node: &Node<Val>, ty: Type) -> Action {
    let legal_if = |is_legal| if is_legal { Action::Legal } else { Action::Expand };
    let is_aligned =
        |narrow: Option<u8>, access: Access| access.align.bytes() >= narrow.map_or(ty.bytes(), u32::from);
    let by_routine = || Action::by_routine(node, ty);
    match *node {
        _ if ty.is_vector() || ty.bits() > u64::BITS => Action::Expand,
        Node::Load { narrow, access, .. } | Node::Store { narrow, access, .. } => {
            legal_if(is_aligned(narrow, access))
        }
        Node::Binary { op, .. } if op.can_trap() || op == BinaryOp::FDiv && ty == Type::F64 => by_routine(),
        Node::Binary { op, .. } => binary(op, ty),
        Node::Unary { op, .. } if op.is_float() => by_routine(),
        Node::Ternary { op: TernaryOp::Fma, .. } if ty == Type::F64 => by_routine(),
        Node::Ternary { .. } if ty == Type::I64 => Action::Expand,
        Node::Ternary { .. } => Action::Custom,
        Node::FloatCompare { cond, .. } => legal_if(!matches!(cond, FloatCond::ONe | FloatCond::UEq)),
        Node::Overflows { .. } | Node::VaStart { .. } | Node::VaCopy { .. } | Node::VaArg { .. } => {
            Action::Expand
        }
        _ => Action::Legal,
    }
}

fn binary(op: BinaryOp, ty: Type) -> Action {
    use BinaryOp::*;
    match op {
        SMulHigh | UMulHigh | SSubSat if ty == Type::I64 => Action::Expand,
        UAddSat | USubSat | FMin | FMax | CopySign => Action::Expand,
        RotateLeft | RotateRight | FDiv => Action::Custom,
        FMul if ty == Type::F64 => Action::Custom,
        _ => Action::Legal,
    }
}

pub fn lower(lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
    match node {
        Node::Binary { op: BinaryOp::FMul, lhs, rhs } => Some(multiply_doubles(lowerer, lhs, rhs)),
        Node::Binary { op: BinaryOp::FDiv, lhs, rhs } => Some(divide_singles(lowerer, lhs, rhs)),
        Node::Binary { rhs, .. } if lowerer.constant(rhs).is_some() => Some(lowerer.legal(node, ty)),
        Node::Binary { op, lhs, rhs } if ty == Type::I32 => {
            Some(funnel(lowerer, op == BinaryOp::RotateLeft, [lhs, lhs, rhs]))
        }
        Node::Ternary { op: TernaryOp::Fma, operands: [a, b, addend] } => {
            Some(instruction(lowerer, F2_sffma, &[addend, a, b], ty))
        }
        Node::Ternary { op, operands } => Some(funnel(lowerer, op == TernaryOp::FunnelShl, operands)),
        _ => None,
    }
}

/// Sums the products of the halves of the significands, after scaling a subnormal operand.
fn multiply_doubles(lowerer: &mut Lowerer<'_>, lhs: Val, rhs: Val) -> Val {
    let mut step = |opcode, operands: &[Val]| instruction(lowerer, opcode, operands, Type::F64);
    let (x, y) = (step(F2_dfmpyfix, &[lhs, rhs]), step(F2_dfmpyfix, &[rhs, lhs]));
    let lows = step(F2_dfmpyll, &[x, y]);
    let first_cross = step(F2_dfmpylh, &[lows, x, y]);
    let second_cross = step(F2_dfmpylh, &[first_cross, y, x]);
    step(F2_dfmpyhh, &[second_cross, x, y])
}

/// Refines an estimate of the reciprocal, and then the quotient, by Newton's method. Extreme operands are
/// scaled first, and the last step undoes that as it rounds.
fn divide_singles(lowerer: &mut Lowerer<'_>, lhs: Val, rhs: Val) -> Val {
    let (one, sign_bit) = (lowerer.float(Type::F32, 1.0), lowerer.sign_bit(Type::I32));
    let scale = result_of(lowerer, F2_sfrecipa, 1, &[lhs, rhs], Type::I32);
    let mut step = |opcode, operands: &[Val]| instruction(lowerer, opcode, operands, Type::F32);
    let (dividend, divisor) = (step(F2_sffixupn, &[lhs, rhs]), step(F2_sffixupd, &[lhs, rhs]));
    let estimate = step(F2_sfrecipa, &[lhs, rhs]);
    let error = step(F2_sffms_lib, &[one, divisor, estimate]);
    let reciprocal = step(F2_sffma_lib, &[estimate, error, estimate]);
    let error = step(F2_sffms_lib, &[one, divisor, reciprocal]);
    let closer = step(F2_sffma_lib, &[reciprocal, error, reciprocal]);

    let signed_zero = step(A2_andir, &[dividend, sign_bit]);
    let quotient = step(F2_sffma_lib, &[signed_zero, dividend, reciprocal]);
    let rest = step(F2_sffms_lib, &[dividend, divisor, quotient]);
    let quotient = step(F2_sffma_lib, &[quotient, rest, closer]);
    let rest = step(F2_sffms_lib, &[dividend, quotient, divisor]);
    step(F2_sffma_sc, &[quotient, rest, closer, scale])
}

/// Shifts the two words as a pair.
fn funnel(lowerer: &mut Lowerer<'_>, is_left: bool, [high, low, count]: [Val; 3]) -> Val {
    let both = instruction(lowerer, A2_combinew, &[high, low], Type::I64);
    let count = lowerer.binary_with(BinaryOp::And, count, (u32::BITS - 1).into());
    let count = lowerer.resize(count, Type::I64);
    let shifted = if is_left {
        let raised = lowerer.binary(BinaryOp::ShlUnchecked, both, count);
        lowerer.binary_with(BinaryOp::LShr, raised, u32::BITS.into())
    } else {
        lowerer.binary(BinaryOp::LShrUnchecked, both, count)
    };
    lowerer.resize(shifted, Type::I32)
}
