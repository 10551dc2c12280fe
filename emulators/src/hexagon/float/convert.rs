//! Conversions. One to an integer saturates, and gives all ones for a NaN.

use std::ops::RangeInclusive;

use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, Round, Status};

use super::{Flagged, Format, NAN, flag, mode, quickly, round, signals};
use crate::hexagon::registers::usr;

pub fn to_float<From: Format, To: Format>(status: i64, bits: i64, _: i64, _: i64) -> Flagged {
    let (result, flags) = quickly::<To>(mode(status), From::to_host(bits), 0.0)
        .unwrap_or_else(|| round::<To>(Status::OK.and(From::widen(bits)), mode(status), &[]));
    (result, flags | signals::<From>(&[bits]))
}

pub fn from_signed<F: Format>(status: i64, integer: i64, _: i64, _: i64) -> Flagged {
    from_integer::<F>(integer.into(), mode(status))
}

pub fn from_unsigned<F: Format>(status: i64, integer: i64, _: i64, _: i64) -> Flagged {
    from_integer::<F>((integer as u64).into(), mode(status))
}

fn from_integer<F: Format>(integer: i128, mode: Round) -> Flagged {
    let fits_host = integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS;
    let quick = quickly::<F>(mode, integer as i64 as f64, 0.0).filter(|_| fits_host);
    quick.unwrap_or_else(|| round::<F>(Quad::from_i128(integer), mode, &[]))
}

pub fn to_signed<F: Format>(status: i64, bits: i64, width: i64, chops: i64) -> Flagged {
    to_integer(F::to_host(bits), -1 << (width - 1)..=(1 << (width - 1)) - 1, status, chops)
}

/// A negative number is invalid, even if it would round to zero.
pub fn to_unsigned<F: Format>(status: i64, bits: i64, width: i64, chops: i64) -> Flagged {
    let value = F::to_host(bits);
    if value < 0.0 { (0, usr::INVALID) } else { to_integer(value, 0..=(1 << width) - 1, status, chops) }
}

fn to_integer(value: f64, range: RangeInclusive<i128>, status: i64, chops: i64) -> Flagged {
    let whole = match if chops == 0 { mode(status) } else { Round::TowardZero } {
        _ if value.is_nan() => return (NAN, usr::INVALID),
        Round::TowardZero => value.trunc(),
        Round::TowardNegative => value.floor(),
        Round::TowardPositive => value.ceil(),
        _ => value.round_ties_even(),
    };
    let integer = whole as i128;
    let flags = if range.contains(&integer) { flag(whole != value, usr::INEXACT) } else { usr::INVALID };
    (integer.clamp(*range.start(), *range.end()) as i64, flags)
}
