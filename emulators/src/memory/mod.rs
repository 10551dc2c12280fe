//! A guest's 32-bit address space.
//!
//! *Regions* say what may be done at each address, to the byte, so an overrun by one byte is a fault.
//! *Pages* hold the contents, and exist only once written, so a large stack or heap costs nothing to map.
//! *Windows* remember where recent loads and stores led. One that hits a window costs a few instructions,
//! and all that is unusual happens on a miss: faults, devices, watching, and noticing writes to code.
//!
//! Memory holds bytes, and byte order is the processor's business.

mod access;
mod fault;
mod flat;
mod pages;
mod regions;
mod windows;

use std::mem;
use std::ops::Range;

pub use self::fault::{Access, Fault, FaultKind};
pub use self::flat::Flat;
use self::pages::{Pages, SavedPages};
pub use self::regions::Permissions;
use self::regions::{Region, Regions};
use self::windows::Windows;

pub const PAGE_SIZE: u32 = 4096;

/// Addresses are 64 bits wide in a range, so that it can end where the address space does.
pub type Span = Range<u64>;

const ADDRESS_SPACE: u64 = 1 << 32;

pub fn span(address: u32, size: u32) -> Span {
    u64::from(address)..u64::from(address) + u64::from(size)
}

pub struct Memory {
    loads: Windows,
    stores: Windows,
    pages: Pages,
    regions: Regions,
    devices: Vec<Box<dyn Device>>,
    /// The most bytes that may be mapped at once.
    limit: u64,
    /// The guest's loads and stores, while they are watched.
    transfers: Option<Vec<Transfer>>,
}

/// Something other than memory that answers loads and stores. Offsets count from where it is mapped.
pub trait Device: Send {
    fn load(&mut self, offset: u32, bytes: &mut [u8]);
    fn store(&mut self, offset: u32, bytes: &[u8]);
}

/// A load or a store that the guest made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub access: Access,
    pub address: u32,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MapError {
    #[error("the addresses are already in use")]
    Overlap,
    #[error("the addresses are not all mapped")]
    Unmapped,
    #[error("it does not fit the address space")]
    NoRoom,
    #[error("the guest may have no more than {0} bytes of memory")]
    Limit(u64),
}

/// What memory held at one time. Snapshots share the pages that did not change between them.
#[derive(Clone)]
pub struct Snapshot {
    regions: Regions,
    pages: SavedPages,
}

impl Snapshot {
    /// The lowest address at which two differ in their contents.
    pub fn first_difference(&self, other: &Snapshot) -> Option<u32> {
        pages::first_difference(&self.pages, &other.pages).map(|address| address as u32)
    }
}

impl Default for Memory {
    fn default() -> Memory {
        Memory {
            loads: Windows::CLOSED,
            stores: Windows::CLOSED,
            pages: Pages::default(),
            regions: Regions::default(),
            devices: Vec::new(),
            limit: Memory::DEFAULT_LIMIT,
            transfers: None,
        }
    }
}

impl Memory {
    pub const DEFAULT_LIMIT: u64 = 1 << 30;

    pub fn set_limit(&mut self, bytes: u64) {
        self.limit = bytes;
    }

    /// Maps zeros.
    pub fn map(&mut self, address: u32, size: u32, permissions: Permissions) -> Result<(), MapError> {
        self.add_region(span(address, size), Region { permissions, device: None })
    }

    pub fn map_device(&mut self, address: u32, size: u32, device: Box<dyn Device>) -> Result<(), MapError> {
        let mapped = Some(regions::MappedDevice { index: self.devices.len(), base: address });
        self.add_region(
            span(address, size),
            Region { permissions: Permissions::READ_WRITE, device: mapped },
        )?;
        self.devices.push(device);
        Ok(())
    }

    fn add_region(&mut self, span: Span, region: Region) -> Result<(), MapError> {
        if span.end > ADDRESS_SPACE {
            return Err(MapError::NoRoom);
        }
        if self.regions.overlaps(&span) {
            return Err(MapError::Overlap);
        }
        if self.regions.size() + (span.end - span.start) > self.limit {
            return Err(MapError::Limit(self.limit));
        }
        self.regions.insert(span, region);
        Ok(())
    }

    /// Unmaps whatever is mapped there.
    pub fn unmap(&mut self, address: u32, size: u32) {
        let span = span(address, size);
        self.remove_regions(&span);
        self.pages.clear(&span, |page| self.regions.overlaps(page));
        self.close_windows(&span);
        self.shed_waste();
    }

    pub fn protect(&mut self, address: u32, size: u32, permissions: Permissions) -> Result<(), MapError> {
        let span = span(address, size);
        if self.regions.first_gap(&span, |_| true).is_some() {
            return Err(MapError::Unmapped);
        }
        for (part, region) in self.remove_regions(&span) {
            self.regions.insert(part, Region { permissions, ..region });
        }
        self.pages.forget_code(&span);
        self.close_windows(&span);
        Ok(())
    }

    /// A jump may have been decoded on the strength of its target being executable.
    fn remove_regions(&mut self, span: &Span) -> Vec<(Span, Region)> {
        let removed = self.regions.remove(span);
        let executable = removed.iter().filter(|(_, region)| region.permissions.allow(Access::Fetch));
        executable.for_each(|(part, _)| self.pages.report_change(part.clone()));
        removed
    }

    /// The lowest address in `within`, and at the start of a page, where `size` bytes are not mapped.
    pub fn find_room(&self, within: Span, size: u32) -> Option<u32> {
        self.regions.find_room(within, size.into()).map(|address| address as u32)
    }

    /// Starts or stops recording the guest's loads and stores.
    pub fn watch(&mut self, watch: bool) {
        self.transfers = watch.then(Vec::new);
        self.close_windows(&(0..ADDRESS_SPACE));
    }

    pub fn take_transfers(&mut self) -> Vec<Transfer> {
        self.transfers.as_mut().map(mem::take).unwrap_or_default()
    }

    /// Copies only the pages that were written since the last snapshot. Devices keep their own state.
    pub fn snapshot(&mut self) -> Snapshot {
        self.close_windows_for(Access::Store, &(0..ADDRESS_SPACE));
        Snapshot { regions: self.regions.clone(), pages: self.pages.save() }
    }

    /// Copies only the pages that differ.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        if self.regions != snapshot.regions {
            self.regions.clone_from(&snapshot.regions);
            self.pages.forget_code(&(0..ADDRESS_SPACE));
        }
        self.pages.restore(&snapshot.pages);
        self.close_windows(&(0..ADDRESS_SPACE));
        self.shed_waste();
    }

    /// Makes it flat if it is not yet, unless the host has no room for that. Each window there shows bytes that the
    /// guest may access with no other effect.
    pub fn flat(&mut self) -> Option<&mut Flat> {
        if self.pages.flat().is_none() {
            self.move_to_new_mapping();
        }
        self.pages.flat()
    }

    /// Keeps the host's memory in proportion to what the guest has mapped.
    fn shed_waste(&mut self) {
        if self.pages.is_wasteful() {
            self.move_to_new_mapping();
        }
    }

    fn move_to_new_mapping(&mut self) {
        if let Some(flat) = Flat::new() {
            self.pages.move_to(flat);
            self.close_windows(&(0..ADDRESS_SPACE));
        }
    }

    /// The span lies within one page.
    fn open_window(&mut self, access: Access, span: Span) {
        let position = self.pages.position(span.start);
        if let Some(flat) = self.pages.flat() {
            flat.open(access, span.clone());
        }
        self.windows_for(access).open(span, position);
    }

    fn close_windows(&mut self, span: &Span) {
        self.close_windows_for(Access::Load, span);
        self.close_windows_for(Access::Store, span);
    }

    fn close_windows_for(&mut self, access: Access, span: &Span) {
        if let Some(flat) = self.pages.flat() {
            flat.close(access, span);
        }
        self.windows_for(access).close(span);
    }

    fn windows_for(&mut self, access: Access) -> &mut Windows {
        if access == Access::Store { &mut self.stores } else { &mut self.loads }
    }
}
