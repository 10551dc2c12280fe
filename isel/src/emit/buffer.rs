//! Collects a function's bytes before the size of its jumps is known.
//!
//! Jumps and padding are gaps between the bytes. A place is a count of the bytes and the gaps before
//! it, so it stays true while gaps grow. Every jump starts short, and each pass lengthens those that
//! do not reach. Jumps never shrink, so this ends, and nearly always within three passes. If it goes
//! on, one pass takes every gap at its largest, after which all jumps reach.

use sedge_ir::graph::refill;
use sedge_ir::{Align, ByteOrder};

use crate::mir::{BlockId, JumpTable, Literal, MachineFunction};
use crate::{Callee, Code, FrameShape, Relocation, RelocationKind};

/// What the buffer needs to know of an instruction set. Distances count from the first byte of the
/// jump or the field.
pub trait Encoding {
    type Jump: Copy;
    /// A kind of field that holds the distance to a label.
    type Field: Copy;

    const FUNCTION_ALIGN: Align;
    const BYTE_ORDER: ByteOrder = ByteOrder::Little;
    /// The 32-bit field of a jump table, which holds the distance from the table's start. A target
    /// with none writes its tables by [`Buffer::jump_table`].
    const TABLE_ENTRY: Option<Self::Field>;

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
pub struct Place {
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
    /// A jump that cannot grow. The gap so many after it is its `Detour`.
    Entry(J, Label, u32),
    /// Empty, unless the `Entry` so many gaps before it needs help to reach its label.
    Detour(J, Label, u32),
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
    /// The start and the size of each jump table.
    tables: Vec<(Place, u32)>,
    text_end: Option<Place>,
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
            tables: Vec::new(),
            text_end: None,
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
        self.tables.clear();
        self.text_end = None;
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
        self.labels[label.0 as usize] = self.here();
    }

    /// Binds `label` to where `bound` is.
    pub fn alias(&mut self, label: Label, bound: Label) {
        self.labels[label.0 as usize] = self.labels[bound.0 as usize];
    }

    pub fn jump(&mut self, jump: E::Jump, target: Label) {
        self.add_gap(E::jump_size(jump, 0), Filling::Jump(jump, target));
    }

    /// Appends a jump of one size to each target, and after them a longer one for each that does not reach.
    pub fn jump_table(&mut self, jump: E::Jump, entry_size: u32, targets: &[BlockId]) {
        let (count, labels) = (targets.len() as u32, targets.iter().copied().map(Label::of_block));
        self.tables.push((self.here(), count * entry_size));
        labels.clone().for_each(|target| self.add_gap(entry_size, Filling::Entry(jump, target, count)));
        labels.for_each(|target| self.add_gap(0, Filling::Detour(jump, target, count)));
    }

    /// Marks what follows as constants.
    pub fn end_text(&mut self) {
        self.text_end = self.text_end.or(Some(self.here()));
    }

    /// The size of all so far, if every jump took its longest form.
    pub fn most_bytes(&self) -> u64 {
        self.bytes.len() as u64 + self.gaps.iter().map(|gap| u64::from(Self::largest(gap))).sum::<u64>()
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

    /// Records an ELF relocation of the bytes that are written next.
    pub fn relocate_next(&mut self, elf_type: u32, target: Callee, addend: i32) {
        let (offset, kind) = (self.bytes.len() as u32, RelocationKind::Elf(elf_type));
        self.relocate(Relocation { offset, kind, target, addend });
    }

    pub fn finish<I>(&mut self, function: &MachineFunction<I>, frame: FrameShape) -> Code {
        self.end_text();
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
        let jump_tables =
            self.tables.iter().map(|&(start, size)| self.offset(start)..self.offset(start) + size);
        Code {
            bytes: self.final_bytes(),
            text_size: self.text_end.map_or(0, |end| self.offset(end)),
            align: E::FUNCTION_ALIGN,
            frame,
            relocations: relocations.collect(),
            block_addresses: block_addresses.collect(),
            jump_tables: jump_tables.collect(),
            sites: Vec::new(),
            slots: Vec::new(),
            unwind_steps: Vec::new(),
            positions: Vec::new(),
            causes: Vec::new(),
        }
    }

    /// The place after all that has been written.
    pub fn here(&self) -> Place {
        self.place(self.bytes.len())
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
            let start = self.bytes.len();
            self.bytes.extend_from_slice(&value.to_le_bytes()[..size.bytes() as usize]);
            if E::BYTE_ORDER == ByteOrder::Big {
                self.bytes[start..].reverse();
            }
        }
    }

    fn append_tables<I>(&mut self, function: &MachineFunction<I>) {
        let Some(field) = E::TABLE_ENTRY else { return };
        for (table, targets) in &function.jump_tables {
            self.align(TABLE_ENTRY_ALIGN);
            self.tables.push((self.here(), targets.len() as u32 * TABLE_ENTRY_ALIGN.bytes()));
            self.bind(self.table_label(table));
            let start = self.bytes.len();
            for &target in targets {
                let entry = self.bytes.len();
                self.refer(entry, field, Label::of_block(target), (entry - start) as i32);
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
            self.shifts[index + 1] = self.shifts[index] + Self::largest(gap);
        }
    }

    fn largest(gap: &Gap<E::Jump>) -> u32 {
        match gap.filling {
            Filling::Jump(jump, _) | Filling::Detour(jump, ..) => E::jump_size(jump, i32::MAX),
            Filling::Padding(align) => align.bytes() - 1,
            Filling::Entry(..) => gap.size,
        }
    }

    fn gap_offset(&self, index: usize) -> u32 {
        self.gaps[index].at + self.shifts[index]
    }

    /// Returns whether any jump grew.
    fn lengthen_jumps(&mut self) -> bool {
        let mut has_grown = false;
        for index in 0..self.gaps.len() {
            let size_from =
                |gap, jump, target| E::jump_size(jump, self.distance(self.gap_offset(gap), target));
            let Gap { size, filling, .. } = self.gaps[index];
            let needed = match filling {
                Filling::Jump(jump, target) => size_from(index, jump, target),
                Filling::Detour(jump, target, count) => {
                    let entry = index - count as usize;
                    let is_needed = size > 0 || size_from(entry, jump, target) > self.gaps[entry].size;
                    if is_needed { size_from(index, jump, target) } else { 0 }
                }
                Filling::Padding(_) | Filling::Entry(..) => continue,
            };
            has_grown |= needed > size;
            self.gaps[index].size = size.max(needed);
        }
        has_grown
    }

    fn final_bytes(&self) -> Vec<u8> {
        /// Room for a target's encoder to work in.
        const SPARE: usize = 32;
        let mut bytes = Vec::with_capacity(self.offset(self.here()) as usize + SPARE);
        let mut copied = 0;
        for (index, gap) in self.gaps.iter().enumerate() {
            bytes.extend_from_slice(&self.bytes[copied..gap.at as usize]);
            copied = gap.at as usize;
            match gap.filling {
                Filling::Detour(..) if gap.size == 0 => {}
                Filling::Entry(jump, _, count) if self.gaps[index + count as usize].size > 0 => {
                    let distance = self.gap_offset(index + count as usize) - bytes.len() as u32;
                    E::write_jump(&mut bytes, jump, gap.size, distance as i32);
                }
                Filling::Jump(jump, target)
                | Filling::Entry(jump, target, _)
                | Filling::Detour(jump, target, _) => {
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

    /// Final once the code is finished.
    pub fn offset(&self, place: Place) -> u32 {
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
