//! Shares out guest memory in blocks that are mapped to the byte, with unmapped gaps between them.
//!
//! So an overrun is a fault, and we can say what was overrun. Addresses are given out in rising order until
//! an area is used up, so a pointer to a freed block faults too. A window is too small for that, and is filled
//! from its start.
//!
//! A local store has no gaps. There a buffer lies between [guards](super::guards), and nothing else is watched.

use std::collections::BTreeMap;
use std::ops::Range;

use sedge_emulators::Emulator;
use sedge_emulators::link::Request;
use sedge_emulators::memory::{MapError, Memory, PAGE_SIZE};

use super::guards::Guards;

/// Bounds what the host spends on keeping track.
const MOST_BLOCKS: usize = 1 << 22;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Code or data that the linker placed.
    Segment,
    /// Part of an executable, which chose its own addresses and takes whole pages.
    Executable,
    Buffer,
    /// What `malloc` gave.
    Allocation,
}

impl Purpose {
    /// The unmapped bytes on each side.
    fn gap(self) -> u32 {
        if self == Purpose::Buffer { 256 } else { 16 }
    }

    fn noun(self) -> Option<&'static str> {
        match self {
            Purpose::Segment | Purpose::Executable => None,
            Purpose::Buffer => Some("a buffer"),
            Purpose::Allocation => Some("an allocation"),
        }
    }
}

#[derive(Clone, Copy)]
struct Block {
    size: u32,
    purpose: Purpose,
}

#[derive(Clone, Default)]
pub struct Blocks {
    live: BTreeMap<u32, Block>,
    /// What is left of the last pages that were found free, for code and for data.
    spare_code: Range<u32>,
    spare_data: Range<u32>,
    pub guards: Guards,
}

impl Blocks {
    pub fn allocate(
        &mut self,
        emulator: &mut Emulator,
        request: Request,
        purpose: Purpose,
    ) -> Result<u32, MapError> {
        let address = match purpose {
            _ if !emulator.platform.has_local_store() => self.map_between_gaps(emulator, request, purpose)?,
            Purpose::Buffer => self.guards.allocate(emulator, request)?,
            _ => emulator.allocate(request)?,
        };
        self.adopt(address, request.size, purpose);
        Ok(address)
    }

    fn map_between_gaps(
        &mut self,
        emulator: &mut Emulator,
        request: Request,
        purpose: Purpose,
    ) -> Result<u32, MapError> {
        let padded = request.size.checked_add(request.align + 2 * purpose.gap());
        let padded = padded.filter(|_| self.live.len() < MOST_BLOCKS).ok_or(MapError::NoRoom)?;
        let permissions = emulator.platform.permit(request.permissions);
        let map_first = |memory: &mut Memory, free: u32| {
            let address = (free + purpose.gap()).next_multiple_of(request.align);
            memory.map(address, request.size, permissions).map(|()| address)
        };
        let (areas, memory) = (&emulator.platform.areas, &mut *emulator.memory);
        let mut lowest;
        let (area, spare) = match request.window {
            Some(window) => {
                lowest = self.lowest_hole(&window.area, padded, purpose.gap());
                (&window.area, &mut lowest)
            }
            None if request.permissions.execute => (&areas.code, &mut self.spare_code),
            None => (&areas.data, &mut self.spare_data),
        };
        // Someone else may have taken the spare pages in the meantime.
        let address = match (spare.len() >= padded as usize).then(|| map_first(memory, spare.start)) {
            Some(Ok(address)) => address,
            _ => {
                *spare = find_pages(memory, area, spare.end, padded).ok_or(MapError::NoRoom)?;
                map_first(memory, spare.start)?
            }
        };
        spare.start = address + request.size + purpose.gap();
        Ok(address)
    }

    /// The first place between blocks that has room, or nothing.
    fn lowest_hole(&self, area: &Range<u32>, size: u32, gap: u32) -> Range<u32> {
        let mut start = area.start;
        for (&address, block) in self.live.range(area.clone()) {
            if address.saturating_sub(start) >= size {
                break;
            }
            start = address + block.size + gap;
        }
        if area.end.saturating_sub(start) >= size { start..start + size } else { 0..0 }
    }

    /// Takes charge of memory that is mapped already.
    pub fn adopt(&mut self, address: u32, size: u32, purpose: Purpose) {
        self.live.insert(address, Block { size, purpose });
    }

    pub fn free(&mut self, emulator: &mut Emulator, address: u32) {
        let Some(Block { size, purpose }) = self.live.remove(&address) else { return };
        match purpose {
            Purpose::Executable => emulator.unload(address..address + size),
            _ if let Some(whole) = self.guards.remove(address) => {
                emulator.free(whole.start, whole.len() as u32)
            }
            _ => emulator.free(address, size),
        }
    }

    pub fn extent(&self, address: u32) -> Option<Range<u32>> {
        self.live.get(&address).map(|block| address..address + block.size)
    }

    pub fn count(&self) -> usize {
        self.live.len()
    }

    pub fn allocation_size(&self, address: u32) -> Option<u32> {
        self.live.get(&address).filter(|block| block.purpose == Purpose::Allocation).map(|block| block.size)
    }

    /// Says what was overrun, if the address is in the gap beside a buffer or an allocation.
    pub fn overrun(&self, address: u32) -> Option<String> {
        let neighbours = [self.live.range(..=address).next_back(), self.live.range(address..).next()];
        neighbours.into_iter().flatten().find_map(|(&start, &Block { size, purpose })| {
            let (offset, gap) = (i64::from(address) - i64::from(start), i64::from(purpose.gap()));
            let is_beside = (-gap..0).contains(&offset) || (0..gap).contains(&(offset - i64::from(size)));
            let noun = purpose.noun().filter(|_| is_beside)?;
            Some(format!("offset {offset} in {noun} of {size} bytes"))
        })
    }
}

/// Whole free pages, after an address if there are any.
fn find_pages(memory: &Memory, area: &Range<u32>, after: u32, size: u32) -> Option<Range<u32>> {
    let size = size.checked_next_multiple_of(PAGE_SIZE)?;
    let from = |start: u32| memory.find_room(start.into()..area.end.into(), size);
    from(after.max(area.start)).or_else(|| from(area.start)).map(|start| start..start + size)
}
