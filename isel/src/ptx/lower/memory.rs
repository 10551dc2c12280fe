//! Loads, stores and atomics. Every access must be aligned to its whole size, or it is split.

use sedge_ir::{Access, AtomicOp, LoadHint, Type, space};

use super::spaces::{inferred, known_global, writable};
use crate::dag::Node;
use crate::lower::{Lowerer, Val, Vals};
use crate::ptx::node::{self, Operation};
use crate::ptx::params::{Piece, runs};

pub fn lower(lowerer: &mut Lowerer<'_>, mut node: Node<Val>, ty: Type) -> Option<Val> {
    if let Node::Store { address, .. }
    | Node::AtomicUpdate { address, .. }
    | Node::CompareExchange { address, .. } = &mut node
    {
        *address = writable(lowerer, *address);
    }
    match node {
        Node::Load { address, access, .. } if has_plain_lanes(ty) => {
            return Some(load_vector(lowerer, ty, address, access));
        }
        Node::Store { address, value, access, .. } if has_plain_lanes(value.ty) => {
            return store_vector(lowerer, address, value, access);
        }
        _ => {}
    }
    let subject = if let Node::Store { value, .. } = node { value.ty } else { ty };
    if !lowerer.is_legal(subject) {
        return None;
    }
    match &mut node {
        Node::Load { address, narrow, access } | Node::Store { address, narrow, access, .. } => {
            if access.align.bytes() < narrow.map_or(subject.bytes(), u32::from) {
                return None;
            }
            (*address, *access) = placed(lowerer, *address, *access);
        }
        Node::AtomicUpdate { address, .. } | Node::CompareExchange { address, .. } => {
            let (placed, space) = inferred(lowerer, *address);
            // No other thread sees local memory, and it has no atomics.
            if space == space::LOCAL {
                return None;
            }
            *address = placed;
        }
        _ => return None,
    }
    if let Node::AtomicUpdate { op: op @ AtomicOp::Sub, value, .. } = &mut node {
        (*op, *value) = (AtomicOp::Add, lowerer.negate(*value));
    }
    Some(lowerer.legal(node, ty))
}

/// Finds an access's space, and drops what means nothing there.
fn placed(lowerer: &mut Lowerer<'_>, address: Val, access: Access) -> (Val, Access) {
    match inferred(lowerer, address) {
        (address, space::GENERIC) if access.hint != LoadHint::None => {
            (known_global(lowerer, address), access)
        }
        (address, space::GENERIC | space::GLOBAL) => (address, access),
        (address, space::SHARED) => (address, Access { hint: LoadHint::None, ..access }),
        (address, _) => (address, Access { volatile: access.volatile, ..Access::plain(access.align) }),
    }
}

fn has_plain_lanes(ty: Type) -> bool {
    ty.is_vector() && matches!(ty.element_bits(), 8 | 16 | 32 | 64)
}

fn lanes_in_memory(vector: Type) -> Vec<Piece> {
    let ty = vector.element();
    (0..vector.lanes()).map(|index| Piece { offset: index * ty.bytes(), ty }).collect()
}

fn load_vector(lowerer: &mut Lowerer<'_>, ty: Type, start: Val, access: Access) -> Val {
    let (pieces, element, mut lanes) = (lanes_in_memory(ty), ty.element(), Vals::new());
    for run in runs(&pieces, access.align) {
        let (address, access) = lowerer.at_offset(start, pieces[run.start].offset, access);
        if run.len() == 1 {
            lanes.push(lowerer.load(element, address, access));
            continue;
        }
        let (address, Access { volatile, hint, .. }) = placed(lowerer, address, access);
        let load = Operation::LoadVector { bytes: element.bytes() as u8, is_volatile: volatile, hint };
        node::add(lowerer, load, &[address], Type::UNIT);
        lanes.extend(node::loaded_lanes(lowerer, element, run.len()));
    }
    lowerer.build_vector(&lanes)
}

fn store_vector(lowerer: &mut Lowerer<'_>, start: Val, vector: Val, access: Access) -> Option<Val> {
    let (pieces, lanes) = (lanes_in_memory(vector.ty), lowerer.lanes(vector));
    let stores = runs(&pieces, access.align).map(|run| {
        let (address, access) = lowerer.at_offset(start, pieces[run.start].offset, access);
        if let [lane] = lanes[run.clone()] {
            return lowerer.store(address, lane, access);
        }
        let (address, access) = placed(lowerer, address, access);
        let store =
            Operation::StoreVector { bytes: vector.ty.element().bytes() as u8, is_volatile: access.volatile };
        node::add(lowerer, store, &[&[address], &lanes[run]].concat(), Type::UNIT)
    });
    stores.reduce(|_, last| last)
}
