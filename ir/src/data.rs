//! The contents of global data, which take a size and a byte order only on a target.

use crate::{Align, Block, ByteOrder, DataLayout, Symbol, Type};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Data {
    /// Laid end to end, with no padding.
    pub items: Vec<DataItem>,
    pub align: Align,
    pub mutable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DataItem {
    Bytes(Box<[u8]>),
    Zeros(u64),
    /// An integer or a float of at most 64 bits, or a pointer, in the target's byte order.
    Scalar {
        ty: Type,
        bits: u64,
    },
    Pointer(Address),
    /// `to - from`, as an `i32` or an `i64`. Both are defined in this module.
    Difference {
        ty: Type,
        to: Address,
        from: Address,
    },
}

/// A place that is known once the module is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    Symbol { symbol: Symbol, offset: i32 },
    Block { function: Symbol, block: Block },
}

impl DataItem {
    pub fn size(&self, layout: DataLayout) -> u64 {
        match self {
            DataItem::Bytes(bytes) => bytes.len() as u64,
            DataItem::Zeros(count) => *count,
            DataItem::Scalar { ty, .. } | DataItem::Difference { ty, .. } => layout.size_of(*ty).into(),
            DataItem::Pointer(_) => layout.size_of(Type::PTR).into(),
        }
    }
}

impl Data {
    pub fn size(&self, layout: DataLayout) -> u64 {
        self.items.iter().fold(0, |size, item| size.saturating_add(item.size(layout)))
    }

    /// The items, each with its offset.
    pub fn placed_items(&self, layout: DataLayout) -> impl Iterator<Item = (u64, &DataItem)> {
        self.items.iter().scan(0, move |next, item| {
            let offset = *next;
            *next += item.size(layout);
            Some((offset, item))
        })
    }

    /// Writes all but the addresses into memory that is already zero.
    pub fn write_constants(&self, layout: DataLayout, memory: &mut [u8]) {
        for (offset, item) in self.placed_items(layout) {
            let place = &mut memory[offset as usize..][..item.size(layout) as usize];
            match item {
                DataItem::Bytes(bytes) => place.copy_from_slice(bytes),
                DataItem::Scalar { bits, .. } => layout.byte_order.write(*bits, place),
                DataItem::Zeros(_) | DataItem::Pointer(_) | DataItem::Difference { .. } => {}
            }
        }
    }
}

impl ByteOrder {
    /// Fills `place`, which has at most 8 bytes, with the low bytes of `bits`.
    pub fn write(self, bits: u64, place: &mut [u8]) {
        place.copy_from_slice(&bits.to_le_bytes()[..place.len()]);
        if self == ByteOrder::Big {
            place.reverse();
        }
    }
}
