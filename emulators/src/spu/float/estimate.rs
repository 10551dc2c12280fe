//! Estimates of `1/x` and `1/sqrt(x)`, which follow each curve by straight lines.
//!
//! The top five bits of the fraction of `x` choose a line, and the estimate's fraction holds that line: a *base*
//! of 13 bits and a *step* of 10. Interpolation then goes down the line, by the low 19 bits of `x`. The lines
//! are the Cell's own, as measured on it, and no formula gives them.

use fearless_simd::prelude::*;
use fearless_simd::{f64x4, u32x4};

use super::single::{self, BIAS, FRACTION_BITS, HIGHEST_EXPONENT, SIGN};
use super::{Flagged, power_of_two};

const LINES: usize = 32;
const STEP_BITS: u32 = 10;
const DISTANCE_BITS: u32 = 19;
/// A step times a distance has this many bits after the point.
const PRODUCT_FRACTION_BITS: i32 = 32;

/// Bases and steps.
type Lines = [(u16, u16); LINES];

#[rustfmt::skip]
const RECIPROCAL: Lines = [
    (8190,  992), (8161,  934), (7227,  882), (7202,  832), (6370,  786), (6350,  746), (5604,  708), (5586,  672),
    (4914,  638), (4900,  610), (4290,  580), (4277,  554), (3723,  530), (3711,  506), (3205,  484), (3196,  466),
    (2730,  446), (2721,  428), (2293,  410), (2287,  398), (1889,  374), (1889,  374), (1515,  346), (1515,  346),
    (1169,  323), (1169,  323), ( 846,  301), ( 846,  301), ( 545,  282), ( 545,  282), ( 263,  263), ( 263,  263),
];

#[rustfmt::skip]
const ROOT_FROM_1_TO_2: Lines = [
    (8191,  500), (8180,  478), (7702,  456), (7695,  442), (7253,  412), (7253,  412), (6841,  380), (6841,  380),
    (6461,  353), (6461,  353), (6108,  329), (6108,  329), (5779,  307), (5779,  307), (5472,  287), (5472,  287),
    (5185,  271), (5185,  271), (4914,  254), (4914,  254), (4660,  240), (4660,  240), (4420,  228), (4420,  228),
    (4192,  215), (4192,  215), (3977,  204), (3977,  204), (3773,  195), (3773,  195), (3578,  186), (3578,  186),
];

#[rustfmt::skip]
const ROOT_FROM_2_TO_4: Lines = [
    (3392,  352), (3386,  340), (3046,  317), (3046,  317), (2729,  291), (2729,  291), (2438,  269), (2438,  269),
    (2169,  249), (2169,  249), (1920,  233), (1920,  233), (1687,  217), (1687,  217), (1470,  203), (1470,  203),
    (1267,  192), (1267,  192), (1075,  179), (1075,  179), ( 896,  170), ( 896,  170), ( 726,  161), ( 726,  161),
    ( 565,  152), ( 565,  152), ( 413,  145), ( 413,  145), ( 268,  137), ( 268,  137), ( 131,  131), ( 131,  131),
];

pub fn reciprocal(x: u32) -> u32 {
    x & SIGN | estimate(x, (2 * BIAS - 1).saturating_sub(single::exponent(x)), &RECIPROCAL)
}

pub fn reciprocal_root(x: u32) -> u32 {
    let exponent = single::exponent(x);
    let lines = if exponent % 2 == BIAS % 2 { &ROOT_FROM_1_TO_2 } else { &ROOT_FROM_2_TO_4 };
    estimate(x, 3 * BIAS / 2 - exponent.div_ceil(2), lines)
}

fn estimate(x: u32, exponent: u32, lines: &Lines) -> u32 {
    let (base, step) = lines[(x >> (FRACTION_BITS - LINES.ilog2())) as usize % LINES];
    let exponent = if single::exponent(x) == 0 { HIGHEST_EXPONENT } else { exponent };
    exponent << FRACTION_BITS | u32::from(base) << STEP_BITS | u32::from(step)
}

#[inline(always)]
pub fn interpolate<S: Simd>(x: u32x4<S>, estimate: u32x4<S>) -> Flagged<S> {
    let step = estimate & ((1 << STEP_BITS) - 1);
    let base = single::widen(estimate - step);
    // The estimate's sign and power of two.
    let unit = single::widen(estimate & (!0 << FRACTION_BITS));
    let product = (step * (x & ((1 << DISTANCE_BITS) - 1))).cast_signed();
    let descent = f64x4::from_fn(x.simd, |lane| product[lane].into()) * power_of_two(-PRODUCT_FRACTION_BITS);
    single::truncate(base - descent * unit)
}
