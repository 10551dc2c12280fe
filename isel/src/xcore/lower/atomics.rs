//! Atomic accesses, as plain ones under one lock in software.
//!
//! The threads of a tile see memory in one order, so only a load of at most a word needs nothing.

use sedge_ir::{Access, Align, AtomicOp, BinaryOp, IntCond, Type};
use sedge_isa::xcore::Opcode;

use crate::Routine;
use crate::dag::Node;
use crate::lower::{Lowerer, Val};
use crate::xcore::node::instruction;

pub fn under_lock(lowerer: &mut Lowerer<'_>, node: Node<Val>, ty: Type) -> Val {
    let thread = instruction(lowerer, Opcode::GetId, &[]);
    lowerer.call_procedure(Routine::AtomicLock, &[thread]);
    let plain = |access| Access { ordering: None, volatile: true, ..access };
    let result = match node {
        Node::Load { address, access, .. } => lowerer.load(ty, address, plain(access)),
        Node::Store { address, value, narrow, access } => {
            lowerer.emit(Node::Store { address, value, narrow, access: plain(access) }, ty)
        }
        Node::AtomicUpdate { op, address, value, bytes, .. } => {
            change(lowerer, address, bytes, |lowerer, old| update(lowerer, op, old, value.retyped(old.ty)))
        }
        Node::CompareExchange { address, expected, replacement, bytes, .. } => {
            change(lowerer, address, bytes, |lowerer, old| {
                let matches = lowerer.compare(IntCond::Eq, old, expected.retyped(old.ty));
                lowerer.select(matches, replacement.retyped(old.ty), old)
            })
        }
        _ => unreachable!("{node:?} is not atomic"),
    };
    lowerer.call_procedure(Routine::AtomicUnlock, &[thread]);
    result
}

/// Gives the old value.
fn change(
    lowerer: &mut Lowerer<'_>,
    address: Val,
    bytes: u8,
    new: impl FnOnce(&mut Lowerer<'_>, Val) -> Val,
) -> Val {
    let access = Access { volatile: true, ..Access::plain(Align::dividing(bytes.into())) };
    let old = lowerer.load(Type::int(u32::from(bytes) * u8::BITS), address, access);
    let new = new(lowerer, old);
    lowerer.store(address, new, access);
    old
}

fn update(lowerer: &mut Lowerer<'_>, op: AtomicOp, old: Val, value: Val) -> Val {
    let binary = match op {
        AtomicOp::Exchange => return value,
        AtomicOp::Add => BinaryOp::Add,
        AtomicOp::Sub => BinaryOp::Sub,
        AtomicOp::And | AtomicOp::Nand => BinaryOp::And,
        AtomicOp::Or => BinaryOp::Or,
        AtomicOp::Xor => BinaryOp::Xor,
        AtomicOp::SMin => BinaryOp::SMin,
        AtomicOp::SMax => BinaryOp::SMax,
        AtomicOp::UMin => BinaryOp::UMin,
        AtomicOp::UMax => BinaryOp::UMax,
    };
    let result = lowerer.binary(binary, old, value);
    if op == AtomicOp::Nand { lowerer.not(result) } else { result }
}
