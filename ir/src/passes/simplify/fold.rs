//! Computes the scalar integers that constants decide, by the interpreter's rules.
//!
//! The aim is only to settle branches and addresses. Algebra is left to the instruction selector.

use crate::interpreter::{Int, Lane, integer};
use crate::passes::constants::literal;
use crate::{Constant, ConvertOp, DataLayout, Edge, Function, Inst, InstData, IntCond, Value};

pub(super) enum Folded {
    Value(Value),
    Bits(u64),
    /// A wrapped result, and whether it wrapped.
    Flagged(u64, u64),
}

/// What an instruction gives, if that is known and it does not trap.
pub(super) fn fold(function: &Function, inst: Inst, layout: DataLayout) -> Option<Folded> {
    let number = |value| narrow_int(function, value);
    let exact = |lane: Lane| lane.is_exact().then(|| lane.bits.low_u64());
    Some(match *function.inst(inst) {
        InstData::Binary { op, lhs, rhs } => {
            let (a, b) = (number(lhs)?, number(rhs)?);
            if op.can_trap() && integer::division_trap(op, &a.bits, &b.bits).is_some() {
                return None;
            }
            Folded::Bits(exact(integer::binary(op, &a, &b))?)
        }
        InstData::Overflow { op, lhs, rhs } => {
            let (a, b) = (number(lhs)?, number(rhs)?);
            Folded::Flagged(
                exact(integer::binary(op.wrapping(), &a, &b))?,
                exact(integer::overflow_flag(op, &a, &b))?,
            )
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
            let (a, to) = (number(operand)?.bits, function.ty(function.result(inst)));
            let converted = match op {
                ConvertOp::Truncate | ConvertOp::ZeroExtend => a.resize(to.bits()),
                ConvertOp::SignExtend => a.resize_signed(to.bits()),
                _ => return None,
            };
            Folded::Bits((converted.significant_bits() <= u64::BITS).then(|| converted.low_u64())?)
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

pub(super) fn compare(cond: IntCond, width: u32, a: u64, b: u64) -> bool {
    let [a, b] = [a, b].map(|bits| Lane::exact(Int::new(width, bits.into())));
    !integer::compare(cond, &a, &b).bits.is_zero()
}

/// The edge that a branch or a switch is sure to take.
pub(super) fn only_edge(function: &Function, terminator: &InstData) -> Option<Edge> {
    match *terminator {
        InstData::Branch { cond, if_true, if_false, .. } => {
            Some(if literal(function, cond)? == 0 { if_false } else { if_true })
        }
        InstData::Switch { value, table } => {
            let (bits, table) = (narrow_int(function, value)?.bits.low_u64(), &function.tables[table]);
            let case = table.keys.iter().position(|&key| literal(function, key) == Some(bits));
            Some(table.edges[case.map_or(0, |case| case + 1)])
        }
        _ => None,
    }
}

/// A literal integer of at most 64 bits.
fn narrow_int(function: &Function, value: Value) -> Option<Lane> {
    let (bits, ty) = (literal(function, value)?, function.ty(value));
    (ty.is_int() && ty.bits() <= u64::BITS).then(|| Lane::exact(Int::new(ty.bits(), bits.into())))
}
