//! The pieces that a slot's accesses cut it into.

use std::ops::Range;

use smallvec::SmallVec;

use crate::{Align, DataLayout, Type};

/// Bounds the time that adding a cell takes.
const MAX_CELLS: usize = 1024;
/// Bounds the instructions that one copy or fill becomes.
const MAX_CELLS_IN_BULK: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub offset: u32,
    pub size: u32,
    pub ty: Type,
}

impl Cell {
    pub fn new(offset: u32, ty: Type, layout: DataLayout) -> Cell {
        Cell { offset, size: layout.size_of(ty), ty }
    }

    pub fn end(self) -> u32 {
        self.offset + self.size
    }

    /// Whether it can stand for any bytes. A collector would follow a reference, and an `i1` keeps only one bit.
    fn holds_any_bytes(self, layout: DataLayout) -> bool {
        self.ty.element() != Type::REFERENCE
            && layout.resolve(self.ty).element_bits().is_multiple_of(u8::BITS)
    }
}

/// Cells that do not overlap, in rising order.
#[derive(Clone, Default)]
pub(super) struct Cells(SmallVec<[Cell; 2]>);

impl Cells {
    pub fn all(&self) -> &[Cell] {
        &self.0
    }

    /// The indices of the cells whose first byte is in a range.
    pub fn starting_in(&self, bytes: Range<u32>) -> Range<usize> {
        self.first_from(bytes.start)..self.first_from(bytes.end)
    }

    fn first_from(&self, offset: u32) -> usize {
        self.0.partition_point(|cell| cell.offset < offset)
    }

    /// Adds a cell unless there is one that can stand for it. Fails if it would cut across another.
    pub fn add(&mut self, new: Cell, layout: DataLayout) -> bool {
        let index = self.0.partition_point(|cell| cell.end() <= new.offset);
        match self.0.get(index) {
            Some(&old) if old.offset == new.offset => {
                let are_alike =
                    old.holds_any_bytes(layout) && new.holds_any_bytes(layout) && old.size == new.size;
                old.ty == new.ty || are_alike
            }
            Some(old) if old.offset < new.end() => false,
            _ if self.0.len() == MAX_CELLS => false,
            _ => {
                self.0.insert(index, new);
                true
            }
        }
    }

    /// Fills the gaps in a range with integers, none of which spans one of the sorted `cuts`. Fails unless
    /// the range is then made of a few whole cells.
    pub fn cover(&mut self, bytes: Range<u32>, cuts: &[u32], layout: DataLayout) -> bool {
        let mut offset = bytes.start;
        for _ in 0..MAX_CELLS_IN_BULK {
            if offset >= bytes.end {
                break;
            }
            let cell = match self.0.get(self.first_from(offset)) {
                Some(&cell) if cell.offset == offset => cell,
                next => {
                    let cut = cuts[cuts.partition_point(|&cut| cut <= offset)];
                    filler(offset..next.map_or(cut, |next| next.offset.min(cut)), layout)
                }
            };
            if !cell.holds_any_bytes(layout) || !self.add(cell, layout) {
                return false;
            }
            offset = cell.end();
        }
        offset == bytes.end
    }
}

/// The largest aligned integer, up to the width of a pointer, that a gap starts with.
fn filler(gap: Range<u32>, layout: DataLayout) -> Cell {
    let widest = layout.size_of(Type::PTR).min(Align::dividing(gap.start.into()).bytes());
    let size = widest.min(1 << gap.len().ilog2());
    Cell::new(gap.start, Type::int(size * u8::BITS), layout)
}
