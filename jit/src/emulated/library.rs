//! Serves an emulated guest from the interpreter's C library.

use std::{mem, slice};

use sedge_emulators::Emulator;
use sedge_emulators::link::Request;
use sedge_emulators::memory::{Access, Fault, PAGE_SIZE, Permissions};
use sedge_ir::Align;
use sedge_ir::interpreter::Reason;
use sedge_ir::interpreter::libc::{self, Streams};

use super::blocks::{Blocks, Purpose};
use super::transfer::Carrier;
use super::traps;
use super::variadic::VaList;
use crate::Error;
use crate::cells::{self, Cell};
use crate::library_function::LibraryFunction;

/// Gives the status if the guest has asked to exit. Each byte that it touches or formats takes one from the budget.
pub fn call(
    function: &LibraryFunction,
    emulator: &mut Emulator,
    blocks: &mut Blocks,
    budget: &mut u64,
) -> Result<Option<i32>, Error> {
    let signature = &function.signature;
    let (carrier, mut cells) = (Carrier::at_gate(emulator, signature), cells::for_call(signature));
    carrier.read(emulator, &signature.params, &mut cells)?;
    let variadic = match carrier {
        Carrier::Memory(address) if signature.variadic_after.is_some() => {
            let list = VaList::read(emulator, address.wrapping_add(size_of_val(&cells[..]) as u32));
            list.map_err(|fault| traps::refused_cells(emulator, fault))?
        }
        _ => VaList::default(),
    };

    let mut console = mem::take(&mut emulator.linux.console);
    let named = cells[..signature.params.len()].iter();
    let mut call = Call { emulator, blocks, budget, named, variadic, bytes: Vec::new() };
    let mut streams = Streams { stdout: &mut console.stdout, stderr: &mut console.stderr };
    let outcome = function.body.call(&mut call, &mut streams);
    emulator.linux.console = console;

    let returned = match outcome {
        Ok(returned) => returned,
        Err(Reason::Exit(status)) => return Ok(Some(status)),
        Err(reason) => return Err(traps::in_host_function(emulator, &function.name, reason)),
    };
    *budget = budget.saturating_sub(function.formatted_length(&returned));
    let Some(result) = function.result(returned) else { return Ok(None) };
    carrier.write(emulator, &signature.results, &[result]).map(|()| None)
}

struct Call<'c> {
    emulator: &'c mut Emulator,
    blocks: &'c mut Blocks,
    budget: &'c mut u64,
    named: slice::Iter<'c, Cell>,
    variadic: VaList,
    /// What was read last.
    bytes: Vec<u8>,
}

impl Call<'_> {
    /// Gives the address and the size, if the guest itself could access those bytes.
    fn allow(&mut self, access: Access, address: u64, size: u64) -> Result<(u32, usize), Reason> {
        let (Ok(start), Ok(size)) = (u32::try_from(address), u32::try_from(size)) else {
            return Err(Reason::Fault(format!("{size} bytes at {address:#x} are outside the address space")));
        };
        self.emulator.memory.check(access, start, size as usize).map_err(|fault| self.refuse(fault))?;
        self.spend(size.into());
        Ok((start, size as usize))
    }

    fn spend(&mut self, cost: u64) {
        *self.budget = self.budget.saturating_sub(cost);
    }

    fn refuse(&self, fault: Fault) -> Reason {
        Reason::Fault(traps::describe_fault(self.blocks, fault))
    }
}

impl libc::Guest for Call<'_> {
    fn pointer_bits(&self) -> u32 {
        u32::BITS
    }

    fn next_int(&mut self, bits: u32) -> Result<u64, Reason> {
        if let Some(&cell) = self.named.next() {
            return Ok(cell as u64 & u64::MAX >> (u64::BITS - bits));
        }
        self.variadic.take(self.emulator, bits / u8::BITS).map_err(|fault| self.refuse(fault))
    }

    fn next_float(&mut self, bits: u32) -> Result<f64, Reason> {
        let value = self.next_int(bits)?;
        Ok(if bits == u32::BITS { f32::from_bits(value as u32).into() } else { f64::from_bits(value) })
    }

    fn read(&mut self, address: u64, size: u64) -> Result<&[u8], Reason> {
        let (address, size) = self.allow(Access::Load, address, size)?;
        self.bytes.resize(size, 0);
        self.emulator.memory.read(address, &mut self.bytes).map_err(|fault| self.refuse(fault))?;
        Ok(&self.bytes)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Reason> {
        let (address, _) = self.allow(Access::Store, address, bytes.len() as u64)?;
        self.emulator.memory.write(address, bytes).map_err(|fault| self.refuse(fault))
    }

    fn write_int(&mut self, address: u64, bits: u32, value: u64) -> Result<(), Reason> {
        self.write(address, &self.emulator.int_bytes(value, bits / u8::BITS))
    }

    fn copy(&mut self, destination: u64, source: u64, size: u64) -> Result<(), Reason> {
        self.read(source, size)?;
        let bytes = mem::take(&mut self.bytes);
        self.write(destination, &bytes)
    }

    fn fill(&mut self, address: u64, byte: u8, size: u64) -> Result<(), Reason> {
        let (_, size) = self.allow(Access::Store, address, size)?;
        self.write(address, &vec![byte; size])
    }

    fn allocate(&mut self, size: u64, align: Align) -> Option<u64> {
        let request = Request::new(size.try_into().ok()?, align.bytes(), Permissions::READ_WRITE);
        let address = self.blocks.allocate(self.emulator, request, Purpose::Allocation).ok();
        // A search that fails has passed every block.
        self.spend(if address.is_some() { size / u64::from(PAGE_SIZE) } else { self.blocks.count() as u64 });
        address.map(u64::from)
    }

    fn allocation_size(&self, address: u64) -> Result<u64, Reason> {
        let size = self.blocks.allocation_size(address as u32).map(u64::from);
        size.ok_or_else(|| Reason::Fault(format!("{address:#x} is not the start of a live allocation")))
    }

    fn free(&mut self, address: u64) -> Result<(), Reason> {
        self.allocation_size(address)?;
        self.blocks.free(self.emulator, address as u32);
        Ok(())
    }
}
