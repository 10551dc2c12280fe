//! Sums and products.

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, Round, Status, StatusAnd};

use super::{Flagged, Format, flag, mode, quickly, round, scale, slowly};
use crate::hexagon::registers::usr;
use crate::rounding::{two_sum, wide_sum};

const FRACTION_BITS: i32 = f64::MANTISSA_DIGITS as i32 - 1;
const BIAS: i32 = f64::MAX_EXP - 1;

pub fn add<F: Format>(status: i64, lhs: i64, rhs: i64, _: i64) -> Flagged {
    let mode = mode(status);
    add_quickly::<F>(F::to_host(lhs), F::to_host(rhs), mode).unwrap_or_else(|| {
        slowly(move || round::<F>(wide_sum(F::widen(lhs), F::widen(rhs), mode), mode, &[lhs, rhs]))
    })
}

pub fn multiply(status: i64, lhs: i64, rhs: i64, _: i64) -> Flagged {
    quickly::<Single>(mode(status), host_product(lhs, rhs), 0.0).unwrap_or_else(|| {
        slowly(move || round::<Single>(product::<Single>(lhs, rhs), mode(status), &[lhs, rhs]))
    })
}

pub fn multiply_add(status: i64, lhs: i64, rhs: i64, addend: i64) -> Flagged {
    fused(lhs, rhs, addend, 0, mode(status))
}

/// The high word of the addend is a power of two that scales the result.
pub fn scaled_multiply_add(status: i64, lhs: i64, rhs: i64, addend: i64) -> Flagged {
    if is_all_zero(lhs, rhs, addend) {
        return (addend, 0);
    }
    fused(lhs, rhs, addend, (addend >> 32) as i32, mode(status))
}

/// A step of a division or a root. It rounds to nearest, sets no flag, and makes no new infinity.
pub fn library_multiply_add(_: i64, lhs: i64, rhs: i64, addend: i64) -> Flagged {
    let (bits, flags) = fused(lhs, rhs, addend, 0, Round::NearestTiesToEven);
    let product = host_product(lhs, rhs);
    let infinities_cancel = product.is_infinite() && product == -Single::to_host(addend);
    match () {
        _ if is_all_zero(lhs, rhs, addend) => (addend, 0),
        _ if infinities_cancel => (0, 0),
        _ if flags & usr::OVERFLOW != 0 => (bits - 1, 0),
        _ => (bits, 0),
    }
}

/// `dfmpyfix`, which moves 52 from the exponent of a large factor to that of a subnormal one.
pub fn balance_factor(status: i64, own: i64, other: i64, _: i64) -> Flagged {
    const LEAST_LARGE_EXPONENT: i32 = 512;
    let is_subnormal = |bits| Double::to_host(bits).is_subnormal();
    let is_large = |bits| Double::to_host(bits).is_normal() && exponent(bits) >= LEAST_LARGE_EXPONENT;
    if is_subnormal(own) && is_large(other) {
        scale::<Double>(own, FRACTION_BITS, mode(status))
    } else if is_subnormal(other) && is_large(own) {
        scale::<Double>(own, -FRACTION_BITS, mode(status))
    } else {
        (own, 0)
    }
}

/// `dfmpyhh`, which adds the product of the high words to the partial products, and rounds.
/// Bit 0 of those is set if anything was lost below them.
pub fn finish_product(status: i64, lhs: i64, rhs: i64, partial: i64) -> Flagged {
    let (mode, factors) = (mode(status), [lhs, rhs].map(Double::to_host));
    if factors.iter().any(|&factor| factor == 0.0 || !factor.is_finite()) {
        return quickly::<Double>(mode, factors[0] * factors[1], 0.0)
            .unwrap_or_else(|| round::<Double>(product::<Double>(lhs, rhs), mode, &[lhs, rhs]));
    }
    let high_word = |bits: i64| (bits as u64 & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS) >> 32;
    let digits = (u128::from(high_word(lhs) * high_word(rhs)) << 33) + u128::from(partial as u64);
    // The digits lack the low 31 bits of the whole product. A subnormal factor leaves next to nothing.
    let power = match factors.iter().all(|factor| factor.is_normal()) {
        true => exponent(lhs) + exponent(rhs) - 2 * (BIAS + FRACTION_BITS) + 31,
        false => -4 * BIAS,
    };
    let sign = (lhs ^ rhs) & i64::MIN;
    let magnitude = digits.ilog2() as i32;
    if mode == Round::NearestTiesToEven && (1 - BIAS..BIAS).contains(&(magnitude + power)) {
        let bits = (digits as f64).to_bits() as i64 + (i64::from(power) << FRACTION_BITS);
        return (sign | bits, flag(magnitude - digits.trailing_zeros() as i32 > FRACTION_BITS, usr::INEXACT));
    }
    let exact = Quad::from_u128(digits).value.scalbn(power);
    round::<Double>(Status::OK.and(if sign == 0 { exact } else { -exact }), mode, &[])
}

fn exponent(double: i64) -> i32 {
    ((double & i64::MAX) >> FRACTION_BITS) as i32
}

/// Of two singles, which is exact.
fn host_product(lhs: i64, rhs: i64) -> f64 {
    Single::to_host(lhs) * Single::to_host(rhs)
}

fn is_all_zero(lhs: i64, rhs: i64, addend: i64) -> bool {
    host_product(lhs, rhs) == 0.0 && Single::to_host(addend) == 0.0
}

fn fused(lhs: i64, rhs: i64, addend: i64, power: i32, mode: Round) -> Flagged {
    let quick = add_quickly::<Single>(host_product(lhs, rhs), Single::to_host(addend), mode);
    quick.filter(|_| power == 0).unwrap_or_else(|| {
        let product = product::<Single>(lhs, rhs);
        let sum = wide_sum(product.value, Single::widen(addend), mode);
        round::<Single>((product.status | sum.status).and(sum.value.scalbn(power)), mode, &[lhs, rhs, addend])
    })
}

fn add_quickly<F: Format>(lhs: f64, rhs: f64, mode: Round) -> Option<Flagged> {
    let (sum, error) = two_sum(lhs, rhs);
    quickly::<F>(mode, sum, error)
}

fn product<F: Format>(lhs: i64, rhs: i64) -> StatusAnd<Quad> {
    F::widen(lhs) * F::widen(rhs)
}
