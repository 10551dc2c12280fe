//! Division of integers wider than any register, built for the width that is needed.

use sedge_ir::builder::Builder;
use sedge_ir::{BinaryOp, ConvertOp, IntCond, Module, Signature, Type, UnaryOp};

/// A module that defines the unsigned quotient of two integers of this type.
pub fn division(name: &str, ty: Type) -> Module {
    let signature = Signature::new([ty, ty], [ty]);
    let mut builder = Builder::new(&signature);
    divide_halves_if_small(&mut builder, ty);
    divide_bit_by_bit(&mut builder, ty);
    super::one_function(name, &signature, builder)
}

/// Returns at once if both operands fit half of their type.
fn divide_halves_if_small(b: &mut Builder, ty: Type) {
    let half = Type::int(ty.bits() / 2);
    let (dividend, divisor, small, large) = (b.param(0), b.param(1), b.add_block(), b.add_block());
    let (either, width, zero) =
        (b.binary(BinaryOp::Or, dividend, divisor), b.int(ty, half.bits().into()), b.int(ty, 0));
    let high = b.binary(BinaryOp::LShr, either, width);
    let is_small = b.int_compare(IntCond::Eq, high, zero);
    b.branch(is_small, small, large);

    b.enter(small);
    let [dividend, divisor] = [dividend, divisor].map(|value| b.convert(ConvertOp::Truncate, value, half));
    let quotient = b.binary(BinaryOp::UDiv, dividend, divisor);
    let quotient = b.convert(ConvertOp::ZeroExtend, quotient, ty);
    b.ret(&[quotient]);
    b.enter(large);
}

/// Long division: lines the divisor up with the dividend, then tries to subtract it at each place.
fn divide_bit_by_bit(b: &mut Builder, ty: Type) {
    let (dividend, divisor, step, done) = (b.param(0), b.param(1), b.add_block(), b.add_block());
    let (zero, one) = (b.int(ty, 0), b.int(ty, 1));
    let [dividend_zeros, divisor_zeros] = [dividend, divisor].map(|value| {
        let zeros = b.unary(UnaryOp::LeadingZeros, value);
        b.convert(ConvertOp::Truncate, zeros, Type::I32)
    });
    let places = b.binary(BinaryOp::USubSat, divisor_zeros, dividend_zeros);
    let count = b.convert(ConvertOp::ZeroExtend, places, ty);
    let lined_up = b.binary(BinaryOp::ShlUnchecked, divisor, count);
    let [rest, multiple, quotient, places] =
        [dividend, lined_up, zero, places].map(|value| b.declare_with(value));
    b.jump(step);

    b.enter(step);
    let [old_rest, old_multiple, old_quotient, old_places] =
        [rest, multiple, quotient, places].map(|v| b.get(v));
    let fits = b.int_compare(IntCond::UGe, old_rest, old_multiple);
    let reduced = b.binary(BinaryOp::Sub, old_rest, old_multiple);
    let (shifted, digit) =
        (b.binary(BinaryOp::Shl, old_quotient, one), b.convert(ConvertOp::ZeroExtend, fits, ty));
    let (last_place, one_place) = (b.int(Type::I32, 0), b.int(Type::I32, 1));
    let updates = [
        (rest, b.select(fits, reduced, old_rest)),
        (multiple, b.binary(BinaryOp::LShr, old_multiple, one)),
        (quotient, b.binary(BinaryOp::Or, shifted, digit)),
        (places, b.binary(BinaryOp::Sub, old_places, one_place)),
    ];
    updates.into_iter().for_each(|(variable, value)| b.set(variable, value));
    let is_last = b.int_compare(IntCond::Eq, old_places, last_place);
    b.branch(is_last, done, step);

    b.enter(done);
    let quotient = b.get(quotient);
    b.ret(&[quotient]);
}
