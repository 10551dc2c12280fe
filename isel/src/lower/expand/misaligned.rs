//! An access below its natural alignment, as two of half the size. Each may be split again.

use sedge_ir::{Access, BinaryOp, ByteOrder, Type};

use crate::lower::{Lowerer, Val, integers_like};

impl Lowerer<'_> {
    pub(super) fn load_by_halves(
        &mut self,
        ty: Type,
        address: Val,
        narrow: Option<u8>,
        access: Access,
    ) -> Val {
        let (half, offsets) = self.halves_in_memory(ty, narrow);
        let [low, high] = offsets.map(|offset| {
            let part = self.load_at(half, address, offset, access);
            self.resize(part, integers_like(ty))
        });
        let high = self.binary_with(BinaryOp::Shl, high, half.bits().into());
        let whole = self.binary(BinaryOp::Or, low, high);
        self.bitcast(whole, ty)
    }

    pub(super) fn store_by_halves(
        &mut self,
        address: Val,
        value: Val,
        narrow: Option<u8>,
        access: Access,
    ) -> Val {
        let (half, offsets) = self.halves_in_memory(value.ty, narrow);
        let low = self.bitcast(value, integers_like(value.ty));
        let high = self.binary_with(BinaryOp::LShr, low, half.bits().into());
        let [_, last] = [(low, offsets[0]), (high, offsets[1])].map(|(part, offset)| {
            let part = self.resize(part, half);
            self.store_at(address, offset, part, access)
        });
        last
    }

    /// The type of a half, and the offsets of the low one and the high one.
    fn halves_in_memory(&self, ty: Type, narrow: Option<u8>) -> (Type, [u32; 2]) {
        let bytes = narrow.map_or(ty.bytes(), u32::from) / 2;
        let offsets = match self.shape.layout.byte_order {
            ByteOrder::Little => [0, bytes],
            ByteOrder::Big => [bytes, 0],
        };
        (Type::int(bytes * u8::BITS), offsets)
    }
}
