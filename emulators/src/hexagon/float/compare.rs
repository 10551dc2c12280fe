//! Comparisons and classes. Only a signalling NaN is invalid.

use std::cmp::Ordering;

use rustc_apfloat::Category;

use super::{Flagged, Format, NAN, signals};

pub const EQUAL: i64 = 1 << 0;
pub const GREATER: i64 = 1 << 1;
pub const UNORDERED: i64 = 1 << 2;

pub fn is_related<F: Format>(_: i64, lhs: i64, rhs: i64, wanted: i64) -> Flagged {
    let relation = match F::to_host(lhs).partial_cmp(&F::to_host(rhs)) {
        Some(Ordering::Less) => 0,
        Some(Ordering::Equal) => EQUAL,
        Some(Ordering::Greater) => GREATER,
        None => UNORDERED,
    };
    (-i64::from(relation & wanted != 0), signals::<F>(&[lhs, rhs]))
}

pub fn minimum<F: Format>(_: i64, lhs: i64, rhs: i64, _: i64) -> Flagged {
    extreme::<F>(lhs, rhs, Ordering::Less)
}

pub fn maximum<F: Format>(_: i64, lhs: i64, rhs: i64, _: i64) -> Flagged {
    extreme::<F>(lhs, rhs, Ordering::Greater)
}

/// A NaN loses to any number, and -0 is less than +0.
fn extreme<F: Format>(lhs: i64, rhs: i64, winning: Ordering) -> Flagged {
    let (first, second) = (F::to_host(lhs), F::to_host(rhs));
    let winner = match (first.is_nan(), second.is_nan()) {
        (true, true) => NAN,
        (false, true) => lhs,
        (false, false) if first.total_cmp(&second) == winning => lhs,
        _ => rhs,
    };
    (winner, signals::<F>(&[lhs, rhs]))
}

pub fn is_in_classes<F: Format>(_: i64, bits: i64, classes: i64, _: i64) -> Flagged {
    let value = F::read(bits);
    let class = match value.category() {
        Category::Zero => 0,
        Category::Normal if !value.is_denormal() => 1,
        Category::Normal => 2,
        Category::Infinity => 3,
        Category::NaN => 4,
    };
    (-(classes >> class & 1), 0)
}
