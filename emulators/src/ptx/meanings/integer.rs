//! Integer arithmetic.

use sedge_isa::ptx::Type;

use super::format::low_word_of;
use super::{Lanewise, number, with_integer, with_type, with_width};
use crate::ptx::lanes::{Halves, Value};
use crate::ptx::operation::{Integer, Relations};

pub fn describe<L: Lanewise>(operation: Integer, ty: Type, lanes: L) -> L::Output {
    let is_wide = ty.bits() == 64;
    match operation {
        Integer::Add if is_wide => lanes.binary(|a: Halves, b: Halves| {
            let low = a.low.wrapping_add(b.low);
            Halves { low, high: a.high.wrapping_add(b.high).wrapping_add((low < b.low).into()) }
        }),
        Integer::Add => lanes.binary(u32::wrapping_add),
        Integer::Subtract if is_wide => lanes.binary(|a: Halves, b: Halves| {
            let high = a.high.wrapping_sub(b.high).wrapping_sub((a.low < b.low).into());
            Halves { low: a.low.wrapping_sub(b.low), high }
        }),
        Integer::Subtract => lanes.binary(u32::wrapping_sub),
        Integer::AddSaturating => lanes.binary(i32::saturating_add),
        Integer::SubtractSaturating => lanes.binary(i32::saturating_sub),
        Integer::AddCarrying => with_width!(is_wide, T => lanes.ternary(|a: T, b: T, carry: bool| {
            a.carrying_add(b, carry).0
        })),
        Integer::Carry => {
            with_width!(is_wide, T => lanes.ternary(|a: T, b: T, carry: bool| a.carrying_add(b, carry).1))
        }
        Integer::Multiply => with_width!(is_wide, T => lanes.binary(T::wrapping_mul)),
        Integer::MultiplyAdd => {
            with_width!(is_wide, T => lanes.ternary(|a: T, b: T, c: T| a.wrapping_mul(b).wrapping_add(c)))
        }
        Integer::MultiplyHigh => with_integer!(ty, T => lanes.binary(|a: T, b: T| {
            (i128::from(a).wrapping_mul(b.into()) >> T::BITS) as T
        })),
        Integer::MultiplyWide { adds } => multiply_wide(ty, adds, lanes),
        Integer::Multiply24 { is_high } => lanes.scalar(Box::new(move |[a, b, ..]| {
            let low_24 = |bits: u64| number(bits << 8, ty) >> 8;
            ((low_24(a) * low_24(b)) >> if is_high { 16 } else { 0 }) as u64
        })),
        Integer::Divide | Integer::Remainder if ty == Type::S32 => divide::<i32, L>(operation, lanes),
        Integer::Divide | Integer::Remainder if ty == Type::U32 => divide::<u32, L>(operation, lanes),
        // Division by zero gives all ones.
        Integer::Divide => {
            with_integer!(ty, T => lanes.binary(|a: T, b: T| if b == 0 { !0 } else { a.wrapping_div(b) }))
        }
        Integer::Remainder => {
            with_integer!(ty, T => lanes.binary(|a: T, b: T| if b == 0 { !0 } else { a.wrapping_rem(b) }))
        }
        Integer::Absolute => match ty {
            Type::S16 => lanes.unary(i16::wrapping_abs),
            Type::S32 => lanes.unary(i32::wrapping_abs),
            _ => lanes.unary(i64::wrapping_abs),
        },
        Integer::Minimum => with_integer!(ty, T => lanes.binary(T::min)),
        Integer::Maximum => with_integer!(ty, T => lanes.binary(T::max)),
        Integer::AddDifference => lanes.scalar(Box::new(move |[a, b, c, _]| {
            c.wrapping_add(number(a, ty).abs_diff(number(b, ty)) as u64)
        })),
        Integer::DotProduct { terms, first_byte, is_second_signed } => {
            let (bits, is_first_signed) = (u32::BITS / terms, ty.is_signed());
            lanes.ternary(move |a: u32, b: u32, c: i32| {
                (0..terms).fold(c, |sum, term| {
                    let lhs = field(a, term * bits, bits, is_first_signed);
                    sum.wrapping_add(lhs * field(b, (first_byte + term) * 8, 8, is_second_signed))
                })
            })
        }
    }
}

/// Vectors divide only floats. A quotient of words is never so close to a whole number as to be rounded to it.
fn divide<T: Value + Into<f64>, L: Lanewise>(operation: Integer, lanes: L) -> L::Output {
    let wants_remainder = operation == Integer::Remainder;
    lanes.binary(move |a: T, b: T| {
        let (a, b): (f64, f64) = (a.into(), b.into());
        let quotient = (a / b).trunc();
        let result = if wants_remainder { a - quotient * b } else { quotient };
        low_word_of(if b == 0.0 { -1.0 } else { result })
    })
}

/// Each is a test for equality or for less, with its sources exchanged or its result inverted as need be.
pub fn compare<L: Lanewise>(relations: Relations, ty: Type, lanes: L) -> L::Output {
    let Relations { less, equal, greater, .. } = relations;
    let is_wide = ty.bits() == 64;
    if less == greater {
        let (inversion, junk) = (u32::from(!equal), u32::BITS.saturating_sub(ty.bits()));
        let truth = move |difference: u32| u32::from(difference == 0) ^ inversion;
        return match is_wide {
            true => lanes.binary(move |a: Halves, b: Halves| truth(a.low ^ b.low | a.high ^ b.high)),
            false => lanes.binary(move |a: u32, b: u32| truth((a ^ b) << junk)),
        };
    }
    let (lanes, inversion) = (if greater != equal { lanes.swapped() } else { lanes }, u32::from(equal));
    with_integer!(ty, T => lanes.binary(move |a: T, b: T| u32::from(a < b) ^ inversion))
}

fn multiply_wide<L: Lanewise>(ty: Type, adds: bool, lanes: L) -> L::Output {
    macro_rules! widening {
        ($narrow:ty, $wide:ty) => {
            lanes.ternary(|a: $narrow, b: $narrow, c: $wide| {
                (<$wide>::from(a) * <$wide>::from(b)).wrapping_add(c)
            })
        };
    }
    match ty {
        Type::S16 => widening!(i16, i32),
        Type::U16 => widening!(u16, u32),
        Type::S32 if !adds => lanes.binary(|a: i32, b: i32| i64::from(a) * i64::from(b)),
        Type::U32 if !adds => lanes.binary(|a: u32, b: u32| u64::from(a) * u64::from(b)),
        Type::S32 => widening!(i32, i64),
        _ => widening!(u32, u64),
    }
}

#[inline(always)]
fn field(word: u32, shift: u32, bits: u32, is_signed: bool) -> i32 {
    let (top, junk) = (word << (u32::BITS - bits - shift), u32::BITS - bits);
    if is_signed { top as i32 >> junk } else { (top >> junk) as i32 }
}
