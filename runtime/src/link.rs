//! Lays out code and data, and resolves the references in the code.
//!
//! An image is one run of memory: code, import records, constants, variables. It is under 2 GiB, so a
//! 32-bit displacement reaches all of it. What lies outside may be anywhere, so each import gets a record
//! in the image, with a word that holds its address and a stub that jumps through that word.

use std::io;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::heap::{Allocation, Shape};
use crate::records::{Records, Tools};
use crate::{Description, heap, host, system};

const LARGEST_IMAGE: u64 = i32::MAX as u64;
const WORD_SIZE: usize = size_of::<usize>();
const RECORD_SIZE: usize = WORD_SIZE + host::IMPORT_STUB.len();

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

/// What a 32-bit displacement must reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// The referent itself, which is inside the image.
    Itself,
    /// The referent, or code that jumps to it.
    Call,
    /// A word that holds the referent's address.
    Word,
}

#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    #[error("the code and data take more than 2 GiB")]
    TooLarge,
    #[error("the code refers to an address more than 2 GiB from it")]
    OutOfReach,
    #[error("the system gave no executable memory: {0}")]
    Memory(#[from] io::Error),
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
}

struct Reference {
    field: Place,
    reach: Reach,
    referent: Referent,
    addend: i32,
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

    /// Makes room for a function. One that makes calls needs a description, since a trap may pass through it.
    pub fn reserve_function(&mut self, size: usize, align: u32, description: Option<Description>) -> Place {
        let place = self.reserve(Section::Code, size.max(1) as u64, align);
        self.functions
            .extend(description.map(|it| (place.offset as usize..place.offset as usize + size, it)));
        place
    }

    /// Has the four bytes at `field` hold the distance from there to the referent, plus `addend`.
    pub fn refer(&mut self, field: Place, reach: Reach, referent: Referent, addend: i32) {
        let needs_record = reach == Reach::Word || matches!(referent, Referent::Outside(_));
        if needs_record && !self.records.contains_key(&referent) {
            let record = self.reserve(Section::Code, RECORD_SIZE as u64, WORD_SIZE as u32);
            self.records.insert(referent, record);
        }
        self.references.push(Reference { field, reach, referent, addend });
    }

    /// Finds memory, has `fill` write what was reserved, resolves the references and protects the result.
    /// `fill` must not make or drop an image.
    pub fn finish(self, fill: impl FnOnce(&mut Contents)) -> Result<Image, LinkError> {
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

    /// `None` if an addend takes a reference out of reach.
    fn resolve(&self, contents: &mut Contents) -> Option<()> {
        for (&referent, &record) in &self.records {
            let address = contents.address(referent);
            let (word, stub) = contents.bytes(record, RECORD_SIZE).split_at_mut(WORD_SIZE);
            word.copy_from_slice(&address.to_ne_bytes());
            stub.copy_from_slice(&host::IMPORT_STUB);
        }
        for &Reference { field, reach, referent, addend } in &self.references {
            let from = contents.address(Referent::Inside(field));
            let distance = |to| {
                let to = contents.address(to).wrapping_add_signed(addend as isize);
                i32::try_from(to.wrapping_sub(from) as isize).ok()
            };
            let in_record = |offset| distance(Referent::Inside(self.records[&referent].plus(offset)));
            let displacement = match reach {
                Reach::Itself => distance(referent),
                Reach::Call => distance(referent).or_else(|| in_record(WORD_SIZE as i64)),
                Reach::Word => in_record(0),
            };
            contents.bytes(field, size_of::<i32>()).copy_from_slice(&displacement?.to_ne_bytes());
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
