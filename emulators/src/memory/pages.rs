//! The contents of memory. Every page lives in one vector, so that a window needs only an index.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{PAGE_SIZE, Span};

const SIZE: usize = PAGE_SIZE as usize;

/// The storage starts with a page of zeros, which stands in for every page that was never written.
const ZEROS: usize = 0;

/// By the address of each page.
pub type SavedPages = BTreeMap<u64, Arc<[u8]>>;

pub struct Pages {
    pub storage: Vec<u8>,
    by_address: BTreeMap<u64, Page>,
    vacant: Vec<usize>,
    /// Covers all the code that has changed since it was fetched.
    pub changed_code: Option<Span>,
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
        Pages { storage: vec![0; SIZE], by_address: BTreeMap::new(), vacant: Vec::new(), changed_code: None }
    }
}

impl Pages {
    /// Where an address is in the storage, for reading.
    pub fn position(&self, address: u64) -> usize {
        let page = self.by_address.get(&page_of(address).start);
        page.map_or(ZEROS, |page| page.position) + address as usize % SIZE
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
            let position = self.vacant.pop().unwrap_or(self.storage.len());
            self.storage.resize(self.storage.len().max(position + SIZE), 0);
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
        self.vacant.extend(self.by_address.remove(&page.start).map(|page| page.position));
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
