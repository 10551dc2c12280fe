//! Addresses, and loads and stores of one, two or four lanes.

use sedge_ir::{Access, Align, BinaryOp, LoadHint, Ordering, space};

use super::{Selector, holes, literal};
use crate::dag::{Base, Node, NodeId};
use crate::ptx::inst::Operand;
use crate::ptx::node::{self, Operation};
use crate::ptx::print::slot_name;

/// A state space as a suffix, and a place in it.
pub struct Place {
    pub space: &'static str,
    pub base: Operand,
    pub offset: i32,
}

impl Place {
    /// As it is written, with its base in the first hole.
    pub fn syntax(&self) -> String {
        if self.offset == 0 { "[$0]".into() } else { format!("[$0+{}]", self.offset) }
    }
}

fn suffix(space: u8) -> &'static str {
    match space {
        space::GLOBAL => ".global",
        space::SHARED => ".shared",
        space::CONSTANT => ".const",
        space::LOCAL => ".local",
        _ => "",
    }
}

impl Selector<'_> {
    /// The name of the variable or the slot that a wrapper holds.
    pub(super) fn variable(&self, address: NodeId) -> Operand {
        match self.dag[address] {
            Node::Address { base: Base::Slot(slot), .. } => literal(slot_name(slot)),
            Node::Address { base, .. } if let Some(callee) = base.callee() => Operand::Symbol(callee),
            node => unreachable!("{node:?} is no variable"),
        }
    }

    pub(super) fn cast_space(&mut self, id: NodeId, space: u8, to_generic: bool, operand: NodeId) {
        let (direction, operand) = (if to_generic { "" } else { ".to" }, self.register(operand));
        self.define(id, &format!("cvta{direction}{}.u64", suffix(space)), [operand]);
    }

    /// An address as that of its own space, if it is a cast from one.
    pub(super) fn within_space(&self, address: NodeId) -> (&'static str, NodeId) {
        match self.dag[address] {
            Node::CastSpace { space, to_generic: true, operand } => (suffix(space), operand),
            _ => ("", address),
        }
    }

    pub(super) fn place(&mut self, address: NodeId) -> Place {
        let (space, own) = self.within_space(address);
        let (base, offset) = match self.dag[own] {
            Node::Binary { op: BinaryOp::Add, lhs, rhs }
                if let Some(Ok(offset)) = self.dag.signed_constant(rhs).map(i32::try_from) =>
            {
                (lhs, offset)
            }
            _ => (own, 0),
        };
        let base = match node::view(self.dag, base) {
            Some((Operation::Wrapper, &[name])) if !space.is_empty() => self.variable(name),
            _ => self.register(base),
        };
        Place { space, base, offset }
    }

    pub(super) fn vector_access(&mut self, id: NodeId, operation: Operation, operands: &[NodeId]) {
        let plain = Access::plain(Align::BYTE);
        match operation {
            Operation::LoadVector { bytes, is_volatile: volatile, hint } => {
                self.load(&self.results(id), operands[0], Some(bytes), Access { volatile, hint, ..plain });
            }
            Operation::StoreVector { bytes, is_volatile: volatile } => {
                self.store(&operands[1..], operands[0], Some(bytes), Access { volatile, ..plain });
            }
            _ => unreachable!("{operation:?} is no access"),
        }
    }

    pub(super) fn load(&mut self, lanes: &[NodeId], address: NodeId, narrow: Option<u8>, access: Access) {
        let place = self.place(address);
        let mnemonic = match access.hint {
            LoadHint::None => format!("ld{}{}", self.qualifiers(access, &place, ".acquire.sys"), place.space),
            LoadHint::ReadOnly => "ld.global.nc".into(),
            LoadHint::Uniform => "ldu.global".into(),
        };
        self.load_lanes(&mnemonic, lanes, narrow, place);
    }

    pub(super) fn store(&mut self, lanes: &[NodeId], address: NodeId, narrow: Option<u8>, access: Access) {
        let place = self.place(address);
        let mnemonic = format!("st{}{}", self.qualifiers(access, &place, ".release.sys"), place.space);
        self.store_lanes(&mnemonic, lanes, narrow, place);
    }

    /// `ordered` is for an atomic access that is more than relaxed.
    fn qualifiers(&mut self, access: Access, place: &Place, ordered: &'static str) -> &'static str {
        match access.ordering {
            // No other thread can change these spaces, and they have no such qualifier.
            _ if [space::LOCAL, space::CONSTANT].map(suffix).contains(&place.space) => "",
            None if access.volatile => ".volatile",
            None => "",
            Some(Ordering::Relaxed) => ".relaxed.sys",
            Some(ordering) => {
                self.fence_if_sequential(ordering);
                ordered
            }
        }
    }

    pub(super) fn load_lanes(&mut self, mnemonic: &str, lanes: &[NodeId], narrow: Option<u8>, place: Place) {
        let (shape, list) = self.shape_of(lanes, narrow);
        let text = format!("{mnemonic}{shape} {list}, {};", place.syntax());
        let lanes: Vec<_> = lanes.iter().map(|&lane| self.result(lane)).collect();
        self.put_text(text, [place.base].into_iter().chain(lanes));
    }

    pub(super) fn store_lanes(&mut self, mnemonic: &str, lanes: &[NodeId], narrow: Option<u8>, place: Place) {
        let (shape, list) = self.shape_of(lanes, narrow);
        let text = format!("{mnemonic}{shape} {}, {list};", place.syntax());
        let lanes: Vec<_> = lanes.iter().map(|&lane| self.operand(lane)).collect();
        self.put_text(text, [place.base].into_iter().chain(lanes));
    }

    /// The suffixes for some lanes, and their holes, which follow that of the address.
    fn shape_of(&self, lanes: &[NodeId], narrow: Option<u8>) -> (String, String) {
        let ty = self.dag.ty(lanes[0]);
        let (kind, bits) =
            (if ty.is_float() { 'f' } else { 'u' }, narrow.map_or(ty.bytes(), u32::from) * u8::BITS);
        match lanes.len() {
            1 => (format!(".{kind}{bits}"), holes(1, 1)),
            count => (format!(".v{count}.{kind}{bits}"), format!("{{{}}}", holes(1, count))),
        }
    }
}
