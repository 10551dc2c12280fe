//! A struct's value as the bytes that a target's memory would hold, and as the pieces that loads would give.

use sedge_ir::{ByteOrder, Type};

use super::ctype::{Kind, Shape};
use super::{Abi, CType, Piece};
use crate::cells;
use crate::{Target, Val};

/// The padding is zero. An error says how the value differs from the type.
pub fn encode(target: Target, ty: &CType, value: &Val) -> Result<Vec<u8>, String> {
    let mut bytes = vec![0; ty.size(target) as usize];
    write(target, ty, value, &mut bytes).map(|()| bytes)
}

pub fn decode(target: Target, ty: &CType, bytes: &[u8]) -> Val {
    Val::Struct(match &ty.0 {
        Shape::Scalar(scalar) => return load(target, *scalar, bytes),
        Shape::Composite(composite) if composite.kind == Kind::Union => {
            bytes[..ty.size(target) as usize].iter().map(|byte| Val::I8(byte.cast_signed())).collect()
        }
        Shape::Composite(_) => {
            let field = |(offset, field)| decode(target, field, &bytes[offset as usize..]);
            ty.members(Abi::of(target)).map(field).collect()
        }
    })
}

pub fn split(target: Target, mut bytes: Vec<u8>, pieces: &[Piece]) -> Vec<Val> {
    bytes.resize(room(target, bytes.len(), pieces), 0);
    pieces.iter().map(|piece| load(target, piece.ty, &bytes[piece.offset as usize..])).collect()
}

/// Takes one value for each piece.
pub fn join(target: Target, ty: &CType, pieces: &[Piece], values: &mut impl Iterator<Item = Val>) -> Val {
    let mut bytes = vec![0; room(target, ty.size(target) as usize, pieces)];
    for (piece, value) in pieces.iter().zip(values) {
        store(target, piece.ty, &value, &mut bytes[piece.offset as usize..]);
    }
    decode(target, ty, &bytes)
}

fn room(target: Target, size: usize, pieces: &[Piece]) -> usize {
    pieces.last().map_or(size, |last| size.max(last.end(target.layout()) as usize))
}

fn write(target: Target, ty: &CType, value: &Val, bytes: &mut [u8]) -> Result<(), String> {
    let byte = CType(Shape::Scalar(Type::I8));
    let members: Vec<_> = match &ty.0 {
        Shape::Scalar(scalar) if value.has_type(*scalar) => {
            store(target, *scalar, value, bytes);
            return Ok(());
        }
        Shape::Scalar(_) => return Err(format!("expected a field of type {ty}, found {value:?}")),
        Shape::Composite(composite) if composite.kind == Kind::Union => {
            (0..ty.size(target)).map(|offset| (offset, &byte)).collect()
        }
        Shape::Composite(_) => ty.members(Abi::of(target)).collect(),
    };
    match value {
        Val::Struct(fields) if fields.len() == members.len() => (members.into_iter().zip(fields))
            .try_for_each(|((offset, ty), field)| write(target, ty, field, &mut bytes[offset as usize..])),
        _ => Err(format!("expected a struct of {} values for {ty}, found {value}", members.len())),
    }
}

/// The type must fit a cell, and each of its lanes take whole bytes.
fn load(target: Target, ty: Type, bytes: &[u8]) -> Val {
    let mut bytes = bytes[..target.layout().size_of(ty) as usize].to_vec();
    reorder(target, ty, &mut bytes);
    Val::read(ty, &[cells::from_le_bytes(&bytes)])
}

fn store(target: Target, ty: Type, value: &Val, bytes: &mut [u8]) {
    let bytes = &mut bytes[..target.layout().size_of(ty) as usize];
    bytes.copy_from_slice(&value.to_cell(ty).to_le_bytes()[..bytes.len()]);
    reorder(target, ty, bytes);
}

/// Between the target's byte order and little-endian.
fn reorder(target: Target, ty: Type, bytes: &mut [u8]) {
    if target.layout().byte_order == ByteOrder::Big {
        let lane_bytes = bytes.len() / ty.lanes() as usize;
        bytes.chunks_mut(lane_bytes).for_each(<[u8]>::reverse);
    }
}
