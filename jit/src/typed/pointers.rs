//! Addresses and references as parameters.

use std::fmt;
use std::marker::PhantomData;

use super::sealed::{self, Kind};
use crate::cells::Cell;
use crate::storage::Shape;
use crate::{Argument, Param, ParamType, Plain, Scalar, types};

/// A bare address on the target. It has no length and no lifetime, so on the host a function that takes
/// one has no safe call.
#[repr(transparent)]
pub struct Ptr<T> {
    address: u64,
    pointee: PhantomData<fn(T) -> T>,
}

impl<T> Ptr<T> {
    /// The pointer with this address.
    pub const fn new(address: u64) -> Ptr<T> {
        Ptr { address, pointee: PhantomData }
    }

    /// The address.
    pub const fn address(self) -> u64 {
        self.address
    }

    /// The same address as a pointer of the host.
    pub fn as_ptr(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.address as usize)
    }
}

impl<T> From<*const T> for Ptr<T> {
    fn from(pointer: *const T) -> Ptr<T> {
        Ptr::new(pointer.expose_provenance() as u64)
    }
}

impl<T> From<*mut T> for Ptr<T> {
    fn from(pointer: *mut T) -> Ptr<T> {
        pointer.cast_const().into()
    }
}

impl<T> Clone for Ptr<T> {
    fn clone(&self) -> Ptr<T> {
        *self
    }
}

impl<T> Copy for Ptr<T> {}

impl<T> PartialEq for Ptr<T> {
    fn eq(&self, other: &Ptr<T>) -> bool {
        self.address == other.address
    }
}

impl<T> Eq for Ptr<T> {}

impl<T> fmt::Debug for Ptr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ptr({:#x})", self.address)
    }
}

impl<T: 'static> ParamType for Ptr<T> {}
impl<T: 'static> Scalar for Ptr<T> {}

impl<T> sealed::ParamType for Ptr<T> {
    const PARAM: Param = Param::new(types::PTR);
    const KIND: Kind = Kind::Address;
}

impl<T> sealed::Scalar for Ptr<T> {
    fn from_cell(cell: Cell) -> Ptr<T> {
        Ptr::new(cell as u64)
    }
}

impl<T> sealed::Argument<Ptr<T>> for Ptr<T> {
    fn into_cell(self) -> Cell {
        self.address.into()
    }
}

/// A parameter that takes a `&T`. The function gets a `ptr`, which it must not write through or keep.
pub struct Ref<T>(PhantomData<fn(T) -> T>);

/// A parameter that takes a `&mut T`. The function gets a `ptr`, which it must not keep.
pub struct Mut<T>(PhantomData<fn(T) -> T>);

macro_rules! references {
    ($($name:ident takes $argument:ty, $as_pointer:ident, is_mutable: $is_mutable:literal;)*) => {$(
        impl<T: Plain> ParamType for $name<T> {}
        impl<T: Plain> Argument<$name<T>> for $argument {}

        impl<T: Plain> sealed::ParamType for $name<T> {
            const PARAM: Param = Param::new(types::PTR);
            const KIND: Kind = Kind::Reference { shape: Shape::of::<T>(1), is_mutable: $is_mutable };
        }

        impl<T: Plain> sealed::Argument<$name<T>> for $argument {
            fn into_cell(self) -> Cell {
                std::ptr::$as_pointer(self).expose_provenance() as Cell
            }
        }
    )*};
}

references! {
    Ref takes &T, from_ref, is_mutable: false;
    Mut takes &mut T, from_mut, is_mutable: true;
}
