//! Floating-point arithmetic.
//!
//! The host does what it can, which is `f32` and `f64` rounded to nearest. The narrow types are otherwise computed
//! in `f64` and rounded by their [`Format`], and `f64` in other directions is left to a library.

use rustc_apfloat::ieee::Double;
use rustc_apfloat::{Float as _, Round};
use sedge_isa::ptx::Type;

use super::Lanewise;
use super::format::{Format, clamp, redirect, round_to_whole, sum_to_odd};
use super::half::{self, HALF_BITS, on_each_half};
use crate::ptx::lanes::Canonical;
use crate::ptx::operation::{Category, Clamp, Float, Function, Relations, Rounding, Style};

const CANONICAL_NAN: f32 = f32::from_bits(0x7fff_ffff);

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
            on_host!(operation, lanes, f32, flush, |x| Canonical(flush(x)), single(operation, style, lanes))
        }
        Type::F32 if is_plain => {
            on_host!(operation, lanes, f32, identity, Canonical, single(operation, style, lanes))
        }
        Type::F32 if operation == Float::Integral => single(operation, style, lanes),
        _ if style == Style::default() => {
            half::arithmetic(operation, ty, lanes).unwrap_or_else(|lanes| narrow(operation, ty, style, lanes))
        }
        _ => narrow(operation, ty, style, lanes),
    }
}

pub fn compare<L: Lanewise>(relations: Relations, ty: Type, flushes: bool, lanes: L) -> L::Output {
    let (format, flush) = (Format::of(ty), flush_if(flushes));
    let Relations { less, equal, greater, unordered } = relations;
    // A bit for each way that the two tests can come out.
    let table = u32::from(unordered) | u32::from(less) << 1 | u32::from(greater) << 2 | u32::from(equal) << 3;
    let truth = move |is_at_most: bool, is_at_least: bool| {
        table >> (u32::from(is_at_most) | u32::from(is_at_least) << 1)
    };
    match ty {
        Type::F64 => lanes.binary(move |a: f64, b: f64| truth(a <= b, a >= b)),
        Type::F32 if flushes => lanes.binary(move |a, b| truth(flush(a) <= flush(b), flush(a) >= flush(b))),
        Type::F32 => lanes.binary(move |a: f32, b: f32| truth(a <= b, a >= b)),
        _ => lanes.binary(
            #[inline(always)]
            move |a, b| {
                let (a, b) = (format.widen(a, flushes), format.widen(b, flushes));
                truth(a <= b, a >= b)
            },
        ),
    }
}

#[inline(always)]
pub fn flush(value: f32) -> f32 {
    flush_if(true)(value)
}

#[inline(always)]
pub fn flush_if(flushes: bool) -> impl Fn(f32) -> f32 + Copy + Send + Sync {
    let least = if flushes { f32::MIN_POSITIVE } else { 0.0 };
    move |value| if value.abs() < least { 0.0_f32.copysign(value) } else { value }
}

#[inline(always)]
pub fn canonical(value: f32) -> f32 {
    if value.is_nan() { CANONICAL_NAN } else { value }
}

/// Those operations on an `f32` that need no detour through its format.
fn single<L: Lanewise>(operation: Float, style: Style, lanes: L) -> L::Output {
    let flush = flush_if(style.flushes);
    // Each function has a loop of its own, so that there is no choice left to make in it.
    macro_rules! approximating {
        ($given:expr, $($function:ident),*) => {
            match $given {$(
                Function::$function => lanes.unary(
                    #[inline(always)]
                    move |a: f32| canonical(flush(Function::$function.at(flush(a).into()) as f32)),
                ),
            )*}
        };
    }
    match operation {
        Float::Negate => lanes.unary(move |a: f32| -flush(a)),
        Float::Absolute => lanes.unary(move |a: f32| flush(a).abs()),
        Float::CopySign => lanes.binary(|sign: f32, magnitude: f32| magnitude.copysign(sign)),
        Float::Extremum { is_maximum, keeps_nan: false, xors_signs: false } => {
            // The greater of two is the lesser of their negatives, negated.
            let sign = if is_maximum { (-0.0_f32).to_bits() } else { 0 };
            let mirror = move |value: f32| f32::from_bits(value.to_bits() ^ sign);
            lanes.binary(move |a: f32, b: f32| canonical(mirror(lesser(mirror(flush(a)), mirror(flush(b))))))
        }
        Float::Test(category) => {
            lanes.unary(move |a: f32| category.holds(a.into(), f32::MIN_POSITIVE.into()))
        }
        Float::Integral => lanes.unary(move |a: f32| {
            canonical(clamp(round_to_whole(flush(a).into(), style.rounding), style.clamp) as f32)
        }),
        Float::Approximate(function) => {
            approximating!(function, ReciprocalRoot, Sine, Cosine, Log2, Exp2, Tanh)
        }
        _ => narrow(operation, Type::F32, style, lanes),
    }
}

/// Of two that are equal, one may be negative zero, and then its sign is kept.
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    let smaller = if (a < b) | b.is_nan() { a } else { b };
    if a == b { f32::from_bits(a.to_bits() | b.to_bits()) } else { smaller }
}

fn double<L: Lanewise>(operation: Float, style: Style, lanes: L) -> L::Output {
    match operation {
        Float::Negate => lanes.unary(|a: f64| -a),
        Float::Absolute => lanes.unary(f64::abs),
        Float::CopySign => lanes.binary(|sign: f64, magnitude: f64| magnitude.copysign(sign)),
        Float::Extremum { .. } => lanes.binary(move |a, b| extremum(operation, a, b)),
        Float::Test(category) => lanes.unary(move |a| category.holds(a, f64::MIN_POSITIVE)),
        Float::Integral => lanes.unary(move |a| clamp(round_to_whole(a, style.rounding), style.clamp)),
        Float::Approximate(_) => lanes.unary(|a| Function::ReciprocalRoot.at(a)),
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
    on_each_half(
        ty,
        lanes,
        #[inline(always)]
        move |a, b, c| {
            let (a, b) = (format.widen(a, style.flushes), format.widen(b, style.flushes));
            format.narrow(exact(a, b, format.widen(c, style.flushes)), style)
        },
    )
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
        Float::Negate | Float::Absolute if !style.flushes && ty != Type::F32 => {
            const SIGNS: u32 = 0x8000_8000;
            let (cleared, flipped) = if operation == Float::Negate { (0, SIGNS) } else { (SIGNS, 0) };
            lanes.unary(move |a: u32| a & !cleared ^ flipped)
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
fn extremum(operation: Float, a: f64, b: f64) -> f64 {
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

impl Category {
    #[inline(always)]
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
