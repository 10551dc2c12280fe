//! Breakpoints, hooks and the trace.

use std::io::Write;
use std::ops::ControlFlow;

use sedge_emulators::emulator::{HookId, value_of};
use sedge_emulators::memory::{Access, span};

use super::{Machine, View};

/// Stands for a hook of one machine, so that it can be [removed](Machine::remove_hook).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hook(HookId);

/// A load or a store that the guest has made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer {
    /// The address of the instruction or packet that made it.
    pub pc: u32,
    /// Whether it is a store, and not a load.
    pub is_store: bool,
    /// The address of its first byte.
    pub address: u32,
    /// How many bytes it moved.
    pub size: u32,
    /// The number that the bytes stand for.
    pub value: u128,
}

/// While any of these is set, the machine runs one packet at a time. While none is, they cost nothing.
impl Machine {
    /// Has a run end with [`Stop::Breakpoint`](super::Stop::Breakpoint) before it executes the instruction or
    /// packet that starts at an address. The next run goes on from there. Memory is not changed.
    pub fn add_breakpoint(&mut self, address: u32) {
        self.emulator.probes.breakpoints.insert(address);
    }

    /// Removes the breakpoint at an address, and says whether there was one.
    pub fn remove_breakpoint(&mut self, address: u32) -> bool {
        self.emulator.probes.breakpoints.remove(&address)
    }

    /// Calls a hook once before each instruction, or each packet on a target that has packets.
    /// If it breaks, the run ends there with [`Stop::Hook`](super::Stop::Hook).
    pub fn hook_instructions(
        &mut self,
        mut hook: impl FnMut(View<'_>) -> ControlFlow<()> + Send + 'static,
    ) -> Hook {
        Hook(self.emulator.hook_packets(Box::new(move |guest| hook(View(guest)))))
    }

    /// Calls a hook for each load or store that touches some of `size` bytes, after the instruction or packet
    /// that made it. If it breaks, the run ends there with [`Stop::Hook`](super::Stop::Hook).
    /// It does not see what system calls read and write.
    pub fn hook_memory(
        &mut self,
        address: u32,
        size: u32,
        mut hook: impl FnMut(View<'_>, Transfer) -> ControlFlow<()> + Send + 'static,
    ) -> Hook {
        let big_endian = self.emulator.platform.big_endian;
        Hook(self.emulator.hook_transfers(
            span(address, size),
            Box::new(move |guest, pc, transfer| {
                let (size, value) = (transfer.bytes.len() as u32, value_of(&transfer.bytes, big_endian));
                let is_store = transfer.access == Access::Store;
                hook(View(guest), Transfer { pc, is_store, address: transfer.address, size, value })
            }),
        ))
    }

    /// Drops a hook, if it is still set.
    pub fn remove_hook(&mut self, hook: Hook) {
        self.emulator.unhook(hook.0);
    }

    /// Writes a line for each instruction or packet from now on: its address, its disassembly, the registers
    /// that it changed, and its loads and stores. The trace ends if the output fails.
    pub fn start_trace(&mut self, output: impl Write + Send + 'static) {
        self.emulator.set_trace(Some(Box::new(output)));
    }

    /// Ends the trace, and drops its output.
    pub fn end_trace(&mut self) {
        self.emulator.set_trace(None);
    }
}
