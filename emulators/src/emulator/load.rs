//! Puts images, objects and the stack into memory.

use std::ops::Range;

use sedge_isa::object::{Binding, Definition, Object};

use super::Emulator;
use crate::Image;
use crate::cell;
use crate::link::{self, LinkError, Linked, Request};
use crate::memory::{MapError, PAGE_SIZE, Permissions};
use crate::platform::System;

/// A quarter of the memory, and no more than is usual on Linux.
pub fn stack_size(memory_size: u64) -> u32 {
    const LARGEST: u64 = 8 << 20;
    const ALIGN: u32 = 16;
    (memory_size / 4).min(LARGEST) as u32 & !(ALIGN - 1)
}

impl Emulator {
    /// Sets the most bytes that may be mapped at once. A local store has only one size.
    pub fn set_memory_size(&mut self, bytes: u64) {
        let bytes = if self.platform.has_local_store() { self.platform.memory_size } else { bytes };
        self.memory_size = bytes;
        self.memory.set_limit(bytes.saturating_add(self.board.ram.len() as u64));
    }

    pub fn memory_size(&self) -> u64 {
        self.memory_size
    }

    /// Maps the stack, and points to its top.
    pub fn add_stack(&mut self) -> Result<(), MapError> {
        let (top, size) = (self.platform.areas.stack.end, stack_size(self.memory_size));
        if !self.platform.has_local_store() {
            self.memory.map(top - size, size, self.platform.permit(Permissions::READ_WRITE))?;
        }
        self.set_stack_top(top);
        Ok(())
    }

    /// Maps an executable where it asks to be, or maps nothing. Gives the addresses that it takes.
    pub fn load_executable(&mut self, image: &Image) -> Result<Vec<Range<u32>>, LinkError> {
        match self.platform.system {
            System::Linux => self.load_process(image),
            System::Xmos => self.load_on_board(image).map(|ram| vec![ram]),
            System::Cell => self.load_in_store(image),
        }
    }

    /// Maps whole pages, as an operating system would.
    fn load_process(&mut self, image: &Image) -> Result<Vec<Range<u32>>, LinkError> {
        for (index, segment) in image.segments.iter().enumerate() {
            if let Err(cause) = self.memory.map(segment.address, segment.size, segment.permissions) {
                image.segments[..index].iter().for_each(|it| self.memory.unmap(it.address, it.size));
                return Err(LinkError::Segment { address: segment.address, cause });
            }
        }
        for segment in &image.segments {
            let (head, end) = (segment.address % PAGE_SIZE, segment.address + segment.size);
            for (address, size) in [(segment.address - head, head), (end, end.wrapping_neg() % PAGE_SIZE)] {
                // This fails where segments share a page, and then the margin is not ours.
                let _ = self.memory.map(address, size, segment.permissions);
            }
        }
        self.write_image(image);
        self.linux.heap.start_after(image);
        Ok(image.segments.iter().map(|segment| segment.address..segment.address + segment.size).collect())
    }

    /// Links an object into free memory, or maps nothing. The global symbols of what is loaded stand for
    /// those that it leaves undefined or weak.
    pub fn load_object(&mut self, mut object: Object) -> Result<Linked, LinkError> {
        for symbol in object.symbols.iter_mut().filter(|symbol| symbol.binding != Binding::Local) {
            let Some(loaded) = self.symbol(&symbol.name).filter(|loaded| !loaded.is_local) else { continue };
            if symbol.binding == Binding::Global && symbol.definition != Definition::Undefined {
                return Err(LinkError::Duplicate(symbol.name.clone()));
            }
            symbol.definition = Definition::Absolute(loaded.address.into());
        }
        let (mut mapped, room) = (Vec::new(), self.room_in_store());
        let grain = if self.platform.has_local_store() { 1 } else { PAGE_SIZE };
        let linked = link::link(self.platform, &object, |request| {
            let size = request.size.next_multiple_of(grain);
            self.allocate(Request { size, ..request }).inspect(|&address| mapped.push((address, size)))
        });
        match &linked {
            Ok(linked) => self.write_image(&linked.image),
            Err(_) => mapped.into_iter().for_each(|(address, size)| self.free(address, size)),
        }
        linked.map_err(|error| error.with_sizes(&object, room))
    }

    /// Maps zeros at the start of a free page, in the area for code or for data, or in a window.
    /// A local store has no pages, and gives its lowest free quadwords.
    pub fn allocate(&mut self, request: Request) -> Result<u32, MapError> {
        if self.platform.has_local_store() {
            return self.allocate_in_store(request.size, request.align);
        }
        let areas = &self.platform.areas;
        let usual = if request.permissions.execute { &areas.code } else { &areas.data };
        let area = request.window.map_or(usual, |window| &window.area);
        let padded = request.size.saturating_add(request.align.saturating_sub(PAGE_SIZE));
        let room =
            self.memory.find_room(area.start.into()..area.end.into(), padded).ok_or(MapError::NoRoom)?;
        let address = room.next_multiple_of(request.align);
        self.memory.map(address, request.size, self.platform.permit(request.permissions))?;
        Ok(address)
    }

    /// Fills the segments, which are mapped already, and learns the image's names.
    pub fn write_image(&mut self, image: &Image) {
        if let Some(first) = image.segments.first() {
            self.write_image_as(first.address, image);
        }
    }

    /// The names last until `start` is unmapped.
    pub(crate) fn write_image_as(&mut self, start: u32, image: &Image) {
        for segment in &image.segments {
            self.memory.write(segment.address, &segment.bytes).expect("the segment is mapped");
        }
        self.symbols.insert(start, image.symbols.clone());
        if self.platform.system == System::Xmos {
            self.intercept_simulator_calls(&image.symbols);
        }
    }

    /// Maps zeros. In a local store that only keeps other uses away.
    pub fn map(&mut self, address: u32, size: u32, permissions: Permissions) -> Result<(), MapError> {
        match self.platform.has_local_store() {
            true => self.reserve_in_store(address, size),
            false => self.memory.map(address, size, permissions),
        }
    }

    /// Also forgets the names of an image that starts there. A local store stays mapped, and is only freed.
    pub fn unmap(&mut self, address: u32, size: u32) {
        self.symbols.remove(&address);
        if self.platform.has_local_store() {
            return self.release_in_store(address, size);
        }
        self.memory.unmap(address, size);
        if address == self.board.ram.start {
            self.set_ram(0..0);
        }
    }

    /// Takes what [`Emulator::allocate`] gave, with the size that was asked for.
    pub fn free(&mut self, address: u32, size: u32) {
        self.unmap(address, if self.platform.has_local_store() { cell::whole_quadwords(size) } else { size });
    }

    /// Takes what [`Emulator::load_executable`] gave.
    pub fn unload(&mut self, part: Range<u32>) {
        self.unmap(part.start, part.len() as u32);
        if self.platform.has_local_store() {
            self.forget_segment_in_store();
        } else {
            let start = part.start - part.start % PAGE_SIZE;
            self.memory.unmap(start, (part.end - start).next_multiple_of(PAGE_SIZE));
        }
    }
}
