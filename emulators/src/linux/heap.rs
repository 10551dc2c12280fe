//! `brk`, and anonymous mappings. A call costs an instruction for each page that it may have to look at.

use std::ops::Range;

use super::Linux;
use super::errno::{Errno, Outcome};
use crate::Image;
use crate::memory::{Memory, PAGE_SIZE, Permissions};

const PROT_READ: u32 = 1;
const PROT_WRITE: u32 = 2;
const PROT_EXEC: u32 = 4;
const MAP_FIXED: u32 = 0x10;
const MAP_ANONYMOUS: u32 = 0x20;

/// Where a program gets more memory.
#[derive(Clone)]
pub struct Heap {
    /// From the end of the executable to the break, which the program moves.
    data: Option<Range<u32>>,
    area: Range<u32>,
    /// Each search for room goes on from the last, so it passes a mapping once in each round of the area.
    next: u32,
}

impl Heap {
    pub(super) fn new(area: Range<u32>) -> Heap {
        Heap { data: None, next: area.start, area }
    }

    pub(crate) fn start_after(&mut self, image: &Image) {
        let end = image.segments.iter().map(|segment| segment.address + segment.size).max();
        self.data = end.and_then(whole_pages).map(|start| start..start);
    }
}

impl Linux {
    /// Gives where the break is afterwards, which is how the call fails too.
    pub(super) fn set_break(&mut self, memory: &mut Memory, end: u32) -> u32 {
        let Some(data) = &mut self.heap.data else { return 0 };
        if let (Some(old), Some(new)) = (whole_pages(data.end), whole_pages(end))
            && end >= data.start
            && memory.map(old, new.saturating_sub(old), Permissions::READ_WRITE).is_ok()
        {
            memory.unmap(new, old.saturating_sub(new));
            self.cost += u64::from(old.abs_diff(new) / PAGE_SIZE);
            data.end = end;
        }
        data.end
    }

    pub(super) fn map(
        &mut self,
        memory: &mut Memory,
        address: u32,
        size: u32,
        protection: u32,
        flags: u32,
    ) -> Outcome {
        if flags & MAP_ANONYMOUS == 0 {
            return Err(Errno::NODEV);
        }
        let size = self.pages_at(0, size)?;
        let address = if flags & MAP_FIXED != 0 {
            self.unmap(memory, address, size).and(Ok(address))?
        } else {
            self.find_room(memory, size).ok_or(Errno::NOMEM)?
        };
        memory.map(address, size, permissions(protection))?;
        Ok(address)
    }

    pub(super) fn unmap(&mut self, memory: &mut Memory, address: u32, size: u32) -> Outcome {
        memory.unmap(address, self.pages_at(address, size)?);
        Ok(0)
    }

    pub(super) fn protect(
        &mut self,
        memory: &mut Memory,
        address: u32,
        size: u32,
        protection: u32,
    ) -> Outcome {
        memory.protect(address, self.pages_at(address, size)?, permissions(protection))?;
        Ok(0)
    }

    fn find_room(&mut self, memory: &Memory, size: u32) -> Option<u32> {
        let Heap { area, next, .. } = &mut self.heap;
        let from = |start: u32| memory.find_room(start.into()..area.end.into(), size);
        let address = from(*next).or_else(|| {
            self.cost += u64::from((area.end - area.start) / PAGE_SIZE);
            from(area.start)
        })?;
        *next = address + size;
        Some(address)
    }

    /// The size in whole pages of a range that starts a page.
    fn pages_at(&mut self, address: u32, size: u32) -> Result<u32, Errno> {
        if !address.is_multiple_of(PAGE_SIZE) || size == 0 {
            return Err(Errno::INVAL);
        }
        self.cost += u64::from(size / PAGE_SIZE);
        whole_pages(size).ok_or(Errno::NOMEM)
    }
}

fn whole_pages(size: u32) -> Option<u32> {
    size.checked_next_multiple_of(PAGE_SIZE)
}

fn permissions(protection: u32) -> Permissions {
    let [read, write, execute] = [PROT_READ, PROT_WRITE, PROT_EXEC].map(|flag| protection & flag != 0);
    Permissions { read: read || write, write, execute }
}
