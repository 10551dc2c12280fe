//! Floating point. Whatever rounds or sets flags is a routine.

use rustc_apfloat::ieee::{Double, Single};
use sedge_isa::hexagon::Accumulation;

use super::Group;
use crate::hexagon::float::{arithmetic, compare, convert, estimate};
use crate::hexagon::meanings::call::{Call, UW};
use crate::operations::{Routine, Value};

pub const FUNCTIONS: Group = &[
    ("sfadd", |c| binary(c, arithmetic::add::<Single>)),
    ("dfadd", |c| binary(c, arithmetic::add::<Double>)),
    ("sfsub", |c| c.float(arithmetic::add::<Single>, &[c[0], c[1] ^ i32::MIN])),
    ("dfsub", |c| c.float(arithmetic::add::<Double>, &[c[0], c[1] ^ i64::MIN])),
    ("sfmpy", multiply_single),
    ("dfmpyfix", |c| binary(c, arithmetic::balance_factor)),
    ("dfmpyll", multiply_low_words),
    ("dfmpylh", |c| c.accumulate((UW.of(c[0], 0) * (c[1].field(32, 20, false) | 1 << 20)) << 1)),
    ("dfmpyhh", |c| c.float(arithmetic::finish_product, &[c[0], c[1], c.old()])),
    ("sfmin", |c| binary(c, compare::minimum::<Single>)),
    ("sfmax", |c| binary(c, compare::maximum::<Single>)),
    ("dfmin", |c| binary(c, compare::minimum::<Double>)),
    ("dfmax", |c| binary(c, compare::maximum::<Double>)),
    ("sfcmp.eq", |c| relation(c, compare::EQUAL)),
    ("sfcmp.gt", |c| relation(c, compare::GREATER)),
    ("sfcmp.ge", |c| relation(c, compare::GREATER | compare::EQUAL)),
    ("sfcmp.uo", |c| relation(c, compare::UNORDERED)),
    ("dfcmp.eq", |c| relation(c, compare::EQUAL)),
    ("dfcmp.gt", |c| relation(c, compare::GREATER)),
    ("dfcmp.ge", |c| relation(c, compare::GREATER | compare::EQUAL)),
    ("dfcmp.uo", |c| relation(c, compare::UNORDERED)),
    ("sfclass", |c| binary(c, compare::is_in_classes::<Single>)),
    ("dfclass", |c| binary(c, compare::is_in_classes::<Double>)),
    ("sfmake", |c| make(c, (1.0_f32 / 64.0).to_bits().into(), f32::MANTISSA_DIGITS)),
    ("dfmake", |c| make(c, (1.0_f64 / 64.0).to_bits(), f64::MANTISSA_DIGITS)),
    ("sffixupn", |c| binary(c, estimate::numerator)),
    ("sffixupd", |c| binary(c, estimate::denominator)),
    ("sffixupr", |c| c.float(estimate::radicand, &[c[0]])),
    ("sfrecipa", |c| with_correction(c, binary(c, estimate::reciprocal))),
    ("sfinvsqrta", |c| with_correction(c, c.float(estimate::inverse_root, &[c[0]]))),
    ("convert_sf2df", |c| c.float(convert::to_float::<Single, Double>, &[c[0]])),
    ("convert_df2sf", |c| c.float(convert::to_float::<Double, Single>, &[c[0]])),
    ("convert_w2sf", |c| c.float(convert::from_signed::<Single>, &[c[0]])),
    ("convert_w2df", |c| c.float(convert::from_signed::<Double>, &[c[0]])),
    ("convert_d2sf", |c| c.float(convert::from_signed::<Single>, &[c[0]])),
    ("convert_d2df", |c| c.float(convert::from_signed::<Double>, &[c[0]])),
    ("convert_uw2sf", |c| c.float(convert::from_unsigned::<Single>, &[c.unsigned(0)])),
    ("convert_uw2df", |c| c.float(convert::from_unsigned::<Double>, &[c.unsigned(0)])),
    ("convert_ud2sf", |c| c.float(convert::from_unsigned::<Single>, &[c[0]])),
    ("convert_ud2df", |c| c.float(convert::from_unsigned::<Double>, &[c[0]])),
    ("convert_sf2w", |c| to_integer(c, convert::to_signed::<Single>)),
    ("convert_df2w", |c| to_integer(c, convert::to_signed::<Double>)),
    ("convert_sf2d", |c| to_integer(c, convert::to_signed::<Single>)),
    ("convert_df2d", |c| to_integer(c, convert::to_signed::<Double>)),
    ("convert_sf2uw", |c| to_integer(c, convert::to_unsigned::<Single>)),
    ("convert_df2uw", |c| to_integer(c, convert::to_unsigned::<Double>)),
    ("convert_sf2ud", |c| to_integer(c, convert::to_unsigned::<Single>)),
    ("convert_df2ud", |c| to_integer(c, convert::to_unsigned::<Double>)),
];

fn binary<'a>(c: &Call<'a>, routine: Routine) -> Value<'a> {
    c.float(routine, &[c[0], c[1]])
}

fn multiply_single<'a>(c: &Call<'a>) -> Value<'a> {
    let factor = match c.accumulation() {
        None => return binary(c, arithmetic::multiply),
        Some(Accumulation::Subtract) => c[0] ^ i32::MIN,
        Some(_) => c[0],
    };
    if c.suffixes.has(":lib") {
        c.float(arithmetic::library_multiply_add, &[factor, c[1], c.old()])
    } else if c.suffixes.has(":scale") {
        c.float(arithmetic::scaled_multiply_add, &[factor, c[1], c.old().join(c[2].signed(8))])
    } else {
        c.float(arithmetic::multiply_add, &[factor, c[1], c.old()])
    }
}

/// The high word of the product, above a bit that says whether the low word is not zero.
fn multiply_low_words<'a>(c: &Call<'a>) -> Value<'a> {
    let product = UW.of(c[0], 0) * UW.of(c[1], 0);
    UW.of(product, 1) << 1 | UW.of(product, 0).differs(0) & 1
}

fn relation<'a>(c: &Call<'a>, wanted: i64) -> Value<'a> {
    let routine = if c.bits(0) == 32 { compare::is_related::<Single> } else { compare::is_related::<Double> };
    c.float(routine, &[c[0], c[1], c.value(wanted)])
}

/// The immediate is added to the exponent and the top six bits of the fraction of the least such number.
fn make<'a>(c: &Call<'a>, least: u64, digits: u32) -> Value<'a> {
    let sign = i64::from(c.suffixes.has(":neg")) << (c.result_bits() - 1);
    (c[0] << (digits - 1 - 6)) + (least as i64 | sign)
}

fn with_correction<'a>(c: &Call<'a>, estimate_and_correction: Value<'a>) -> Value<'a> {
    c.set_predicate(estimate_and_correction >> 32);
    estimate_and_correction
}

fn to_integer<'a>(c: &Call<'a>, routine: Routine) -> Value<'a> {
    c.float(routine, &[c[0], c.value(c.result_bits()), c.value(c.suffixes.has(":chop"))])
}
