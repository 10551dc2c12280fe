//! A direct-mapped cache of the parts of pages that can be accessed with no further check.

use super::{PAGE_SIZE, Span};

const COUNT: usize = 256;

/// An array for each field lets the host index them all by one register. A closed window has no size.
pub struct Windows {
    starts: [u32; COUNT],
    sizes: [u32; COUNT],
    /// What to add to an address, to get its position in the pages' storage.
    biases: [u32; COUNT],
}

impl Windows {
    pub const CLOSED: Windows = Windows { starts: [0; COUNT], sizes: [0; COUNT], biases: [0; COUNT] };

    /// Where these bytes are stored, if a window shows them all.
    #[inline(always)]
    pub fn find(&self, address: u32, size: usize) -> Option<usize> {
        let index = index(address as u64);
        let end = address.wrapping_sub(self.starts[index]) as u64 + size as u64;
        let is_shown = size > 0 && end <= self.sizes[index] as u64;
        if is_shown { Some(address.wrapping_add(self.biases[index]) as usize) } else { None }
    }

    /// The size is a power of two.
    #[inline(always)]
    pub fn find_aligned(&self, address: u32, size: usize) -> Option<usize> {
        if address as usize & (size - 1) == 0 { self.find(address, size) } else { None }
    }

    /// The span lies within one page, and starts at this position.
    pub fn open(&mut self, span: Span, position: usize) {
        if let Ok(position) = u32::try_from(position) {
            let (index, start) = (index(span.start), span.start as u32);
            self.starts[index] = start;
            self.sizes[index] = (span.end - span.start) as u32;
            self.biases[index] = position.wrapping_sub(start);
        }
    }

    pub fn close(&mut self, span: &Span) {
        let first_page = span.start - span.start % u64::from(PAGE_SIZE);
        if span.end - first_page > COUNT as u64 * u64::from(PAGE_SIZE) {
            return self.sizes.fill(0);
        }
        for page in (first_page..span.end).step_by(PAGE_SIZE as usize) {
            self.sizes[index(page)] = 0;
        }
    }
}

/// Code, data, the heap and large allocations start at round addresses, so higher bits are mixed in to keep them apart.
#[inline(always)]
fn index(address: u64) -> usize {
    let (page, top_byte) = (address / PAGE_SIZE as u64, address >> (u32::BITS - u8::BITS));
    (page + page / COUNT as u64 + top_byte) as usize % COUNT
}
