//! What one program is made of.
//!
//! Each takes only some of the types, expressions and statements. Those then meet each other often, which they
//! would not in a program that had everything.

use sedge_ir::Type;

use super::control::{STATEMENTS, Statement};
use super::expressions::{EXPRESSIONS, Expression};
use crate::fuzz::dice::Dice;

/// No value is larger, so that any fits an object and can be bitcast.
pub const MOST_BITS: u32 = Type::MAX_INT_BITS;
const VECTOR_REGISTER_BITS: u32 = 128;
const USUAL_INTEGERS: [Type; 8] =
    [Type::I8, Type::I16, Type::I32, Type::I32, Type::I32, Type::I64, Type::I64, Type::I1];
/// A type that costs more is chosen less often.
const AFFORDABLE_COST: u32 = 3;
/// Weights, each with a size and a number of variables. Small programs try the most rules in a given time, and
/// only large ones try the allocator. The SPU has 128 registers.
const SIZES: [(u32, (u32, u32)); 6] =
    [(1500, (1, 2)), (390, (8, 3)), (90, (30, 6)), (16, (80, 20)), (3, (200, 48)), (1, (40, 160))];

pub struct Style {
    pub types: Vec<Type>,
    pub expressions: Vec<(u32, Expression)>,
    pub statements: Vec<(u32, Statement)>,
    /// How deeply expressions nest.
    pub depth: u32,
    /// The most variables, or parameters, of a function.
    pub variables: u32,
    /// About how many operations on a word the entry function has.
    pub size: u32,
    pub helpers: u32,
}

impl Style {
    pub fn new(dice: &mut Dice) -> Style {
        let (has_vectors, (size, variables)) = (dice.one_in(4), dice.weigh(&SIZES));
        let some_type = |dice: &mut Dice| loop {
            let ty = if has_vectors && !dice.one_in(4) { vector_type(dice) } else { scalar_type(dice) };
            let fills_register = ty.is_vector() && ty.bits() == VECTOR_REGISTER_BITS;
            if dice.below(cost(ty)) < AFFORDABLE_COST || fills_register {
                break ty;
            }
        };
        let types = (0..dice.between(1..=variables.min(3))).map(|_| some_type(dice)).collect();
        Style {
            types,
            expressions: dice.some_of(EXPRESSIONS),
            statements: dice.some_of(STATEMENTS),
            depth: dice.pick(&[1, 2, 2, 3]),
            variables,
            size,
            helpers: if dice.below(60) < size.min(25) { dice.pick(&[1, 1, 1, 2, 3]) } else { 0 },
        }
    }
}

pub fn integer_type(dice: &mut Dice) -> Type {
    match dice.below(100) {
        0..87 => dice.pick(&USUAL_INTEGERS),
        87..95 => Type::int(dice.between(2..=u64::BITS)),
        95..97 => Type::I128,
        97..99 => Type::int(dice.between(u64::BITS..=u128::BITS)),
        _ if dice.one_in(10) => Type::int(dice.between(u128::BITS..=MOST_BITS)),
        _ => Type::int(dice.pick(&[129, 136, 192, 200, 256])),
    }
}

pub fn scalar_type(dice: &mut Dice) -> Type {
    if dice.one_in(6) { dice.pick(&[Type::F32, Type::F64]) } else { integer_type(dice) }
}

fn vector_type(dice: &mut Dice) -> Type {
    let element = scalar_type(dice);
    vector_of(dice, element)
}

pub fn vector_of(dice: &mut Dice, element: Type) -> Type {
    let lanes = match dice.below(20) {
        0..11 if element.bits() >= u8::BITS => VECTOR_REGISTER_BITS / element.bits(),
        0..19 => dice.pick(&[1, 2, 2, 3, 4, 4, 5, 8]),
        _ => dice.pick(&[7, 16, 17, 32]),
    };
    element.by(lanes.clamp(1, MOST_BITS / element.bits()))
}

/// Another type of the same size, or the same one.
pub fn same_size(dice: &mut Dice, ty: Type) -> Type {
    let elements = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];
    let most_lanes = ty.lanes().max(dice.pick(&[16, 16, 32]));
    let divides = |it: &Type| ty.bits().is_multiple_of(it.bits()) && ty.bits() / it.bits() <= most_lanes;
    match dice.pick_where(&elements, divides) {
        Some(element) if element.bits() == ty.bits() => element,
        Some(element) if !dice.one_in(4) => element.by(ty.bits() / element.bits()),
        _ => Type::int(ty.bits()),
    }
}

/// About how much code an operation on the type makes, beside one on a word.
pub fn cost(ty: Type) -> u32 {
    let words = if ty.is_float() { 2 } else { ty.element_bits().div_ceil(u64::BITS) };
    (ty.lanes() * words * words).div_ceil(if ty.is_vector() { 2 } else { 1 })
}
