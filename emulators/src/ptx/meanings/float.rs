//! Floating-point arithmetic.
//!
//! The host does what it can, which is `f32` and `f64` rounded to nearest. The narrow types are otherwise computed
//! in `f64` and rounded by their [`Format`], and `f64` in other directions is left to a library.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float as _, Round};
use sedge_isa::ptx::Type;

use super::Lanewise;
use super::format::{Format, clamp, redirect, round_to_whole, sum_to_odd};
use crate::ptx::operation::{Category, Clamp, Float, Function, Relations, Rounding, Style};

const CANONICAL_NAN: f32 = f32::from_bits(0x7fff_ffff);
const HALF_BITS: u32 = 16;

/// Matches on the operations that IEEE 754 defines. Sources pass through `$enter`, and results through `$leave`.
macro_rules! on_host {
    ($operation:expr, $lanes:expr, $T:ty, $enter:expr, $leave:expr, $otherwise:expr) => {
        match $operation {
            Float::Add => $lanes.binary(|a: $T, b: $T| $leave($enter(a) + $enter(b))),
            Float::Subtract => $lanes.binary(|a: $T, b: $T| $leave($enter(a) - $enter(b))),
            Float::Multiply => $lanes.binary(|a: $T, b: $T| $leave($enter(a) * $enter(b))),
            Float::MultiplyAdd => {
                $lanes.ternary(|a: $T, b: $T, c: $T| $leave($enter(a).mul_add($enter(b), $enter(c))))
            }
            Float::Divide => $lanes.binary(|a: $T, b: $T| $leave($enter(a) / $enter(b))),
            Float::Reciprocal => $lanes.unary(|a: $T| $leave($enter(a).recip())),
            Float::SquareRoot => $lanes.unary(|a: $T| $leave($enter(a).sqrt())),
            _ => $otherwise,
        }
    };
}

pub fn describe<L: Lanewise>(operation: Float, ty: Type, style: Style, lanes: L) -> L::Output {
    use std::convert::identity;
    let is_plain = style.rounding == Rounding::NearestEven && style.clamp == Clamp::None;
    match ty {
        Type::F64 if is_plain => {
            on_host!(operation, lanes, f64, identity, identity, double(operation, style, lanes))
        }
        Type::F64 => double(operation, style, lanes),
        Type::F32 if is_plain && style.flushes => {
            on_host!(
                operation,
                lanes,
                f32,
                flush,
                |x| canonical(flush(x)),
                narrow(operation, ty, style, lanes)
            )
        }
        Type::F32 if is_plain => {
            on_host!(operation, lanes, f32, identity, canonical, single(operation, style, lanes))
        }
        _ => narrow(operation, ty, style, lanes),
    }
}

pub fn compare<L: Lanewise>(relations: Relations, ty: Type, flushes: bool, lanes: L) -> L::Output {
    let format = Format::of(ty);
    match ty {
        Type::F64 => lanes.binary(move |a: f64, b: f64| relations.hold(a, b)),
        Type::F32 if !flushes => lanes.binary(move |a: f32, b: f32| relations.hold(a, b)),
        _ => lanes.binary(move |a, b| relations.hold(format.widen(a, flushes), format.widen(b, flushes))),
    }
}

#[inline(always)]
pub fn flush(value: f32) -> f32 {
    if value.abs() < f32::MIN_POSITIVE { 0.0_f32.copysign(value) } else { value }
}

#[inline(always)]
pub fn canonical(value: f32) -> f32 {
    if value.is_nan() { CANONICAL_NAN } else { value }
}

/// Those operations on an `f32` that need no rounding, and so no detour through its format.
fn single<L: Lanewise>(operation: Float, style: Style, lanes: L) -> L::Output {
    match operation {
        Float::Negate => lanes.unary(|a: f32| -a),
        Float::Absolute => lanes.unary(f32::abs),
        Float::CopySign => lanes.binary(|sign: f32, magnitude: f32| magnitude.copysign(sign)),
        Float::Extremum { .. } => {
            lanes.binary(move |a: f32, b: f32| canonical(extremum(operation, a.into(), b.into()) as f32))
        }
        Float::Test(category) => {
            lanes.unary(move |a: f32| category.holds(a.into(), f32::MIN_POSITIVE.into()))
        }
        _ => narrow(operation, Type::F32, style, lanes),
    }
}

fn double<L: Lanewise>(operation: Float, style: Style, lanes: L) -> L::Output {
    match operation {
        Float::Negate => lanes.unary(|a: f64| -a),
        Float::Absolute => lanes.unary(f64::abs),
        Float::CopySign => lanes.binary(|sign: f64, magnitude: f64| magnitude.copysign(sign)),
        Float::Extremum { .. } => lanes.binary(move |a, b| extremum(operation, a, b)),
        Float::Test(category) => lanes.unary(move |a| category.holds(a, f64::MIN_POSITIVE)),
        Float::Integral => lanes.unary(move |a| clamp(round_to_whole(a, style.rounding), style.clamp)),
        Float::Approximate(function) => lanes.unary(move |a| function.at(a)),
        Float::SquareRoot => {
            lanes.scalar(Box::new(move |[a, ..]| root(f64::from_bits(a), style.rounding).to_bits()))
        }
        _ => lanes.scalar(Box::new(move |[a, b, c, _]| directed(operation, [a, b, c], style.rounding))),
    }
}

/// Applies a function of `f64`s to values of a narrow type, or to each half of pairs.
fn rounded<L: Lanewise>(
    ty: Type,
    style: Style,
    lanes: L,
    exact: impl Fn(f64, f64, f64) -> f64 + Copy + Send + Sync + 'static,
) -> L::Output {
    let format = Format::of(ty);
    let one = inlined(
        #[inline(always)]
        move |a, b, c| {
            let (a, b) = (format.widen(a, style.flushes), format.widen(b, style.flushes));
            format.narrow(exact(a, b, format.widen(c, style.flushes)), style)
        },
    );
    if ty.half().is_none() {
        return lanes.ternary(one);
    }
    lanes.ternary(
        #[inline(always)]
        move |a, b, c| one(a, b, c) | one(a >> HALF_BITS, b >> HALF_BITS, c >> HALF_BITS) << HALF_BITS,
    )
}

/// A closure can only be given an attribute where it is an argument.
fn inlined<F: Fn(u32, u32, u32) -> u32>(closure: F) -> F {
    closure
}

fn narrow<L: Lanewise>(operation: Float, ty: Type, style: Style, lanes: L) -> L::Output {
    let (format, rounding) = (Format::of(ty), style.rounding);
    match operation {
        Float::Add | Float::Subtract => {
            let sign = if operation == Float::Add { 1.0 } else { -1.0 };
            rounded(ty, style, lanes, move |a, b, _| sum_to_odd(a, sign * b, rounding))
        }
        Float::Multiply => rounded(ty, style, lanes, |a, b, _| a * b),
        Float::MultiplyAdd => rounded(ty, style, lanes, move |a, b, c| sum_to_odd(a * b, c, rounding)),
        Float::Extremum { .. } => rounded(ty, style, lanes, move |a, b, _| extremum(operation, a, b)),
        Float::Integral if ty == Type::F32 && style.clamp == Clamp::None && !style.flushes => {
            lanes.unary(move |a: f32| canonical(round_to_whole(a.into(), rounding) as f32))
        }
        Float::Approximate(function) if ty == Type::F32 && style.flushes => {
            lanes.unary(move |a: f32| canonical(flush(function.at(flush(a).into()) as f32)))
        }
        _ => lanes.scalar(Box::new(move |[a, b, ..]| {
            let one = |shift: u32| {
                let [a, b] = [a, b].map(|bits| format.widen((bits >> shift) as u32, style.flushes));
                u64::from(format.narrow(seldom(operation, a, b, rounding), style)) << shift
            };
            if ty.half().is_some() { one(0) | one(HALF_BITS) } else { one(0) }
        })),
    }
}

/// An inexact quotient or root of narrow numbers is never so close to a narrow number as to be rounded to one.
fn seldom(operation: Float, a: f64, b: f64, rounding: Rounding) -> f64 {
    match operation {
        Float::Divide => a / b,
        Float::Reciprocal => a.recip(),
        Float::SquareRoot => a.sqrt(),
        Float::Negate => -a,
        Float::Absolute => a.abs(),
        Float::Integral => round_to_whole(a, rounding),
        Float::Approximate(function) => function.at(a),
        _ => unreachable!("{operation:?} has a meaning of its own"),
    }
}

/// Negative zero is less than positive zero.
#[inline(always)]
pub fn extremum(operation: Float, a: f64, b: f64) -> f64 {
    let Float::Extremum { is_maximum, keeps_nan, xors_signs } = operation else { return f64::NAN };
    let sign = f64::from_bits(a.to_bits() ^ b.to_bits());
    let (a, b) = if xors_signs { (a.abs(), b.abs()) } else { (a, b) };
    let is_a_less = (a < b) | (a == b) & a.is_sign_negative();
    let has_nan = a.is_nan() | b.is_nan();
    let takes_a = has_nan & (a.is_nan() == keeps_nan) | !has_nan & (is_a_less != is_maximum);
    let chosen = if takes_a { a } else { b };
    if xors_signs { chosen.copysign(sign) } else { chosen }
}

fn directed(operation: Float, sources: [u64; 3], rounding: Rounding) -> u64 {
    let [a, b, c] = sources.map(|bits| Double::from_bits(bits.into()));
    let round = match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::NearestAway => Round::NearestTiesToAway,
        Rounding::Zero => Round::TowardZero,
        Rounding::Down => Round::TowardNegative,
        Rounding::Up => Round::TowardPositive,
    };
    let result = match operation {
        Float::Add => a.add_r(b, round),
        Float::Subtract => a.sub_r(b, round),
        Float::Multiply => a.mul_r(b, round),
        Float::MultiplyAdd => a.mul_add_r(b, c, round),
        Float::Divide => a.div_r(b, round),
        Float::Reciprocal => Double::from_u128(1).value.div_r(a, round),
        _ => unreachable!("{operation:?} has a meaning of its own"),
    };
    result.value.to_bits() as u64
}

fn root(value: f64, rounding: Rounding) -> f64 {
    // Scaled up, a small number's error does not underflow.
    let scale = if value < 1.0 { 2_f64.powi(200) } else { 1.0 };
    let (nearest, scaled) = (value.sqrt(), value.sqrt() * scale);
    redirect(nearest, (-scaled).mul_add(scaled, value * scale * scale), rounding)
}

impl Function {
    /// More exact than any GPU, and so within the error that the manual allows.
    fn at(self, x: f64) -> f64 {
        match self {
            Function::ReciprocalRoot => x.sqrt().recip(),
            Function::Sine => x.sin(),
            Function::Cosine => x.cos(),
            Function::Log2 => x.log2(),
            Function::Exp2 => x.exp2(),
            Function::Tanh => x.tanh(),
        }
    }
}

impl Category {
    fn holds(self, value: f64, least_normal: f64) -> bool {
        let is_subnormal = value != 0.0 && value.abs() < least_normal;
        match self {
            Category::Finite => value.is_finite(),
            Category::Infinite => value.is_infinite(),
            Category::Number => !value.is_nan(),
            Category::NotANumber => value.is_nan(),
            // The manual counts zero as normal.
            Category::Normal => value.is_finite() && !is_subnormal,
            Category::Subnormal => is_subnormal,
        }
    }
}
