//! Finds the slots that can be promoted, and their cells.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;

use super::cells::{Cell, Cells};
use crate::passes::constants::{literal, offset_after};
use crate::passes::flow::Flow;
use crate::{BulkOp, Constant, DataLayout, Function, Inst, InstData, Slot, Type, Value};

/// The largest copy or fill that is taken apart.
const MAX_BULK_BYTES: u64 = 128;
/// At worst each cell needs an argument on each edge to a join. This bounds their product.
const MAX_ARGUMENTS: usize = 1 << 24;

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub slot: Slot,
    pub offset: u32,
}

impl Place {
    fn bytes(self, size: u32) -> Range<u32> {
        self.offset..self.offset + size
    }
}

pub(super) struct Survey {
    /// Where each value points, if it is a constant distance into a slot.
    pub places: Vec<Option<Place>>,
    /// `None` for a slot that stays in memory.
    pub slots: PrimaryMap<Slot, Option<Cells>>,
}

impl Survey {
    pub fn of(function: &Function, flow: &Flow, layout: DataLayout) -> Survey {
        let start_of_slot = |value| match function.constant(value)? {
            Constant::Slot(slot) => Some(Place { slot, offset: 0 }),
            _ => None,
        };
        let survey = Survey {
            places: function.values.keys().map(start_of_slot).collect(),
            slots: function.slots.keys().map(|_| Some(Cells::default())).collect(),
        };
        let mut surveyor = Surveyor { function, layout, survey, ranges: Vec::new(), copies: Vec::new() };
        for value in function.values.keys() {
            if let Some(Constant::Vector(lanes)) = function.constant(value) {
                function.list(lanes).iter().for_each(|&lane| surveyor.escape(lane));
            }
        }
        flow.insts(function).for_each(|inst| surveyor.visit(inst));
        surveyor.keep_what_a_second_return_reads(flow);
        surveyor.share_cells();
        surveyor.cover_ranges();
        surveyor.keep_mismatched_sources();
        surveyor.keep_what_is_too_much(flow);
        surveyor.survey
    }
}

/// A copy from one slot to another, or within one.
#[derive(Clone, Copy)]
struct Transfer {
    to: Place,
    from: Place,
    size: u32,
}

struct Surveyor<'f> {
    function: &'f Function,
    layout: DataLayout,
    survey: Survey,
    /// What is copied or filled.
    ranges: Vec<(Place, u32)>,
    copies: Vec<Transfer>,
}

impl Surveyor<'_> {
    fn visit(&mut self, inst: Inst) {
        let function = self.function;
        match *function.inst(inst) {
            InstData::PointerAdd { base, index, scale }
                if let Some(place) = self.step(base, index, scale) =>
            {
                self.survey.places[function.result(inst).index()] = Some(place);
            }
            InstData::Load { address, access } if access.is_plain() => {
                self.access(address, function.ty(function.result(inst)));
            }
            InstData::Store { address, value, access } if access.is_plain() => {
                self.escape(value);
                self.access(address, function.ty(value));
            }
            InstData::Bulk { op, destination, source, size, access }
                if let Some(size @ 1..=MAX_BULK_BYTES) = literal(function, size)
                    && access.is_plain()
                    && (op != BulkOp::Fill || literal(function, source).is_some()) =>
            {
                let size = size as u32;
                let [to, from] = [destination, source].map(|address| self.within_slot(address, size));
                self.ranges.extend([to, from].into_iter().flatten().map(|place| (place, size)));
                self.copies.extend(to.zip(from).map(|(to, from)| Transfer { to, from, size }));
            }
            _ => function.visit_operands(inst, |operand| self.escape(operand)),
        }
    }

    fn step(&self, base: Value, index: Value, scale: u32) -> Option<Place> {
        let Place { slot, offset } = self.survey.places[base.index()]?;
        let offset = offset_after(self.function, offset as i32, index, scale)?;
        Some(Place { slot, offset: offset.try_into().ok()? })
    }

    /// Keeps in memory the slot that a value points into.
    fn escape(&mut self, address: Value) {
        if let Some(place) = self.survey.places[address.index()] {
            self.survey.slots[place.slot] = None;
        }
    }

    /// The place of an access to a slot. One that goes past the end keeps the slot in memory.
    fn within_slot(&mut self, address: Value, size: u32) -> Option<Place> {
        let place = self.survey.places[address.index()]?;
        if u64::from(place.bytes(size).end) > self.function.slots[place.slot].size(self.layout) {
            self.escape(address);
        }
        Some(place)
    }

    fn access(&mut self, address: Value, ty: Type) {
        if let Some(Place { slot, offset }) = self.within_slot(address, self.layout.size_of(ty)) {
            let cell = Cell::new(offset, ty, self.layout);
            self.survey.slots[slot].take_if(|cells| !cells.add(cell, self.layout));
        }
    }

    /// A call's second return must see the stores that came after its first, which a value would not. Only the
    /// stores at the start of the entry block surely come before any such call.
    fn keep_what_a_second_return_reads(&mut self, flow: &Flow) {
        let function = self.function;
        let returns_twice = |inst| function.inst(inst).returns_twice();
        let Some(first) = flow.insts(function).position(returns_twice) else { return };
        for inst in flow.insts(function).skip(first.min(function.insts(Function::ENTRY).len())) {
            if let InstData::Store { address, .. } | InstData::Bulk { destination: address, .. } =
                *function.inst(inst)
            {
                self.escape(address);
            }
        }
    }

    /// Gives each side of a copy the other's cells where it has none. Going forwards and then backwards carries
    /// them along a chain of temporaries from either end.
    fn share_cells(&mut self) {
        let forwards = self.copies.iter().map(|copy| (copy.from, copy.to, copy.size));
        let backwards = self.copies.iter().rev().map(|copy| (copy.to, copy.from, copy.size));
        for (from, to, size) in forwards.chain(backwards) {
            let Some(known) = self.cells_in(from, size) else { continue };
            let Some(cells) = &mut self.survey.slots[to.slot] else { continue };
            for cell in known {
                cells.add(Cell { offset: to.offset + cell.offset, ..cell }, self.layout);
            }
        }
    }

    /// The whole cells in part of a slot that may be promoted, with offsets from the start of that part.
    fn cells_in(&self, place: Place, size: u32) -> Option<SmallVec<[Cell; 8]>> {
        let cells = self.survey.slots[place.slot].as_ref()?;
        let starting = cells.all()[cells.starting_in(place.bytes(size))].iter();
        let moved = starting.map(|&cell| Cell { offset: cell.offset - place.offset, ..cell });
        Some(moved.filter(|cell| cell.end() <= size).collect())
    }

    fn cover_ranges(&mut self) {
        self.ranges.sort_by_key(|(place, _)| place.slot);
        let mut cuts = Vec::new();
        for ranges in self.ranges.chunk_by(|(a, _), (b, _)| a.slot == b.slot) {
            cuts.clear();
            cuts.extend(ranges.iter().flat_map(|&(place, size)| [place.offset, place.offset + size]));
            cuts.sort_unstable();
            for &(place, size) in ranges {
                self.survey.slots[place.slot]
                    .take_if(|cells| !cells.cover(place.bytes(size), &cuts, self.layout));
            }
        }
    }

    /// A copy between slots that are cut differently reads from memory.
    fn keep_mismatched_sources(&mut self) {
        for &Transfer { to, from, size } in &self.copies {
            if let (Some(written), Some(read)) = (self.cells_in(to, size), self.cells_in(from, size))
                && !written.iter().map(|cell| cell.size).eq(read.iter().map(|cell| cell.size))
            {
                self.survey.slots[from.slot] = None;
            }
        }
    }

    fn keep_what_is_too_much(&mut self, flow: &Flow) {
        let edge_counts = flow.order.iter().map(|&block| flow.predecessors(block).len());
        let edges_to_joins: usize = edge_counts.filter(|&count| count > 1).sum();
        let mut room = MAX_ARGUMENTS / edges_to_joins.max(1);
        for slot in self.survey.slots.values_mut() {
            slot.take_if(|cells| cells.all().len() > room);
            room -= slot.as_ref().map_or(0, |cells| cells.all().len());
        }
    }
}
