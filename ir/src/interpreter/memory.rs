//! Guest memory: one region for each global and each allocation, and one for the stack.
//!
//! An access must lie inside one region. Regions have gaps between them, and a freed address is not
//! used again until the address space wraps, so most stray pointers fault. The stack grows upwards,
//! which the IR cannot tell. Code has addresses too, but no bytes.

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::SmallVec;

use super::addresses::{Addresses, MOST_STACK_BYTES};
use super::stop::fault;
use super::{Config, Datum, Int, Lane, Reason};
use crate::{Align, ByteOrder, DataLayout, TrapCode, Type};

/// What holding a region costs beyond its bytes, so that empty ones count against the limit too.
const REGION_COST: u64 = 64;
const ALL_BITS: u8 = u8::MAX;

#[derive(Clone)]
pub struct Memory {
    layout: DataLayout,
    addresses: Addresses,
    /// As long as the part of the stack that is in use.
    stack: Region,
    stack_limit: u64,
    /// In order. They are listed only if addresses are scattered.
    stack_objects: Vec<Range<u64>>,
    heap: BTreeMap<u64, Region>,
    heap_bytes_left: u64,
    /// Where the search for free addresses starts.
    next_address: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RegionKind {
    Variable,
    Constant,
    Allocation,
}

#[derive(Clone)]
struct Region {
    kind: RegionKind,
    contents: Contents,
}

/// Bytes, each with the mask of its unspecified bits.
#[derive(Clone, Default)]
pub(super) struct Contents {
    bytes: Vec<u8>,
    unspecified: Vec<u8>,
}

impl Region {
    fn len(&self) -> u64 {
        self.contents.bytes.len() as u64
    }

    fn cost(size: u64) -> u64 {
        size.saturating_add(REGION_COST)
    }
}

impl Memory {
    pub(super) fn new(config: &Config) -> Memory {
        let addresses = Addresses::new(config);
        Memory {
            layout: config.layout,
            addresses,
            stack_objects: Vec::new(),
            stack: Region { kind: RegionKind::Variable, contents: Contents::default() },
            stack_limit: config.stack_bytes.min(MOST_STACK_BYTES),
            heap: BTreeMap::new(),
            heap_bytes_left: config.heap_bytes,
            next_address: addresses.heap(),
        }
    }

    pub fn layout(&self) -> DataLayout {
        self.layout
    }

    /// Bytes that start unspecified, or `None` if there is no room.
    pub fn allocate(&mut self, size: u64, align: Align) -> Option<u64> {
        self.add_region(RegionKind::Allocation, size, align, ALL_BITS)
    }

    /// Zeros for the embedder, which the program cannot free.
    pub fn reserve(&mut self, size: u64, align: Align) -> Option<u64> {
        self.add_region(RegionKind::Variable, size, align, 0)
    }

    pub fn allocation_size(&self, address: u64) -> Result<u64, Reason> {
        match self.heap.get(&address) {
            Some(region) if region.kind == RegionKind::Allocation => Ok(region.len()),
            _ => fault!("{address:#x} is not the start of a live allocation"),
        }
    }

    pub fn free(&mut self, address: u64) -> Result<(), Reason> {
        self.allocation_size(address)?;
        self.release(address);
        Ok(())
    }

    pub fn read(&self, address: u64, size: u64) -> Result<&[u8], Reason> {
        Ok(self.readable(address, size)?.0)
    }

    /// For each byte, the mask of its unspecified bits.
    pub fn unspecified_bits(&self, address: u64, size: u64) -> Result<&[u8], Reason> {
        Ok(self.readable(address, size)?.1)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Reason> {
        let (place, unspecified) = self.writable(address, bytes.len() as u64)?;
        place.copy_from_slice(bytes);
        unspecified.fill(0);
        Ok(())
    }

    pub fn load(&self, address: u64, ty: Type) -> Result<Datum, Reason> {
        let (ty, order) = (self.layout.resolve(ty), self.layout.byte_order);
        let (bytes, unspecified) = self.readable(address, ty.bytes().into())?;
        let decode = |bytes: &[u8]| match order {
            ByteOrder::Little => Int::from_le_bytes(ty.bits(), bytes),
            ByteOrder::Big => {
                let reversed: SmallVec<[u8; 16]> = bytes.iter().rev().copied().collect();
                Int::from_le_bytes(ty.bits(), &reversed)
            }
        };
        Ok(Datum::unpack(Lane { bits: decode(bytes), unspecified: decode(unspecified) }, ty, order))
    }

    /// The bits that round the value up to whole bytes become unspecified.
    pub fn store(&mut self, address: u64, value: &Datum) -> Result<(), Reason> {
        let order = self.layout.byte_order;
        let mut packed = value.pack(order);
        let padding = packed.width().next_multiple_of(u8::BITS) - packed.width();
        if padding != 0 {
            packed = Lane::any(padding).concat(&packed);
        }
        let (bytes, unspecified) = self.writable(address, (packed.width() / u8::BITS).into())?;
        for (bits, place) in [(&packed.bits, bytes), (&packed.unspecified, unspecified)] {
            bits.write_le_bytes(place);
            if order == ByteOrder::Big {
                place.reverse();
            }
        }
        Ok(())
    }

    /// The ranges may overlap.
    pub fn copy(&mut self, destination: u64, source: u64, size: u64) -> Result<(), Reason> {
        let contents = self.snapshot(source, size)?;
        self.restore(destination, &contents)
    }

    pub fn fill(&mut self, address: u64, byte: &Lane, size: u64) -> Result<(), Reason> {
        let (bytes, unspecified) = self.writable(address, size)?;
        bytes.fill(byte.bits.low_u64() as u8);
        unspecified.fill(byte.unspecified.low_u64() as u8);
        Ok(())
    }

    pub(super) fn snapshot(&self, address: u64, size: u64) -> Result<Contents, Reason> {
        let (bytes, unspecified) = self.readable(address, size)?;
        Ok(Contents { bytes: bytes.to_vec(), unspecified: unspecified.to_vec() })
    }

    pub(super) fn restore(&mut self, address: u64, contents: &Contents) -> Result<(), Reason> {
        let (bytes, unspecified) = self.writable(address, contents.bytes.len() as u64)?;
        bytes.copy_from_slice(&contents.bytes);
        unspecified.copy_from_slice(&contents.unspecified);
        Ok(())
    }

    /// The bytes of global data from `address` on, for the linker to fill in, even if they are constant.
    pub(super) fn initial_bytes(&mut self, address: u64) -> &mut [u8] {
        let (start, region) = self.heap.range_mut(..=address).next_back().expect("the data has a region");
        &mut region.contents.bytes[(address - start) as usize..]
    }

    fn readable(&self, address: u64, size: u64) -> Result<(&[u8], &[u8]), Reason> {
        if size == 0 {
            return Ok((&[], &[]));
        }
        let stack = (&self.addresses.stack(), &self.stack);
        let (&start, region) = self.heap.range(..=address).next_back().unwrap_or(stack);
        let Some(range) = range_within(start, region, address, size).filter(|_| !self.strays(address, size))
        else {
            fault!("a read of {size} bytes at {address:#x} is out of bounds");
        };
        Ok((&region.contents.bytes[range.clone()], &region.contents.unspecified[range]))
    }

    fn writable(&mut self, address: u64, size: u64) -> Result<(&mut [u8], &mut [u8]), Reason> {
        if size == 0 {
            return Ok((&mut [], &mut []));
        }
        let (strays, stack) = (self.strays(address, size), (&self.addresses.stack(), &mut self.stack));
        let (&start, region) = self.heap.range_mut(..=address).next_back().unwrap_or(stack);
        let Some(range) = range_within(start, region, address, size).filter(|_| !strays) else {
            fault!("a write of {size} bytes at {address:#x} is out of bounds");
        };
        if region.kind == RegionKind::Constant {
            fault!("a write at {address:#x} changes constant data");
        }
        Ok((&mut region.contents.bytes[range.clone()], &mut region.contents.unspecified[range]))
    }

    /// Whether an access to the stack is known to leave its object.
    fn strays(&self, address: u64, size: u64) -> bool {
        self.addresses.is_scattered && address < self.addresses.heap() && {
            let before = &self.stack_objects[..self.stack_objects.partition_point(|it| it.start <= address)];
            before.last().is_none_or(|object| address.saturating_add(size) > object.end)
        }
    }

    /// The bytes start as zeros, with the given mask of unspecified bits.
    pub(super) fn add_region(&mut self, kind: RegionKind, size: u64, align: Align, mask: u8) -> Option<u64> {
        let left = self.heap_bytes_left.checked_sub(Region::cost(size))?;
        let address = self
            .find_room(self.next_address, size, align)
            .or_else(|| self.find_room(self.addresses.heap(), size, align))?;
        let length = usize::try_from(size).ok()?;
        // `vec!` would abort if the system refused, and anything else would touch every page.
        Vec::<[u8; 2]>::new().try_reserve_exact(length).ok()?;
        let contents = Contents { bytes: vec![0; length], unspecified: vec![mask; length] };
        self.heap.insert(address, Region { kind, contents });
        self.heap_bytes_left = left;
        self.next_address = address + size + self.addresses.heap_gap();
        Some(address)
    }

    /// Frees the region that starts here, whatever its kind.
    pub fn release(&mut self, address: u64) {
        if let Some(region) = self.heap.remove(&address) {
            self.heap_bytes_left += Region::cost(region.len());
        }
    }

    /// The first free address from `from` on, which must not be inside a region.
    fn find_room(&self, from: u64, size: u64, align: Align) -> Option<u64> {
        let aligned = |address: u64| address.next_multiple_of(align.bytes().into());
        let (mut candidate, with_gap) = (aligned(from), size.saturating_add(self.addresses.heap_gap()));
        for (&start, region) in self.heap.range(from..) {
            if candidate.saturating_add(with_gap) <= start {
                break;
            }
            candidate = aligned(start + region.len() + self.addresses.heap_gap());
        }
        let last_address = u64::MAX >> (u64::BITS - self.layout.pointer_bits);
        (candidate.checked_add(Region::cost(size))? < last_address).then_some(candidate)
    }

    /// The end of the part of the stack that is in use.
    pub(super) fn stack_pointer(&self) -> u64 {
        self.addresses.stack() + self.stack.len()
    }

    /// Takes bytes that start unspecified.
    pub(super) fn push_stack(&mut self, size: u64, align: Align) -> Result<u64, TrapCode> {
        let address =
            (self.stack_pointer() + self.addresses.stack_gap).next_multiple_of(align.bytes().into());
        self.grow_stack((address - self.stack_pointer()).saturating_add(size))?;
        if self.addresses.is_scattered {
            self.stack_objects.push(address..address + size);
        }
        Ok(address)
    }

    /// Adds bytes to the object that was pushed last.
    pub(super) fn extend_stack_object(&mut self, size: u64) -> Result<(), TrapCode> {
        self.grow_stack(size)?;
        self.stack_objects.last_mut().into_iter().for_each(|object| object.end += size);
        Ok(())
    }

    /// Takes bytes that belong to no object.
    pub(super) fn grow_stack(&mut self, size: u64) -> Result<(), TrapCode> {
        if self.stack.len().saturating_add(size) > self.stack_limit {
            return Err(TrapCode::StackOverflow);
        }
        self.set_stack_pointer(self.stack_pointer() + size);
        Ok(())
    }

    pub(super) fn stack_size(&self) -> u64 {
        self.stack_limit
    }

    /// How much of the stack lies beyond an address in it.
    pub(super) fn stack_room(&self, address: u64) -> u64 {
        self.stack_limit.saturating_sub(address - self.addresses.stack())
    }

    pub(super) fn set_stack_pointer(&mut self, address: u64) {
        while self.stack_objects.pop_if(|object| object.start > address).is_some() {}
        let length = (address - self.addresses.stack()) as usize;
        self.stack.contents.bytes.resize(length, 0);
        self.stack.contents.unspecified.resize(length, ALL_BITS);
    }
}

fn range_within(start: u64, region: &Region, address: u64, size: u64) -> Option<Range<usize>> {
    let offset = address.checked_sub(start)?;
    let end = offset.checked_add(size).filter(|&end| end <= region.len())?;
    Some(offset as usize..end as usize)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::VaList;

    #[test]
    fn regions_stay_apart_once_scattered_addresses_wrap() {
        const SIZE: u64 = 1000;
        let config = Config { is_scattered: true, ..Config::new(DataLayout::LITTLE_32, VaList::Pointer) };
        let mut memory = Memory::new(&config);
        let [freed, kept] = [SIZE; 2].map(|size| memory.allocate(size, Align::BYTE).unwrap());
        memory.release(freed);
        memory.next_address = memory.addresses.heap();
        // The first fits the hole, but its gap does not.
        for size in [SIZE + 2, 1] {
            let address = memory.allocate(size, Align::BYTE).unwrap();
            assert!(address + size <= kept || kept + SIZE <= address, "{address:#x} overlaps {kept:#x}");
        }
    }
}
