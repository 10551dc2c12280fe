//! The form in which arguments and results cross between Rust and code of any signature.
//!
//! Each value starts a 16-byte cell and takes as many as it needs. It is laid out as a store would leave
//! it, and the bits past its end mean nothing. The results replace the arguments.

use sedge_ir::{DataLayout, Param, Signature, Type};
use smallvec::{SmallVec, smallvec};

pub type Cell = u128;
pub type Cells = SmallVec<[Cell; 8]>;
type Bytes = SmallVec<[u8; size_of::<Cell>()]>;

/// Enough cells for a call with this signature.
pub fn for_call(signature: &Signature) -> Cells {
    smallvec![0; count(signature)]
}

pub fn count(signature: &Signature) -> usize {
    let total = |params: &[Param]| params.iter().map(|param| cells_of(param.ty)).sum::<usize>();
    total(&signature.params).max(total(&signature.results))
}

/// Each value's type, with the index of its first cell.
pub fn placed(params: &[Param]) -> impl Iterator<Item = (Type, usize)> {
    params.iter().scan(0, |next, param| {
        let first = *next;
        *next += cells_of(param.ty);
        Some((param.ty, first))
    })
}

/// The width of one lane in a cell, where a pointer always has 64 bits.
pub fn lane_bits(ty: Type) -> u32 {
    DataLayout::LITTLE_64.resolve(ty).element_bits()
}

fn cells_of(ty: Type) -> usize {
    (lane_bits(ty) * ty.lanes()).div_ceil(Cell::BITS) as usize
}

/// The `width` bits from bit `start` on, low byte first, and zero-extended to whole bytes.
pub fn read(cells: &[Cell], start: u32, width: u32) -> Bytes {
    let mut bytes = Bytes::new();
    for (offset, width) in pieces(width) {
        let (index, shift) = split(start + offset);
        let high = if shift + width > Cell::BITS { cells[index + 1] << (Cell::BITS - shift) } else { 0 };
        let bits = (cells[index] >> shift | high) & Cell::MAX >> (Cell::BITS - width);
        bytes.extend_from_slice(&bits.to_le_bytes()[..width.div_ceil(u8::BITS) as usize]);
    }
    bytes
}

/// Writes `width` bits from bit `start` on, and may change the bits after them in the same cell.
/// `bytes` has at least that many, low byte first.
pub fn write(cells: &mut [Cell], start: u32, width: u32, bytes: &[u8]) {
    for ((offset, width), bytes) in pieces(width).zip(bytes.chunks(size_of::<Cell>())) {
        let ((index, shift), bits) = (split(start + offset), from_le_bytes(bytes));
        cells[index] = cells[index] & !(Cell::MAX << shift) | bits << shift;
        if shift + width > Cell::BITS {
            cells[index + 1] = bits >> (Cell::BITS - shift);
        }
    }
}

/// The cells as little-endian memory holds them.
pub fn to_bytes(cells: &[Cell]) -> Vec<u8> {
    cells.iter().flat_map(|cell| cell.to_le_bytes()).collect()
}

pub fn from_bytes(bytes: &[u8], cells: &mut [Cell]) {
    cells
        .iter_mut()
        .zip(bytes.chunks(size_of::<Cell>()))
        .for_each(|(cell, bytes)| *cell = from_le_bytes(bytes));
}

/// The low 128 bits of a number.
pub fn from_le_bytes(bytes: &[u8]) -> Cell {
    bytes.iter().rev().fold(0, |cell, &byte| cell << u8::BITS | Cell::from(byte))
}

/// The offset and the width of each cell's worth of a value.
fn pieces(width: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..width).step_by(Cell::BITS as usize).map(move |offset| (offset, (width - offset).min(Cell::BITS)))
}

fn split(bit: u32) -> (usize, u32) {
    ((bit / Cell::BITS) as usize, bit % Cell::BITS)
}
