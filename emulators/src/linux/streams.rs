//! `read` and `write`, and their forms with several buffers.

use std::io::{Read, Write};

use super::errno::{Errno, Outcome};
use super::files::Stream;
use super::{Linux, get};
use crate::emulator::WORD_SIZE;
use crate::memory::{Access, Memory};

/// A call may move fewer bytes than it was asked to, and ours move at most these.
const MOST_BYTES: u32 = 1 << 16;
const MOST_VECTORS: u32 = 1024;
/// About what the guest could copy for the same part of its budget.
const BYTES_PER_INSTRUCTION: u64 = 8;

/// An address and a size.
type Part = (u32, u32);

/// The parts, cut off at the limit, if the guest may access them.
fn admit(memory: &Memory, access: Access, parts: &[Part]) -> Result<Vec<(u32, usize)>, Errno> {
    let mut left = MOST_BYTES;
    let part = |&(address, size): &Part| {
        let size = size.min(left);
        left -= size;
        memory.check(access, address, size as usize)?;
        Ok((address, size as usize))
    };
    parts.iter().map(part).collect()
}

impl Linux {
    pub(super) fn vectors(&mut self, memory: &Memory, address: u32, count: u32) -> Result<Vec<Part>, Errno> {
        if count > MOST_VECTORS {
            return Err(Errno::INVAL);
        }
        self.cost += u64::from(count);
        let word = |index: u32| get(memory, address.wrapping_add(index * WORD_SIZE)).map(u32::from_le_bytes);
        (0..count).map(|index| Ok((word(2 * index)?, word(2 * index + 1)?))).collect()
    }

    pub(super) fn read(&mut self, memory: &mut Memory, descriptor: u32, parts: &[Part]) -> Outcome {
        let source: &mut dyn Read = match self.files.get(descriptor)? {
            Stream::Input => &mut self.console.stdin,
            Stream::File(file) => file,
            Stream::Output | Stream::Error => return Err(Errno::BADF),
        };
        let parts = admit(memory, Access::Store, parts)?;
        let mut bytes = vec![0; parts.iter().map(|&(_, size)| size).sum()];
        self.cost += bytes.len() as u64 / BYTES_PER_INSTRUCTION;
        let count = source.read(&mut bytes)?;
        let mut rest = &bytes[..count];
        for (address, size) in parts {
            let part;
            (part, rest) = rest.split_at(size.min(rest.len()));
            memory.write(address, part)?;
        }
        Ok(count as u32)
    }

    pub(super) fn write(&mut self, memory: &Memory, descriptor: u32, parts: &[Part]) -> Outcome {
        let sink: &mut dyn Write = match self.files.get(descriptor)? {
            Stream::Output => &mut self.console.stdout,
            Stream::Error => &mut self.console.stderr,
            Stream::File(file) => file,
            Stream::Input => return Err(Errno::BADF),
        };
        let mut bytes = Vec::new();
        for (address, size) in admit(memory, Access::Load, parts)? {
            let start = bytes.len();
            bytes.resize(start + size, 0);
            memory.read(address, &mut bytes[start..])?;
        }
        self.cost += bytes.len() as u64 / BYTES_PER_INSTRUCTION;
        sink.write_all(&bytes)?;
        sink.flush()?;
        Ok(bytes.len() as u32)
    }
}
