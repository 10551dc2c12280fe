//! `cvt`. An integer result is extended, by its own type, to the width of its register.

use sedge_isa::ptx::Type;

use super::float::{canonical, flush_if};
use super::format::{Format, clamp, low_word_of, redirect, round_to_whole, to_odd};
use super::half::{Brain, Half, Ieee};
use super::{Lanewise, number, range};
use crate::ptx::operation::{Clamp, Rounding, Style};

pub fn describe<L: Lanewise>(to: Type, from: Type, style: Style, lanes: L) -> L::Output {
    match (to.is_float(), from.is_float()) {
        (false, false) => lanes.scalar(Box::new(move |[a, ..]| {
            let ((least, greatest), value) = (range(to), number(a, from));
            let value = if style.clamp == Clamp::Saturate { value.clamp(least, greatest) } else { value };
            number(value as u64, to) as u64
        })),
        (false, true) => to_integer(to, from, style, lanes),
        (true, false) => from_integer(to, from, style, lanes),
        (true, true) => between_floats(to, from, style, lanes),
    }
}

fn to_integer<L: Lanewise>(to: Type, from: Type, style: Style, lanes: L) -> L::Output {
    let (format, (least, greatest)) = (Format::of(from), range(to));
    let of_nan = if from == Type::F64 || to.bits() == 64 { number(1 << (to.bits() - 1), to) } else { 0 };
    if !lanes.is_result_wide() && matches!(from, Type::F32 | Type::F64) {
        let [least, greatest, of_nan] = [least, greatest, of_nan].map(|value| value as f64);
        let flush = flush_if(style.flushes);
        let word = move |value: f64| {
            let whole = round_to_whole(value, style.rounding);
            let not_less = if whole > least { whole } else { least };
            let inside = if not_less < greatest { not_less } else { greatest };
            low_word_of(if value.is_nan() { of_nan } else { inside })
        };
        return if from == Type::F64 {
            lanes.unary(word)
        } else {
            lanes.unary(move |a| word(flush(a).into()))
        };
    }
    lanes.scalar(Box::new(move |[a, ..]| {
        let value = if from == Type::F64 { f64::from_bits(a) } else { format.widen(a as u32, style.flushes) };
        let whole = round_to_whole(value, style.rounding);
        let whole = if whole < 0.0 { i128::from(whole as i64) } else { i128::from(whole as u64) };
        (if value.is_nan() { of_nan } else { whole.clamp(least, greatest) }) as u64
    }))
}

fn from_integer<L: Lanewise>(to: Type, from: Type, style: Style, lanes: L) -> L::Output {
    let is_plain = style.rounding == Rounding::NearestEven && style.clamp == Clamp::None;
    match (to, from) {
        (Type::F32, Type::S32) if is_plain => lanes.unary(|a: i32| a as f32),
        (Type::F32, Type::U32) if is_plain => lanes.unary(|a: u32| a as f32),
        (Type::F64, Type::S32) if is_plain => lanes.unary(|a: i32| f64::from(a)),
        (Type::F32, Type::S64) if is_plain => lanes.unary(|a: i64| a as f32),
        (Type::F64, Type::U32) if is_plain => lanes.unary(|a: u32| f64::from(a)),
        (Type::F64, Type::S64) if is_plain => lanes.unary(|a: i64| a as f64),
        _ => lanes.scalar(Box::new(move |[a, ..]| {
            let value = number(a, from);
            let nearest = value as f64;
            let error = (value - nearest as i128) as f64;
            match to {
                Type::F64 => clamp(redirect(nearest, error, style.rounding), style.clamp).to_bits(),
                _ => Format::of(to).narrow(to_odd(nearest, error), style).into(),
            }
        })),
    }
}

/// Here `.ftz` applies only to the side that is an `f32`.
fn between_floats<L: Lanewise>(to: Type, from: Type, style: Style, lanes: L) -> L::Output {
    let (source, flushes) = (Format::of(from), style.flushes && from == Type::F32);
    let (result, style) = (Format::of(to), Style { flushes: style.flushes && to == Type::F32, ..style });
    let is_plain = style == Style::default() && !flushes;
    match (to, from) {
        (Type::F64, Type::F32) if is_plain => lanes.unary(|a: f32| f64::from(a)),
        (Type::F32, Type::F64) if is_plain => lanes.unary(|a: f64| a as f32),
        (Type::F32, Type::F16) if is_plain => lanes.unary(|a| canonical(Ieee::widen(a))),
        (Type::F32, Type::Bf16) if is_plain => lanes.unary(|a| canonical(Brain::widen(a))),
        (Type::F16, Type::F32) if is_plain => lanes.unary(Ieee::narrow),
        (Type::Bf16, Type::F32) if is_plain => lanes.unary(Brain::narrow),
        (Type::F32, Type::F32) => {
            let flush = flush_if(flushes);
            lanes.unary(move |a| canonical(clamp(flush(a).into(), style.clamp) as f32))
        }
        (Type::F64, Type::F64) => lanes.unary(move |a| clamp(a, style.clamp)),
        (Type::F64, _) => lanes.unary(
            #[inline(always)]
            move |a| clamp(source.widen(a, flushes), style.clamp),
        ),
        (_, Type::F64) => lanes.unary(
            #[inline(always)]
            move |a| result.narrow(a, style),
        ),
        _ => lanes.unary(
            #[inline(always)]
            move |a| result.narrow(source.widen(a, flushes), style),
        ),
    }
}
