//! Reads the constants among an instruction's operands.

use crate::fold::{low_mask, sign_extend};
use crate::{Constant, Function, InstData, Sig, Symbol, Value};

/// Below this, no offset into an object wraps round on any target.
const MAX_OFFSET: u64 = 1 << 30;

/// The bits of a scalar literal that fits in 64.
pub(super) fn literal(function: &Function, value: Value) -> Option<u64> {
    match function.constant(value)? {
        Constant::Bits(bits) => Some(bits),
        _ => None,
    }
}

/// A literal integer of at most 64 bits.
pub(super) fn narrow_int(function: &Function, value: Value) -> Option<u64> {
    let (bits, ty) = (literal(function, value)?, function.ty(value));
    (ty.is_int() && ty.bits() <= u64::BITS).then(|| bits & low_mask(ty.bits()))
}

/// Where a `ptradd` leads from `offset`, if its index is a literal and the sum is modest.
pub(super) fn offset_after(function: &Function, offset: i32, index: Value, scale: u32) -> Option<i32> {
    let index = sign_extend(narrow_int(function, index)?, function.ty(index).bits());
    let sum = index.checked_mul(scale.into())?.checked_add(offset.into())?;
    (sum.unsigned_abs() < MAX_OFFSET).then_some(sum as i32)
}

/// The symbol that a call or a tail call names, and the signature that it calls it by.
pub(super) fn direct_callee(function: &Function, data: &InstData) -> Option<(Symbol, Sig)> {
    let (InstData::Call { callee, signature, .. } | InstData::TailCall { callee, signature, .. }) = *data
    else {
        return None;
    };
    match function.constant(callee)? {
        Constant::Symbol { symbol, offset: 0 } => Some((symbol, signature)),
        _ => None,
    }
}
