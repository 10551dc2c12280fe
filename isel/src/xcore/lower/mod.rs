//! Which operations XCore has, and the custom lowering of the others.

mod atomics;
mod misaligned;
mod wide;

use sedge_ir::{BinaryOp, Type, UnaryOp};
use sedge_isa::xcore::BIT_POSITIONS;

use super::WORD_BYTES;
use super::abi::{self, WORD_ACCESS};
use crate::dag::{Base, Node};
use crate::lower::{Lowerer, Val};
use crate::target::Action;

/// Reads the two words after itself: the first into `sp[0]`, and the second as the place to jump to.
///
/// ```text
/// ldap r11, 5;  ldw r11, r11[0];  stw r11, sp[0];  ldap r11, 4;  ldw r11, r11[0];  bau r11
/// ```
const TRAMPOLINE: [u32; 3] = [0x0a3c_d805, 0xd804_56c0, 0x27fb_0a3c];

#[inline]
pub fn action(node: &Node<Val>, ty: Type) -> Action {
    match *node {
        _ if ty.is_vector() || ty.bits() > u64::BITS => Action::Expand,
        Node::AtomicUpdate { .. } | Node::CompareExchange { .. } => Action::Custom,
        Node::Store { access, .. } if access.ordering.is_some() => Action::Custom,
        Node::Load { access, .. } if access.ordering.is_some() && ty == Type::I64 => Action::Custom,
        Node::Binary { op, .. } if ty == Type::I64 && wide::covers(op) => Action::Custom,
        _ if ty == Type::I64 => Action::Expand,
        Node::Load { narrow, access, .. } | Node::Store { narrow, access, .. } => match narrow {
            None if access.align < WORD_ACCESS.align => Action::Custom,
            Some(bytes) if access.align.bytes() < bytes.into() => Action::Expand,
            _ => Action::Legal,
        },
        Node::Binary { op, .. } => binary(op),
        Node::Unary { op: UnaryOp::Abs | UnaryOp::CountOnes, .. } => Action::Expand,
        Node::SignExtendFrom { bits, .. } if !BIT_POSITIONS.contains(&bits.into()) => Action::Expand,
        Node::Ternary { .. } | Node::Overflows { .. } | Node::VaCopy { .. } | Node::VaArg { .. } => {
            Action::Expand
        }
        Node::Unary { op: UnaryOp::TrailingZeros, .. } => Action::Custom,
        Node::VaStart { .. } | Node::EntryStack | Node::InitTrampoline { .. } => Action::Custom,
        _ => Action::Legal,
    }
}

fn binary(op: BinaryOp) -> Action {
    use BinaryOp::*;
    match op {
        SMulHigh | UMulHigh => Action::Custom,
        RotateLeft | RotateRight | SMin | SMax | UMin | UMax => Action::Expand,
        SAddSat | UAddSat | SSubSat | USubSat => Action::Expand,
        _ => Action::Legal,
    }
}

pub fn lower(lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Option<Val> {
    match node {
        Node::AtomicUpdate { .. } | Node::CompareExchange { .. } => {
            Some(atomics::under_lock(lowerer, node, ty))
        }
        Node::Load { access, .. } | Node::Store { access, .. } if access.ordering.is_some() => {
            Some(atomics::under_lock(lowerer, node, ty))
        }
        Node::Load { address, access, .. } => misaligned::load(lowerer, address, access),
        Node::Store { address, value, access, .. } => misaligned::store(lowerer, address, value, access),
        Node::Binary { op, lhs, rhs } if ty == Type::I64 => wide::binary(lowerer, op, lhs, rhs),
        Node::Binary { op, lhs, rhs } => {
            Some(wide::product(lowerer, op == BinaryOp::SMulHigh, [lhs, rhs], None).1)
        }
        Node::Unary { operand, .. } => {
            let reversed = lowerer.unary(UnaryOp::ReverseBits, operand);
            Some(lowerer.unary(UnaryOp::LeadingZeros, reversed))
        }
        Node::VaStart { list } => Some(abi::start_list(lowerer, list)),
        Node::EntryStack => Some(lowerer.address(Base::IncomingArguments, 0)),
        Node::InitTrampoline { address, callee, chain } => {
            let code = TRAMPOLINE.map(|word| lowerer.int(Type::I32, word.into()));
            let words = code.into_iter().chain([chain, callee]).zip(0..);
            words
                .map(|(word, index)| lowerer.store_at(address, index * WORD_BYTES as u32, word, WORD_ACCESS))
                .last()
        }
        _ => None,
    }
}
