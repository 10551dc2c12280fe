//! Lays out code and data, and resolves the references in the code.
//!
//! An image is one run of memory: code, import records, constants, variables. It is under 2 GiB, so an
//! address that is relative to the code reaches all of it. What lies outside may be anywhere, so each import
//! gets a record in the image, with a word that holds its address and a veneer that jumps through that word.
//! Where a call cannot cross all of the code, there are more records in [islands](islands) between the functions.

mod islands;

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;

use self::islands::Islands;
use crate::heap::{Allocation, Shape};
use crate::host::Field;
use crate::records::{Records, Tools};
use crate::{Description, heap, host, system};

const LARGEST_IMAGE: u64 = i32::MAX as u64;
const WORD_SIZE: usize = size_of::<usize>();
const RECORD_SIZE: usize = WORD_SIZE + host::VENEER.len();

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    Code,
    Constants,
    Variables,
}

/// A byte of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    section: Section,
    offset: u64,
}

impl Place {
    /// From the start of its section. The code's is the start of the image.
    pub fn offset(self) -> usize {
        self.offset as usize
    }

    pub fn plus(self, bytes: i64) -> Place {
        Place { offset: self.offset.wrapping_add_signed(bytes), ..self }
    }
}

/// What a reference leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Referent {
    Inside(Place),
    Outside(usize),
}

/// What a field must lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The referent itself, which is inside the image.
    Itself,
    /// The referent, or code that jumps to it.
    Call,
    /// A word that holds the referent's address.
    Word,
}

#[derive(Debug)]
pub enum LinkError {
    TooLarge,
    OutOfReach,
    Memory(io::Error),
}

impl From<io::Error> for LinkError {
    fn from(cause: io::Error) -> LinkError {
        LinkError::Memory(cause)
    }
}

/// The plan of an image.
#[derive(Default)]
pub struct Linker {
    sizes: [u64; 3],
    largest_align: u64,
    tools: Tools,
    /// The offsets of each function that makes calls.
    functions: Vec<(Range<usize>, Description)>,
    references: Vec<Reference>,
    records: FxHashMap<Referent, Place>,
    islands: Islands,
}

/// A field of an instruction, which is to lead to the referent plus the addend.
#[derive(Clone, Copy)]
pub struct Reference {
    pub place: Place,
    pub field: Field,
    pub reach: Reach,
    pub referent: Referent,
    pub addend: i32,
}

impl Linker {
    /// For an image that will be described to these tools.
    pub fn for_tools(tools: Tools) -> Linker {
        Linker { tools, ..Linker::default() }
    }

    /// Makes room. `align` is a power of two.
    pub fn reserve(&mut self, section: Section, size: u64, align: u32) -> Place {
        let end = &mut self.sizes[section as usize];
        let offset = end.next_multiple_of(align.into());
        // Sizes past the limit all fail alike, and capping them keeps the sums from wrapping.
        *end = offset + size.min(LARGEST_IMAGE + 1);
        self.largest_align = self.largest_align.max(align.into());
        Place { section, offset }
    }

    /// Makes room for a function that has at most so many references. One that makes calls needs a description,
    /// since a trap may pass through it.
    pub fn reserve_function(
        &mut self,
        size: usize,
        align: u32,
        references: usize,
        description: Option<Description>,
    ) -> Place {
        if self.islands.is_due_before(self.sizes[Section::Code as usize] + size as u64, references) {
            self.reserve_island();
        }
        self.islands.expect_references(references);
        let place = self.reserve(Section::Code, size.max(1) as u64, align);
        self.functions
            .extend(description.map(|it| (place.offset as usize..place.offset as usize + size, it)));
        place
    }

    fn reserve_island(&mut self) {
        let start = self.reserve(Section::Code, self.islands.next_size(), WORD_SIZE as u32);
        self.islands.add(start);
    }

    /// All the functions must have their room by now.
    pub fn refer(&mut self, reference: Reference) {
        let Reference { reach, referent, .. } = reference;
        let needs_record = reach == Reach::Word || matches!(referent, Referent::Outside(_));
        if needs_record && !self.records.contains_key(&referent) {
            let record = self.reserve(Section::Code, RECORD_SIZE as u64, WORD_SIZE as u32);
            self.records.insert(referent, record);
        }
        self.references.push(reference);
    }

    /// Finds memory, has `fill` write what was reserved, resolves the references and protects the result.
    /// `fill` must not make or drop an image. It may be called for several places, and the last counts.
    pub fn finish(mut self, mut fill: impl FnMut(&mut Contents)) -> Result<Image, LinkError> {
        if self.sizes[Section::Code as usize] > host::CALL_REACH {
            self.reserve_island();
        }
        let (shape, starts) = self.shape()?;
        let mut resolved = None;
        let allocation = Allocation::new(&shape, |base, bytes| {
            let mut contents = Contents { base, starts, bytes };
            fill(&mut contents);
            resolved = self.resolve(&mut contents);
        })?;
        resolved.ok_or(LinkError::OutOfReach)?;
        let base = allocation.addresses().start;
        for (code, description) in self.functions {
            heap::lock().frames.add(base + code.start..base + code.end, description);
        }
        Ok(Image(allocation))
    }

    fn shape(&self) -> Result<(Shape, SectionStarts), LinkError> {
        let [code, constants, variables] = self.sizes;
        let align = self.largest_align.max(1);
        let boundary = if constants + variables == 0 { 1 } else { align.max(system::page_size() as u64) };
        let constants_start = code.next_multiple_of(boundary);
        let variables_start = (constants_start + constants).next_multiple_of(boundary);
        let size = variables_start + variables;
        if size > LARGEST_IMAGE {
            return Err(LinkError::TooLarge);
        }
        let [constants_start, variables_start] = [constants_start, variables_start].map(|at| at as usize);
        let shape = Shape {
            code: 0..code as usize,
            constants: constants_start..variables_start,
            size: size as usize,
            align: align as usize,
            is_private: self.tools.need_private_pages(),
        };
        Ok((shape, SectionStarts([0, constants_start, variables_start])))
    }

    /// `None` if an addend, or the size of one function, takes a reference out of reach.
    fn resolve(&mut self, contents: &mut Contents) -> Option<()> {
        for (&referent, &record) in &self.records {
            contents.write_record(record, contents.address(referent));
        }
        let veneer_in = |record: Place| Referent::Inside(record.plus(WORD_SIZE as i64));
        for &reference in &self.references {
            let Reference { place, reach, referent, .. } = reference;
            match reach {
                Reach::Itself => contents.point(reference, referent),
                Reach::Word => contents.point(reference, Referent::Inside(self.records[&referent])),
                Reach::Call => (contents.point(reference, referent))
                    .or_else(|| contents.point(reference, veneer_in(*self.records.get(&referent)?)))
                    .or_else(|| {
                        let record = self.islands.record_after(place, referent)?;
                        contents.write_record(record, contents.address(referent));
                        contents.point(reference, veneer_in(record))
                    }),
            }?;
        }
        Some(())
    }
}

#[derive(Clone, Copy)]
struct SectionStarts([usize; 3]);

impl SectionStarts {
    fn offset(self, place: Place) -> usize {
        self.0[place.section as usize].wrapping_add(place.offset as usize)
    }
}

/// The memory of an image while it is written. It starts as zeros.
pub struct Contents<'a> {
    base: usize,
    starts: SectionStarts,
    bytes: &'a mut [u8],
}

impl Contents<'_> {
    pub fn bytes(&mut self, place: Place, size: usize) -> &mut [u8] {
        &mut self.bytes[self.starts.offset(place)..][..size]
    }

    fn write_record(&mut self, record: Place, address: usize) {
        let (word, veneer) = self.bytes(record, RECORD_SIZE).split_at_mut(WORD_SIZE);
        word.copy_from_slice(&address.to_ne_bytes());
        veneer.copy_from_slice(&host::VENEER);
    }

    /// Has a reference lead to this in place of its own referent. `None` if that is out of reach.
    fn point(&mut self, Reference { place, field, addend, .. }: Reference, to: Referent) -> Option<()> {
        let (from, to) = (self.address(Referent::Inside(place)), self.address(to));
        let bytes = self.bytes(place, size_of::<u32>()).as_mut_array().expect("a field is in four bytes");
        field.fill(bytes, from, to.wrapping_add_signed(addend as isize))
    }

    pub fn address(&self, referent: Referent) -> usize {
        match referent {
            Referent::Inside(place) => self.base.wrapping_add(self.starts.offset(place)),
            Referent::Outside(address) => address,
        }
    }
}

/// Linked code and data, which are freed on drop.
pub struct Image(Allocation);

impl Image {
    /// Keeps the records until just before the image is freed.
    pub fn keep(&self, records: Records) {
        self.0.keep(records);
    }

    pub fn addresses(&self) -> Range<usize> {
        self.0.addresses()
    }
}
