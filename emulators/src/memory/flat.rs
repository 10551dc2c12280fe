//! Memory as translated code needs it: each byte at its own address in one mapping, behind a table of the windows.
//!
//! Translated code has to stop at a miss, so here no window gives way to another page's. A window also runs on into
//! the next page's, which lets one check cover several accesses. The mapping is large, but the system supplies only
//! the parts that are touched.
//!
//! An address that is rotated right by the logarithm of a size is the number of an *element* of that size, or else,
//! if it is misaligned, is larger than any. So one comparison checks both the bounds and the alignment.

use std::collections::BTreeMap;

use memmap2::{MmapMut, MmapOptions};

use super::{ADDRESS_SPACE, Access, PAGE_SIZE, Span};

const PAGES: u32 = (ADDRESS_SPACE / PAGE_SIZE as u64) as u32;
/// There is a table for each power of two from one byte up, for loads and again for stores.
const SIZES: u32 = 5;

pub struct Flat {
    mapping: MmapMut,
    /// For loads and for stores, the window that lies within each page.
    windows: [BTreeMap<u32, Span>; 2],
    opened: u64,
}

impl Flat {
    /// An entry has two `u32`: the first element that the window shows, and their count.
    pub const ENTRY_BYTES: u32 = 2 * size_of::<u32>() as u32;
    /// Where the guest's address 0 is in the mapping.
    pub const CONTENTS: u32 = 2 * SIZES * PAGES * Flat::ENTRY_BYTES;

    /// Where page 0 has its entry for accesses of one size, which is a power of two.
    pub fn table(access: Access, size: u32) -> u32 {
        assert!(size.ilog2() < SIZES);
        (side(access) as u32 * SIZES + size.ilog2()) * PAGES * Flat::ENTRY_BYTES
    }

    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.mapping.as_mut_ptr()
    }

    /// How many windows have ever been opened.
    pub fn opened(&self) -> u64 {
        self.opened
    }

    pub(super) fn new() -> Option<Flat> {
        let size = usize::try_from(u64::from(Flat::CONTENTS) + ADDRESS_SPACE).ok()?;
        let mapping = MmapOptions::new().len(size).no_reserve_swap().map_anon().ok()?;
        // It is sparse, so each huge page would be mostly waste. A kernel that has none refuses this.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::NoHugePage);
        Some(Flat { mapping, windows: Default::default(), opened: 0 })
    }

    #[inline(always)]
    pub(super) fn contents(&self) -> &[u8] {
        &self.mapping[Flat::CONTENTS as usize..]
    }

    #[inline(always)]
    pub(super) fn contents_mut(&mut self) -> &mut [u8] {
        &mut self.mapping[Flat::CONTENTS as usize..]
    }

    /// The span lies within one page.
    pub(super) fn open(&mut self, access: Access, span: Span) {
        let page = page_number(span.start);
        // The interpreter opens a window again whenever another has taken its place there.
        if self.windows[side(access)].insert(page, span.clone()) != Some(span) {
            self.opened += 1;
            self.refresh_up_to(access, page);
        }
    }

    pub(super) fn close(&mut self, access: Access, span: &Span) {
        let pages = page_number(span.start)..page_number(span.end.next_multiple_of(PAGE_SIZE.into()));
        for (page, _) in self.windows[side(access)].extract_if(pages, |_, _| true).collect::<Vec<_>>() {
            self.refresh_up_to(access, page);
        }
    }

    /// Writes the entries that depend on a page's window.
    fn refresh_up_to(&mut self, access: Access, last: u32) {
        for page in last.saturating_sub(1)..=last {
            let window = |page| self.windows[side(access)].get(&page).cloned().unwrap_or_default();
            let (own, next) = (window(page), window(page + 1));
            let end = if next.start == own.end { own.end.max(next.end) } else { own.end };
            for size in (0..SIZES).map(|shift| 1 << shift) {
                let first = own.start.div_ceil(size.into());
                let entry = [first, (end / u64::from(size)).saturating_sub(first)]
                    .map(|it| (it as u32).to_ne_bytes());
                let offset = Flat::table(access, size) + page * Flat::ENTRY_BYTES;
                self.mapping[offset as usize..][..size_of_val(&entry)].copy_from_slice(entry.as_flattened());
            }
        }
    }
}

fn side(access: Access) -> usize {
    usize::from(access == Access::Store)
}

fn page_number(address: u64) -> u32 {
    (address / u64::from(PAGE_SIZE)) as u32
}
