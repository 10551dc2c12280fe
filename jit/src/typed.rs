//! The Rust types that stand for IR types in a signature such as `fn(u64, Mut<[i16; 2]>) -> f64`.

use std::marker::PhantomData;
use std::sync::Arc;

use crate::cells::Cell;
use crate::storage::{Shape, Storage};
use crate::{CValue, Param, Signature, Val, types};

/// What the public traits do, kept where other crates can neither call nor implement it.
pub(crate) mod sealed {
    use super::*;

    pub trait Parameter {
        const PARAM: Param;
        const KIND: Kind;

        /// Only a struct's is more than its `PARAM`.
        fn param() -> Param {
            Self::PARAM
        }
    }

    /// A parameter that is a value in Rust too, so that a closure can take it.
    pub trait Owned: super::Parameter + Sized {
        /// It must not be a struct.
        fn from_plain(cell: Cell) -> Self;
        fn from_val(value: &Val) -> Option<Self>;
    }

    /// What a caller must know about a parameter.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub enum Kind {
        Number,
        /// An address, which nothing vouches for.
        Address,
        /// A struct by value, which is a [`Val`] and never a cell.
        Struct,
        /// A reference to memory of the host.
        Reference {
            shape: Shape,
            is_mutable: bool,
        },
    }

    pub trait Scalar {
        fn from_cell(cell: Cell) -> Self;
    }

    pub trait Argument<P> {
        /// Sign-extended if the type is signed.
        fn into_cell(self) -> Cell;

        /// What a buffer holds. Its cell is then an address on the target.
        #[inline(always)]
        fn storage(&self) -> Option<Arc<Storage>> {
            None
        }

        /// The value of a struct. Its cell then means nothing.
        #[inline(always)]
        fn structure(&self) -> Option<Val> {
            None
        }
    }

    pub trait Results: Sized {
        const PARAMS: &[Param];
        fn read(cells: &[Cell]) -> Self;
        fn write(self, cells: &mut [Cell]);

        /// If so, only what follows has any meaning.
        const IS_STRUCT: bool = false;

        fn params() -> impl Iterator<Item = Param> {
            Self::PARAMS.iter().cloned()
        }

        fn from_vals(values: &[Val]) -> Option<Self> {
            let cell = |(value, param): (&Val, &Param)| value.to_cell(param.0.ty);
            Some(Self::read(&values.iter().zip(Self::PARAMS).map(cell).collect::<Vec<_>>()))
        }

        fn into_vals(self) -> Vec<Val> {
            let mut cells = vec![0; Self::PARAMS.len()];
            self.write(&mut cells);
            Self::PARAMS.iter().zip(cells).map(|(param, cell)| Val::read(param.0.ty, &[cell])).collect()
        }
    }

    pub trait FnType {
        const PARAMS: &[Param];
        const KINDS: &[Kind];
        const HAS_STRUCTS: bool;
        type Results: super::Results;
        fn params() -> impl Iterator<Item = Param>;
    }
}

use sealed::Kind;

/// A type that can be a parameter: a [`Scalar`], a [`Ref`], a [`Mut`] or a [`ByValue`].
pub trait Parameter: sealed::Parameter + 'static {}

/// `bool`, a Rust integer of fixed width, a float, or a [`Ptr`].
pub trait Scalar: Parameter + sealed::Scalar + sealed::Argument<Self> + Copy {}

/// A value that can be passed for a parameter of type `P`.
pub trait Argument<P>: sealed::Argument<P> {}

/// What a function can give: `()`, a [`Scalar`], a tuple of up to four of those, or a [`ByValue`].
pub trait Results: sealed::Results + 'static {}

/// A signature written as `fn(A, B) -> R`, with up to twelve parameters.
pub trait FnType: sealed::FnType + 'static {}

pub(crate) fn signature_of<S: FnType>() -> Signature {
    Signature::from_params(S::params(), <S::Results as sealed::Results>::params())
}

/// Plain data, which a [`Ref`], a [`Mut`] or a [`Buffer`](crate::Buffer) can bring to any target.
///
/// # Safety
/// The type must have no padding, and every pattern of bits must be a valid value.
pub unsafe trait Plain: Copy + 'static {
    /// The size of each number in it, if they all have one size. Only then can its byte order be changed.
    #[doc(hidden)]
    const NUMBER_SIZE: Option<usize> = None;
}

// SAFETY: an array adds no padding to its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const NUMBER_SIZE: Option<usize> = T::NUMBER_SIZE;
}

impl<T: Scalar> Argument<T> for T {}

impl<T: Scalar> sealed::Owned for T {
    #[inline]
    fn from_plain(cell: Cell) -> T {
        T::from_cell(cell)
    }

    fn from_val(value: &Val) -> Option<T> {
        let ty = T::PARAM.0.ty;
        value.has_type(ty).then(|| T::from_cell(value.to_cell(ty)))
    }
}

macro_rules! scalars {
    ($($type:ty: $param:expr, $from:expr, $into:expr;)*) => {$(
        impl Parameter for $type {}
        impl Scalar for $type {}

        impl sealed::Parameter for $type {
            const PARAM: Param = $param;
            const KIND: Kind = Kind::Number;
        }

        impl sealed::Scalar for $type {
            #[inline]
            fn from_cell(cell: Cell) -> $type {
                $from(cell)
            }
        }

        impl sealed::Argument<$type> for $type {
            #[inline]
            fn into_cell(self) -> Cell {
                $into(self)
            }
        }
    )*};
}

macro_rules! integers {
    ($($type:ty: $passing:ident $ir:ident,)*) => {$(
        scalars!($type: Param::$passing(types::$ir), |cell| cell as $type, |value| value as Cell;);
    )*};
}

integers! {
    i8: sign_extended I8, u8: zero_extended I8,
    i16: sign_extended I16, u16: zero_extended I16,
    i32: new I32, u32: new I32,
    i64: new I64, u64: new I64,
    i128: new I128, u128: new I128,
}

scalars! {
    bool: Param::zero_extended(types::I1), |cell: Cell| cell & 1 != 0, Cell::from;
    f32: Param::new(types::F32), |cell| f32::from_bits(cell as u32), |value: f32| value.to_bits().into();
    f64: Param::new(types::F64), |cell| f64::from_bits(cell as u64), |value: f64| value.to_bits().into();
}

macro_rules! plain_numbers {
    ($($type:ty)*) => {$(
        // SAFETY: a number has no padding, and every pattern of bits is one.
        unsafe impl Plain for $type {
            const NUMBER_SIZE: Option<usize> = Some(size_of::<$type>());
        }
    )*};
}

plain_numbers!(i8 u8 i16 u16 i32 u32 i64 u64 i128 u128 f32 f64);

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

impl<T> std::fmt::Debug for Ptr<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Ptr({:#x})", self.address)
    }
}

impl<T: 'static> Parameter for Ptr<T> {}
impl<T: 'static> Scalar for Ptr<T> {}

impl<T> sealed::Parameter for Ptr<T> {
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
        impl<T: Plain> Parameter for $name<T> {}
        impl<T: Plain> Argument<$name<T>> for $argument {}

        impl<T: Plain> sealed::Parameter for $name<T> {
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

/// A C struct that is passed or returned by value, as the target's ABI says. A call takes a `&T` for it.
/// In a builder it is [an address](Param::by_value).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByValue<T>(pub T);

impl<T: CValue> Parameter for ByValue<T> {}
impl<T: CValue> Argument<ByValue<T>> for &T {}
impl<T: CValue> Results for ByValue<T> {}

impl<T: CValue> sealed::Parameter for ByValue<T> {
    const PARAM: Param = Param::new(types::PTR);
    const KIND: Kind = Kind::Struct;

    fn param() -> Param {
        Param::by_value(&T::c_type())
    }
}

impl<T: CValue> sealed::Owned for ByValue<T> {
    fn from_plain(_: Cell) -> ByValue<T> {
        unreachable!("a struct has no cell")
    }

    fn from_val(value: &Val) -> Option<ByValue<T>> {
        T::from_val(value).map(ByValue)
    }
}

impl<T: CValue> sealed::Argument<ByValue<T>> for &T {
    fn into_cell(self) -> Cell {
        0
    }

    fn structure(&self) -> Option<Val> {
        Some(T::to_val(self))
    }
}

impl<T: CValue> sealed::Results for ByValue<T> {
    const PARAMS: &[Param] = &[];
    const IS_STRUCT: bool = true;

    fn read(_: &[Cell]) -> ByValue<T> {
        unreachable!("a struct has no cell")
    }

    fn write(self, _: &mut [Cell]) {
        unreachable!("a struct has no cell")
    }

    fn params() -> impl Iterator<Item = Param> {
        std::iter::once(<Self as sealed::Parameter>::param())
    }

    fn from_vals(values: &[Val]) -> Option<ByValue<T>> {
        sealed::Owned::from_val(&values[0])
    }

    fn into_vals(self) -> Vec<Val> {
        vec![self.0.to_val()]
    }
}

impl<T: Scalar> Results for T {}

impl<T: Scalar> sealed::Results for T {
    const PARAMS: &[Param] = &[T::PARAM];

    #[inline]
    fn read(cells: &[Cell]) -> T {
        T::from_cell(cells[0])
    }

    fn write(self, cells: &mut [Cell]) {
        cells[0] = self.into_cell();
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt),*))*) => {$(
        impl<$($name: Scalar),*> Results for ($($name,)*) {}

        impl<$($name: Scalar),*> sealed::Results for ($($name,)*) {
            const PARAMS: &[Param] = &[$($name::PARAM),*];

            #[allow(clippy::unused_unit)]
            fn read(_cells: &[Cell]) -> Self {
                ($($name::from_cell(_cells[$index]),)*)
            }

            fn write(self, _cells: &mut [Cell]) {
                $(_cells[$index] = self.$index.into_cell();)*
            }
        }
    )*};
}

tuples!(() (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// Calls a macro once for each length of a parameter list, with a type, a name and an index for each.
macro_rules! for_each_arity {
    ($macro:ident) => {
        for_each_arity!($macro [] A a 0 B b 1 C c 2 D d 3 E e 4 F f 5 G g 6 H h 7 I i 8 J j 9 K k 10 L l 11);
    };
    ($macro:ident [$($done:tt)*]) => {
        $macro!($($done)*);
    };
    ($macro:ident [$($done:tt)*] $type:ident $name:ident $index:tt $($rest:tt)*) => {
        $macro!($($done)*);
        for_each_arity!($macro [$($done)* $type $name $index] $($rest)*);
    };
}
pub(crate) use for_each_arity;

macro_rules! fn_type {
    ($($type:ident $_name:ident $_index:tt)*) => {
        impl<$($type: Parameter,)* R: Results> FnType for fn($($type),*) -> R {}

        impl<$($type: Parameter,)* R: Results> sealed::FnType for fn($($type),*) -> R {
            const PARAMS: &[Param] = &[$($type::PARAM),*];
            const KINDS: &[Kind] = &[$($type::KIND),*];
            const HAS_STRUCTS: bool = $(matches!($type::KIND, Kind::Struct) ||)* R::IS_STRUCT;
            type Results = R;

            fn params() -> impl Iterator<Item = Param> {
                [$($type::param()),*].into_iter()
            }
        }
    };
}

for_each_arity!(fn_type);
