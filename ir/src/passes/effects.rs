//! What an instruction may do besides giving its results.

use super::constants::literal;
use crate::{BinaryOp, Function, InstData};

/// Whether an instruction must stay even if nothing uses its results.
pub(super) fn has_effect(function: &Function, data: &InstData) -> bool {
    match *data {
        InstData::Binary { .. } => is_risky_division(function, data),
        InstData::Load { access, .. } => !access.is_plain(),
        InstData::TrapIf { cond, .. } => literal(function, cond) != Some(0),
        _ => !only_computes(data),
    }
}

/// Whether an instruction's results depend on its operands alone. A division may also trap.
pub(super) fn only_computes(data: &InstData) -> bool {
    use InstData::*;
    matches!(data, Unary { .. } | Binary { .. } | Ternary { .. } | Overflow { .. } | Convert { .. })
        || matches!(data, IntCompare { .. } | FloatCompare { .. } | Select { .. } | PointerAdd { .. })
        || matches!(
            data,
            Splat { .. } | ExtractLane { .. } | InsertLane { .. } | Shuffle { .. } | Reduce { .. }
        )
}

/// Whether this is a division whose divisor is not known to be harmless.
pub(super) fn is_risky_division(function: &Function, data: &InstData) -> bool {
    let &InstData::Binary { op, rhs, .. } = data else { return false };
    let is_minus_one = |bits: u64| bits.count_ones() == function.ty(rhs).bits();
    op.can_trap()
        && literal(function, rhs).is_none_or(|bits| bits == 0 || op == BinaryOp::SDiv && is_minus_one(bits))
}
