//! The first steps of a division and of a square root, in single precision.
//!
//! Both refine an estimate by multiplies. Special operands are replaced by ones that lead to the right
//! answer, and extreme ones are scaled so that no step overflows. The *correction* is the power of two that
//! undoes that scaling. It comes in the high word of an estimate.

use rustc_apfloat::ieee::Single;

use super::{Flagged, Format, NAN, flag, mode, scale, signals};
use crate::hexagon::registers::usr;

const FRACTION_BITS: i64 = f32::MANTISSA_DIGITS as i64 - 1;
const BIAS: i64 = f32::MAX_EXP as i64 - 1;
const SIGN: i64 = 1 << 31;
const ONE: i64 = 1.0_f32.to_bits() as i64;
const INFINITY: i64 = f32::INFINITY.to_bits() as i64;

/// An estimate has nine significant bits, the first of which is implied.
const ESTIMATE_SHIFT: i64 = FRACTION_BITS - 8;

struct Division {
    numerator: i64,
    denominator: i64,
    estimate: i64,
    flags: i64,
}

struct Root {
    radicand: i64,
    estimate: i64,
    flags: i64,
}

pub fn numerator(status: i64, top: i64, bottom: i64, _: i64) -> Flagged {
    let division = prepare_division(status, top, bottom);
    (division.numerator, division.flags)
}

pub fn denominator(status: i64, top: i64, bottom: i64, _: i64) -> Flagged {
    let division = prepare_division(status, top, bottom);
    (division.denominator, division.flags)
}

pub fn reciprocal(status: i64, top: i64, bottom: i64, _: i64) -> Flagged {
    let division = prepare_division(status, top, bottom);
    (division.estimate, division.flags)
}

pub fn radicand(status: i64, bits: i64, _: i64, _: i64) -> Flagged {
    let root = prepare_root(status, bits);
    (root.radicand, root.flags)
}

pub fn inverse_root(status: i64, bits: i64, _: i64, _: i64) -> Flagged {
    let root = prepare_root(status, bits);
    (root.estimate, root.flags)
}

fn prepare_division(status: i64, numerator: i64, denominator: i64) -> Division {
    let (top, bottom) = (Single::to_host(numerator), Single::to_host(denominator));
    // No quotient of two singles is out of a double's range, so only special operands give special results.
    let quotient = top / bottom;
    if quotient.is_nan() {
        let is_new = !top.is_nan() && !bottom.is_nan();
        let flags = signals::<Single>(&[numerator, denominator]) | flag(is_new, usr::INVALID);
        return Division { numerator: NAN, denominator: NAN, estimate: with_correction(NAN, 0), flags };
    }
    if !quotient.is_normal() {
        let flags = flag(bottom == 0.0 && top.is_finite(), usr::DIVIDED_BY_ZERO);
        return Division {
            numerator: (quotient as f32).to_bits().into(),
            denominator: ONE,
            estimate: ONE,
            flags,
        };
    }
    let (upper, lower) = (exponent(numerator), exponent(denominator));
    let powers = match upper - lower + BIAS {
        ..=23 => (64, -64),
        231.. => (-32, 32),
        _ if upper <= 25 => (64, 64),
        _ if lower <= 1 => (32, 32),
        _ if lower >= 253 => (-32, -32),
        _ => (0, 0),
    };
    let [(numerator, top_flags), (denominator, bottom_flags)] =
        [(numerator, powers.0), (denominator, powers.1)].map(|(bits, power)| rescale(bits, power, status));
    let estimate = with_correction(estimate_reciprocal(denominator), powers.1 - powers.0);
    Division { numerator, denominator, estimate, flags: top_flags | bottom_flags }
}

fn prepare_root(status: i64, radicand: i64) -> Root {
    let value = Single::to_host(radicand);
    if value.is_nan() || value < 0.0 {
        let flags = signals::<Single>(&[radicand]) | flag(value < 0.0, usr::INVALID);
        return Root { radicand: NAN, estimate: with_correction(NAN, 0), flags };
    }
    if value.is_infinite() {
        return Root { radicand: SIGN | INFINITY, estimate: SIGN | INFINITY, flags: 0 };
    }
    if value == 0.0 {
        return Root { radicand, estimate: ONE, flags: 0 };
    }
    let power = if exponent(radicand) <= 24 { 64 } else { 0 };
    let (radicand, flags) = rescale(radicand, power, status);
    Root { radicand, estimate: with_correction(estimate_inverse_root(radicand), -power / 2), flags }
}

fn rescale(bits: i64, power: i32, status: i64) -> Flagged {
    if power == 0 { (bits, 0) } else { scale::<Single>(bits, power, mode(status)) }
}

fn exponent(bits: i64) -> i64 {
    bits >> FRACTION_BITS & 0xff
}

fn with_correction(estimate: i64, power: i32) -> i64 {
    i64::from(estimate as u32) | i64::from(power) << 32
}

/// The reciprocal of the middle of one of 128 intervals. The hardware's table departs from that twice.
fn estimate_reciprocal(bits: i64) -> i64 {
    let interval = bits >> (FRACTION_BITS - 7) & 0x7f;
    let middle = 1.0 + (interval as f64 + 0.5) / 128.0;
    let fraction = fraction(middle) + i64::from(interval == 112) - i64::from(interval == 127);
    bits & SIGN | (2 * BIAS - 1 - exponent(bits)) << FRACTION_BITS | fraction << ESTIMATE_SHIFT | 1
}

/// The same for the root, with 64 intervals from 1 to 2 and as many from 2 to 4.
fn estimate_inverse_root(bits: i64) -> i64 {
    let (interval, power) = (bits >> (FRACTION_BITS - 6) & 0x3f, exponent(bits) - BIAS);
    let middle = (1.0 + (interval as f64 + 0.5) / 64.0) * (1 + (power & 1)) as f64;
    (BIAS - 1 - (power >> 1)) << FRACTION_BITS | fraction(middle.sqrt()) << ESTIMATE_SHIFT
}

/// Eight bits of the fraction of `2 / divisor`, for a divisor between 1 and 2.
fn fraction(divisor: f64) -> i64 {
    ((2.0 / divisor - 1.0) * 256.0).round() as i64
}
