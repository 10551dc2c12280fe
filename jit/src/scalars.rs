//! Conversions between [`Val`]s and Rust's own scalars.

use std::slice;

use crate::{Scalar, Val};

impl<T: Scalar> From<T> for Val {
    fn from(scalar: T) -> Val {
        Val::read_all(&[T::PARAM.0], &[scalar.into_cell()]).remove(0)
    }
}

impl Val {
    /// The value as a Rust scalar, if it has that type. An integer is signed or unsigned as `T` is.
    pub fn to_scalar<T: Scalar>(&self) -> Option<T> {
        let mut cells = [0];
        Val::write_all(slice::from_ref(self), &[T::PARAM.0], &mut cells).ok().map(|()| T::from_cell(cells[0]))
    }
}
