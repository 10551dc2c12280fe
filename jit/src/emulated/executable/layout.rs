//! Gives an executable its addresses.

use std::ops::Range;

use sedge_emulators::emulator::stack_size;
use sedge_emulators::image::Segment;
use sedge_emulators::link::{self, LinkError, Request};
use sedge_emulators::memory::{MapError, Permissions};
use sedge_emulators::{Image, Platform};
use sedge_isa::object::{Definition, Object, SectionKind};

/// The largest page that Linux may use.
pub const PAGE_ALIGN: u32 = 1 << 16;
/// Room for the file's header and the program headers.
const HEADERS_SIZE: u32 = 0x100;
const HEAP_ALIGN: u64 = 16;

/// No two segments share a page.
pub fn link_process(platform: &Platform, object: &Object) -> Result<Image, LinkError> {
    link_within(platform, object, platform.areas.executable + HEADERS_SIZE..u32::MAX, PAGE_ALIGN)
}

/// Fills a chip's memory with the stack, the program and the heap. The stack is lowest, so that an overflow
/// is an exception. A program with start-up code of its own has neither stack nor heap.
pub fn link_on_chip(platform: &Platform, mut object: Object, memory_size: u64) -> Result<Image, LinkError> {
    let start = platform.areas.executable;
    let end = u64::from(start).saturating_add(memory_size).min(platform.areas.gates.start.into()) as u32;
    let stack = stack_size(memory_size);
    let is_ours = provide(&mut object, "__sedge_stack_end", Definition::Absolute((start + stack).into()));
    if is_ours {
        provide_end(&mut object, "__sedge_heap_start", ".dp.bss");
        provide(&mut object, "__sedge_heap_end", Definition::Absolute(end.into()));
    }

    let first = if is_ours { start + stack } else { start };
    let mut image = link_within(platform, &object, first..u32::MAX, 0)?;
    let used = image.segments.last().map_or(start, |last| last.address + last.size);
    if used > end {
        return Err(LinkError::OutsideMemory { address: start, size: used - start, ram: start..end });
    }
    if is_ours {
        let zeros =
            |address, size| Segment { address, size, bytes: vec![], permissions: Permissions::READ_WRITE };
        image.segments.insert(0, zeros(start, stack));
        image.segments.push(zeros(used, end - used));
    }
    Ok(image)
}

/// Puts the program at the bottom of a local store, and defines what GNU ld does.
pub fn link_in_store(platform: &Platform, mut object: Object) -> Result<Image, LinkError> {
    let (start, end) = (platform.areas.executable, platform.areas.data.end);
    provide(&mut object, "__stack", Definition::Absolute(platform.areas.stack.end.into()));
    provide_end(&mut object, "_end", ".bss");
    let image = link_within(platform, &object, start..end, 0);
    image.map_err(|error| error.with_sizes(&object, Some(end - start)))
}

/// Zeros that are added last are placed last.
fn provide_end(object: &mut Object, name: &str, section: &str) {
    let section = object.add_section(section, SectionKind::Zeroed);
    let offset = object[section].append_zeros(HEAP_ALIGN, HEAP_ALIGN);
    provide(object, name, Definition::InSection { section, offset });
}

/// Defines a symbol if the object asks for it, and returns whether it does.
fn provide(object: &mut Object, name: &str, definition: Definition) -> bool {
    let wanted =
        object.symbols.iter_mut().find(|it| it.name == name && it.definition == Definition::Undefined);
    wanted.map(|symbol| symbol.definition = definition).is_some()
}

fn link_within(platform: &Platform, object: &Object, area: Range<u32>, gap: u32) -> Result<Image, LinkError> {
    let mut next = area.start;
    let place = |request: Request| {
        let address = next.checked_next_multiple_of(request.align).ok_or(MapError::NoRoom)?;
        next =
            address.checked_add(request.size + gap).filter(|&end| end <= area.end).ok_or(MapError::NoRoom)?;
        Ok(address)
    };
    Ok(link::link(platform, object, place)?.image)
}
