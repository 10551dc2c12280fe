//! The registers of the lanes in one trip, as values. They go back to the frame only when nothing can stop the trip.
//!
//! A float stays a float for as long as it is only computed with. Which NaN an operation gives is the interpreter's
//! business, so the trip stops if the bits of one are needed.

use std::collections::BTreeMap;

use sedge_emulators::ptx::translation::{Mask, Source, header};
use sedge_ir::{BinaryOp, Block, FloatCond, Type, Value};

use crate::translate::draft::Draft;

pub const WORD_BYTES: u32 = size_of::<u32>() as u32;

pub struct Rows<'d> {
    pub draft: &'d mut Draft,
    /// That of the instruction, outside of which a write changes nothing.
    pub guard: Option<Value>,
    /// The first lane's word in the first row.
    column: Value,
    width: usize,
    lanes_per_trip: u32,
    /// The block that returns, and the lanes that are unfinished if this trip stops.
    leave: (Block, Value),
    held: BTreeMap<u32, Held>,
}

#[derive(Clone, Copy)]
struct Held {
    /// It may be wide, and so be held for two rows.
    value: Value,
    is_high_word: bool,
    is_written: bool,
}

impl<'d> Rows<'d> {
    pub fn new(
        draft: &'d mut Draft,
        column: Value,
        width: usize,
        lanes_per_trip: u32,
        leave: (Block, Value),
    ) -> Self {
        Rows { draft, guard: None, column, width, lanes_per_trip, leave, held: BTreeMap::new() }
    }

    /// The type that has such an element for each lane of a trip.
    pub fn lanes_of(&self, element: Type) -> Type {
        if self.lanes_per_trip == 1 { element } else { element.by(self.lanes_per_trip) }
    }

    pub fn truth(&mut self, predicate: Source) -> Value {
        self.integer(predicate, Type::I1)
    }

    /// The low bits of a source.
    pub fn integer(&mut self, source: Source, element: Type) -> Value {
        let held = if element == Type::I64 { element } else { Type::I32 };
        let ty = self.lanes_of(held);
        let constant = self.draft.int(ty, source.constant.into());
        let sum = match (source.row, source.constant) {
            (header::ZERO, _) => constant,
            (row, 0) => self.bits(row, held),
            (row, _) => {
                let bits = self.bits(row, held);
                self.draft.binary(BinaryOp::Add, bits, constant)
            }
        };
        self.draft.resize(sum, element, false)
    }

    pub fn float(&mut self, source: Source, element: Type) -> Value {
        let ty = self.lanes_of(element);
        match self
            .whole(source.row, element.bits())
            .filter(|&it| source.constant == 0 && self.draft.ty(it) == ty)
        {
            Some(float) => float,
            None => {
                let bits = self.integer(source, Type::int(element.bits()));
                self.draft.cast(bits, ty)
            }
        }
    }

    /// The value has 32 or 64 bits, and so fills one row or two.
    pub fn write(&mut self, row: u32, mut value: Value) {
        let bits = self.draft.ty(value).element_bits();
        if let Some(guard) = self.guard {
            let (new, old) = (self.as_integer(value), self.bits(row, Type::int(bits)));
            value = self.draft.select(guard, new, old);
        }
        for word in 0..bits / u32::BITS {
            self.held.insert(row + word, Held { value, is_high_word: word > 0, is_written: true });
        }
    }

    /// Leaves these lanes to the interpreter if a condition holds in any. A miss is a view and an address.
    pub fn stop_if(&mut self, mut condition: Value, miss: Option<(usize, Value)>) {
        if self.lanes_per_trip > 1 {
            condition = self.draft.reduce(BinaryOp::Or, condition);
        }
        let view = self.draft.bits(Type::I64, miss.map_or(0, |(view, _)| (view as u64 + 1) << Mask::BITS));
        let edge =
            self.draft.edge(self.leave.0, &[self.leave.1, view, miss.map_or(view, |(_, address)| address)]);
        self.draft.branch_off(condition, edge, Some(false));
    }

    /// Stores the rows that matter, and gives how many words of the frame have been touched.
    pub fn finish(mut self, is_read_elsewhere: &[bool]) -> usize {
        let written =
            self.held.iter().filter(|&(&row, held)| held.is_written && is_read_elsewhere[row as usize]);
        let rows: Vec<_> = written.map(|(&row, _)| row).collect();
        let words: Vec<_> = rows.iter().map(|&row| self.word(row)).collect();
        for (row, word) in rows.into_iter().zip(words) {
            let offset = self.offset(row);
            self.draft.store_at(word, self.column, offset);
        }
        self.held.last_key_value().map_or(0, |(&row, _)| (row as usize + 1) * self.width)
    }

    fn bits(&mut self, row: u32, element: Type) -> Value {
        if let Some(whole) = self.whole(row, element.bits()) {
            return self.as_integer(whole);
        }
        let low = self.word(row);
        if element == Type::I32 {
            return low;
        }
        let high = self.word(row + 1);
        let [low, high] = [low, high].map(|word| self.draft.resize(word, Type::I64, false));
        let high = self.draft.binary_with(BinaryOp::Shl, high, u32::BITS);
        self.draft.binary(BinaryOp::Or, low, high)
    }

    /// The value of so many bits that starts at a row, if it is held as one.
    fn whole(&self, row: u32, bits: u32) -> Option<Value> {
        let first = self.held.get(&row).filter(|held| !held.is_high_word)?.value;
        let is_intact =
            || self.held.get(&(row + 1)).is_some_and(|next| next.is_high_word && next.value == first);
        (self.draft.ty(first).element_bits() == bits && (bits == u32::BITS || is_intact())).then_some(first)
    }

    fn word(&mut self, row: u32) -> Value {
        let Some(&Held { value, is_high_word, .. }) = self.held.get(&row) else {
            let (ty, offset) = (self.lanes_of(Type::I32), self.offset(row));
            let value = self.draft.load_at(ty, self.column, offset);
            self.held.insert(row, Held { value, is_high_word: false, is_written: false });
            return value;
        };
        let bits = self.as_integer(value);
        let lowered =
            if is_high_word { self.draft.binary_with(BinaryOp::LShr, bits, u32::BITS) } else { bits };
        self.draft.resize(lowered, Type::I32, false)
    }

    fn as_integer(&mut self, value: Value) -> Value {
        let ty = self.draft.ty(value);
        if ty.is_float() {
            let is_nan = self.draft.float_compare(FloatCond::Unordered, value, value);
            self.stop_if(is_nan, None);
        }
        self.draft.cast(value, ty.with_element(Type::int(ty.element_bits())))
    }

    fn offset(&self, row: u32) -> u32 {
        row * self.width as u32 * WORD_BYTES
    }
}
