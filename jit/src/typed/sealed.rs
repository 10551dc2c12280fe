//! What the public traits do.
//!
//! A trait that other crates merely cannot name could still be called through a bound, so these are private.

use std::sync::Arc;

use crate::cells::Cell;
use crate::storage::{Shape, Storage};
use crate::{Param, Val};

pub(crate) trait ParamType {
    const PARAM: Param;
    const KIND: Kind;

    /// Only a struct's is more than its `PARAM`.
    fn param() -> Param {
        Self::PARAM
    }
}

/// A parameter that is a value in Rust too, so that a closure can take it.
pub(crate) trait Owned: super::ParamType + Sized {
    /// It must not be a struct.
    fn from_plain(cell: Cell) -> Self;
    fn from_val(value: &Val) -> Option<Self>;
}

/// What a caller must know about a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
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

pub(crate) trait Scalar {
    fn from_cell(cell: Cell) -> Self;
}

pub(crate) trait Argument<P> {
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

pub(crate) trait Results: Sized {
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

pub(crate) trait FnType {
    const PARAMS: &[Param];
    const KINDS: &[Kind];
    const HAS_STRUCTS: bool;
    type Results: super::Results;
    fn params() -> impl Iterator<Item = Param>;
}
