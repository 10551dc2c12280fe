//! Which addresses are mapped, and for what.

use std::collections::BTreeMap;

use super::{Access, PAGE_SIZE, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permissions {
    pub read: bool,
    pub write: bool,
    pub execute: bool,
}

impl Permissions {
    pub const READ: Permissions = Permissions { read: true, write: false, execute: false };
    pub const READ_WRITE: Permissions = Permissions { write: true, ..Permissions::READ };
    pub const READ_EXECUTE: Permissions = Permissions { execute: true, ..Permissions::READ };
    pub const ALL: Permissions = Permissions { read: true, write: true, execute: true };

    pub fn allow(self, access: Access) -> bool {
        match access {
            Access::Load => self.read,
            Access::Store => self.write,
            Access::Fetch => self.execute,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Region {
    pub permissions: Permissions,
    pub device: Option<MappedDevice>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct MappedDevice {
    pub index: usize,
    pub base: u32,
}

/// No two regions overlap, and equal neighbours are joined.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Regions {
    /// From each start, to the end and the region.
    by_start: BTreeMap<u64, (u64, Region)>,
    size: u64,
}

impl Regions {
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn find(&self, address: u64) -> Option<(Span, Region)> {
        self.last_in(&(address..address + 1))
    }

    pub fn overlaps(&self, span: &Span) -> bool {
        self.last_in(span).is_some()
    }

    fn last_in(&self, span: &Span) -> Option<(Span, Region)> {
        let (&start, &(end, region)) = self.by_start.range(..span.end).next_back()?;
        (end > span.start && !span.is_empty()).then_some((start..end, region))
    }

    /// The first address of the span that is not in an acceptable region.
    pub fn first_gap(&self, span: &Span, accept: impl Fn(Region) -> bool) -> Option<u64> {
        let mut address = span.start;
        while address < span.end {
            match self.find(address) {
                Some((found, region)) if accept(region) => address = found.end,
                _ => return Some(address),
            }
        }
        None
    }

    /// Nothing is mapped in the span.
    pub fn insert(&mut self, mut span: Span, region: Region) {
        if span.is_empty() {
            return;
        }
        self.size += span.end - span.start;
        for neighbour in [span.start.checked_sub(1), Some(span.end)].into_iter().flatten() {
            if let Some((found, _)) = self.find(neighbour).filter(|(_, other)| *other == region) {
                self.by_start.remove(&found.start);
                span = span.start.min(found.start)..span.end.max(found.end);
            }
        }
        self.by_start.insert(span.start, (span.end, region));
    }

    /// Returns the parts that were mapped.
    pub fn remove(&mut self, span: &Span) -> Vec<(Span, Region)> {
        let mut removed = Vec::new();
        while let Some((found, region)) = self.last_in(span) {
            self.by_start.remove(&found.start);
            for kept in [found.start..span.start, span.end..found.end] {
                if !kept.is_empty() {
                    self.by_start.insert(kept.start, (kept.end, region));
                }
            }
            let part = found.start.max(span.start)..found.end.min(span.end);
            self.size -= part.end - part.start;
            removed.push((part, region));
        }
        removed
    }

    pub fn find_room(&self, within: Span, size: u64) -> Option<u64> {
        let first = self.find(within.start).map_or(within.start, |(found, _)| found.start);
        let mut candidate = within.start.next_multiple_of(PAGE_SIZE.into());
        for (&start, &(end, _)) in self.by_start.range(first..) {
            if candidate + size <= start {
                break;
            }
            candidate = candidate.max(end.next_multiple_of(PAGE_SIZE.into()));
        }
        (candidate + size <= within.end).then_some(candidate)
    }
}
