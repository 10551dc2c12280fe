//! Serves the device from the interpreter's C library.

use std::{mem, slice};

use sedge_emulators::ptx::{HostCall, MemoryError};
use sedge_ir::interpreter::Reason;
use sedge_ir::interpreter::libc::{self, Streams};
use sedge_ir::{Align, Signature};

use super::Simulated;
use super::run::Halt;
use crate::cells::{self, Cell, Cells};
use crate::library_function::LibraryFunction;

/// A size may be wrong, so the host sets aside no more than this before the device has checked it.
const CHUNK: u64 = 1 << 16;
/// A variadic argument is promoted to at least an `int`.
const LEAST_VARIADIC_SIZE: u64 = 4;

/// Whether NVIDIA's driver supplies a function to every module, as the device does.
pub fn is_from_driver(name: &str) -> bool {
    matches!(name, "vprintf" | "malloc" | "free" | "__assertfail")
}

pub fn read_cells(call: &mut HostCall<'_>, address: u64, signature: &Signature) -> Result<Cells, Halt> {
    let mut cells = cells::for_call(signature);
    let mut bytes = vec![0; size_of_val(&cells[..])];
    call.read(address, &mut bytes)?;
    cells::from_bytes(&bytes, &mut cells);
    Ok(cells)
}

pub fn write_cells(call: &mut HostCall<'_>, address: u64, cells: &[Cell]) -> Result<(), Halt> {
    Ok(call.write(address, &cells::to_bytes(cells))?)
}

impl From<MemoryError> for Halt {
    fn from(error: MemoryError) -> Halt {
        Halt::fault(error)
    }
}

/// `address` is that of the cells. Each byte that it touches or formats adds one to `cost`.
pub fn call(
    function: &LibraryFunction,
    simulated: &Simulated,
    device: &mut HostCall<'_>,
    address: u64,
    cost: &mut u64,
) -> Result<(), Halt> {
    let cells = read_cells(device, address, &function.signature)?;
    let mut list = [0; size_of::<u64>()];
    if function.signature.variadic_after.is_some() {
        device.read(address.wrapping_add(size_of_val(&cells[..]) as u64), &mut list)?;
    }

    let (named, variadic) = (cells[..function.signature.params.len()].iter(), u64::from_le_bytes(list));
    let mut call = Call { device, cost, named, variadic, bytes: Vec::new() };
    let outcome = simulated.with_controls(|gpu| {
        let mut streams = Streams { stdout: &mut gpu.console.stdout, stderr: &mut gpu.console.stderr };
        function.body.call(&mut call, &mut streams)
    });
    match outcome {
        Ok(returned) => {
            *cost += function.formatted_length(&returned);
            write_cells(device, address, function.result(returned).as_slice())
        }
        Err(Reason::Exit(status)) => Err(Halt::Exit(status)),
        Err(reason) => Err(Halt::fault(format!("in {}, {reason}", function.name))),
    }
}

struct Call<'c, 'd> {
    device: &'c mut HostCall<'d>,
    cost: &'c mut u64,
    named: slice::Iter<'c, Cell>,
    /// Where the next variadic argument is.
    variadic: u64,
    /// What was read last.
    bytes: Vec<u8>,
}

fn refuse(error: MemoryError) -> Reason {
    Reason::Fault(error.to_string())
}

/// The address and the size of each piece.
fn chunks(address: u64, size: u64) -> impl Iterator<Item = (u64, usize)> {
    (0..size)
        .step_by(CHUNK as usize)
        .map(move |done| (address.wrapping_add(done), CHUNK.min(size - done) as usize))
}

impl libc::Guest for Call<'_, '_> {
    fn pointer_bits(&self) -> u32 {
        u64::BITS
    }

    fn next_int(&mut self, bits: u32) -> Result<u64, Reason> {
        let cell = match self.named.next() {
            Some(&cell) => cell,
            None => {
                let size = u64::from(bits / u8::BITS).max(LEAST_VARIADIC_SIZE);
                let address = self.variadic.wrapping_add(size - 1) & !(size - 1);
                self.variadic = address.wrapping_add(size);
                cells::from_le_bytes(self.read(address, size)?)
            }
        };
        Ok(cell as u64 & u64::MAX >> (u64::BITS - bits))
    }

    fn next_float(&mut self, bits: u32) -> Result<f64, Reason> {
        let value = self.next_int(bits)?;
        Ok(if bits == u32::BITS { f32::from_bits(value as u32).into() } else { f64::from_bits(value) })
    }

    fn read(&mut self, address: u64, size: u64) -> Result<&[u8], Reason> {
        self.bytes.clear();
        for (address, size) in chunks(address, size) {
            let start = self.bytes.len();
            self.bytes.resize(start + size, 0);
            self.device.read(address, &mut self.bytes[start..]).map_err(refuse)?;
            *self.cost += size as u64;
        }
        Ok(&self.bytes)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Reason> {
        *self.cost += bytes.len() as u64;
        self.device.write(address, bytes).map_err(refuse)
    }

    fn write_int(&mut self, address: u64, bits: u32, value: u64) -> Result<(), Reason> {
        self.write(address, &value.to_le_bytes()[..(bits / u8::BITS) as usize])
    }

    fn copy(&mut self, destination: u64, source: u64, size: u64) -> Result<(), Reason> {
        self.read(source, size)?;
        let bytes = mem::take(&mut self.bytes);
        self.write(destination, &bytes)
    }

    fn fill(&mut self, address: u64, byte: u8, size: u64) -> Result<(), Reason> {
        chunks(address, size).try_for_each(|(address, size)| self.write(address, &vec![byte; size]))
    }

    fn allocate(&mut self, size: u64, align: Align) -> Option<u64> {
        self.device.device().memory().malloc(size, align.bytes())
    }

    fn allocation_size(&self, address: u64) -> Result<u64, Reason> {
        self.device.device().memory().heap_size(address).map_err(refuse)
    }

    fn free(&mut self, address: u64) -> Result<(), Reason> {
        self.device.device().memory().heap_free(address).map_err(refuse)
    }
}
