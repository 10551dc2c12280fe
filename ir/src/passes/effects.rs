//! What an instruction may do besides giving its results.

use crate::{BinaryOp, Constant, Function, InstData, Value};

/// The bits of a scalar literal that fits in 64.
pub(super) fn literal(function: &Function, value: Value) -> Option<u64> {
    match function.constant(value)? {
        Constant::Bits(bits) => Some(bits),
        _ => None,
    }
}

/// Whether this is a division whose divisor is not known to be harmless.
pub(super) fn is_risky_division(function: &Function, data: &InstData) -> bool {
    let &InstData::Binary { op, rhs, .. } = data else { return false };
    let is_minus_one = |bits: u64| bits.count_ones() == function.ty(rhs).bits();
    op.can_trap()
        && literal(function, rhs).is_none_or(|bits| bits == 0 || op == BinaryOp::SDiv && is_minus_one(bits))
}
