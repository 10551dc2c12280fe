//! Values whose types are known only at run time.

use std::fmt;

use sedge_ir::{self as ir, DataLayout, Param};

use crate::cells::{self, Cell};
use crate::{Error, Int, Type};

/// An argument or a result of a dynamic call. It displays as it is written in IR text.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Val {
    /// An `i1`.
    I1(bool),
    /// An `i8`.
    I8(i8),
    /// An `i16`.
    I16(i16),
    /// An `i32`.
    I32(i32),
    /// An `i64`.
    I64(i64),
    /// An `i128`.
    I128(i128),
    /// An integer of any other width, which [`Val::int`] and [`Val::parse`] make.
    Int(Int),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// An address on the target.
    Ptr(u64),
    /// A vector's lanes, which are scalars of one type.
    Vector(Vec<Val>),
    /// The fields of a C struct, or the elements of an array. For a union it is each byte, as an `i8`.
    Struct(Vec<Val>),
}

impl Val {
    /// An integer from its bytes, low one first, truncated or zero-extended to its type.
    /// `None` unless the type is a scalar integer.
    pub fn int(ty: Type, le_bytes: &[u8]) -> Option<Val> {
        ty.int_bits().map(|_| scalar(ty.0, le_bytes))
    }

    /// Reads a literal as IR text writes it, such as `-5`, `0xff`, `1.5`, `nan`, `null` or `<1, 2, 3, 4>`.
    pub fn parse(ty: Type, text: &str) -> Result<Val, Error> {
        let bytes = ir::text::parse_literal(text, ty.0, DataLayout::LITTLE_64)
            .map_err(|fault| Error::invalid(format!("`{text}` is not a value of type {ty}: {fault}")))?;
        let lanes =
            bytes.chunks(bytes.len() / ty.0.lanes() as usize).map(|lane| scalar(ty.0.element(), lane));
        Ok(if ty.0.is_vector() { Val::Vector(lanes.collect()) } else { scalar(ty.0, &bytes) })
    }

    pub(crate) fn has_type(&self, ty: ir::Type) -> bool {
        match self {
            Val::I1(_) => ty == ir::Type::I1,
            Val::I8(_) => ty == ir::Type::I8,
            Val::I16(_) => ty == ir::Type::I16,
            Val::I32(_) => ty == ir::Type::I32,
            Val::I64(_) => ty == ir::Type::I64,
            Val::I128(_) => ty == ir::Type::I128,
            Val::Int(int) => ty == ir::Type::int(int.bits()),
            Val::F32(_) => ty == ir::Type::F32,
            Val::F64(_) => ty == ir::Type::F64,
            Val::Struct(_) => false,
            Val::Ptr(_) => ty.is_pointer() && !ty.is_vector(),
            Val::Vector(lanes) => {
                ty.is_vector()
                    && lanes.len() == ty.lanes() as usize
                    && lanes.iter().all(|lane| lane.has_type(ty.element()))
            }
        }
    }

    /// Reads the arguments or the results of a call.
    pub(crate) fn read_all(params: &[Param], cells: &[Cell]) -> Vec<Val> {
        cells::placed(params).map(|(ty, first)| Val::read(ty, &cells[first..])).collect()
    }

    /// Writes the arguments or the results of a call, or says how they differ from the signature.
    pub(crate) fn write_all(values: &[Val], params: &[Param], cells: &mut [Cell]) -> Result<(), String> {
        Val::check_count(values, params.len())?;
        for (value, (ty, first)) in values.iter().zip(cells::placed(params)) {
            if !value.has_type(ty) {
                return Err(format!("expected a value of type {ty}, found {value:?}"));
            }
            value.write(&mut cells[first..], 0, cells::lane_bits(ty));
        }
        Ok(())
    }

    pub(crate) fn check_count(values: &[Val], count: usize) -> Result<(), String> {
        if values.len() == count {
            Ok(())
        } else {
            Err(format!("expected {count} values, found {}", values.len()))
        }
    }

    /// It must have the type, which must fit a cell.
    pub(crate) fn to_cell(&self, ty: ir::Type) -> Cell {
        let mut cell = [0];
        self.write(&mut cell, 0, cells::lane_bits(ty));
        cell[0]
    }

    pub(crate) fn read(ty: ir::Type, cells: &[Cell]) -> Val {
        let width = cells::lane_bits(ty);
        let lane = |index| scalar(ty.element(), &cells::read(cells, index * width, width));
        if ty.is_vector() { Val::Vector((0..ty.lanes()).map(lane).collect()) } else { lane(0) }
    }

    fn write(&self, cells: &mut [Cell], start: u32, lane_bits: u32) {
        let bits = match self {
            Val::I1(value) => Cell::from(*value),
            Val::I8(value) => *value as Cell,
            Val::I16(value) => *value as Cell,
            Val::I32(value) => *value as Cell,
            Val::I64(value) => *value as Cell,
            Val::I128(value) => *value as Cell,
            Val::F32(value) => value.to_bits().into(),
            Val::F64(value) => value.to_bits().into(),
            Val::Ptr(address) => Cell::from(*address),
            Val::Struct(_) => unreachable!("a struct has no type of the IR"),
            Val::Int(int) => return cells::write(cells, start, lane_bits, &int.to_le_bytes()),
            Val::Vector(lanes) => {
                return (0..)
                    .zip(lanes)
                    .for_each(|(index, lane)| lane.write(cells, index * lane_bits, lane_bits));
            }
        };
        cells::write(cells, start, lane_bits, &bits.to_le_bytes());
    }
}

impl fmt::Display for Val {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |values: &[Val]| values.iter().map(Val::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Val::I1(value) => write!(f, "{}", u8::from(*value)),
            Val::I8(value) => value.fmt(f),
            Val::I16(value) => value.fmt(f),
            Val::I32(value) => value.fmt(f),
            Val::I64(value) => value.fmt(f),
            Val::I128(value) => value.fmt(f),
            Val::Int(int) => int.fmt(f),
            Val::F32(value) if value.is_nan() => f.write_str("nan"),
            Val::F64(value) if value.is_nan() => f.write_str("nan"),
            Val::F32(value) => write!(f, "{value:?}"),
            Val::F64(value) => write!(f, "{value:?}"),
            Val::Ptr(address) => write!(f, "{address:#x}"),
            Val::Vector(lanes) => write!(f, "<{}>", list(lanes)),
            Val::Struct(fields) => write!(f, "{{{}}}", list(fields)),
        }
    }
}

/// A scalar from its bytes, truncated or zero-extended.
fn scalar(ty: ir::Type, le_bytes: &[u8]) -> Val {
    let low = cells::from_le_bytes(le_bytes);
    match ty {
        ir::Type::I1 => Val::I1(low & 1 != 0),
        ir::Type::I8 => Val::I8(low as i8),
        ir::Type::I16 => Val::I16(low as i16),
        ir::Type::I32 => Val::I32(low as i32),
        ir::Type::I64 => Val::I64(low as i64),
        ir::Type::I128 => Val::I128(low as i128),
        ir::Type::F32 => Val::F32(f32::from_bits(low as u32)),
        ir::Type::F64 => Val::F64(f64::from_bits(low as u64)),
        _ if ty.is_pointer() => Val::Ptr(low as u64),
        _ => Val::Int(Int::new(ty.bits(), le_bytes)),
    }
}
