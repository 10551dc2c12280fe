//! Addresses in state spaces.
//!
//! Every access has a generic address. One that is a cast from some space is selected as an access to that
//! space, so lowering moves the cast out past the additions to it.

use sedge_ir::{BinaryOp, SymbolKind, space};

use crate::dag::{Base, Node};
use crate::lower::{Lowerer, Val};
use crate::ptx::SHAPE;
use crate::ptx::node::{self, Operation};

/// How many additions may lie between an access and a cast.
const MOST_DEPTH: u32 = 6;

/// The address of a symbol, a slot or a block, as the IR means it.
pub fn address(lowerer: &mut Lowerer<'_>, base: Base) -> Val {
    let held_in = match base {
        // Blocks are only numbered.
        Base::Code(_) => return lowerer.int(SHAPE.layout.address_type(), 0),
        Base::Defined(symbol) | Base::Imported(symbol) => match lowerer.module.symbols[symbol].kind {
            SymbolKind::Alias { target, offset } => {
                let start = address(lowerer, Base::Defined(target));
                return lowerer.binary_with(BinaryOp::Add, start, i64::from(offset) as u64);
            }
            SymbolKind::Function { .. } => return lowerer.address(base, 0),
            SymbolKind::Data(_) => {
                (lowerer.module.symbols[symbol].space == space::GENERIC).then_some(space::GLOBAL)
            }
        },
        Base::Slot(_) => Some(space::LOCAL),
        _ => return lowerer.address(base, 0),
    };
    let name = lowerer.address(base, 0);
    let own = node::add(lowerer, Operation::Wrapper, &[name], name.ty);
    held_in.map_or(own, |space| cast(lowerer, space, true, own))
}

pub fn cast(lowerer: &mut Lowerer<'_>, space: u8, to_generic: bool, operand: Val) -> Val {
    match within_space(lowerer, operand, if to_generic { 0 } else { MOST_DEPTH }) {
        Some((known, own)) if known == space && !to_generic => own,
        _ => lowerer.add(Node::CastSpace { space, to_generic, operand }, operand.ty),
    }
}

/// The same address as a cast from its space, if that can be seen, and the space.
pub fn inferred(lowerer: &mut Lowerer<'_>, address: Val) -> (Val, u8) {
    match within_space(lowerer, address, MOST_DEPTH) {
        Some((space, own)) => (cast(lowerer, space, true, own), space),
        None => (address, space::GENERIC),
    }
}

/// The same address, which the program has promised to be in global memory.
pub fn known_global(lowerer: &mut Lowerer<'_>, address: Val) -> Val {
    let own = cast(lowerer, space::GLOBAL, false, address);
    cast(lowerer, space::GLOBAL, true, own)
}

/// The same address, with its space hidden if that is the constant one. No instruction may even name a write there.
pub fn writable(lowerer: &mut Lowerer<'_>, address: Val) -> Val {
    match within_space(lowerer, address, MOST_DEPTH) {
        Some((space::CONSTANT, _)) => cast(lowerer, space::GENERIC, true, address),
        _ => address,
    }
}

fn within_space(lowerer: &mut Lowerer<'_>, address: Val, depth: u32) -> Option<(u8, Val)> {
    match lowerer.view(address) {
        Node::CastSpace { space, to_generic: true, operand } if space != space::GENERIC => {
            Some((space, operand))
        }
        Node::Binary { op: BinaryOp::Add, lhs, rhs } if depth > 0 => {
            [(lhs, rhs), (rhs, lhs)].into_iter().find_map(|(pointer, offset)| {
                let (space, own) = within_space(lowerer, pointer, depth - 1)?;
                Some((space, lowerer.binary(BinaryOp::Add, own, offset)))
            })
        }
        _ => None,
    }
}
