//! The functions that a GPU only approximates, as series that need no branch and no call.
//!
//! They are summed in `f64` to about ten digits. That is more exact than any GPU, and the same on every host.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI};

use super::format::{DOUBLE_FRACTION_BITS, low_word_of, power_of_two};
use crate::ptx::operation::Function;

/// Beyond this power of two, every `f32` has overflowed or vanished.
const MAX_EXPONENT: f64 = 200.0;

const RECIPROCAL_FACTORIALS: [f64; 16] = {
    let (mut terms, mut n) = ([1.0; 16], 1);
    while n < terms.len() {
        terms[n] = terms[n - 1] / n as f64;
        n += 1;
    }
    terms
};

impl Function {
    /// The argument is a number that an `f32` can hold, unless this is a reciprocal root.
    #[inline(always)]
    pub(super) fn at(self, x: f64) -> f64 {
        match self {
            Function::ReciprocalRoot => x.sqrt().recip(),
            Function::Sine if x == 0.0 => x,
            Function::Sine => sine_of_half_turns(x * FRAC_1_PI),
            Function::Cosine => sine_of_half_turns(x * FRAC_1_PI + 0.5),
            Function::Log2 => log2(x),
            Function::Exp2 => exp2(x),
            Function::Tanh => tanh(x),
        }
    }
}

#[inline(always)]
fn polynomial<const TERMS: usize>(x: f64, coefficient: impl Fn(usize) -> f64) -> f64 {
    let mut sum = coefficient(TERMS - 1);
    for power in (0..TERMS - 1).rev() {
        sum = sum * x + coefficient(power);
    }
    sum
}

#[inline(always)]
fn exp2(x: f64) -> f64 {
    let x = x.clamp(-MAX_EXPONENT, MAX_EXPONENT);
    let whole = x.round_ties_even();
    let power = power_of_two((low_word_of(whole) as i32).into());
    polynomial::<10>((x - whole) * LN_2, |n| RECIPROCAL_FACTORIALS[n]) * power
}

/// With a significand `m` that is near 1, `ln m = 2 atanh((m - 1) / (m + 1))`.
#[inline(always)]
fn log2(x: f64) -> f64 {
    let above_least = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits());
    let exponent = (above_least >> u32::BITS) as i32 >> (DOUBLE_FRACTION_BITS - u32::BITS);
    let significand = x * power_of_two((-exponent).into());
    let ratio = (significand - 1.0) / (significand + 1.0);
    let atanh = ratio * polynomial::<7>(ratio * ratio, |n| 1.0 / (2 * n + 1) as f64);
    let finite = f64::from(exponent) + 2.0 * LOG2_E * atanh;
    let positive = if x == f64::INFINITY { x } else { finite };
    let other = if x == 0.0 { f64::NEG_INFINITY } else { f64::NAN };
    if x > 0.0 { positive } else { other }
}

#[inline(always)]
fn sine_of_half_turns(half_turns: f64) -> f64 {
    let whole = half_turns.round_ties_even();
    let is_even = (whole * 0.5).floor() * 2.0 == whole;
    let angle = (half_turns - whole) * if is_even { PI } else { -PI };
    angle * polynomial::<8>(-angle * angle, |n| RECIPROCAL_FACTORIALS[2 * n + 1])
}

#[inline(always)]
fn tanh(x: f64) -> f64 {
    /// Below this, the quotient would lose more digits than it has over `x`.
    const NEARLY_LINEAR: f64 = 1e-5;
    let exponential = exp2(2.0 * LOG2_E * x);
    if x.abs() < NEARLY_LINEAR { x } else { (exponential - 1.0) / (exponential + 1.0) }
}
