//! Rust's own scalars, as cells and as [`Val`]s.

use super::sealed::{self, Kind};
use crate::cells::Cell;
use crate::{Argument, Param, ParamType, Scalar, Val, types};

impl<T: Scalar> From<T> for Val {
    fn from(scalar: T) -> Val {
        Val::read(T::PARAM.0.ty, &[scalar.into_cell()])
    }
}

impl Val {
    /// The value as a Rust scalar, if it has that type. An integer is signed or unsigned as `T` is.
    pub fn to_scalar<T: Scalar>(&self) -> Option<T> {
        let ty = T::PARAM.0.ty;
        self.has_type(ty).then(|| T::from_cell(self.to_cell(ty)))
    }
}

impl<T: Scalar> Argument<T> for T {}

impl<T: Scalar> sealed::Owned for T {
    #[inline]
    fn from_plain(cell: Cell) -> T {
        T::from_cell(cell)
    }

    fn from_val(value: &Val) -> Option<T> {
        value.to_scalar()
    }
}

macro_rules! scalars {
    ($($type:ty: $param:expr, $from:expr, $into:expr;)*) => {$(
        impl ParamType for $type {}
        impl Scalar for $type {}

        impl sealed::ParamType for $type {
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
