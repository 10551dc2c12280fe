//! The contents of memory. Every page lives in one array of bytes, so that a window needs only an index.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::{Flat, PAGE_SIZE, Span};

const SIZE: usize = PAGE_SIZE as usize;

/// Packed storage starts with a page of zeros, which stands in for every page that was never written.
const ZEROS: usize = 0;

/// By the address of each page.
pub type SavedPages = BTreeMap<u64, Arc<[u8]>>;

pub struct Pages {
    pub storage: Storage,
    by_address: BTreeMap<u64, Page>,
    /// Covers all the code that has changed since it was fetched.
    pub changed_code: Option<Span>,
    /// How many pages have been given up in flat storage, where the host's memory stays in use.
    abandoned: usize,
}

pub enum Storage {
    /// The pages are in the order in which they were made, which costs next to nothing to set up.
    Packed {
        bytes: Vec<u8>,
        vacant: Vec<usize>,
    },
    Flat(Flat),
}

impl Deref for Storage {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        match self {
            Storage::Packed { bytes, .. } => bytes,
            Storage::Flat(flat) => flat.contents(),
        }
    }
}

impl DerefMut for Storage {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Storage::Packed { bytes, .. } => bytes,
            Storage::Flat(flat) => flat.contents_mut(),
        }
    }
}

struct Page {
    position: usize,
    /// The addresses that have been fetched since they last changed, in order. There may be data between them.
    code: Vec<Span>,
    /// A snapshot's copy, while the page still equals it.
    saved: Option<Arc<[u8]>>,
}

impl Default for Pages {
    fn default() -> Pages {
        let storage = Storage::Packed { bytes: vec![0; SIZE], vacant: Vec::new() };
        Pages { storage, by_address: BTreeMap::new(), changed_code: None, abandoned: 0 }
    }
}

impl Pages {
    pub fn flat(&mut self) -> Option<&mut Flat> {
        if let Storage::Flat(flat) = &mut self.storage { Some(flat) } else { None }
    }

    pub fn move_to(&mut self, mut flat: Flat) {
        for (&address, page) in &mut self.by_address {
            flat.contents_mut()[address as usize..][..SIZE]
                .copy_from_slice(&self.storage[page.position..][..SIZE]);
            page.position = address as usize;
        }
        (self.storage, self.abandoned) = (Storage::Flat(flat), 0);
    }

    /// Whether a move would free more than it copies, and enough to matter.
    pub fn is_wasteful(&self) -> bool {
        const TOLERATED_PAGES: usize = 1024;
        self.abandoned > self.count().max(TOLERATED_PAGES)
    }

    /// Where an address is in the storage, for reading.
    pub fn position(&self, address: u64) -> usize {
        if let Storage::Flat(_) = self.storage {
            return address as usize;
        }
        let page = self.by_address.get(&page_of(address).start);
        page.map_or(ZEROS, |page| page.position) + address as usize % SIZE
    }

    pub fn count(&self) -> usize {
        self.by_address.len()
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) {
        for part in split(address..address + bytes.len() as u64) {
            let bytes = &mut bytes[(part.start - address) as usize..(part.end - address) as usize];
            bytes.copy_from_slice(&self.storage[self.position(part.start)..][..bytes.len()]);
        }
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        for part in split(address..address + bytes.len() as u64) {
            let bytes = &bytes[(part.start - address) as usize..(part.end - address) as usize];
            self.modify(part).copy_from_slice(bytes);
        }
    }

    /// The bytes of a span within one page, which is taken to change.
    fn modify(&mut self, part: Span) -> &mut [u8] {
        let page = self.make(part.start);
        page.saved = None;
        let position = page.position + part.start as usize % SIZE;
        self.forget_code(&part);
        &mut self.storage[position..][..(part.end - part.start) as usize]
    }

    fn make(&mut self, address: u64) -> &mut Page {
        self.by_address.entry(page_of(address).start).or_insert_with(|| {
            let position = match &mut self.storage {
                Storage::Packed { bytes, vacant } => vacant.pop().unwrap_or_else(|| {
                    bytes.resize(bytes.len() + SIZE, 0);
                    bytes.len() - SIZE
                }),
                Storage::Flat(_) => page_of(address).start as usize,
            };
            Page { position, code: Vec::new(), saved: None }
        })
    }

    /// Zeroes a span, and gives up the pages that are no longer mapped at all.
    pub fn clear(&mut self, span: &Span, is_mapped: impl Fn(&Span) -> bool) {
        let existing = self.by_address.range(page_of(span.start).start..span.end);
        for page in existing.map(|(&start, _)| page_of(start)).collect::<Vec<_>>() {
            if is_mapped(&page) {
                self.modify(intersection(&page, span)).fill(0);
            } else {
                self.vacate(page);
            }
        }
    }

    fn vacate(&mut self, page: Span) {
        self.modify(page.clone()).fill(0);
        let position = self.by_address.remove(&page.start).map(|page| page.position);
        match &mut self.storage {
            Storage::Packed { vacant, .. } => vacant.extend(position),
            Storage::Flat(_) => self.abandoned += 1,
        }
    }

    pub fn note_code(&mut self, span: Span) {
        for part in split(span) {
            let code = &mut self.make(part.start).code;
            let touched = code.partition_point(|it| it.end < part.start)
                ..code.partition_point(|it| it.start <= part.end);
            let joined = code.drain(touched.clone()).fold(part, cover);
            code.insert(touched.start, joined);
        }
    }

    /// Reports all of a span as changed, even what has not been fetched.
    pub fn report_change(&mut self, span: Span) {
        self.changed_code = self.changed_code.take().into_iter().chain([span]).reduce(cover);
    }

    /// Reports the code in a span as changed.
    pub fn forget_code(&mut self, span: &Span) {
        for (_, page) in self.by_address.range_mut(page_of(span.start).start..span.end) {
            let changed = page.code.extract_if(.., |code| !intersection(code, span).is_empty());
            self.changed_code = changed.chain(self.changed_code.take()).reduce(cover);
        }
    }

    /// The part of an address's page, around that address, where a store changes no code.
    pub fn data_around(&self, address: u64) -> Span {
        let page = page_of(address);
        let code = self.by_address.get(&page.start).map_or(&[][..], |page| &page.code);
        let (before, after) = code.split_at(code.partition_point(|code| code.start <= address));
        before.last().map_or(page.start, |code| code.end)..after.first().map_or(page.end, |code| code.start)
    }

    pub fn save(&mut self) -> SavedPages {
        let pages = self.by_address.iter_mut().map(|(&address, page)| {
            let saved = page.saved.get_or_insert_with(|| self.storage[page.position..][..SIZE].into());
            (address, saved.clone())
        });
        pages.collect()
    }

    pub fn restore(&mut self, saved: &SavedPages) {
        let newer = self.by_address.keys().filter(|address| !saved.contains_key(address));
        for address in newer.copied().collect::<Vec<_>>() {
            self.vacate(page_of(address));
        }
        for (&address, bytes) in saved {
            if !self.make(address).saved.as_ref().is_some_and(|current| Arc::ptr_eq(current, bytes)) {
                self.modify(page_of(address)).copy_from_slice(bytes);
                self.make(address).saved = Some(bytes.clone());
            }
        }
    }
}

pub fn first_difference(ours: &SavedPages, theirs: &SavedPages) -> Option<u64> {
    let differences = ours.keys().chain(theirs.keys()).filter_map(|address| {
        let [ours, theirs] =
            [ours, theirs].map(|pages| pages.get(address).map_or(&[0; SIZE][..], |bytes| bytes));
        let offset =
            (ours != theirs).then(|| ours.iter().zip(theirs).position(|(ours, theirs)| ours != theirs))??;
        Some(address + offset as u64)
    });
    differences.min()
}

pub fn page_of(address: u64) -> Span {
    let start = address - address % SIZE as u64;
    start..start + SIZE as u64
}

pub fn intersection(a: &Span, b: &Span) -> Span {
    a.start.max(b.start)..a.end.min(b.end)
}

fn cover(a: Span, b: Span) -> Span {
    a.start.min(b.start)..a.end.max(b.end)
}

/// The parts of a span that lie in each page.
fn split(span: Span) -> impl Iterator<Item = Span> {
    let pages = (page_of(span.start).start..span.end).step_by(SIZE);
    pages.map(move |start| intersection(&page_of(start), &span)).filter(|part| !part.is_empty())
}
