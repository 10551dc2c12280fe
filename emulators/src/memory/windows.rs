//! A direct-mapped cache of the parts of pages that can be accessed with no further check.

use super::{PAGE_SIZE, Span};

const COUNT: usize = 256;

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Window {
    start: u32,
    size: u32,
    /// Where `start` is in the pages' storage.
    position: u32,
}

const CLOSED: Window = Window { start: 0, size: 0, position: 0 };

pub struct Windows([Window; COUNT]);

impl Windows {
    pub const CLOSED: Windows = Windows([CLOSED; COUNT]);

    /// Where these bytes are stored, if a window shows them all.
    #[inline(always)]
    pub fn find(&self, address: u32, size: usize) -> Option<usize> {
        let window = &self.0[index(address.into())];
        let offset = u64::from(address.wrapping_sub(window.start));
        (offset + size as u64 <= window.size.into()).then(|| window.position as usize + offset as usize)
    }

    #[inline(always)]
    pub fn find_aligned(&self, address: u32, size: usize) -> Option<usize> {
        if address as usize & (size - 1) == 0 { self.find(address, size) } else { None }
    }

    /// The span lies within one page.
    pub fn open(&mut self, span: Span, position: usize) {
        let (start, size) = (span.start as u32, (span.end - span.start) as u32);
        if let Ok(position) = u32::try_from(position) {
            self.0[index(span.start)] = Window { start, size, position };
        }
    }

    pub fn close(&mut self, span: &Span) {
        let first_page = span.start - span.start % u64::from(PAGE_SIZE);
        for page in (first_page..span.end).step_by(PAGE_SIZE as usize).take(COUNT) {
            self.0[index(page)] = CLOSED;
        }
    }
}

#[inline(always)]
fn index(address: u64) -> usize {
    (address / u64::from(PAGE_SIZE)) as usize % COUNT
}
