//! The list of emulated targets. Everything else about one is in its own folder.

mod hexagon;
mod spu;
mod xcore;

use std::ops::Range;

use sedge_isa::object::{Architecture, RelocationError, Section};

use crate::Processor;
use crate::memory::Permissions;

/// No far jump is longer, or needs more alignment.
pub const FAR_JUMP_SIZE: u32 = 16;

/// What the loader and the linker need to know about a target.
pub struct Platform {
    pub architecture: Architecture,
    pub big_endian: bool,
    /// We write the first, and read any.
    pub elf_machines: &'static [u16],
    pub new_processor: fn() -> Box<dyn Processor>,
    pub relocate: Relocate,
    /// The relocations of direct calls and jumps, which a far jump may help to reach their targets.
    pub branch_relocations: &'static [u32],
    /// Whether the instruction at such a relocation only takes its target's address.
    pub takes_address: fn(&[u8]) -> bool,
    /// Code for a place, which jumps to a target at any distance, and changes nothing that a call passes.
    pub far_jump: fn(place: u32, target: u32) -> Vec<u8>,
    pub windows: &'static [Window],
    /// Each section starts at a multiple of this, and is padded to one.
    pub section_grain: u32,
    pub arguments: Arguments,
    /// How many bytes at the stack pointer belong to a callee.
    pub callee_stack: u32,
    pub frames: Frames,
    /// Whether a guest may run whatever it may write.
    pub executes_data: bool,
    pub has_threads: bool,
    /// How many bytes a guest may have, unless the user says.
    pub memory_size: u64,
    pub system: System,
    pub areas: Areas,
}

/// What an executable runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Linux,
    /// A bare chip with one block of memory, and the calls that XMOS's simulator serves.
    Xmos,
    /// A local store in which every address is valid, and the calls that an SPU makes by stopping.
    Cell,
}

/// How scalars are passed, in registers or on the stack.
#[derive(Clone, Copy)]
pub enum Arguments {
    /// One of 64 bits takes two words, and starts at a multiple of so many.
    Words { pair_alignment: u32 },
    /// Each starts a quadword of its own, and a narrow one is a word there.
    Quadwords,
}

/// How a frame leads to its caller's.
#[derive(Clone, Copy)]
pub enum Frames {
    Unchained,
    /// The frame pointer points to the caller's, which the return address follows.
    FramePointer,
    /// The stack pointer points to the caller's, and the return address is one quadword above that one.
    BackChain,
}

/// Data that code reaches by an offset from a register.
pub struct Window {
    /// The linker defines this as the register's value.
    pub symbol: &'static str,
    pub register: usize,
    /// Which of the sections of data belong in it.
    pub holds: fn(&Section) -> bool,
    pub permissions: Permissions,
    /// Those that count from the register.
    pub relocations: &'static [u32],
    /// In bytes. An object need only start within it.
    pub reach: u32,
    /// Shared by all that is linked into an emulator, whose register points to its start.
    pub area: Range<u32>,
}

/// Takes the relocation's type, the bytes from its field on, its value and its field's address.
pub type Relocate = fn(u32, &mut [u8], u32, u32) -> Result<(), RelocationError>;

/// How the address space is shared out, where a file does not decide it.
pub struct Areas {
    /// Where an executable of our own starts.
    pub executable: u32,
    /// Never executable. The guest calls the host by jumping here, and returns to it by jumping to the first.
    pub gates: Range<u32>,
    pub code: Range<u32>,
    pub data: Range<u32>,
    /// Unless it is in a local store, only its top is mapped, so an access that fails here is a stack overflow.
    pub stack: Range<u32>,
    /// Where `mmap` finds room.
    pub heap: Range<u32>,
}

static ALL: [&Platform; 3] = [&hexagon::PLATFORM, &spu::PLATFORM, &xcore::PLATFORM];

impl Platform {
    pub fn of(architecture: Architecture) -> Option<&'static Platform> {
        ALL.into_iter().find(|platform| platform.architecture == architecture)
    }

    pub fn for_elf_machine(machine: u16) -> Option<&'static Platform> {
        ALL.into_iter().find(|platform| platform.elf_machines.contains(&machine))
    }

    /// Whether all of its memory is always mapped, so that nothing guards one use of it from another.
    pub fn has_local_store(&self) -> bool {
        self.system == System::Cell
    }

    /// What memory allows, where this much is asked for.
    pub fn permit(&self, asked: Permissions) -> Permissions {
        Permissions { execute: asked.execute || asked.write && self.executes_data, ..asked }
    }
}
