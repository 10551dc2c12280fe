//! Free ranges of addresses. The smallest that fits is handed out, and neighbours merge as they return.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub struct FreeList {
    end_by_start: BTreeMap<usize, usize>,
    sizes_and_starts: BTreeSet<(usize, usize)>,
}

impl FreeList {
    pub const fn new() -> FreeList {
        FreeList { end_by_start: BTreeMap::new(), sizes_and_starts: BTreeSet::new() }
    }

    /// Takes `size` bytes from the start of a range.
    pub fn take(&mut self, size: usize) -> Option<usize> {
        let &(found, start) = self.sizes_and_starts.range((size, 0)..).next()?;
        self.remove(start..start + found);
        if found > size {
            self.insert(start + size..start + found);
        }
        Some(start)
    }

    /// Adds a range, and merges it with its neighbours inside `bounds`.
    pub fn give(&mut self, mut range: Range<usize>, bounds: Range<usize>) {
        if let Some((&start, &end)) = self.end_by_start.range(bounds.start..range.start).next_back()
            && end == range.start
        {
            self.remove(start..end);
            range.start = start;
        }
        if range.end < bounds.end
            && let Some(&end) = self.end_by_start.get(&range.end)
        {
            self.remove(range.end..end);
            range.end = end;
        }
        self.insert(range);
    }

    /// Forgets a range that is listed whole.
    pub fn remove(&mut self, range: Range<usize>) {
        self.end_by_start.remove(&range.start);
        self.sizes_and_starts.remove(&(range.len(), range.start));
    }

    fn insert(&mut self, range: Range<usize>) {
        self.end_by_start.insert(range.start, range.end);
        self.sizes_and_starts.insert((range.len(), range.start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smallest_range_that_fits_is_taken() {
        let mut list = FreeList::new();
        for range in [0..64, 100..116, 200..232] {
            list.give(range, 0..1000);
        }
        assert_eq!([32, 16, 16, 49].map(|size| list.take(size)), [Some(200), Some(100), Some(0), None]);
    }

    #[test]
    fn neighbours_merge_but_not_across_bounds() {
        let mut list = FreeList::new();
        list.give(96..128, 96..128);
        list.give(0..16, 0..16);
        for range in [16..32, 64..96, 32..64] {
            list.give(range, 16..96);
        }
        assert_eq!([81, 80, 32, 16].map(|size| list.take(size)), [None, Some(16), Some(96), Some(0)]);
    }
}
