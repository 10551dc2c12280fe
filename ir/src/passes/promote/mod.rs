//! Turns stack slots into values.
//!
//! A slot qualifies if its address only ever reaches plain loads, stores, copies and fills, at constant
//! offsets, and if those cut it into cells that each touches whole or not at all. A cell becomes one of the
//! builder's variables. A copy between a slot and other memory becomes a load or a store for each cell.

mod cells;
mod survey;

use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;

use super::constants::literal;
use super::copier::{Copier, finish};
use super::flow::Flow;
use crate::builder::{Builder, Variable, int_constant};
use crate::{Access, BulkOp, ConvertOp, DataLayout, Function, Inst, InstData, Slot, Type, Value};
use cells::Cell;
use survey::{Place, Survey};

/// Tells whether any slot was promoted. It then stays, unused. The flow stays as it was.
pub(super) fn promote_slots(function: &mut Function, flow: &Flow, layout: DataLayout) -> bool {
    let source = &*function;
    if source.slots.is_empty() {
        return false;
    }
    let survey = Survey::of(source, flow, layout);
    if survey.slots.values().all(Option::is_none) {
        return false;
    }
    let (copier, mut builder) = Copier::mirroring(source, flow);
    let mut first_variables = PrimaryMap::new();
    let mut variables = Vec::new();
    for cells in survey.slots.values() {
        first_variables.push(variables.len());
        variables.extend(cells.iter().flat_map(|cells| cells.all()).map(|cell| builder.declare(cell.ty)));
    }
    let mut promoter =
        Promoter { source, layout, survey: &survey, copier, builder, first_variables, variables };
    for &block in &flow.order {
        promoter.builder.enter(block);
        source.insts(block).iter().for_each(|&inst| promoter.copy(inst));
    }
    *function = finish(promoter.builder);
    true
}

struct Promoter<'s> {
    source: &'s Function,
    layout: DataLayout,
    survey: &'s Survey,
    copier: Copier<'s>,
    builder: Builder,
    /// Where each slot's cells start among the variables.
    first_variables: PrimaryMap<Slot, usize>,
    variables: Vec<Variable>,
}

/// A cell that a copy or a fill covers, with its offset from the start of that.
type Field = (Variable, Cell);

impl Promoter<'_> {
    fn copy(&mut self, inst: Inst) {
        let source = self.source;
        self.builder.set_origin(source.origin(inst));
        match *source.inst(inst) {
            InstData::PointerAdd { base, .. } if self.place(base).is_some() => {}
            InstData::Load { address, .. } if let Some(place) = self.place(address) => {
                let (held, result) = (self.builder.get(self.cell_at(place).0), source.result(inst));
                let image = self.reinterpret(held, source.ty(result));
                self.copier.define(result, image);
            }
            InstData::Store { address, value, .. } if let Some(place) = self.place(address) => {
                let value = self.copier.value(&mut self.builder, value);
                self.set(self.cell_at(place), value);
            }
            InstData::Bulk { op, destination, source: from, size, access }
                if self.place(destination).or(self.place(from)).is_some() =>
            {
                let size = literal(source, size).expect("the survey has seen the size") as u32;
                self.bulk(op, destination, from, size, access);
            }
            _ => _ = self.copier.inst(&mut self.builder, inst),
        }
    }

    /// Where an address is in a promoted slot.
    fn place(&self, address: Value) -> Option<Place> {
        self.survey.places[address.index()].filter(|place| self.survey.slots[place.slot].is_some())
    }

    fn cell_at(&self, place: Place) -> Field {
        self.fields(place, 1).next().expect("the survey has seen the access")
    }

    /// The cells that start within `size` bytes of a place.
    fn fields(&self, Place { slot, offset }: Place, size: u32) -> impl Iterator<Item = Field> {
        let cells = self.survey.slots[slot].as_ref().expect("the slot is promoted");
        cells.starting_in(offset..offset + size).map(move |index| {
            let cell = cells.all()[index];
            (
                self.variables[self.first_variables[slot] + index],
                Cell { offset: cell.offset - offset, ..cell },
            )
        })
    }

    fn set(&mut self, (variable, cell): Field, value: Value) {
        let value = self.reinterpret(value, cell.ty);
        self.builder.set(variable, value);
    }

    /// Reads everything before it writes anything, as the ranges may overlap.
    fn bulk(&mut self, op: BulkOp, to: Value, from: Value, size: u32, access: Access) {
        let [written, read] = [to, from].map(|address| {
            self.place(address).map(|place| self.fields(place, size).collect::<SmallVec<[_; 8]>>())
        });
        let fields = read.as_ref().or(written.as_ref()).expect("one side is promoted");
        let mut values = SmallVec::<[Value; 8]>::new();
        for &(variable, cell) in fields {
            values.push(match op {
                BulkOp::Fill => self.repeat_byte(from, cell),
                _ if read.is_some() => self.builder.get(variable),
                _ => {
                    let (address, access) = self.field_in_memory(from, cell, access);
                    self.builder.load(cell.ty, address, access)
                }
            });
        }
        for (index, value) in values.into_iter().enumerate() {
            match &written {
                Some(written) => self.set(written[index], value),
                None => {
                    let (address, access) = self.field_in_memory(to, fields[index].1, access);
                    self.builder.store(value, address, access);
                }
            }
        }
    }

    fn field_in_memory(&mut self, start: Value, cell: Cell, access: Access) -> (Value, Access) {
        let start = self.copier.value(&mut self.builder, start);
        let address = self.builder.pointer_offset(start, cell.offset as i32);
        (address, Access::plain(access.align.at_offset(cell.offset.into())))
    }

    fn repeat_byte(&mut self, byte: Value, cell: Cell) -> Value {
        let byte = literal(self.source, byte).expect("the survey has seen the byte") as u8;
        if byte == 0 {
            return self.builder.bits(cell.ty, 0);
        }
        let words = std::iter::repeat(u64::from_ne_bytes([byte; _]));
        int_constant(self.builder.function_mut(), Type::int(cell.size * u8::BITS), words)
    }

    /// What a load of type `ty` gives after a store of `value`, which is as wide.
    fn reinterpret(&mut self, mut value: Value, ty: Type) -> Value {
        let from = self.builder.ty(value);
        if from == ty {
            return value;
        }
        let (source, target) = (self.layout.resolve(from), self.layout.resolve(ty));
        for (op, to) in
            [(ConvertOp::PointerToInt, source), (ConvertOp::Bitcast, target), (ConvertOp::IntToPointer, ty)]
        {
            if self.builder.ty(value) != to {
                value = self.builder.convert(op, value, to);
            }
        }
        value
    }
}
