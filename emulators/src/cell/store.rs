//! Shares out a local store.

use std::collections::BTreeMap;
use std::mem;
use std::ops::Range;

use sedge_isa::spu::LOCAL_STORE_BYTES;

use super::QUADWORD_SIZE;
use crate::link::LinkError;
use crate::memory::{MapError, Permissions};
use crate::{Emulator, Image};

/// What an allocation leaves of the stack, so that the program can still say that it has failed.
const LEAST_STACK: u32 = 4096;

/// Which addresses are in use for anything but the stack.
#[derive(Clone, Default)]
pub struct LocalStore {
    /// From each start to its end. Neighbours are joined.
    taken: BTreeMap<u32, u32>,
    /// The lowest address that the stack may have. It does not sink while there are frames.
    pub(super) stack_limit: u32,
    /// How many segments of executables are loaded, and what those have taken for a heap.
    pub(super) segment_count: usize,
    pub(super) own_heap: Vec<Range<u32>>,
}

/// How much an allocation takes. Even an empty one has an address of its own.
pub(crate) fn whole_quadwords(size: u32) -> u32 {
    size.clamp(1, LOCAL_STORE_BYTES).next_multiple_of(QUADWORD_SIZE)
}

impl LocalStore {
    pub fn stack_limit(&self) -> u32 {
        self.stack_limit
    }

    pub(super) fn take(&mut self, mut range: Range<u32>) {
        self.release(range.clone());
        if let Some((&start, _)) =
            self.taken.range(..range.start).next_back().filter(|it| *it.1 == range.start)
        {
            range.start = start;
        }
        let end = self.taken.remove(&range.end).unwrap_or(range.end);
        if range.start < end {
            self.taken.insert(range.start, end);
        }
    }

    fn release(&mut self, range: Range<u32>) {
        while let Some(found) = self.last_overlap(&range) {
            self.taken.remove(&found.start);
            let kept = [found.start..range.start, range.end..found.end];
            self.taken.extend(kept.into_iter().filter(|it| !it.is_empty()).map(|it| (it.start, it.end)));
        }
    }

    fn last_overlap(&self, range: &Range<u32>) -> Option<Range<u32>> {
        let (&start, &end) = self.taken.range(..range.end).next_back()?;
        (end > range.start && !range.is_empty()).then_some(start..end)
    }

    /// The lowest address of an area at which so many bytes are free.
    fn first_room(&self, area: Range<u32>, size: u32, align: u32) -> Option<u32> {
        let mut address = area.start.checked_next_multiple_of(align)?;
        for (&start, &end) in &self.taken {
            if address.checked_add(size)? <= start {
                break;
            }
            address = address.max(end.next_multiple_of(align));
        }
        (address.checked_add(size)? <= area.end).then_some(address)
    }

    fn free_bytes(&self, area: Range<u32>) -> u32 {
        let within = |(&start, &end): (&u32, &u32)| end.min(area.end).saturating_sub(start.max(area.start));
        area.len() as u32 - self.taken.iter().map(within).sum::<u32>()
    }

    pub(super) fn end(&self) -> u32 {
        self.taken.last_key_value().map_or(0, |(_, &end)| end)
    }
}

impl Emulator {
    pub(crate) fn map_local_store(&mut self) {
        self.memory.map(0, LOCAL_STORE_BYTES, Permissions::ALL).expect("nothing else is mapped");
    }

    /// How many bytes may still be allocated, if the guest has only a local store.
    pub fn room_in_store(&self) -> Option<u32> {
        self.platform.has_local_store().then(|| self.store.free_bytes(self.usable_store()))
    }

    /// What the stack can do without.
    fn usable_store(&self) -> Range<u32> {
        let (area, limit) = (&self.platform.areas.data, self.store.stack_limit);
        // A stack below the limit is one that the program has made in its own data.
        let top = Some(self.stack_pointer()).filter(|&top| top >= limit).unwrap_or(area.end);
        area.start..top.saturating_sub(LEAST_STACK).max(limit).min(area.end)
    }

    /// Gives zeros, in quadwords that nothing else shares.
    pub(crate) fn allocate_in_store(&mut self, size: u32, align: u32) -> Result<u32, MapError> {
        let size = whole_quadwords(size);
        let room = self.store.first_room(self.usable_store(), size, align.max(QUADWORD_SIZE));
        room.ok_or(MapError::NoRoom).inspect(|&address| self.occupy(address..address + size))
    }

    /// The same at an address of the user's choice.
    pub(crate) fn reserve_in_store(&mut self, address: u32, size: u32) -> Result<(), MapError> {
        let end =
            address.checked_add(size).filter(|&end| end <= LOCAL_STORE_BYTES).ok_or(MapError::NoRoom)?;
        if end > self.usable_store().end || self.store.last_overlap(&(address..end)).is_some() {
            return Err(MapError::Overlap);
        }
        self.occupy(address..end);
        Ok(())
    }

    fn occupy(&mut self, range: Range<u32>) {
        self.memory.write(range.start, &vec![0; range.len()]).expect("the whole store is mapped");
        self.store.take(range);
        self.raise_stack_limit();
    }

    pub(crate) fn release_in_store(&mut self, address: u32, size: u32) {
        self.store.release(address..address.saturating_add(size));
    }

    /// An executable may have any of the store, even if that leaves no stack.
    pub(crate) fn load_in_store(&mut self, image: &Image) -> Result<Vec<Range<u32>>, LinkError> {
        let (mut store, mut parts) = (self.store.clone(), Vec::new());
        for segment in image.segments.iter().filter(|segment| segment.size != 0) {
            let (address, size) = (segment.address, segment.size);
            let part = address..address + size;
            if part.end > LOCAL_STORE_BYTES {
                return Err(LinkError::OutsideMemory { address, size, ram: 0..LOCAL_STORE_BYTES });
            }
            if store.last_overlap(&part).is_some() {
                return Err(LinkError::Segment { address, cause: MapError::Overlap });
            }
            store.take(part.clone());
            parts.push(part);
        }
        parts.iter().for_each(|part| self.occupy(part.clone()));
        self.store.segment_count += parts.len();
        if let Some(first) = parts.first() {
            self.write_image_as(first.start, image);
        }
        Ok(parts)
    }

    /// The heap of executables goes with the last of their segments.
    pub(crate) fn forget_segment_in_store(&mut self) {
        self.store.segment_count = self.store.segment_count.saturating_sub(1);
        if self.store.segment_count == 0 {
            mem::take(&mut self.store.own_heap).into_iter().for_each(|part| self.store.release(part));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hole_is_used_again_by_what_fits_it() {
        let mut store = LocalStore::default();
        [16..32, 48..80, 32..48].into_iter().for_each(|range| store.take(range));
        assert_eq!(store.taken, [(16, 80)].into());
        store.release(32..64);
        assert_eq!((store.free_bytes(16..128), store.end()), (80, 80));
        let rooms = [(32, 16), (48, 16), (16, 64), (64, 16)]
            .map(|(size, align)| store.first_room(16..128, size, align));
        assert_eq!(rooms, [Some(32), Some(80), None, None]);
    }
}
