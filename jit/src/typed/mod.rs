//! The Rust types that stand for IR types in a signature such as `fn(u64, Mut<[i16; 2]>) -> f64`.

mod by_value;
mod plain;
mod pointers;
mod scalars;
pub(crate) mod sealed;

pub use self::by_value::ByValue;
pub use self::plain::Plain;
pub use self::pointers::{Mut, Ptr, Ref};
use self::sealed::Kind;
use crate::cells::Cell;
use crate::{Param, Signature};

/// A type that can be a parameter: a [`Scalar`], a [`Ref`], a [`Mut`] or a [`ByValue`].
pub trait ParamType: sealed::ParamType + 'static {}

/// `bool`, a Rust integer of fixed width, a float, or a [`Ptr`].
pub trait Scalar: ParamType + sealed::Scalar + sealed::Argument<Self> + Copy {}

/// A value that can be passed for a parameter of type `P`.
pub trait Argument<P>: sealed::Argument<P> {}

/// What a function can give: `()`, a [`Scalar`], a tuple of up to four of those, or a [`ByValue`].
pub trait Results: sealed::Results + 'static {}

/// A signature written as `fn(A, B) -> R`, with up to twelve parameters.
pub trait FnType: sealed::FnType + 'static {}

pub(crate) fn signature_of<S: FnType>() -> Signature {
    Signature::from_params(S::params(), <S::Results as sealed::Results>::params())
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
        impl<$($type: ParamType,)* R: Results> FnType for fn($($type),*) -> R {}

        impl<$($type: ParamType,)* R: Results> sealed::FnType for fn($($type),*) -> R {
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

/// ```compile_fail,E0624
/// fn reach_inside<T: sedge::Scalar>() -> T {
///     T::from_cell(0)
/// }
/// ```
#[cfg(doctest)]
struct IsSealed;
