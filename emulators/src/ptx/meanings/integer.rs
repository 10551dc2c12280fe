//! Integer arithmetic.

use sedge_isa::ptx::Type;

use super::{Lanewise, number, with_integer, with_type, with_width};
use crate::ptx::operation::Integer;

pub fn describe<L: Lanewise>(operation: Integer, ty: Type, lanes: L) -> L::Output {
    let is_wide = ty.bits() == 64;
    match operation {
        Integer::Add => with_width!(is_wide, T => lanes.binary(T::wrapping_add)),
        Integer::Subtract => with_width!(is_wide, T => lanes.binary(T::wrapping_sub)),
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
        Integer::MultiplyWide => multiply_wide(ty, lanes),
        Integer::Multiply24 { is_high } => lanes.scalar(Box::new(move |[a, b, ..]| {
            let low_24 = |bits: u64| number(bits << 8, ty) >> 8;
            ((low_24(a) * low_24(b)) >> if is_high { 16 } else { 0 }) as u64
        })),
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
            lanes.ternary(move |a: u32, b: u32, c: i32| {
                let (bits, is_first_signed) = (u32::BITS / terms, ty.is_signed());
                (0..terms).fold(c, |sum, term| {
                    let lhs = field(a, term * bits, bits, is_first_signed);
                    sum.wrapping_add(lhs * field(b, (first_byte + term) * 8, 8, is_second_signed))
                })
            })
        }
    }
}

fn multiply_wide<L: Lanewise>(ty: Type, lanes: L) -> L::Output {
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
        Type::S32 => widening!(i32, i64),
        _ => widening!(u32, u64),
    }
}

#[inline(always)]
fn field(word: u32, shift: u32, bits: u32, is_signed: bool) -> i32 {
    let (top, junk) = (word << (u32::BITS - bits - shift), u32::BITS - bits);
    if is_signed { top as i32 >> junk } else { (top >> junk) as i32 }
}
