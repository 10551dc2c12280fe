//! The memory of an executable, which is one block that may be read, written and run, as on the chip.

use std::ops::Range;
use std::sync::Arc;

use crate::link::LinkError;
use crate::memory::{Access, MapError, Permissions, span};
use crate::xcore::RAM_BASE;
use crate::{Emulator, Image};

#[derive(Clone, Default)]
pub struct Board {
    /// Empty until an executable is loaded.
    pub ram: Range<u32>,
    pub argv: Vec<Vec<u8>>,
    later_stages: Arc<[Image]>,
    next_stage: usize,
}

impl Emulator {
    /// Maps the memory that an executable asks for, or else as much as a guest may have. It is not counted
    /// against that limit, so there is still room for a caller's stack and buffers.
    pub(crate) fn load_on_board(&mut self, image: &Image) -> Result<Range<u32>, LinkError> {
        let ram = image.memory.clone().unwrap_or_else(|| self.usual_ram(image));
        let size = ram.len() as u32;
        let stages = [image].into_iter().chain(&*image.later_stages);
        for segment in stages.flat_map(|stage| &stage.segments).filter(|segment| segment.size != 0) {
            if segment.address < ram.start || span(segment.address, segment.size).end > ram.end.into() {
                return Err(LinkError::OutsideMemory { address: segment.address, size: segment.size, ram });
            }
        }
        let refuse = |cause| LinkError::Segment { address: ram.start, cause };
        if !self.board.ram.is_empty() || ram.end > self.platform.areas.gates.start {
            return Err(refuse(MapError::Overlap));
        }
        self.memory.set_limit(u64::MAX);
        let mapped = self.memory.map(ram.start, size, Permissions::ALL);
        self.set_ram(if mapped.is_ok() { ram.clone() } else { 0..0 });
        mapped.map_err(refuse)?;
        (self.board.later_stages, self.board.next_stage) = (image.later_stages.clone(), 0);
        self.write_image_as(ram.start, image);
        Ok(ram)
    }

    fn usual_ram(&self, image: &Image) -> Range<u32> {
        let used = image.segments.iter().filter(|segment| segment.size != 0);
        let lowest = used.map(|segment| segment.address).min().unwrap_or(RAM_BASE);
        let start = lowest - lowest % RAM_BASE;
        let end = u64::from(start).saturating_add(self.memory_size());
        start..end.min(self.platform.areas.gates.start.into()) as u32
    }

    pub(crate) fn set_ram(&mut self, ram: Range<u32>) {
        self.board.ram = ram;
        self.set_memory_size(self.memory_size());
    }

    /// Loads the next stage over the last, and starts it on an idle tile. Returns whether there is one.
    pub(super) fn start_next_stage(&mut self) -> bool {
        let (stages, ram) = (self.board.later_stages.clone(), self.board.ram.clone());
        let Some(stage) = stages.get(self.board.next_stage) else { return false };
        // The user may have replaced some of it.
        if ram.is_empty()
            || self.memory.check(Access::Load, ram.start, ram.len()).is_err()
            || self.memory.protect(ram.start, ram.len() as u32, Permissions::ALL).is_err()
        {
            return false;
        }
        self.board.next_stage += 1;
        self.write_image_as(ram.start, stage);
        self.reset_processor();
        self.jump(stage.entry.unwrap_or(ram.start));
        true
    }

    /// An executable's functions have windows of their own.
    pub(crate) fn point_to_windows_of(&mut self, function: u32) {
        for window in self.platform.windows {
            let own = self.board.ram.contains(&function).then(|| self.global_beside(function, window.symbol));
            let base = own.flatten().map_or(window.area.start, |symbol| symbol.address);
            self.processor.set_word(window.register, base);
        }
    }
}
