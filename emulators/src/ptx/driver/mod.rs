//! Calls that leave the device's code: to the host, and to the functions that a GPU's driver supplies.

mod printf;

use std::io::Write;

use super::memory::Spaces;
use super::{Device, Fault, MemoryError};

/// Generic memory as one thread sees it.
pub(super) trait View {
    fn read(&mut self, address: u64, into: &mut [u8]) -> Result<(), MemoryError>;

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryError>;
}

pub(super) struct LaneView<'s, 'a, const W: usize> {
    pub spaces: &'s mut Spaces<'a, W>,
    pub lane: usize,
    pub stack_top: u32,
}

impl<const W: usize> View for LaneView<'_, '_, W> {
    fn read(&mut self, address: u64, into: &mut [u8]) -> Result<(), MemoryError> {
        self.spaces.read(self.lane, self.stack_top, address, into)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryError> {
        self.spaces.write(self.lane, self.stack_top, address, bytes)
    }
}

/// One thread's call of a host function.
pub struct HostCall<'a> {
    pub(super) device: &'a Device,
    pub(super) view: &'a mut dyn View,
    pub(super) function: u64,
    pub(super) arguments: Vec<Vec<u8>>,
    pub(super) result: Vec<u8>,
}

impl<'a> HostCall<'a> {
    pub fn device(&self) -> &'a Device {
        self.device
    }

    /// As [`Device::add_host_function`] returned it.
    pub fn function(&self) -> u64 {
        self.function
    }

    /// Each is as long as the caller declared it.
    pub fn arguments(&self) -> &[Vec<u8>] {
        &self.arguments
    }

    /// It is cut, or padded with zeros, to what the caller expects.
    pub fn set_result(&mut self, bytes: &[u8]) {
        self.result = bytes.to_vec();
    }

    /// The address is generic, so it may be in the thread's stack or its block's shared memory.
    pub fn read(&mut self, address: u64, into: &mut [u8]) -> Result<(), MemoryError> {
        if into.is_empty() { Ok(()) } else { self.view.read(address, into) }
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), MemoryError> {
        if bytes.is_empty() { Ok(()) } else { self.view.write(address, bytes) }
    }

    /// Without its terminator.
    pub fn read_string(&mut self, address: u64) -> Result<Vec<u8>, MemoryError> {
        self.read_prefix(address, usize::MAX)
    }

    fn read_prefix(&mut self, address: u64, limit: usize) -> Result<Vec<u8>, MemoryError> {
        let (mut string, mut byte) = (Vec::new(), [0]);
        while string.len() < limit {
            self.read(address.wrapping_add(string.len() as u64), &mut byte)?;
            match byte {
                [0] => break,
                [byte] => string.push(byte),
            }
        }
        Ok(string)
    }

    /// An argument that is missing reads as zero.
    fn integer(&self, index: usize) -> u64 {
        let bytes = self.arguments.get(index).into_iter().flatten().take(size_of::<u64>());
        (0..).zip(bytes).fold(0, |value, (place, &byte)| value | u64::from(byte) << (8 * place))
    }

    fn text(&mut self, index: usize) -> Result<String, MemoryError> {
        Ok(String::from_utf8_lossy(&self.read_string(self.integer(index))?).into_owned())
    }
}

#[derive(Clone, Copy)]
pub(super) enum Service {
    Print,
    Allocate,
    Free,
    FailAssertion,
}

impl Service {
    pub const ALL: [(&str, Service); 4] = [
        ("vprintf", Service::Print),
        ("malloc", Service::Allocate),
        ("free", Service::Free),
        ("__assertfail", Service::FailAssertion),
    ];

    pub fn serve(
        self,
        call: &mut HostCall<'_>,
        output: Option<&mut (dyn Write + Send + '_)>,
    ) -> Result<(), Fault> {
        let (memory, first) = (call.device.memory(), call.integer(0));
        let result = match self {
            // As in CUDA, the result is the number of arguments, and negative after an error.
            Service::Print if first == 0 => u64::MAX,
            Service::Print => {
                let (text, arguments) = printf::format(call, first, call.integer(1))?;
                output.map_or(Ok(()), |output| output.write_all(&text)).map_or(u64::MAX, |()| arguments)
            }
            Service::Allocate => memory.malloc(first, 1).unwrap_or(0),
            Service::Free if first == 0 => 0,
            Service::Free => memory.heap_free(first).map(|()| 0)?,
            Service::FailAssertion => {
                let (condition, file, function) = (call.text(0)?, call.text(1)?, call.text(3)?);
                return Err(Fault::Assertion { condition, file, line: call.integer(2) as u32, function });
            }
        };
        call.set_result(&result.to_le_bytes());
        Ok(())
    }
}
