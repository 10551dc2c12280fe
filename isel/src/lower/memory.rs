//! Loads and stores, and how those of illegal types are divided.

use sedge_ir::{Access, BinaryOp, ByteOrder, Type};

use super::types::has_packed_lanes;
use super::{Form, Lowerer, Val, Vals};
use crate::dag::Node;

impl Lowerer<'_> {
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: Val, access: Access) -> Val {
        self.emit(Node::Load { address, narrow: None, access }, ty)
    }

    #[track_caller]
    pub fn store(&mut self, address: Val, value: Val, access: Access) -> Val {
        self.emit(Node::Store { address, value, narrow: None, access }, Type::UNIT)
    }

    #[track_caller]
    pub fn load_at(&mut self, ty: Type, start: Val, offset: u32, access: Access) -> Val {
        let (address, access) = self.at_offset(start, offset, access);
        self.load(ty, address, access)
    }

    #[track_caller]
    pub fn store_at(&mut self, start: Val, offset: u32, value: Val, access: Access) -> Val {
        let (address, access) = self.at_offset(start, offset, access);
        self.store(address, value, access)
    }

    #[track_caller]
    pub fn at_offset(&mut self, start: Val, offset: u32, access: Access) -> (Val, Access) {
        let address = self.binary_with(BinaryOp::Add, start, offset.into());
        (address, Access { align: access.align.at_offset(offset.into()), ..access })
    }

    /// Atomic instructions take only integer registers.
    pub(super) fn exchange_float(&mut self, exchange: Node<Val>, ty: Type) -> Val {
        let bits = Type::int(ty.bits());
        let exchange = exchange.map(|it| if it.ty == ty { self.bitcast(it, bits) } else { it });
        let old = self.emit(exchange, bits);
        self.bitcast(old, ty)
    }

    /// Stores a value in a new stack slot, and gives its address.
    pub(super) fn spill(&mut self, value: Val) -> Val {
        let align = self.shape.layout.natural_align(value.ty);
        let address = self.temporary(value.ty.bytes(), align);
        self.store(address, value, Access::plain(align));
        address
    }

    pub(super) fn load_illegal(&mut self, ty: Type, address: Val, access: Access) -> Val {
        match self.division_of(ty) {
            Division::Narrow(wide) => {
                self.emit(Node::Load { address, narrow: Some(ty.bytes() as u8), access }, wide)
            }
            Division::As(other) => {
                let value = self.load(other, address, access);
                if ty.is_vector() { self.bitcast(value, ty) } else { self.resize(value, ty) }
            }
            Division::Lanes => {
                let lane = |index| self.load_at(ty.element(), address, index * ty.element().bytes(), access);
                let lanes: Vals = (0..ty.lanes()).map(lane).collect();
                self.build_vector(&lanes)
            }
            Division::Two([(low, low_offset), (high, high_offset)]) => {
                let low = self.load_at(low, address, low_offset, access);
                let high = self.load_at(high, address, high_offset, access);
                if low.ty == high.ty {
                    return self.add_form(Node::Pair { low, high }, ty);
                }
                let (wide_low, high) =
                    (self.resize(low, self.register_type(ty)), self.resize(high, self.register_type(ty)));
                let high = self.binary_with(BinaryOp::Shl, high, low.ty.bits().into());
                self.binary(BinaryOp::Or, wide_low, high)
            }
        }
    }

    pub(super) fn store_illegal(&mut self, address: Val, value: Val, access: Access) -> Val {
        let ty = value.ty;
        match self.division_of(ty) {
            Division::Narrow(_) => {
                let store =
                    Node::Store { address, value: self.whole(value), narrow: Some(ty.bytes() as u8), access };
                self.emit(store, Type::UNIT)
            }
            Division::As(other) => {
                let value =
                    if ty.is_vector() { self.bitcast(value, other) } else { self.resize(value, other) };
                self.store(address, value, access)
            }
            Division::Lanes => {
                let lanes = self.lanes(value).into_iter().zip(0..);
                lanes.fold(value, |_, (lane, index)| {
                    self.store_at(address, index * lane.ty.bytes(), lane, access)
                })
            }
            Division::Two([(low_ty, low_offset), (high_ty, high_offset)]) => {
                let (low, high) = if low_ty == high_ty {
                    self.halves(value)
                } else {
                    let high = self.binary_with(BinaryOp::LShr, self.whole(value), low_ty.bits().into());
                    (self.resize(value, low_ty), self.resize(high, high_ty))
                };
                self.store_at(address, low_offset, low, access);
                self.store_at(address, high_offset, high, access)
            }
        }
    }

    fn division_of(&self, ty: Type) -> Division {
        let bits = ty.bits();
        match self.form(ty) {
            _ if has_packed_lanes(ty) => Division::As(Type::int(bits)),
            Form::Widened(_) if bits.is_power_of_two() => Division::As(Type::int(bits)),
            Form::Widened(_) | Form::Scalarized => Division::Lanes,
            Form::Split(half) => Division::Two([(half, 0), (half, half.bytes())]),
            _ if !bits.is_multiple_of(8) => Division::As(Type::int(bits.next_multiple_of(8))),
            Form::Promoted(wide) if bits.is_power_of_two() => Division::Narrow(wide),
            _ => {
                let low = Type::int(bits.next_power_of_two() / 2);
                let high = Type::int(bits - low.bits());
                match self.shape.layout.byte_order {
                    ByteOrder::Little => Division::Two([(low, 0), (high, low.bytes())]),
                    ByteOrder::Big => Division::Two([(low, high.bytes()), (high, 0)]),
                }
            }
        }
    }
}

/// How an access of an illegal type is made.
enum Division {
    /// Of some of the bytes of this register.
    Narrow(Type),
    /// As one of another type with the same bytes.
    As(Type),
    Lanes,
    /// As the low and the high part, each with its type and offset.
    Two([(Type, u32); 2]),
}
