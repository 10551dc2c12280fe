//! C structs as parameters and results.

use super::sealed::{self, Kind};
use crate::cells::Cell;
use crate::{Argument, CValue, Param, ParamType, Results, Val, types};

/// A C struct that is passed or returned by value, as the target's ABI says. A call takes a `&T` for it.
/// In a builder it is [an address](Param::by_value).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByValue<T>(pub T);

impl<T: CValue> ParamType for ByValue<T> {}
impl<T: CValue> Argument<ByValue<T>> for &T {}
impl<T: CValue> Results for ByValue<T> {}

impl<T: CValue> sealed::ParamType for ByValue<T> {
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
        std::iter::once(<Self as sealed::ParamType>::param())
    }

    fn from_vals(values: &[Val]) -> Option<ByValue<T>> {
        sealed::Owned::from_val(&values[0])
    }

    fn into_vals(self) -> Vec<Val> {
        vec![self.0.to_val()]
    }
}
