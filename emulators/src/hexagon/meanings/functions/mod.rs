//! The meaning of each function that a formula can call. `c` is the call, and `c[0]` its first argument.

mod arithmetic;
mod bits;
mod cabac;
mod compare;
mod complex;
mod float;
mod multiply;
mod permute;
mod shift;
mod vector;

use super::call::Function;

type Group = &'static [(&'static str, Function)];

const GROUPS: [Group; 10] = [
    arithmetic::FUNCTIONS,
    compare::FUNCTIONS,
    shift::FUNCTIONS,
    bits::FUNCTIONS,
    multiply::FUNCTIONS,
    float::FUNCTIONS,
    permute::FUNCTIONS,
    vector::FUNCTIONS,
    complex::FUNCTIONS,
    cabac::FUNCTIONS,
];

pub fn named(name: &str) -> Option<Function> {
    GROUPS.into_iter().flatten().find(|(known, _)| *known == name).map(|&(_, function)| function)
}
