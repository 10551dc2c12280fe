//! Which registers the plan has given away at each point, and how many are needed there.
//!
//! A cell is the gap after one instruction, or at the start of a block. Each block also has a
//! summary, so a segment that covers its block is tested and recorded in one step.

use std::ops::Range;

use sedge_ir::graph::refill;

use super::Facts;
use super::classes::{BANK_COUNT, Class};
use super::liveness::{Point, Segment, Span};
use crate::mir::{BlockId, RegSet};

/// A segment with more cells than this counts as covering its block.
const MAX_CELLS: usize = 256;
/// How far ahead the needs of an unplanned value are considered.
const LOOKAHEAD_CELLS: usize = 32;

/// A number of units in each bank.
pub type Load = [u8; BANK_COUNT];

#[derive(Clone, Copy, Default)]
struct Cell {
    homes: RegSet,
    /// What the instruction before the cell clobbers or fixes.
    claimed: RegSet,
}

#[derive(Clone, Copy, Default)]
pub struct Summary {
    /// The homes that are taken all through the block. Its cells do not repeat them.
    pub through: RegSet,
    /// The homes that are taken anywhere in the block.
    pub homes: RegSet,
    pub claimed: RegSet,
    through_load: Load,
    /// The highest load of any cell.
    cell_load: Load,
}

impl Summary {
    pub fn load(&self, bank: usize) -> u8 {
        self.through_load[bank].saturating_add(self.cell_load[bank])
    }
}

/// What a value would meet in one segment.
pub struct Obstacles {
    pub homes: RegSet,
    pub claimed: RegSet,
    pub load: u8,
}

#[derive(Default)]
pub struct Occupancy {
    pub blocks: Vec<Summary>,
    cells: Vec<Cell>,
    loads: Vec<Load>,
}

fn cells(start: Point, end: Point) -> Range<usize> {
    start as usize / 2..end as usize / 2
}

fn nearby_cells(start: Point, end: Point) -> Range<usize> {
    let all = cells(start, end);
    all.start..all.end.min(all.start + LOOKAHEAD_CELLS)
}

/// `None` if the segment counts as covering its block.
fn partial_cells(segment: &Segment, span: Span) -> Option<Range<usize>> {
    let cells = cells(segment.start, segment.end);
    let is_whole = segment.start == span.start && segment.end == span.end;
    (!is_whole && cells.len() <= MAX_CELLS).then_some(cells)
}

impl Occupancy {
    /// Starts with no homes, but with the claims of instructions and the load of unplanned values.
    pub fn reset(&mut self, facts: Facts) {
        let liveness = facts.liveness;
        let cell_count = liveness.spans.last().map_or(0, |span| cells(0, span.end).end);
        refill(&mut self.blocks, liveness.spans.len(), Summary::default());
        refill(&mut self.cells, cell_count, Cell::default());
        refill(&mut self.loads, cell_count, Load::default());
        for &(block, point, units) in &liveness.claims {
            self.cells[point as usize / 2].claimed = units;
            self.blocks[block as usize].claimed |= units;
        }
        for value in liveness.values.iter().filter(|value| !value.is_planned) {
            let Segment { block, start, end, .. } = value.first;
            self.add_load(block, nearby_cells(start, end), &facts.classes[value.class]);
        }
    }

    #[inline]
    pub fn obstacles(&self, segment: &Segment, span: Span, bank: usize) -> Obstacles {
        let block = &self.blocks[segment.block as usize];
        let Some(range) = partial_cells(segment, span) else {
            return Obstacles { homes: block.homes, claimed: block.claimed, load: block.load(bank) };
        };
        let load = self.loads[range.clone()].iter().fold(0, |most, load| load[bank].max(most));
        let Cell { homes, claimed } = self.merge(range);
        Obstacles {
            homes: homes | block.through,
            claimed,
            load: load.saturating_add(block.through_load[bank]),
        }
    }

    /// The homes, and the claimed units, that a value would soon meet if it took a register at `start`.
    #[inline]
    pub fn ahead(&self, block: BlockId, start: Point, end: Point) -> (RegSet, RegSet) {
        let Cell { homes, claimed } = self.merge(nearby_cells(start, end.max(start)));
        (homes | self.blocks[block as usize].through, claimed)
    }

    #[inline]
    pub fn take(&mut self, segment: &Segment, span: Span, class: &Class, units: RegSet) {
        let block = &mut self.blocks[segment.block as usize];
        block.homes |= units;
        if let Some(range) = partial_cells(segment, span) {
            self.cells[range.clone()].iter_mut().for_each(|cell| cell.homes |= units);
            self.add_load(segment.block, range, class);
        } else if !block.through.overlaps(units) {
            block.through |= units;
            block.through_load[class.bank] += class.width;
        }
    }

    /// Leaves out the first cell's claims, which are made before the value is there.
    #[inline]
    fn merge(&self, range: Range<usize>) -> Cell {
        let Some((first, rest)) = self.cells[range].split_first() else { return Cell::default() };
        rest.iter().fold(Cell { homes: first.homes, claimed: RegSet::EMPTY }, |all, cell| Cell {
            homes: all.homes | cell.homes,
            claimed: all.claimed | cell.claimed,
        })
    }

    fn add_load(&mut self, block: BlockId, range: Range<usize>, class: &Class) {
        let most = &mut self.blocks[block as usize].cell_load[class.bank];
        for load in &mut self.loads[range] {
            load[class.bank] = load[class.bank].saturating_add(class.width);
            *most = load[class.bank].max(*most);
        }
    }
}
