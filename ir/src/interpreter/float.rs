//! What each float operation and each conversion does to one lane.
//!
//! An `f32` is computed as an `f64` and then rounded. That is exact for every operation here but
//! `fma`, since an `f64` has more than twice the precision, plus two bits.
//!
//! A NaN result is any NaN, so its sign and payload are unspecified. It is still a NaN on every
//! target, and so what is computed from it can be specified again.

use std::cmp::Ordering;

use super::{Int, Lane};
use crate::{BinaryOp, ConvertOp, FloatCond, UnaryOp};

const F32_BITS: u32 = 32;

pub(super) fn value(lane: &Lane) -> f64 {
    let bits = lane.bits.low_u64();
    if lane.width() == F32_BITS { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// The exponent and the quiet bit.
fn quiet_nan(width: u32) -> Int {
    Int::new(width, if width == F32_BITS { 0x7fc0_0000 } else { 0x7ff8_0000_0000_0000 })
}

/// Whether the lane is the same number on every target, or a NaN on all of them.
pub(super) fn is_decided(lane: &Lane) -> bool {
    lane.is_exact() || value(lane).is_nan() && value(&Lane::exact(lane.known_ones())).is_nan()
}

pub(super) fn rounded(width: u32, number: f64) -> Lane {
    if number.is_nan() {
        return Lane { bits: quiet_nan(width), unspecified: !&quiet_nan(width) };
    }
    let bits = if width == F32_BITS { (number as f32).to_bits().into() } else { number.to_bits() };
    Lane::exact(Int::new(width, bits.into()))
}

/// The result of rounding to a whole number, or of choosing an operand. A target may hand a signalling NaN
/// on as it is, or make it quiet, so no bit of such a result is sure.
fn handed_on(result: f64, operands: &[&Lane]) -> Lane {
    let width = operands[0].width();
    let signals = |lane: &Lane| value(lane).is_nan() && &lane.bits & &quiet_nan(width) != quiet_nan(width);
    let is_sure = |lane: &&Lane| is_decided(lane) && !(result.is_nan() && signals(lane));
    rounded(width, result).only_if(operands.iter().all(is_sure))
}

fn with_sign(magnitude: &Lane, sign: &Lane) -> Lane {
    let top = magnitude.width() - 1;
    sign.field(top, 1).concat(&magnitude.resize(top))
}

pub(super) fn unary(op: UnaryOp, operand: &Lane) -> Lane {
    let (a, width) = (value(operand), operand.width());
    let result = match op {
        UnaryOp::FNeg => return Lane { bits: &operand.bits ^ &Int::signed_min(width), ..operand.clone() },
        UnaryOp::FAbs => return with_sign(operand, &rounded(width, 0.0)),
        UnaryOp::Sqrt => return rounded(width, a.sqrt()).only_if(is_decided(operand)),
        UnaryOp::Floor => a.floor(),
        UnaryOp::Ceil => a.ceil(),
        UnaryOp::RoundToZero => a.trunc(),
        UnaryOp::RoundToEven => a.round_ties_even(),
        _ => unreachable!("`{op}` is an integer operation"),
    };
    handed_on(result, &[operand])
}

pub(super) fn binary(op: BinaryOp, lhs: &Lane, rhs: &Lane) -> Lane {
    use BinaryOp::*;
    let (a, b) = (value(lhs), value(rhs));
    let result = match op {
        CopySign => return with_sign(lhs, rhs),
        FAdd => a + b,
        FSub => a - b,
        FMul => a * b,
        FDiv => a / b,
        FMin | FMax if a.is_nan() || b.is_nan() => f64::NAN,
        FMinNum | FMaxNum if a.is_nan() => b,
        FMinNum | FMaxNum if b.is_nan() => a,
        FMin | FMinNum => std::cmp::min_by(a, b, f64::total_cmp),
        FMax | FMaxNum => std::cmp::max_by(a, b, f64::total_cmp),
        _ => unreachable!("`{op}` is an integer operation"),
    };
    match op {
        FMin | FMax | FMinNum | FMaxNum => handed_on(result, &[lhs, rhs]),
        _ => rounded(lhs.width(), result).only_if(is_decided(lhs) && is_decided(rhs)),
    }
}

pub(super) fn fused_multiply_add(operands: [&Lane; 3]) -> Lane {
    let width = operands[0].width();
    let [a, b, c] = operands.map(value);
    let result =
        if width == F32_BITS { (a as f32).mul_add(b as f32, c as f32).into() } else { a.mul_add(b, c) };
    rounded(width, result).only_if(operands.into_iter().all(is_decided))
}

pub(super) fn compare(cond: FloatCond, lhs: &Lane, rhs: &Lane) -> Lane {
    use FloatCond::*;
    let holds = match value(lhs).partial_cmp(&value(rhs)) {
        Some(Ordering::Less) => matches!(cond, OLt | OLe | ONe | ULt | ULe | UNe | Ordered),
        Some(Ordering::Equal) => matches!(cond, OEq | OLe | OGe | UEq | ULe | UGe | Ordered),
        Some(Ordering::Greater) => matches!(cond, OGt | OGe | ONe | UGt | UGe | UNe | Ordered),
        None => matches!(cond, UEq | UNe | ULt | ULe | UGt | UGe | Unordered),
    };
    Lane::flag(holds).only_if(is_decided(lhs) && is_decided(rhs))
}

/// Converts to a lane of `width` bits.
pub(super) fn convert(op: ConvertOp, operand: &Lane, width: u32) -> Lane {
    use ConvertOp::*;
    match op {
        Truncate | ZeroExtend | PointerToInt | IntToPointer | CastSpace => operand.resize(width),
        SignExtend => operand.rearrange(|bits| bits.resize_signed(width)),
        FloatExtend | FloatTruncate => rounded(width, value(operand)).only_if(is_decided(operand)),
        SignedToFloat | UnsignedToFloat => {
            let negative = op == SignedToFloat && operand.bits.is_negative();
            let magnitude = unsigned_to_float(&operand.bits.negate_if(negative), width);
            rounded(width, if negative { -magnitude } else { magnitude }).only_if(operand.is_exact())
        }
        FloatToSigned | FloatToUnsigned | FloatToSignedUnchecked | FloatToUnsignedUnchecked => {
            let signed = matches!(op, FloatToSigned | FloatToSignedUnchecked);
            let saturates = matches!(op, FloatToSigned | FloatToUnsigned);
            let (bits, fits) = float_to_int(value(operand), signed, width);
            Lane::exact(bits).only_if(is_decided(operand) && (fits || saturates))
        }
        Bitcast => unreachable!("a bitcast does not work lane by lane"),
    }
}

/// Infinite from 2 to the power 1024 on.
fn power_of_two(exponent: u32) -> f64 {
    libm::ldexp(1.0, exponent as i32)
}

/// Rounds once, to the precision of a float of `width` bits.
fn unsigned_to_float(number: &Int, width: u32) -> f64 {
    // Bits far below the precision matter only in whether any is set.
    let dropped = number.significant_bits().saturating_sub(u128::BITS);
    let sticky = number.trailing_zeros() < dropped;
    let top = number.lshr(dropped).low_u128() | u128::from(sticky);
    let top = if width == F32_BITS { (top as f32).into() } else { top as f64 };
    top * power_of_two(dropped)
}

/// The saturated result, and whether the number fits without saturating.
fn float_to_int(number: f64, signed: bool, width: u32) -> (Int, bool) {
    let whole = number.trunc();
    let end = power_of_two(width - u32::from(signed));
    let start = if signed { -end } else { 0.0 };
    if whole.is_nan() {
        (Int::zero(width), false)
    } else if whole < start {
        (if signed { Int::signed_min(width) } else { Int::zero(width) }, false)
    } else if whole >= end {
        (if signed { Int::signed_max(width) } else { Int::ones(width) }, false)
    } else {
        let zeros = (libm::frexp(whole).1 as u32).saturating_sub(u128::BITS);
        let top = (whole.abs() / power_of_two(zeros)) as u128;
        (Int::new(width, top).shl(zeros).negate_if(whole < 0.0), true)
    }
}
