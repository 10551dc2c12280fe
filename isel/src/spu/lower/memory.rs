//! Loads and stores, made of whole quadwords.
//!
//! A load rotates its bytes into the preferred slot. A store reads its quadword, merges the value in and
//! writes it back, so the chain keeps stores that share a quadword apart.

use sedge_ir::{Access, BinaryOp, SymbolKind, Type};
use sedge_isa::spu::Opcode::*;

use super::SpuLowerer;
use crate::dag::{Base, Node};
use crate::lower::{Form, Val};
use crate::spu::constants::INSERTIONS;
use crate::spu::pattern::Pattern;
use crate::spu::{QUAD, QUAD_ALIGN, QUAD_BYTES, slot_of};

/// How many additions are searched for parts that leave an address's place in its quadword alone.
const MOST_DEPTH: u32 = 3;

/// Where an address is in its quadword: the sum of these, modulo 16.
#[derive(Clone, Copy)]
struct Offset {
    variable: Option<Val>,
    constant: u32,
}

impl SpuLowerer<'_, '_> {
    pub(super) fn lower_load(
        &mut self,
        ty: Type,
        address: Val,
        narrow: Option<u8>,
        access: Access,
    ) -> Option<Val> {
        if ty == Type::I128 {
            let halves = self.load(Type::I64.by(2), address, access);
            return Some(self.bitcast(halves, ty));
        }
        if self.form(ty) != Form::Legal {
            return None;
        }
        let bytes = narrow.map_or(ty.bytes(), u32::from);
        let offset = self.offset_in_quadword(address, access);
        let register = match offset.variable {
            None => self.load_from_known(address, offset.constant, bytes, access),
            Some(_) => {
                let mut quadword = self.read_quadword(address, 0, access);
                if access.align.bytes() < bytes {
                    let (next, ones) =
                        (self.read_quadword(address, QUAD_BYTES, access), self.signed(QUAD, -1));
                    let from_first = self.shifted_to(ones, offset);
                    quadword = self.run(Selb, [next, quadword, from_first]);
                }
                let count = self.offset_plus(offset, slot_of(bytes).wrapping_neg());
                self.run(Rotqby, [quadword, count])
            }
        };
        Some(self.retype(register, ty))
    }

    fn load_from_known(&mut self, address: Val, offset: u32, bytes: u32, access: Access) -> Val {
        let start = self.binary_with(BinaryOp::Sub, address, offset.into());
        let first = self.read_quadword(start, 0, access);
        let second =
            if offset + bytes > QUAD_BYTES { self.read_quadword(start, QUAD_BYTES, access) } else { first };
        self.shuffle_bytes([first, second], Pattern::default().moving(offset, slot_of(bytes), bytes))
    }

    pub(super) fn lower_store(
        &mut self,
        address: Val,
        value: Val,
        narrow: Option<u8>,
        access: Access,
    ) -> Option<Val> {
        if value.ty == Type::I128 {
            let halves = self.bitcast(value, Type::I64.by(2));
            return Some(self.store(address, halves, access));
        }
        if self.form(value.ty) != Form::Legal {
            return None;
        }
        let bytes = narrow.map_or(value.ty.bytes(), u32::from);
        let offset = self.offset_in_quadword(address, access);
        Some(match offset.variable {
            _ if self.fills_its_slot(address, bytes) || bytes == QUAD_BYTES && access.align >= QUAD_ALIGN => {
                let from_start = self.rotate_bytes(value, slot_of(bytes));
                self.write_quadword(address, from_start, access)
            }
            None => self.store_to_known(address, offset.constant, value, bytes, access),
            Some(variable) if access.align.bytes() >= bytes => {
                let mask = self.insertion_mask(bytes, variable, offset.constant);
                self.merge(address, access, |l, old| l.run(Shufb, [value, old, mask]))
            }
            Some(_) => self.store_straddling(address, offset, value, bytes, access),
        })
    }

    /// Each stack slot has its quadwords to itself, so a store to all of one has no neighbour to keep.
    fn fills_its_slot(&self, address: Val, bytes: u32) -> bool {
        matches!(self.dag[address.node],
            Node::Address { base: Base::Slot(slot), offset: 0 } if self.frame.slots[slot].0 <= bytes)
    }

    fn store_to_known(&mut self, address: Val, offset: u32, value: Val, bytes: u32, access: Access) -> Val {
        let start = self.binary_with(BinaryOp::Sub, address, offset.into());
        let in_first = bytes.min(QUAD_BYTES - offset);
        if in_first < bytes {
            let rest = Pattern::second().moving(slot_of(bytes) + in_first, 0, bytes - in_first);
            let next = self.binary_with(BinaryOp::Add, start, QUAD_BYTES.into());
            self.merge(next, access, |l, old| l.shuffle_bytes([value, old], rest));
        }
        let pattern = Pattern::second().moving(slot_of(bytes), offset, in_first);
        self.merge(start, access, |l, old| l.shuffle_bytes([value, old], pattern))
    }

    /// The second quadword is that of the last byte, so none is rewritten that the value does not touch.
    fn store_straddling(
        &mut self,
        address: Val,
        offset: Offset,
        value: Val,
        bytes: u32,
        access: Access,
    ) -> Val {
        let (slot, sum) = (self.int(Type::I32, slot_of(bytes).into()), self.offset_plus(offset, 0));
        let count = self.binary(BinaryOp::Sub, slot, sum);
        let rotated = self.run(Rotqby, [value, count]);
        let mask = self.literal(QUAD, u128::MAX << ((QUAD_BYTES - bytes) * u8::BITS));

        let in_first = self.shifted_to(mask, offset);
        self.merge(address, access, |l, old| l.run(Selb, [old, rotated, in_first]));
        let (size, within) = (self.int(Type::I32, QUAD_BYTES.into()), self.reduced(offset));
        let room = self.binary(BinaryOp::Sub, size, within);
        let in_second = self.run(Shlqby, [mask, room]);
        let last = self.binary_with(BinaryOp::Add, address, (bytes - 1).into());
        self.merge(last, access, |l, old| l.run(Selb, [old, rotated, in_second]))
    }

    pub(super) fn insertion_mask(&mut self, bytes: u32, variable: Val, constant: u32) -> Val {
        let (_, opcode) = INSERTIONS[bytes.ilog2() as usize];
        let displacement = self.int(Type::I32, constant.into());
        self.run(opcode, [displacement, variable])
    }

    fn merge(&mut self, address: Val, access: Access, change: impl FnOnce(&mut Self, Val) -> Val) -> Val {
        let old = self.read_quadword(address, 0, Access::plain(QUAD_ALIGN));
        let new = change(self, old);
        self.write_quadword(address, new, access)
    }

    /// Once lowered, an access is of the quadword that holds its address.
    fn read_quadword(&mut self, address: Val, further: u32, access: Access) -> Val {
        let address = self.binary_with(BinaryOp::Add, address, further.into());
        self.add(Node::Load { address, narrow: None, access: Access { align: QUAD_ALIGN, ..access } }, QUAD)
    }

    fn write_quadword(&mut self, address: Val, value: Val, access: Access) -> Val {
        let access = Access { align: QUAD_ALIGN, ..access };
        self.add(Node::Store { address, value, narrow: None, access }, Type::UNIT)
    }

    /// Shifts a register right, so that its first byte is at the offset.
    fn shifted_to(&mut self, register: Val, offset: Offset) -> Val {
        let within = self.reduced(offset);
        let count = self.negate(within);
        self.run(Rotqmby, [register, count])
    }

    fn reduced(&mut self, offset: Offset) -> Val {
        let sum = self.offset_plus(offset, 0);
        self.binary_with(BinaryOp::And, sum, (QUAD_BYTES - 1).into())
    }

    fn offset_plus(&mut self, Offset { variable, constant }: Offset, more: u32) -> Val {
        let constant = self.int(Type::I32, (constant.wrapping_add(more) % QUAD_BYTES).into());
        variable.map_or(constant, |variable| self.binary(BinaryOp::Add, variable, constant))
    }

    fn offset_in_quadword(&self, address: Val, access: Access) -> Offset {
        match access.align >= QUAD_ALIGN {
            true => Offset { variable: None, constant: 0 },
            false => self.offset_of(address, MOST_DEPTH),
        }
    }

    fn offset_of(&self, address: Val, depth: u32) -> Offset {
        let known = |constant: u32| Offset { variable: None, constant: constant % QUAD_BYTES };
        let unknown = Offset { variable: Some(address), constant: 0 };
        match self.view(address) {
            Node::Constant(bits) => known(bits as u32),
            Node::Address { base, offset } if self.is_aligned(base) => known(offset as u32),
            _ if self.known(address).possible.is_multiple_of(QUAD_BYTES.into()) => known(0),
            Node::Binary { op: BinaryOp::Add, lhs, rhs } if depth > 0 => {
                match (self.offset_of(lhs, depth - 1), self.offset_of(rhs, depth - 1)) {
                    (Offset { variable: Some(_), .. }, Offset { variable: Some(_), .. }) => unknown,
                    (a, b) => {
                        Offset { variable: a.variable.or(b.variable), ..known(a.constant + b.constant) }
                    }
                }
            }
            _ => unknown,
        }
    }

    /// The ABI aligns every variable to a quadword.
    fn is_aligned(&self, base: Base) -> bool {
        match base {
            Base::Defined(symbol) => matches!(self.module.symbols[symbol].kind, SymbolKind::Data(_)),
            Base::Slot(_) | Base::IncomingArguments | Base::OutgoingArguments => true,
            _ => false,
        }
    }
}
