//! A machine's memory, and the devices in it.

use sedge_emulators::emulator::value_of;
use sedge_emulators::memory::{self, Fault, FaultKind, MapError};

use super::Machine;
use crate::Error;

/// What a guest may do with some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Permissions {
    /// Load from it.
    Read,
    /// Load from it and store to it.
    ReadWrite,
    /// Load from it and run it.
    ReadExecute,
    /// All three.
    ReadWriteExecute,
}

/// Answers a guest's loads and stores in place of memory.
///
/// An offset counts from where the device is mapped, and a size is in bytes. A value is the number that the
/// guest's register holds, whatever the target's byte order.
pub trait Device: Send {
    /// Gives the value of a load. Bits beyond the size are dropped.
    fn load(&mut self, offset: u32, size: u32) -> u128;

    /// Takes a store.
    fn store(&mut self, offset: u32, size: u32, value: u128);
}

impl Machine {
    /// Maps zeros, at addresses that are free. The bounds hold to the byte.
    ///
    /// All of an SPU's local store is always there and permits everything, so this only keeps other uses away.
    pub fn map(&mut self, address: u32, size: u32, permissions: Permissions) -> Result<(), Error> {
        let permissions = match permissions {
            Permissions::Read => memory::Permissions::READ,
            Permissions::ReadWrite => memory::Permissions::READ_WRITE,
            Permissions::ReadExecute => memory::Permissions::READ_EXECUTE,
            Permissions::ReadWriteExecute => memory::Permissions::ALL,
        };
        self.emulator.map(address, size, permissions).map_err(|cause| unmappable(address, size, cause))
    }

    /// Maps a device, at addresses that are free. Only the guest's loads and stores reach it.
    /// An SPU has no such addresses.
    pub fn map_device(
        &mut self,
        address: u32,
        size: u32,
        device: impl Device + 'static,
    ) -> Result<(), Error> {
        let device = Box::new(Ordered { device, big_endian: self.emulator.platform.big_endian });
        self.emulator
            .memory
            .map_device(address, size, device)
            .map_err(|cause| unmappable(address, size, cause))
    }

    /// Unmaps whatever is there. On an SPU, that only frees it for other uses.
    pub fn unmap(&mut self, address: u32, size: u32) {
        self.emulator.unmap(address, size);
    }

    /// Sets the most bytes that may be mapped at once, by anyone. The default is 1 GiB, or 16 MiB on XCore.
    /// An ELF executable for XCore that is loaded afterwards gets a block of this size to itself.
    /// An SPU always has 256 KiB.
    pub fn set_memory_limit(&mut self, bytes: u64) {
        self.emulator.set_memory_size(bytes);
    }

    /// Fills `bytes` from memory, whatever its permissions.
    pub fn read(&self, address: u32, bytes: &mut [u8]) -> Result<(), Error> {
        self.view().read(address, bytes)
    }

    /// Writes all of the bytes or none, whatever the memory's permissions. Code may be changed so.
    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Result<(), Error> {
        self.emulator.memory.write(address, bytes).map_err(|fault| refused("write", fault))
    }
}

fn unmappable(address: u32, size: u32, cause: MapError) -> Error {
    Error::invalid(format!("cannot map {size} bytes at {address:#010x}: {cause}"))
}

pub(super) fn refused(action: &str, fault: Fault) -> Error {
    let cause = if fault.kind == FaultKind::Unmapped { "it is not mapped" } else { "it belongs to a device" };
    Error::invalid(format!("cannot {action} address {:#010x}: {cause}", fault.address))
}

/// Turns a device's values into bytes in the guest's order, and back.
struct Ordered<D> {
    device: D,
    big_endian: bool,
}

impl<D: Device> memory::Device for Ordered<D> {
    fn load(&mut self, offset: u32, bytes: &mut [u8]) {
        let value = self.device.load(offset, bytes.len() as u32);
        bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
        if self.big_endian {
            bytes.reverse();
        }
    }

    fn store(&mut self, offset: u32, bytes: &[u8]) {
        self.device.store(offset, bytes.len() as u32, value_of(bytes, self.big_endian));
    }
}
