//! Which operations PTX has, and the custom lowering of the others.

mod calls;
mod memory;
mod spaces;
mod text;

use sedge_ir::BinaryOp::{self, *};
use sedge_ir::{ConvertOp, FloatCond, IntCond, TernaryOp, Type, UnaryOp, space};

pub use self::spaces::address;
pub use self::text::{intrinsic, pass_on};
use crate::dag::Node;
use crate::lower::{Lowerer, Val};
use crate::target::Action;

pub fn action(node: &Node<Val>, ty: Type) -> Action {
    match *node {
        Node::Load { .. } | Node::Store { .. } => Action::Custom,
        _ if ty.is_vector() || ty.bits() > u64::BITS => Action::Expand,
        Node::AtomicUpdate { .. } | Node::CompareExchange { .. } => Action::Custom,
        Node::CastSpace { .. } | Node::Alloca { .. } | Node::VaStart { .. } => Action::Custom,
        Node::Convert { op: ConvertOp::FloatToSigned | ConvertOp::FloatToUnsigned, .. } => Action::Custom,
        Node::Binary { op, .. } => binary(op, ty),
        Node::Unary { op, .. } => unary(op, ty),
        Node::Ternary { .. } if ty == Type::I16 => Action::Expand,
        Node::Ternary { .. } if ty == Type::I64 => Action::Custom,
        Node::SignExtendFrom { bits, .. } if !matches!(bits, 8 | 16 | 32) => Action::Expand,
        Node::Overflows { .. } | Node::VaCopy { .. } | Node::VaArg { .. } => Action::Expand,
        _ => Action::Legal,
    }
}

fn binary(op: BinaryOp, ty: Type) -> Action {
    match op {
        RotateLeft | RotateRight if ty != Type::I32 => Action::Expand,
        FMin | FMax if ty == Type::F64 => Action::Expand,
        SAddSat | UAddSat | SSubSat | USubSat | CopySign => Action::Expand,
        Shl | LShr | AShr => Action::Custom,
        _ => Action::Legal,
    }
}

fn unary(op: UnaryOp, ty: Type) -> Action {
    use UnaryOp::*;
    match op {
        // The instructions may change a NaN in other ways.
        FNeg | FAbs => Action::Expand,
        SwapBytes if ty != Type::I32 => Action::Expand,
        LeadingZeros | TrailingZeros | CountOnes | ReverseBits if ty == Type::I16 => {
            Action::Promote(Type::I32)
        }
        TrailingZeros => Action::Custom,
        _ => Action::Legal,
    }
}

pub fn lower(lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
    match node {
        Node::Load { .. } | Node::Store { .. } | Node::AtomicUpdate { .. } | Node::CompareExchange { .. } => {
            memory::lower(lowerer, node, ty)
        }
        _ if !lowerer.is_legal(ty) => None,
        Node::CastSpace { space, to_generic, operand } => {
            Some(spaces::cast(lowerer, space, to_generic, operand))
        }
        Node::Alloca { size, .. } if size.ty == ty => {
            let local = lowerer.legal(node, ty);
            Some(spaces::cast(lowerer, space::LOCAL, true, local))
        }
        Node::VaStart { list } => Some(calls::start_list(lowerer, list)),
        // A count that is too large is clamped, so any but a constant must be masked.
        Node::Binary { rhs, .. } => lowerer.constant(rhs).map(|_| lowerer.legal(node, ty)),
        Node::Unary { operand, .. } => {
            let reversed = lowerer.unary(UnaryOp::ReverseBits, operand);
            Some(lowerer.unary(UnaryOp::LeadingZeros, reversed))
        }
        Node::Ternary { op, operands } if lowerer.constant(operands[2]).is_none() => {
            Some(funnel_by_words(lowerer, op, operands))
        }
        Node::Convert { operand, .. } => {
            let saturated = lowerer.legal(node, ty);
            if operand.ty == Type::F32 && ty != Type::I64 {
                return Some(saturated);
            }
            // The other forms turn a NaN into the top bit.
            let (is_nan, zero) =
                (lowerer.compare_floats(FloatCond::Unordered, operand, operand), lowerer.int(ty, 0));
            Some(lowerer.select(is_nan, zero, saturated))
        }
        _ => None,
    }
}

/// Of the four words, three reach the result, and each half of that is a funnel shift of two of them.
fn funnel_by_words(lowerer: &mut Lowerer<'_>, op: TernaryOp, [high, low, count]: [Val; 3]) -> Val {
    const WORD_BITS: u64 = u32::BITS as u64;
    let words = [(high, WORD_BITS), (high, 0), (low, WORD_BITS), (low, 0)].map(|(value, shift)| {
        let shifted = lowerer.binary_with(LShr, value, shift);
        lowerer.resize(shifted, Type::I32)
    });
    let count = lowerer.resize(count, Type::I32);
    let whole_word = lowerer.binary_with(And, count, WORD_BITS);
    let cond = if op == TernaryOp::FunnelShl { IntCond::Eq } else { IntCond::Ne };
    let takes_upper = lowerer.compare_with(cond, whole_word, 0);
    let kept = [0, 1, 2].map(|index| lowerer.select(takes_upper, words[index], words[index + 1]));
    let [upper, lower] = [0, 1].map(|index| {
        let word =
            lowerer.emit(Node::Ternary { op, operands: [kept[index], kept[index + 1], count] }, Type::I32);
        lowerer.resize(word, Type::I64)
    });
    let upper = lowerer.binary_with(Shl, upper, WORD_BITS);
    lowerer.binary(Or, upper, lower)
}
