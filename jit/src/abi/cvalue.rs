//! Rust's types that stand for C's.

use super::CType;
use crate::{Scalar, Type, Val};

/// A Rust type that stands for a C type, so that it can go [`ByValue`](crate::ByValue).
/// [`c_struct!`](crate::c_struct) implements it for a struct.
///
/// It is converted field by field, so it reaches targets with another layout or byte order too.
pub trait CValue: Sized + 'static {
    /// The C type.
    fn c_type() -> CType;

    /// Its value as one of that type.
    fn to_val(&self) -> Val;

    /// The other way. `None` if there is no such value, which is an error of the call.
    fn from_val(value: &Val) -> Option<Self>;
}

impl<T: Scalar> CValue for T {
    fn c_type() -> CType {
        Type(T::PARAM.0.ty).into()
    }

    fn to_val(&self) -> Val {
        Val::from(*self)
    }

    fn from_val(value: &Val) -> Option<T> {
        value.to_scalar()
    }
}

/// It panics if the array is empty, or past the limits of a [`CType`].
impl<T: CValue, const N: usize> CValue for [T; N] {
    fn c_type() -> CType {
        CType::array(T::c_type(), N.try_into().unwrap_or(u32::MAX)).expect("C can have the array")
    }

    fn to_val(&self) -> Val {
        Val::Struct(self.iter().map(T::to_val).collect())
    }

    fn from_val(value: &Val) -> Option<[T; N]> {
        let Val::Struct(elements) = value else { return None };
        elements.iter().map(T::from_val).collect::<Option<Vec<_>>>()?.try_into().ok()
    }
}

/// Defines `#[repr(C)]` structs that are [`CValue`]s. So is each of their fields: a [`Scalar`], an array, or
/// another such struct.
///
/// ```
/// sedge::c_struct! {
///     #[derive(Clone, Copy, Debug, PartialEq)]
///     pub struct Vertex {
///         pub place: [f32; 3],
///         pub colour: u32,
///     }
/// }
/// assert_eq!(<Vertex as sedge::CValue>::c_type().to_string(), "{[3 x f32], i32}");
/// ```
#[macro_export]
macro_rules! c_struct {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_attribute:meta])* $field_visibility:vis $field:ident: $type:ty),+ $(,)?
        }
    )+) => {$(
        $(#[$attribute])*
        #[repr(C)]
        $visibility struct $name {
            $($(#[$field_attribute])* $field_visibility $field: $type),+
        }

        impl $crate::CValue for $name {
            fn c_type() -> $crate::CType {
                $crate::CType::structure([$(<$type as $crate::CValue>::c_type()),+]).expect("C can have the struct")
            }

            fn to_val(&self) -> $crate::Val {
                $crate::Val::Struct(::std::vec![$($crate::CValue::to_val(&self.$field)),+])
            }

            fn from_val(value: &$crate::Val) -> ::std::option::Option<$name> {
                let $crate::Val::Struct(fields) = value else { return ::std::option::Option::None };
                let mut fields = fields.iter();
                ::std::option::Option::Some($name { $($field: $crate::CValue::from_val(fields.next()?)?),+ })
            }
        }
    )+};
}
