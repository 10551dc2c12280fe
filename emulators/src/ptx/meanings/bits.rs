//! Logic, shifts and bit fields.

use sedge_isa::ptx::Type;

use super::{Lanewise, number, with_integer, with_type, with_width};
use crate::ptx::lanes::Halves;
use crate::ptx::operation::{Bits, Permutation};

const NOT_FOUND: u64 = u32::MAX as u64;

pub fn describe<L: Lanewise>(operation: Bits, ty: Type, lanes: L) -> L::Output {
    let is_wide = ty.bits() == 64;
    match operation {
        Bits::And => bitwise(is_wide, lanes, |a, b| a & b),
        Bits::Or => bitwise(is_wide, lanes, |a, b| a | b),
        Bits::Xor => bitwise(is_wide, lanes, |a, b| a ^ b),
        Bits::Table(table) => lanes.ternary(move |a, b, c| look_up(table, a, b, c)),
        Bits::ShiftLeft if is_wide => lanes.binary(|a: Halves, count: u32| {
            let [high, low] = shift_across([a.high, a.low], count, u32::unbounded_shl, u32::unbounded_shr);
            Halves { low, high }
        }),
        Bits::ShiftLeft => lanes.binary(u32::unbounded_shl),
        Bits::ShiftRight if is_wide && !ty.is_signed() => lanes.binary(|a: Halves, count: u32| {
            let [low, high] = shift_across([a.low, a.high], count, u32::unbounded_shr, u32::unbounded_shl);
            Halves { low, high }
        }),
        Bits::ShiftRight => with_integer!(ty, T => lanes.binary(T::unbounded_shr)),
        Bits::Funnel { is_left, wraps } => lanes.ternary(move |low: u32, high: u32, count: u32| {
            let count = bounded(count, wraps);
            let rightward = if is_left { u32::BITS - count } else { count };
            low.unbounded_shr(rightward) | high.unbounded_shl(u32::BITS - rightward)
        }),
        Bits::Count => with_width!(is_wide, T => lanes.unary(T::count_ones)),
        Bits::LeadingZeros => with_width!(is_wide, T => lanes.unary(T::leading_zeros)),
        Bits::Reverse => with_width!(is_wide, T => lanes.unary(T::reverse_bits)),
        Bits::FindHighest { as_shift } => lanes.scalar(Box::new(move |[a, ..]| {
            let value = number(a, ty);
            let highest = value.max(!value).checked_ilog2();
            highest.map_or(NOT_FOUND, |bit| if as_shift { ty.bits() - 1 - bit } else { bit }.into())
        })),
        Bits::FindNth => lanes
            .scalar(Box::new(|[mask, base, nth, _]| find_nth(mask, base, nth as i32).unwrap_or(NOT_FOUND))),
        Bits::ExtractField if is_wide => lanes.scalar(Box::new(move |[a, start, length, _]| {
            let field = number(a, ty) >> start.min(64);
            extend(field, length as u32, ty) as u64
        })),
        Bits::ExtractField if ty.is_signed() => lanes.ternary(|a: i32, start: u32, length: u32| {
            let junk = u32::BITS.saturating_sub(length & 0xff);
            a.unbounded_shr(start & 0xff).unbounded_shl(junk).unbounded_shr(junk)
        }),
        Bits::ExtractField => lanes.ternary(|a: u32, start: u32, length: u32| {
            a.unbounded_shr(start & 0xff) & !u32::MAX.unbounded_shl(length & 0xff)
        }),
        Bits::InsertField if is_wide => lanes.scalar(Box::new(|[field, base, start, length]| {
            let mask = ones(length as u32).unbounded_shl(start as u32);
            base & !mask | field.unbounded_shl(start as u32) & mask
        })),
        Bits::InsertField => lanes.quaternary(|field, base, start, length| {
            let mask = (!u32::MAX.unbounded_shl(length & 0xff)).unbounded_shl(start & 0xff);
            base & !mask | field.unbounded_shl(start & 0xff) & mask
        }),
        Bits::Mask { wraps } => lanes.scalar(Box::new(move |[start, length, ..]| {
            ones(bounded(length as u32, wraps)) << bounded(start as u32, wraps)
        })),
        Bits::Extend { wraps } => lanes.scalar(Box::new(move |[a, length, ..]| {
            extend(a.into(), bounded(length as u32, wraps), ty) as u64
        })),
        Bits::Permute(Permutation::General) => lanes.ternary(permute),
        Bits::Permute(mode) => lanes.scalar(Box::new(move |[a, b, c, _]| {
            permute(a as u32, b as u32, selectors(mode, c as u32)).into()
        })),
    }
}

fn bitwise<L: Lanewise>(
    is_wide: bool,
    lanes: L,
    meaning: impl Fn(u32, u32) -> u32 + Copy + Send + Sync + 'static,
) -> L::Output {
    if !is_wide {
        return lanes.binary(meaning);
    }
    lanes.binary(move |a: Halves, b: Halves| Halves {
        low: meaning(a.low, b.low),
        high: meaning(a.high, b.high),
    })
}

/// Shifts two words, so that bits pass from the one behind to the one ahead. A count that wraps round gives zero.
#[inline(always)]
fn shift_across(
    [ahead, behind]: [u32; 2],
    count: u32,
    forward: impl Fn(u32, u32) -> u32,
    backward: impl Fn(u32, u32) -> u32,
) -> [u32; 2] {
    let passed =
        backward(behind, u32::BITS.wrapping_sub(count)) | forward(behind, count.wrapping_sub(u32::BITS));
    [forward(ahead, count) | passed, forward(behind, count)]
}

#[inline(always)]
fn bounded(count: u32, wraps: bool) -> u32 {
    if wraps { count % u32::BITS } else { count.min(u32::BITS) }
}

fn ones(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// The low bits of a value, extended as the type says.
fn extend(value: i128, bits: u32, ty: Type) -> i128 {
    let junk = i128::BITS.saturating_sub(bits);
    let top = value.unbounded_shl(junk);
    if ty.is_signed() { top.unbounded_shr(junk) } else { (top as u128).unbounded_shr(junk) as i128 }
}

#[inline(always)]
fn look_up(table: u8, a: u32, b: u32, c: u32) -> u32 {
    let entry = |index: u32| 0_u32.wrapping_sub(u32::from(table) >> index & 1);
    let choose = |selector: u32, set: u32, clear: u32| selector & set | !selector & clear;
    let by_c = |index: u32| choose(c, entry(index + 1), entry(index));
    choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)))
}

fn find_nth(mask: u64, base: u64, nth: i32) -> Option<u64> {
    let is_set = |bit: &u64| mask >> bit & 1 != 0;
    let (base, skipped) = ((base < 32).then_some(base)?, nth.unsigned_abs().saturating_sub(1) as usize);
    match nth {
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base).rev().filter(is_set).nth(skipped),
    }
}

/// Each nibble picks a byte, and its top bit asks for that byte's sign instead.
#[inline(always)]
fn permute(a: u32, b: u32, selectors: u32) -> u32 {
    let mut result = 0;
    for index in 0..4 {
        let selector = selectors >> (4 * index);
        let byte = (if selector & 4 == 0 { a } else { b }) >> (8 * (selector & 3)) & 0xff;
        result |= (if selector & 8 == 0 { byte } else { (byte >> 7) * 0xff }) << (8 * index);
    }
    result
}

fn selectors(mode: Permutation, control: u32) -> u32 {
    let table = match mode {
        Permutation::General => return control,
        Permutation::Forward => [0x3210, 0x4321, 0x5432, 0x6543],
        Permutation::Backward => [0x5670, 0x6701, 0x7012, 0x0123],
        Permutation::ReplicateByte => [0x0000, 0x1111, 0x2222, 0x3333],
        Permutation::ClampLeft => [0x3210, 0x3211, 0x3222, 0x3333],
        Permutation::ClampRight => [0x0000, 0x1110, 0x2210, 0x3210],
        Permutation::ReplicateHalf => [0x1010, 0x3232, 0x1010, 0x3232],
    };
    table[control as usize % table.len()]
}
