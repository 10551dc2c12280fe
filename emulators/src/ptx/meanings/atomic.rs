//! What `atom` and `red` store, and how `redux` combines its lanes.

use sedge_isa::ptx::Type;

use super::float::{canonical, flush_if};
use super::format::Format;
use super::number;
use crate::ptx::operation::{Atomic, Style};

/// The old value has no junk above its type.
#[inline(always)]
pub fn combine(operation: Atomic, ty: Type, old: u64, [b, c]: [u64; 2], is_global: bool) -> u64 {
    let b = b & u64::MAX >> (u64::BITS - ty.bits());
    match operation {
        Atomic::Add if ty == Type::F32 => {
            let flush = flush_if(is_global);
            let [a, b] = [old, b].map(|bits| flush(f32::from_bits(bits as u32)));
            canonical(flush(a + b)).to_bits().into()
        }
        Atomic::Add if ty.is_float() => add_floats(ty, old, b),
        Atomic::Add => old.wrapping_add(b),
        Atomic::Minimum => number(old, ty).min(number(b, ty)) as u64,
        Atomic::Maximum => number(old, ty).max(number(b, ty)) as u64,
        Atomic::And => old & b,
        Atomic::Or => old | b,
        Atomic::Xor => old ^ b,
        Atomic::Increment if old >= b => 0,
        Atomic::Increment => old + 1,
        Atomic::Decrement if old == 0 || old > b => b,
        Atomic::Decrement => old - 1,
        Atomic::Exchange => b,
        Atomic::CompareAndSwap if old == b => c,
        Atomic::CompareAndSwap => old,
    }
}

fn add_floats(ty: Type, a: u64, b: u64) -> u64 {
    let half = |shift: u32| {
        let format = Format::of(ty);
        let [a, b] = [a, b].map(|bits| format.widen((bits >> shift) as u32, false));
        u64::from(format.narrow(a + b, Style::default())) << shift
    };
    match ty {
        Type::F64 => (f64::from_bits(a) + f64::from_bits(b)).to_bits(),
        Type::F16 | Type::Bf16 => half(0),
        _ => half(0) | half(16),
    }
}
