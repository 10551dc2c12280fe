//! Fuel, which counts the IR instructions that an engine's code may still execute.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicI64, Ordering};

use sedge_ir::{Align, ByteOrder, Module, SymbolKind, passes};

use crate::callable::get_or_try_init;
use crate::{Engine, Error};

const SIZE: usize = size_of::<i64>();

/// The counter, which goes negative when the code traps.
pub struct Tank {
    on_host: AtomicI64,
    /// Its address, where it stays for as long as the guest does.
    in_guest: OnceLock<u64>,
}

impl Engine {
    /// How much [fuel](crate::Options::fuel) is left. It is an error if the engine has none.
    pub fn fuel(&self) -> Result<u64, Error> {
        let address = self.fuel_address()?;
        let left = self.guest().map_or(self.0.tank.on_host.load(Ordering::Relaxed), |guest| {
            let mut bytes = [0; SIZE];
            guest.read(address, &mut bytes);
            match self.target().layout().byte_order {
                ByteOrder::Little => i64::from_le_bytes(bytes),
                ByteOrder::Big => i64::from_be_bytes(bytes),
            }
        });
        Ok(left.try_into().unwrap_or(0))
    }

    /// Replaces what is left, by up to `i64::MAX`.
    pub fn set_fuel(&self, fuel: u64) -> Result<(), Error> {
        self.fuel_address().map(|address| self.fill(address, fuel))
    }

    /// Has a module's functions pay for what they execute.
    pub(crate) fn charge_fuel(&self, module: &mut Module) -> Result<(), Error> {
        let address = self.fuel_address()?;
        for symbol in module.symbols.values_mut() {
            if let SymbolKind::Function { body: Some(body), .. } = &mut symbol.kind {
                passes::charge_fuel(body, address);
            }
        }
        Ok(())
    }

    pub(crate) fn fuel_address(&self) -> Result<u64, Error> {
        let first = self.0.options.fuel.ok_or_else(|| Error::invalid("the engine was not given fuel"))?;
        let Some(guest) = self.guest() else {
            return Ok(self.0.tank.on_host.as_ptr().expose_provenance() as u64);
        };
        let make = || {
            let address = guest.allocate(SIZE, Align::dividing(SIZE as u64));
            let address =
                address.ok_or_else(|| Error::invalid(format!("{} has no room for fuel", self.target())))?;
            self.fill(address, first);
            Ok(address)
        };
        get_or_try_init(&self.0.tank.in_guest, make).copied()
    }

    fn fill(&self, address: u64, fuel: u64) {
        let fuel = clamped(fuel);
        let Some(guest) = self.guest() else { return self.0.tank.on_host.store(fuel, Ordering::Relaxed) };
        let mut bytes = [0; SIZE];
        self.target().layout().byte_order.write(fuel as u64, &mut bytes);
        guest.write(address, &bytes);
    }
}

impl Tank {
    pub fn new(fuel: Option<u64>) -> Tank {
        Tank { on_host: AtomicI64::new(fuel.map_or(0, clamped)), in_guest: OnceLock::new() }
    }
}

fn clamped(fuel: u64) -> i64 {
    fuel.try_into().unwrap_or(i64::MAX)
}
