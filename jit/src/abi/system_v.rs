//! Structs by section 3.2.3 of the System V ABI for x86-64.
//!
//! A struct of up to 16 bytes is cut into eightbytes. One that holds only floats goes in an XMM register,
//! and any other in a general one. If either finds no register, the whole struct goes on the stack.

use sedge_ir::{DataLayout, Param, Passing, Type};

use super::{Abi, CType, Piece, bytes_as_int};

pub const EIGHTBYTE: u32 = 8;
pub const XMM_BYTES: u32 = 16;
const MOST_EIGHTBYTES: u32 = 2;

/// So many argument registers of each class.
#[derive(Clone, Copy, Default)]
pub struct Registers {
    pub general: u32,
    pub xmm: u32,
}

impl Registers {
    pub const ALL: Registers = Registers { general: 6, xmm: 8 };

    pub fn for_pieces(pieces: &[Piece]) -> Registers {
        let xmm = pieces.iter().filter(|piece| piece.ty.is_float()).count() as u32;
        Registers { general: pieces.len() as u32 - xmm, xmm }
    }

    /// Takes all of them or none, and says which.
    pub(super) fn take(&mut self, wanted: Registers) -> bool {
        let suffice = wanted.general <= self.general && wanted.xmm <= self.xmm;
        if suffice {
            *self = Registers { general: self.general - wanted.general, xmm: self.xmm - wanted.xmm };
        }
        suffice
    }

    /// Takes what the back end gives a plain parameter.
    pub(super) fn take_for(&mut self, param: Param) {
        let size = DataLayout::LITTLE_64.size_of(param.ty);
        if param.ty.is_vector() || param.ty.is_float() {
            self.xmm = self.xmm.saturating_sub(size.div_ceil(XMM_BYTES));
        } else if !matches!(param.passing, Passing::ByValue { .. } | Passing::StaticChain) {
            self.take(Registers { general: size.div_ceil(EIGHTBYTE), xmm: 0 });
        }
    }
}

/// One piece for each eightbyte, or `None` for the class MEMORY.
pub(super) fn classify(ty: &CType) -> Option<Vec<Piece>> {
    let size = ty.layout(Abi::SystemV).size;
    if size > MOST_EIGHTBYTES * EIGHTBYTE {
        return None;
    }
    let mut scalars = Vec::new();
    ty.for_each_scalar(Abi::SystemV, 0, &mut |offset, ty| scalars.push(Piece { offset, ty }));
    let eightbyte = |offset: u32| {
        let overlaps = |it: &&Piece| it.offset < offset + EIGHTBYTE && offset < it.end(DataLayout::LITTLE_64);
        let inside: Vec<_> = scalars.iter().filter(overlaps).collect();
        Piece { offset, ty: carrier(&inside, offset, EIGHTBYTE.min(size - offset)) }
    };
    Some((0..size).step_by(EIGHTBYTE as usize).map(eightbyte).collect())
}

/// The type that carries the scalars of an eightbyte, of which `size` bytes belong to the struct.
fn carrier(scalars: &[&Piece], start: u32, size: u32) -> Type {
    let all = |test: fn(Type) -> bool| scalars.iter().all(|scalar| test(scalar.ty));
    let is_one_scalar = scalars.iter().all(|scalar| scalar.offset == start && scalar.ty == scalars[0].ty);
    match scalars[0].ty {
        Type::I1 if is_one_scalar => Type::I8,
        ty if is_one_scalar && ty.is_pointer() => Type::PTR,
        ty if is_one_scalar && ty != Type::I128 => ty,
        _ if all(|ty| ty == Type::F32) => Type::F32.by(2),
        _ if all(Type::is_float) => Type::F64,
        _ => bytes_as_int(size),
    }
}
