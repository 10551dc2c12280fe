//! Closures that watch a launch.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{ControlFlow, Range};

use sedge_emulators::memory::Access;
use sedge_emulators::ptx::{self, Event};

use super::Gpu;

/// Stands for a hook of one GPU, so that it can be [removed](Gpu::remove_hook).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hook(u64);

/// What a hook can see: the threads of one warp that execute an instruction together.
#[derive(Clone, Copy)]
pub struct Warp<'a>(&'a Event<'a>);

/// A load or a store that one thread has made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfer<'a> {
    /// The thread's place in its warp.
    pub lane: u32,
    /// Whether it is a store, and not a load.
    pub is_store: bool,
    /// The generic address of its first byte.
    pub address: u64,
    /// What was loaded or stored.
    pub bytes: &'a [u8],
}

type InstructionHook = Box<dyn FnMut(Warp<'_>) -> ControlFlow<()> + Send>;
type MemoryHook = Box<dyn FnMut(Warp<'_>, Transfer<'_>) -> ControlFlow<()> + Send>;

/// In the order in which they were set.
#[derive(Default)]
pub(super) struct Hooks {
    instructions: BTreeMap<u64, InstructionHook>,
    memory: BTreeMap<u64, (Range<u64>, MemoryHook)>,
    count: u64,
}

/// A hook serves from the next launch or call on. If it breaks, that ends with a [fault](crate::TrapKind::Fault).
/// While any is set, blocks run one at a time. While none is, they cost nothing.
impl Gpu {
    /// Calls a hook before each instruction that a warp executes.
    pub fn hook_instructions(
        &mut self,
        hook: impl FnMut(Warp<'_>) -> ControlFlow<()> + Send + 'static,
    ) -> Hook {
        self.hooks.count += 1;
        self.hooks.instructions.insert(self.hooks.count, Box::new(hook));
        Hook(self.hooks.count)
    }

    /// Calls a hook for each thread's load or store that touches some of `size` bytes, after the instruction.
    pub fn hook_memory(
        &mut self,
        address: u64,
        size: u64,
        hook: impl FnMut(Warp<'_>, Transfer<'_>) -> ControlFlow<()> + Send + 'static,
    ) -> Hook {
        self.hooks.count += 1;
        self.hooks.memory.insert(self.hooks.count, (address..address.saturating_add(size), Box::new(hook)));
        Hook(self.hooks.count)
    }

    /// Drops a hook, if it is still set.
    pub fn remove_hook(&mut self, Hook(number): Hook) {
        self.hooks.instructions.remove(&number);
        self.hooks.memory.remove(&number);
    }

    pub(crate) fn has_hooks(&self) -> bool {
        !self.hooks.instructions.is_empty() || !self.hooks.memory.is_empty()
    }

    pub(crate) fn before_instruction(&mut self, event: &Event<'_>) -> ControlFlow<()> {
        self.hooks.instructions.values_mut().try_for_each(|hook| hook(Warp(event)))
    }

    pub(crate) fn after_transfer(&mut self, event: &Event<'_>, transfer: &ptx::Transfer) -> ControlFlow<()> {
        let (&ptx::Transfer { lane, address, .. }, bytes) = (transfer, &transfer.bytes[..]);
        let transfer = Transfer { lane, is_store: transfer.access == Access::Store, address, bytes };
        let end = address.saturating_add(bytes.len() as u64);
        let is_touched = |watched: &Range<u64>| watched.start.max(address) < watched.end.min(end);
        let mut hooks = self.hooks.memory.values_mut().filter(|(watched, _)| is_touched(watched));
        hooks.try_for_each(|(_, hook)| hook(Warp(event), transfer))
    }
}

impl<'a> Warp<'a> {
    /// The kernel or function that has the instruction.
    pub fn function(self) -> &'a str {
        self.0.function()
    }

    /// The instruction's line in its PTX, counted from 1.
    pub fn line(self) -> u32 {
        self.0.line()
    }

    /// The instruction as it is written there.
    pub fn instruction(self) -> &'a str {
        self.0.text()
    }

    /// The block's place in the grid.
    pub fn block(self) -> [u32; 3] {
        self.0.block()
    }

    /// A bit for each lane that takes part.
    pub fn lanes(self) -> u32 {
        self.0.lanes()
    }

    /// The place in the block of a lane's thread, if that takes part.
    pub fn thread(self, lane: u32) -> Option<[u32; 3]> {
        self.has(lane).then(|| self.0.thread(lane))
    }

    /// The bits of a register such as `%r1`, if the function has it and the lane takes part.
    pub fn register(self, name: &str, lane: u32) -> Option<u64> {
        self.has(lane).then(|| self.0.register(name, lane))?
    }

    fn has(self, lane: u32) -> bool {
        self.lanes().unbounded_shr(lane) & 1 != 0
    }
}

impl fmt::Debug for Warp<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Warp")
            .field("block", &self.block())
            .field("line", &self.line())
            .finish_non_exhaustive()
    }
}
