//! The values that a running program computes, with their unspecified bits.

use std::slice;

use super::Int;
use crate::{ByteOrder, DataLayout, Type};

/// A scalar, or one lane of a vector. Floats and pointers are held as their bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lane {
    pub bits: Int,
    /// Set where another target may have another bit.
    pub unspecified: Int,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    Scalar(Lane),
    Vector(Box<[Lane]>),
}

impl Lane {
    #[inline]
    pub fn exact(bits: Int) -> Lane {
        Lane { unspecified: Int::zero(bits.width()), bits }
    }

    pub fn any(width: u32) -> Lane {
        Lane { bits: Int::zero(width), unspecified: Int::ones(width) }
    }

    pub(super) fn flag(set: bool) -> Lane {
        Lane::exact(Int::new(1, set.into()))
    }

    #[inline]
    pub fn width(&self) -> u32 {
        self.bits.width()
    }

    #[inline]
    pub fn is_exact(&self) -> bool {
        self.unspecified.is_zero()
    }

    /// Keeps the bits, but makes all of them unspecified unless `trusted`.
    #[inline]
    pub(super) fn only_if(mut self, trusted: bool) -> Lane {
        if !trusted {
            self.unspecified = Int::ones(self.width());
        }
        self
    }

    /// Applies an operation that only moves, copies or clears bits.
    #[inline]
    pub(super) fn rearrange(&self, operation: impl Fn(&Int) -> Int) -> Lane {
        Lane { bits: operation(&self.bits), unspecified: operation(&self.unspecified) }
    }

    pub(super) fn resize(&self, width: u32) -> Lane {
        self.rearrange(|bits| bits.resize(width))
    }

    /// `self` in the high bits, and `low` below it.
    pub(super) fn concat(&self, low: &Lane) -> Lane {
        let width = self.width() + low.width();
        let join = |high: &Int, low: &Int| &high.resize(width).shl(low.width()) | &low.resize(width);
        Lane { bits: join(&self.bits, &low.bits), unspecified: join(&self.unspecified, &low.unspecified) }
    }

    /// The `width` bits from `start` up.
    pub(super) fn field(&self, start: u32, width: u32) -> Lane {
        self.rearrange(|bits| bits.lshr(start).resize(width))
    }

    /// The bits that are 1 on every target.
    pub(super) fn known_ones(&self) -> Int {
        &self.bits & &!&self.unspecified
    }

    /// The bits that are 1 on some target.
    pub(super) fn possible_ones(&self) -> Int {
        &self.bits | &self.unspecified
    }
}

impl Datum {
    /// A scalar of `width` bits: an integer, a pointer, or the bits of a float.
    #[inline]
    pub fn scalar(width: u32, bits: u128) -> Datum {
        Datum::Scalar(Lane::exact(Int::new(width, bits)))
    }

    #[inline]
    pub fn pointer(layout: DataLayout, address: u64) -> Datum {
        Datum::scalar(layout.pointer_bits, address.into())
    }

    /// A value with the shape of `ty`, whose lanes are made in order.
    #[inline]
    pub fn from_lanes(ty: Type, mut lane: impl FnMut(usize) -> Lane) -> Datum {
        if ty.is_vector() {
            Datum::Vector((0..ty.lanes() as usize).map(lane).collect())
        } else {
            Datum::Scalar(lane(0))
        }
    }

    /// A scalar has one lane.
    #[inline]
    pub fn lanes(&self) -> &[Lane] {
        match self {
            Datum::Scalar(lane) => slice::from_ref(lane),
            Datum::Vector(lanes) => lanes,
        }
    }

    /// The low 64 bits of a scalar, zero-extended.
    #[inline]
    pub fn low_u64(&self) -> u64 {
        self.lanes()[0].bits.low_u64()
    }

    pub fn is_exact(&self) -> bool {
        self.lanes().iter().all(Lane::is_exact)
    }

    /// Whether the lanes are as many and as wide as those of `ty`.
    pub fn fits(&self, ty: Type, layout: DataLayout) -> bool {
        let width = layout.resolve(ty).element_bits();
        matches!(self, Datum::Vector(_)) == ty.is_vector()
            && self.lanes().len() == ty.lanes() as usize
            && self.lanes().iter().all(|lane| lane.width() == width && lane.unspecified.width() == width)
    }

    /// The integer that is stored as this value is. Lanes have no padding, and lane 0 comes first in
    /// memory, so it is lowest on a little-endian target and highest on a big-endian one.
    pub(super) fn pack(&self, order: ByteOrder) -> Lane {
        let (first, rest) = self.lanes().split_first().expect("a value has a lane");
        rest.iter().fold(first.clone(), |packed, lane| match order {
            ByteOrder::Little => lane.concat(&packed),
            ByteOrder::Big => packed.concat(lane),
        })
    }

    /// The inverse of [`Datum::pack`]. `ty` holds no pointers.
    pub(super) fn unpack(packed: Lane, ty: Type, order: ByteOrder) -> Datum {
        if !ty.is_vector() {
            return Datum::Scalar(packed);
        }
        Datum::from_lanes(ty, |index| {
            let place = match order {
                ByteOrder::Little => index as u32,
                ByteOrder::Big => ty.lanes() - 1 - index as u32,
            };
            packed.field(place * ty.element_bits(), ty.element_bits())
        })
    }
}
