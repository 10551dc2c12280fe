//! Reads a machine's state, for the machine itself and for its hooks.

use std::fmt;

use sedge_emulators::Emulator;

use super::memory::refused;
use crate::Error;

/// What a hook can see of its machine. To change the machine, a hook stops the run.
#[derive(Clone, Copy)]
pub struct View<'a>(pub(super) &'a Emulator);

/// What a machine has executed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Instructions, each of a packet among them.
    pub instructions: u64,
    /// Packets. On a target that has none, each instruction counts as one.
    pub packets: u64,
}

/// An instruction or a packet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disassembly {
    /// Its assembly, on one line. Bytes that are not code are shown as data.
    pub text: String,
    /// How many bytes it takes.
    pub size: u32,
}

impl View<'_> {
    /// See [`Machine::pc`](super::Machine::pc).
    pub fn pc(self) -> u32 {
        self.0.pc()
    }

    /// See [`Machine::thread`](super::Machine::thread).
    pub fn thread(self) -> usize {
        self.0.processor.thread()
    }

    /// See [`Machine::register`](super::Machine::register).
    pub fn register(self, name: &str) -> Result<u128, Error> {
        Ok(self.0.processor.register(self.register_index(name)?))
    }

    /// See [`Machine::read`](super::Machine::read).
    pub fn read(self, address: u32, bytes: &mut [u8]) -> Result<(), Error> {
        self.0.memory.read(address, bytes).map_err(|fault| refused("read", fault))
    }

    /// See [`Machine::disassemble`](super::Machine::disassemble).
    pub fn disassemble(self, address: u32) -> Result<Disassembly, Error> {
        let (text, size) = self.0.disassemble(address).map_err(|fault| refused("read", fault))?;
        Ok(Disassembly { text, size })
    }

    /// See [`Machine::counts`](super::Machine::counts).
    pub fn counts(self) -> Counts {
        Counts { instructions: self.0.counts.instructions, packets: self.0.counts.packets }
    }

    pub(super) fn register_index(self, name: &str) -> Result<usize, Error> {
        let architecture = self.0.platform.architecture;
        let index = self.0.register_named(name);
        index.ok_or_else(|| Error::invalid(format!("{architecture} has no register `{name}`")))
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("pc", &self.pc()).finish_non_exhaustive()
    }
}
