//! Evaluates operations on constants of at most 64 bits. Results may have stray high bits.
//!
//! The importer, the passes and the back end share this. The interpreter does not, so it checks them all.

use crate::{BinaryOp, ConvertOp, IntCond, Type, UnaryOp};

/// A word with its low `bits` bits set.
#[inline]
pub const fn low_mask(bits: u32) -> u64 {
    if bits >= u64::BITS { u64::MAX } else { (1 << bits) - 1 }
}

/// Reads the low `bits` bits as a signed number.
#[inline]
pub const fn sign_extend(value: u64, bits: u32) -> i64 {
    let spare = u64::BITS.saturating_sub(bits);
    (value << spare) as i64 >> spare
}

#[inline]
pub fn unary(op: UnaryOp, value: u64, ty: Type) -> Option<u64> {
    let bits = ty.bits();
    let spare = u64::BITS - bits;
    let sign = 1 << (bits - 1);
    Some(match op {
        UnaryOp::Abs => sign_extend(value, bits).unsigned_abs(),
        UnaryOp::LeadingZeros => (value.leading_zeros() - spare).into(),
        UnaryOp::TrailingZeros => value.trailing_zeros().min(bits).into(),
        UnaryOp::CountOnes => value.count_ones().into(),
        UnaryOp::SwapBytes => value.swap_bytes() >> spare,
        UnaryOp::ReverseBits => value.reverse_bits() >> spare,
        UnaryOp::FNeg => value ^ sign,
        UnaryOp::FAbs => value & !sign,
        _ => return None,
    })
}

/// A division by zero is never reached, so any result will do for it.
#[inline]
pub fn binary(op: BinaryOp, a: u64, b: u64, bits: u32) -> Option<u64> {
    use BinaryOp::*;
    let (signed_a, signed_b) = (sign_extend(a, bits), sign_extend(b, bits));
    let count = b % u64::from(bits);
    Some(match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        SMulHigh => ((i128::from(signed_a) * i128::from(signed_b)) >> bits) as u64,
        UMulHigh => ((u128::from(a) * u128::from(b)) >> bits) as u64,
        SDiv => signed_a.checked_div(signed_b).unwrap_or(0) as u64,
        SRem => signed_a.checked_rem(signed_b).unwrap_or(0) as u64,
        UDiv => a.checked_div(b).unwrap_or(0),
        URem => a.checked_rem(b).unwrap_or(0),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl | ShlUnchecked => a << count,
        LShr | LShrUnchecked => a >> count,
        AShr | AShrUnchecked => (signed_a >> count) as u64,
        SMin => signed_a.min(signed_b) as u64,
        SMax => signed_a.max(signed_b) as u64,
        UMin => a.min(b),
        UMax => a.max(b),
        _ => return None,
    })
}

#[inline]
pub fn compare(cond: IntCond, a: u64, b: u64, bits: u32) -> bool {
    let order = if cond.is_signed() { sign_extend(a, bits).cmp(&sign_extend(b, bits)) } else { a.cmp(&b) };
    match cond {
        IntCond::Eq => order.is_eq(),
        IntCond::Ne => order.is_ne(),
        IntCond::SLt | IntCond::ULt => order.is_lt(),
        IntCond::SLe | IntCond::ULe => order.is_le(),
        IntCond::SGt | IntCond::UGt => order.is_gt(),
        IntCond::SGe | IntCond::UGe => order.is_ge(),
    }
}

#[inline]
pub fn convert(op: ConvertOp, value: u64, from: Type, to: Type) -> Option<u64> {
    let signed = sign_extend(value, from.bits());
    Some(match (op, to) {
        (ConvertOp::Truncate | ConvertOp::ZeroExtend | ConvertOp::Bitcast, _) => value,
        (ConvertOp::SignExtend, _) => signed as u64,
        (ConvertOp::SignedToFloat, Type::F32) => (signed as f32).to_bits().into(),
        (ConvertOp::SignedToFloat, Type::F64) => (signed as f64).to_bits(),
        (ConvertOp::FloatExtend, _) => f64::from(f32::from_bits(value as u32)).to_bits(),
        _ => return None,
    })
}
