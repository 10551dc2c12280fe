//! Atomic accesses, as plain ones under one lock in software.
//!
//! The threads of a tile see memory in one order, so only a load of at most a word needs nothing.

use sedge_ir::{Access, Type};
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
        _ => lowerer.expand_operation(node, ty),
    };
    lowerer.call_procedure(Routine::AtomicUnlock, &[thread]);
    result
}
