//! Loads, stores and fetches by the guest, and reads and writes by the host.

use super::pages::{Pages, intersection, page_of};
use super::regions::MappedDevice;
use super::{Access, Fault, FaultKind, Memory, Span, Transfer};

/// What the processor uses. Each access must be aligned to its size, which is a power of two.
impl Memory {
    #[inline(always)]
    pub fn load<const N: usize>(&mut self, address: u32) -> Result<[u8; N], Fault> {
        self.load_quickly(address).map_or_else(|| self.load_slowly(address), Ok)
    }

    #[inline(always)]
    pub fn store<const N: usize>(&mut self, address: u32, bytes: [u8; N]) -> Result<(), Fault> {
        if self.store_quickly(address, bytes) { Ok(()) } else { self.store_slowly(address, bytes) }
    }

    /// Whether a load or a store would succeed, so that a packet can make all of its accesses or none.
    pub fn probe(&self, access: Access, address: u32, size: usize) -> Result<(), Fault> {
        self.admit(access, address, size).map(drop)
    }

    /// Whether that is known without a search.
    #[inline(always)]
    pub fn probe_quickly(&self, access: Access, address: u32, size: usize) -> bool {
        let windows = if access == Access::Store { &self.stores } else { &self.loads };
        windows.find_aligned(address, size).is_some()
    }

    /// Loads if that is known to have no other effect. After `load` of plain memory, it mostly is.
    #[inline(always)]
    pub fn load_quickly<const N: usize>(&self, address: u32) -> Option<[u8; N]> {
        let position = self.loads.find_aligned(address, N)?;
        self.pages.storage.get(position..position + N)?.try_into().ok()
    }

    /// The same for a store. One that would change fetched code is never quick.
    #[inline(always)]
    pub fn store_quickly<const N: usize>(&mut self, address: u32, bytes: [u8; N]) -> bool {
        let Some(position) = self.stores.find_aligned(address, N) else { return false };
        self.pages.storage.get_mut(position..position + N).map(|it| it.copy_from_slice(&bytes)).is_some()
    }

    /// Reads code in order to decode it, and remembers to say when it changes.
    pub fn fetch<const N: usize>(&mut self, address: u32) -> Result<[u8; N], Fault> {
        self.admit(Access::Fetch, address, N)?;
        let (span, mut bytes) = (span_of(address, N), [0; N]);
        self.pages.read(span.start, &mut bytes);
        self.close_windows_for(Access::Store, &span);
        self.change_pages(&span, |pages| pages.note_code(span.clone()));
        Ok(bytes)
    }

    /// Whether any of these bytes, which lie in one page, has been fetched since it last changed.
    pub fn is_code(&self, address: u32, size: usize) -> bool {
        let (span, data) = (span_of(address, size), self.pages.data_around(address.into()));
        span.start < data.start || data.end < span.end
    }

    /// A span that covers whatever was fetched and has since been written, unmapped or protected. What was decoded
    /// from it must be fetched again.
    #[inline]
    pub fn take_changed_code(&mut self) -> Option<Span> {
        self.pages.changed_code.take()
    }

    #[cold]
    #[inline(never)]
    fn load_slowly<const N: usize>(&mut self, address: u32) -> Result<[u8; N], Fault> {
        let (region, device) = self.admit(Access::Load, address, N)?;
        let mut bytes = [0; N];
        match device {
            Some(device) => self.devices[device.index].load(address - device.base, &mut bytes),
            None => self.pages.read(address.into(), &mut bytes),
        }
        if !self.record(Access::Load, address, &bytes) && device.is_none() {
            self.open_window(Access::Load, intersection(&region, &page_of(address.into())));
        }
        Ok(bytes)
    }

    #[cold]
    #[inline(never)]
    fn store_slowly<const N: usize>(&mut self, address: u32, bytes: [u8; N]) -> Result<(), Fault> {
        let (region, device) = self.admit(Access::Store, address, N)?;
        match device {
            Some(device) => self.devices[device.index].store(address - device.base, &bytes),
            None => self.write_pages(address, &bytes),
        }
        if !self.record(Access::Store, address, &bytes) && device.is_none() {
            self.open_window(Access::Store, intersection(&region, &self.pages.data_around(address.into())));
        }
        Ok(())
    }

    /// Checks an access by the guest, and returns the region that it starts in.
    fn admit(
        &self,
        access: Access,
        address: u32,
        size: usize,
    ) -> Result<(Span, Option<MappedDevice>), Fault> {
        if !address.is_multiple_of(size as u32) {
            return Err(Fault { kind: FaultKind::Misaligned, access, address });
        }
        let span = span_of(address, size);
        let (found, region) = self.regions.find(span.start).ok_or_else(|| self.fault(access, span.start))?;
        // Another machine's snapshot may name a device that this one lacks.
        let is_missing = region.device.is_some_and(|device| device.index >= self.devices.len());
        if !region.permissions.allow(access) || is_missing {
            return Err(self.fault(access, span.start));
        }
        if found.end < span.end {
            self.check(access, address, size)?;
        }
        Ok((found, region.device))
    }

    /// Returns whether accesses are watched, in which case no window may open.
    fn record(&mut self, access: Access, address: u32, bytes: &[u8]) -> bool {
        let Some(transfers) = &mut self.transfers else { return false };
        transfers.push(Transfer { access, address, bytes: bytes.to_vec() });
        true
    }
}

/// What the host uses. Any alignment will do, no hook sees it, and devices are out of reach.
impl Memory {
    /// Whether the guest may access all of these bytes, as a system call must ask.
    pub fn check(&self, access: Access, address: u32, size: usize) -> Result<(), Fault> {
        let span = span_of(address, size);
        let gap = self.regions.first_gap(&span, |it| it.device.is_none() && it.permissions.allow(access));
        gap.map_or(Ok(()), |address| Err(self.fault(access, address)))
    }

    /// Reads what is mapped, whatever its permissions.
    pub fn read(&self, address: u32, bytes: &mut [u8]) -> Result<(), Fault> {
        match self.loads.find(address, bytes.len()) {
            Some(position) => bytes.copy_from_slice(&self.pages.storage[position..][..bytes.len()]),
            None => {
                self.check_mapped(Access::Load, address, bytes.len())?;
                self.pages.read(address.into(), bytes);
            }
        }
        Ok(())
    }

    /// Writes what is mapped, whatever its permissions.
    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Fault> {
        match self.stores.find(address, bytes.len()) {
            Some(position) => self.pages.storage[position..][..bytes.len()].copy_from_slice(bytes),
            None => {
                self.check_mapped(Access::Store, address, bytes.len())?;
                self.write_pages(address, bytes);
            }
        }
        Ok(())
    }

    fn write_pages(&mut self, address: u32, bytes: &[u8]) {
        self.change_pages(&span_of(address, bytes.len()), |pages| pages.write(address.into(), bytes));
    }

    fn change_pages(&mut self, span: &Span, change: impl FnOnce(&mut Pages)) {
        let count = self.pages.count();
        change(&mut self.pages);
        // A window may still show the zeros that stood in for a new page.
        if self.pages.count() > count {
            self.close_windows_for(Access::Load, span);
        }
    }

    fn check_mapped(&self, access: Access, address: u32, size: usize) -> Result<(), Fault> {
        let gap = self.regions.first_gap(&span_of(address, size), |region| region.device.is_none());
        gap.map_or(Ok(()), |address| Err(self.fault(access, address)))
    }

    fn fault(&self, access: Access, address: u64) -> Fault {
        let kind =
            if self.regions.find(address).is_some() { FaultKind::Protected } else { FaultKind::Unmapped };
        Fault { kind, access, address: address as u32 }
    }
}

fn span_of(address: u32, size: usize) -> Span {
    u64::from(address)..u64::from(address) + size as u64
}
