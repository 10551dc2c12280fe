//! Computes the scalar integers that constants decide.
//!
//! The aim is only to settle branches and addresses. Algebra is left to the instruction selector.

use crate::fold::{self, low_mask, sign_extend};
use crate::passes::constants::{literal, narrow_int};
use crate::{
    BinaryOp, Constant, ConvertOp, DataLayout, Edge, Function, Inst, InstData, IntCond, OverflowOp, Value,
};

pub(super) enum Folded {
    Value(Value),
    Bits(u64),
    /// A wrapped result, and whether it wrapped.
    Flagged(u64, u64),
}

/// What an instruction gives, if that is known and it does not trap.
pub(super) fn fold(function: &Function, inst: Inst, layout: DataLayout) -> Option<Folded> {
    let number = |value| narrow_int(function, value);
    Some(match *function.inst(inst) {
        InstData::Binary { op, lhs, rhs } => {
            Folded::Bits(binary(op, number(lhs)?, number(rhs)?, function.ty(lhs).bits())?)
        }
        InstData::Overflow { op, lhs, rhs } => {
            let (a, b, width) = (number(lhs)?, number(rhs)?, function.ty(lhs).bits());
            Folded::Flagged(binary(op.wrapping(), a, b, width)?, overflows(op, a, b, width).into())
        }
        InstData::IntCompare { cond, lhs, rhs } => {
            let holds = match (function.constant(lhs)?, literal(function, rhs)?) {
                (Constant::Bits(a), b) => compare(cond, layout.resolve(function.ty(lhs)).bits(), a, b),
                (Constant::Slot(_), 0) if cond.is_equality() => cond == IntCond::Ne,
                _ => return None,
            };
            Folded::Bits(holds.into())
        }
        InstData::Convert { op, operand } => {
            let (a, from) = (number(operand)?, function.ty(operand).bits());
            let to = layout.resolve(function.ty(function.result(inst))).bits();
            let converted = match op {
                ConvertOp::Truncate | ConvertOp::ZeroExtend => a,
                // A literal has no room for the high bits of a wide negative number.
                ConvertOp::SignExtend if to > u64::BITS && sign_extend(a, from) < 0 => return None,
                ConvertOp::SignExtend => sign_extend(a, from) as u64,
                _ => return None,
            };
            Folded::Bits(converted & low_mask(to))
        }
        InstData::Select { if_true, if_false, .. } if if_true == if_false => Folded::Value(if_true),
        InstData::Select { cond, if_true, if_false } => {
            Folded::Value(if literal(function, cond)? == 0 { if_false } else { if_true })
        }
        InstData::PointerAdd { base, index, .. } if literal(function, index) == Some(0) => {
            Folded::Value(base)
        }
        _ => return None,
    })
}

/// `None` if it traps, or if its result is unspecified.
fn binary(op: BinaryOp, a: u64, b: u64, width: u32) -> Option<u64> {
    use BinaryOp::{AShrUnchecked, LShrUnchecked, SDiv, ShlUnchecked};
    let is_undecided = match op {
        SDiv if a == 1 << (width - 1) && b == low_mask(width) => true,
        ShlUnchecked | LShrUnchecked | AShrUnchecked => b >= width.into(),
        _ => op.can_trap() && b == 0,
    };
    if is_undecided { None } else { Some(fold::binary(op, a, b, width)? & low_mask(width)) }
}

fn overflows(op: OverflowOp, a: u64, b: u64, width: u32) -> bool {
    let widen = |bits: u64| if op.is_signed() { sign_extend(bits, width).into() } else { i128::from(bits) };
    let exact = match op.wrapping() {
        BinaryOp::Add => widen(a).checked_add(widen(b)),
        BinaryOp::Sub => widen(a).checked_sub(widen(b)),
        _ => widen(a).checked_mul(widen(b)),
    };
    exact.is_none_or(|exact| widen(exact as u64 & low_mask(width)) != exact)
}

/// A literal of more than 64 bits is never negative.
pub(super) fn compare(cond: IntCond, width: u32, a: u64, b: u64) -> bool {
    let cond = if width > u64::BITS { cond.unsigned() } else { cond };
    fold::compare(cond, a & low_mask(width), b & low_mask(width), width)
}

/// The edge that a branch or a switch is sure to take.
pub(super) fn only_edge(function: &Function, terminator: &InstData) -> Option<Edge> {
    match *terminator {
        InstData::Branch { cond, if_true, if_false, .. } => {
            Some(if literal(function, cond)? == 0 { if_false } else { if_true })
        }
        InstData::Switch { value, table } => {
            let (bits, table) = (narrow_int(function, value)?, &function.tables[table]);
            let case = table.keys.iter().position(|&key| literal(function, key) == Some(bits));
            Some(table.edges[case.map_or(0, |case| case + 1)])
        }
        _ => None,
    }
}
