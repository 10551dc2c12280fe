//! The operations to which PTX's instructions are decoded, where they are the IR's own or nearly so.
//!
//! An instruction that needs any other is no part of a stretch.

use sedge_emulators::ptx::translation::{
    Bits, Computation, Float, Integer, Operation, Relations, Source, Style,
};
use sedge_ir::{BinaryOp, ConvertOp, FloatCond, IntCond, TernaryOp, Type, UnaryOp, Value};
use sedge_isa::ptx;

use super::rows::Rows;
use crate::translate::draft::has_fused_multiply_add;

pub fn is_primitive(computation: &Computation) -> bool {
    let is_host_float = |ty| matches!(ty, ptx::Type::F32 | ptx::Type::F64);
    match computation.operation {
        Operation::Move | Operation::Select | Operation::Extract { .. } => true,
        Operation::Integer(operation, _) => {
            use Integer::*;
            matches!(
                operation,
                Add | Subtract | Multiply | MultiplyAdd | MultiplyWide { .. } | Minimum | Maximum
            )
        }
        Operation::Bits(operation, _) => {
            matches!(operation, Bits::And | Bits::Or | Bits::Xor | Bits::ShiftLeft | Bits::ShiftRight)
        }
        Operation::Float(Float::MultiplyAdd, ..) if !has_fused_multiply_add() => false,
        Operation::Float(operation, ty, style) => {
            use Float::*;
            let is_plain = is_host_float(ty) && style == Style::default();
            is_plain
                && matches!(operation, Add | Subtract | Multiply | MultiplyAdd | Divide | Negate | Absolute)
        }
        Operation::Compare { relations, ty, flushes } => {
            !ty.is_float() || is_host_float(ty) && !flushes && float_condition(relations).is_some()
        }
        Operation::Convert { to, from, style } => {
            let is_from_word = is_host_float(to) && matches!(from, ptx::Type::S32 | ptx::Type::U32);
            style == Style::default() && !from.is_float() && (!to.is_float() || is_from_word)
        }
        Operation::Packed(_) | Operation::Insert { .. } | Operation::IsInSpace(_) => false,
    }
}

pub fn emit(rows: &mut Rows<'_>, &Computation { operation, result, sources }: &Computation) {
    let ([a, b, c, _], register) = (sources, if result.is_wide { Type::I64 } else { Type::I32 });
    let (value, is_signed) = match operation {
        Operation::Move => (rows.integer(a, register), false),
        Operation::Select => {
            let (a, b, c) = (rows.integer(a, register), rows.integer(b, register), rows.truth(c));
            (rows.draft.select(c, a, b), false)
        }
        Operation::Extract { shift, ty } => {
            let word = rows.integer(a, Type::I32);
            let lowered = rows.draft.binary_with(BinaryOp::LShr, word, shift);
            (rows.draft.resize(lowered, exact(ty), false), ty.is_signed())
        }
        Operation::Integer(operation, ty) => (integer(rows, operation, ty, sources), ty.is_signed()),
        Operation::Bits(operation, ty) => (bits(rows, operation, ty, [a, b]), ty.is_signed()),
        Operation::Compare { relations, ty, .. } => (compare(rows, relations, ty, [a, b]), false),
        Operation::Float(operation, ty, _) => {
            let value = float(rows, operation, float_type(ty), sources);
            return rows.write(result.row, value);
        }
        Operation::Convert { to, from, .. } => {
            let number = rows.integer(a, exact(from));
            if to.is_float() {
                let op = if from.is_signed() { ConvertOp::SignedToFloat } else { ConvertOp::UnsignedToFloat };
                let ty = rows.lanes_of(float_type(to));
                let value = rows.draft.convert(op, number, ty);
                return rows.write(result.row, value);
            }
            (rows.draft.resize(number, exact(to), from.is_signed()), to.is_signed())
        }
        _ => unreachable!("{operation:?} is not primitive"),
    };
    let value = rows.draft.resize(value, register, is_signed);
    rows.write(result.row, value);
}

fn integer(rows: &mut Rows<'_>, operation: Integer, ty: ptx::Type, [a, b, c, _]: [Source; 4]) -> Value {
    let (op, is_exact) = match operation {
        Integer::Add => (BinaryOp::Add, false),
        Integer::Subtract => (BinaryOp::Sub, false),
        Integer::Minimum => (if ty.is_signed() { BinaryOp::SMin } else { BinaryOp::UMin }, true),
        Integer::Maximum => (if ty.is_signed() { BinaryOp::SMax } else { BinaryOp::UMax }, true),
        _ => (BinaryOp::Mul, matches!(operation, Integer::MultiplyWide { .. })),
    };
    let given = if is_exact { exact(ty) } else { with_junk(ty) };
    let element = if op == BinaryOp::Mul && is_exact { Type::int(2 * ty.bits()) } else { given };
    let [a, b] = [a, b].map(|source| {
        let value = rows.integer(source, given);
        rows.draft.resize(value, element, ty.is_signed())
    });
    let value = rows.draft.binary(op, a, b);
    if !matches!(operation, Integer::MultiplyAdd | Integer::MultiplyWide { adds: true }) {
        return value;
    }
    let addend = rows.integer(c, element);
    rows.draft.binary(BinaryOp::Add, value, addend)
}

fn bits(rows: &mut Rows<'_>, operation: Bits, ty: ptx::Type, [a, b]: [Source; 2]) -> Value {
    let op = match operation {
        Bits::And => BinaryOp::And,
        Bits::Or => BinaryOp::Or,
        Bits::Xor => BinaryOp::Xor,
        Bits::ShiftLeft => return shift(rows, BinaryOp::Shl, with_junk(ty), [a, b]),
        _ => {
            return shift(
                rows,
                if ty.is_signed() { BinaryOp::AShr } else { BinaryOp::LShr },
                exact(ty),
                [a, b],
            );
        }
    };
    let [a, b] = [a, b].map(|source| rows.integer(source, with_junk(ty)));
    rows.draft.binary(op, a, b)
}

/// A count of the width or more shifts everything out.
fn shift(rows: &mut Rows<'_>, op: BinaryOp, element: Type, [value, count]: [Source; 2]) -> Value {
    let (value, last) = (rows.integer(value, element), element.bits() - 1);
    if let Some(count) = count.immediate().filter(|&count| count <= last.into()) {
        return rows.draft.binary_with(op, value, count);
    }
    let (count, draft) = (rows.integer(count, Type::I32), &mut *rows.draft);
    let bounded = draft.binary_with(BinaryOp::UMin, count, last);
    let bounded = draft.resize(bounded, element, false);
    let shifted = draft.binary(op, value, bounded);
    if op == BinaryOp::AShr {
        return shifted;
    }
    let (is_short, zero) = (draft.compare_with(IntCond::ULe, count, last), draft.like(value, 0));
    draft.select(is_short, shifted, zero)
}

fn float(rows: &mut Rows<'_>, operation: Float, element: Type, [a, b, c, _]: [Source; 4]) -> Value {
    let a = rows.float(a, element);
    let op = match operation {
        Float::Negate => return rows.draft.unary(UnaryOp::FNeg, a),
        Float::Absolute => return rows.draft.unary(UnaryOp::FAbs, a),
        Float::MultiplyAdd => {
            let [b, c] = [b, c].map(|source| rows.float(source, element));
            return rows.draft.ternary(TernaryOp::Fma, [a, b, c]);
        }
        Float::Add => BinaryOp::FAdd,
        Float::Subtract => BinaryOp::FSub,
        Float::Multiply => BinaryOp::FMul,
        _ => BinaryOp::FDiv,
    };
    let b = rows.float(b, element);
    rows.draft.binary(op, a, b)
}

fn compare(rows: &mut Rows<'_>, relations: Relations, ty: ptx::Type, sources: [Source; 2]) -> Value {
    if ty.is_float() {
        let [a, b] = sources.map(|source| rows.float(source, float_type(ty)));
        return rows.draft.float_compare(float_condition(relations).expect("it is primitive"), a, b);
    }
    let cond = match (relations.less, relations.equal, relations.greater) {
        (true, false, false) => IntCond::SLt,
        (true, true, false) => IntCond::SLe,
        (false, false, true) => IntCond::SGt,
        (false, true, true) => IntCond::SGe,
        (_, true, _) => IntCond::Eq,
        (_, false, _) => IntCond::Ne,
    };
    let [a, b] = sources.map(|source| rows.integer(source, exact(ty)));
    rows.draft.int_compare(if ty.is_signed() { cond } else { cond.unsigned() }, a, b)
}

fn float_condition(Relations { less, equal, greater, unordered }: Relations) -> Option<FloatCond> {
    if unordered {
        let opposite = Relations { less: !less, equal: !equal, greater: !greater, unordered: false };
        return float_condition(opposite).map(FloatCond::inverse);
    }
    Some(match (less, equal, greater) {
        (false, false, false) => return None,
        (true, false, false) => FloatCond::OLt,
        (false, true, false) => FloatCond::OEq,
        (false, false, true) => FloatCond::OGt,
        (true, true, false) => FloatCond::OLe,
        (true, false, true) => FloatCond::ONe,
        (false, true, true) => FloatCond::OGe,
        (true, true, true) => FloatCond::Ordered,
    })
}

fn exact(ty: ptx::Type) -> Type {
    Type::int(ty.bits())
}

/// For an operation to which the junk above a narrow value does not matter.
fn with_junk(ty: ptx::Type) -> Type {
    Type::int(ty.bits().max(u32::BITS))
}

fn float_type(ty: ptx::Type) -> Type {
    if ty == ptx::Type::F64 { Type::F64 } else { Type::F32 }
}
