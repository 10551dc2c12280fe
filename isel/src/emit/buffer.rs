//! Collects a function's bytes before the size of its jumps is known.
//!
//! Jumps and padding are gaps between the bytes. A place is a count of the bytes and the gaps before
//! it, so it stays true while gaps grow. Every jump starts short, and each pass lengthens those that
//! do not reach. Jumps never shrink, so this ends, and nearly always within three passes. If it goes
//! on, one pass takes every gap at its largest, after which all jumps reach.

use sedge_ir::Align;
use sedge_ir::graph::refill;

use crate::mir::{BlockId, JumpTable, Literal, MachineFunction};
use crate::{Code, FrameShape, Relocation};

/// What the buffer needs to know of an instruction set. Distances count from the first byte of the
/// jump or the field.
pub trait Encoding {
    type Jump: Copy;
    /// A kind of field that holds the distance to a label.
    type Field: Copy;

    const FUNCTION_ALIGN: Align;
    /// The 32-bit field of a jump table, which holds the distance from the table's start.
    const TABLE_ENTRY: Self::Field;

    /// The size of the shortest form that goes so far.
    fn jump_size(jump: Self::Jump, distance: i32) -> u32;
    fn write_jump(bytes: &mut Vec<u8>, jump: Self::Jump, size: u32, distance: i32);
    /// Appends no-ops.
    fn pad(bytes: &mut Vec<u8>, len: u32);
    /// Fills in the field that `bytes` starts with.
    fn fill(bytes: &mut [u8], field: Self::Field, distance: i32);
}

/// Blocks have the first labels, then come literals and jump tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

impl Label {
    pub fn of_block(block: BlockId) -> Label {
        Label(block)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    bytes: u32,
    gaps: u32,
}

const UNBOUND: Place = Place { bytes: u32::MAX, gaps: u32::MAX };

/// How many passes may lengthen only the jumps that need it.
const EXACT_PASSES: usize = 8;

const TABLE_ENTRY_ALIGN: Align = Align::dividing(4);

struct Gap<J> {
    /// How many bytes come before it.
    at: u32,
    size: u32,
    filling: Filling<J>,
}

#[derive(Clone, Copy)]
enum Filling<J> {
    Jump(J, Label),
    Padding(Align),
}

struct Reference<F> {
    place: Place,
    field: F,
    label: Label,
    addend: i32,
}

pub struct Buffer<E: Encoding> {
    /// Everything but the gaps. A target appends its instructions here.
    pub bytes: Vec<u8>,
    gaps: Vec<Gap<E::Jump>>,
    /// The total size of the first so many gaps.
    shifts: Vec<u32>,
    labels: Vec<Place>,
    references: Vec<Reference<E::Field>>,
    /// Each with the number of gaps before it.
    relocations: Vec<(Relocation, u32)>,
    first_literal: u32,
    first_table: u32,
}

impl<E: Encoding> Default for Buffer<E> {
    fn default() -> Self {
        Buffer {
            bytes: Vec::new(),
            gaps: Vec::new(),
            shifts: Vec::new(),
            labels: Vec::new(),
            references: Vec::new(),
            relocations: Vec::new(),
            first_literal: 0,
            first_table: 0,
        }
    }
}

impl<E: Encoding> Buffer<E> {
    /// Empties the buffer, and binds the entry block's label to its start.
    pub fn start<I>(&mut self, function: &MachineFunction<I>) {
        self.bytes.clear();
        self.gaps.clear();
        self.references.clear();
        self.relocations.clear();
        self.first_literal = function.body.blocks.len() as u32;
        self.first_table = self.first_literal + function.literals.len() as u32;
        refill(&mut self.labels, self.first_table as usize + function.jump_tables.len(), UNBOUND);
        self.bind(Label::of_block(0));
    }

    pub fn literal_label(&self, literal: Literal) -> Label {
        Label(self.first_literal + literal.as_u32())
    }

    pub fn table_label(&self, table: JumpTable) -> Label {
        Label(self.first_table + table.as_u32())
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(UNBOUND);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn label_count(&self) -> usize {
        self.labels.len()
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.place(self.bytes.len());
    }

    /// Binds `label` to where `bound` is.
    pub fn alias(&mut self, label: Label, bound: Label) {
        self.labels[label.0 as usize] = self.labels[bound.0 as usize];
    }

    pub fn jump(&mut self, jump: E::Jump, target: Label) {
        self.add_gap(E::jump_size(jump, 0), Filling::Jump(jump, target));
    }

    /// Pads to an alignment no greater than the function's.
    pub fn align(&mut self, align: Align) {
        debug_assert!(align <= E::FUNCTION_ALIGN);
        self.add_gap(0, Filling::Padding(align));
    }

    /// Has the field at this index of `bytes`, in the last instruction, hold the distance to a label.
    pub fn refer(&mut self, index: usize, field: E::Field, label: Label, addend: i32) {
        self.references.push(Reference { place: self.place(index), field, label, addend });
    }

    /// Records a relocation in the last instruction. Its offset is an index of `bytes`.
    pub fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push((relocation, self.gaps.len() as u32));
    }

    pub fn finish<I>(&mut self, function: &MachineFunction<I>, frame: FrameShape) -> Code {
        let text_end = self.place(self.bytes.len());
        self.append_literals(function);
        self.append_tables(function);
        self.relax();
        let relocations = self.relocations.iter().map(|&(relocation, gaps)| Relocation {
            offset: self.offset(Place { bytes: relocation.offset, gaps }),
            ..relocation
        });
        let block_addresses = function.block_addresses.iter().map(|&(block, address)| {
            (block, self.label_offset(Label::of_block(address.block)) + address.offset)
        });
        let jump_tables = function.jump_tables.iter().map(|(table, targets)| {
            let start = self.label_offset(self.table_label(table));
            start..start + targets.len() as u32 * TABLE_ENTRY_ALIGN.bytes()
        });
        Code {
            bytes: self.final_bytes(),
            text_size: self.offset(text_end),
            align: E::FUNCTION_ALIGN,
            frame,
            relocations: relocations.collect(),
            block_addresses: block_addresses.collect(),
            jump_tables: jump_tables.collect(),
        }
    }

    fn place(&self, index: usize) -> Place {
        Place { bytes: index as u32, gaps: self.gaps.len() as u32 }
    }

    fn add_gap(&mut self, size: u32, filling: Filling<E::Jump>) {
        self.gaps.push(Gap { at: self.bytes.len() as u32, size, filling });
    }

    fn append_literals<I>(&mut self, function: &MachineFunction<I>) {
        for (literal, &(value, size)) in &function.literals {
            self.align(size);
            self.bind(self.literal_label(literal));
            self.bytes.extend_from_slice(&value.to_le_bytes()[..size.bytes() as usize]);
        }
    }

    fn append_tables<I>(&mut self, function: &MachineFunction<I>) {
        for (table, targets) in &function.jump_tables {
            self.align(TABLE_ENTRY_ALIGN);
            self.bind(self.table_label(table));
            let start = self.bytes.len();
            for &target in targets {
                let entry = self.bytes.len();
                self.refer(entry, E::TABLE_ENTRY, Label::of_block(target), (entry - start) as i32);
                self.bytes.extend_from_slice(&[0; TABLE_ENTRY_ALIGN.bytes() as usize]);
            }
        }
    }

    fn relax(&mut self) {
        for _ in 0..EXACT_PASSES {
            self.measure();
            if !self.lengthen_jumps() {
                return;
            }
        }
        self.measure_worst_case();
        self.lengthen_jumps();
        self.measure();
    }

    /// Sizes the padding, and sums the gaps.
    fn measure(&mut self) {
        let mut shift = 0;
        self.shifts.clear();
        self.shifts.push(shift);
        self.shifts.extend(self.gaps.iter_mut().map(|gap| {
            if let Filling::Padding(align) = gap.filling {
                gap.size = (gap.at + shift).wrapping_neg() % align.bytes();
            }
            shift += gap.size;
            shift
        }));
    }

    fn measure_worst_case(&mut self) {
        for (index, gap) in self.gaps.iter().enumerate() {
            let largest = match gap.filling {
                Filling::Jump(jump, _) => E::jump_size(jump, i32::MAX),
                Filling::Padding(align) => align.bytes() - 1,
            };
            self.shifts[index + 1] = self.shifts[index] + largest;
        }
    }

    /// Returns whether any jump grew.
    fn lengthen_jumps(&mut self) -> bool {
        let mut has_grown = false;
        for index in 0..self.gaps.len() {
            let Gap { at, size, filling: Filling::Jump(jump, target) } = self.gaps[index] else { continue };
            let needed = E::jump_size(jump, self.distance(at + self.shifts[index], target));
            has_grown |= needed > size;
            self.gaps[index].size = size.max(needed);
        }
        has_grown
    }

    fn final_bytes(&self) -> Vec<u8> {
        /// Room for a target's encoder to work in.
        const SPARE: usize = 32;
        let mut bytes = Vec::with_capacity(self.offset(self.place(self.bytes.len())) as usize + SPARE);
        let mut copied = 0;
        for gap in &self.gaps {
            bytes.extend_from_slice(&self.bytes[copied..gap.at as usize]);
            copied = gap.at as usize;
            match gap.filling {
                Filling::Jump(jump, target) => {
                    let distance = self.distance(bytes.len() as u32, target);
                    E::write_jump(&mut bytes, jump, gap.size, distance);
                }
                Filling::Padding(_) => E::pad(&mut bytes, gap.size),
            }
        }
        bytes.extend_from_slice(&self.bytes[copied..]);
        for &Reference { place, field, label, addend } in &self.references {
            let offset = self.offset(place);
            E::fill(&mut bytes[offset as usize..], field, self.distance(offset, label) + addend);
        }
        bytes
    }

    fn offset(&self, place: Place) -> u32 {
        place.bytes + self.shifts[place.gaps as usize]
    }

    fn label_offset(&self, label: Label) -> u32 {
        let place = self.labels[label.0 as usize];
        debug_assert!(place != UNBOUND, "{label:?} is not bound");
        self.offset(place)
    }

    fn distance(&self, from: u32, to: Label) -> i32 {
        self.label_offset(to) as i32 - from as i32
    }
}
