//! The list of emulated targets. Everything else about one is in its own folder.

use std::ops::Range;

use object::elf;
use sedge_isa::hexagon::{Instruction, Marks, Opcode, Packet, Relocation};
use sedge_isa::object::{Architecture, RelocationError};

use crate::Processor;

pub const FAR_JUMP_SIZE: usize = 8;

/// What the loader and the linker need to know about a target.
pub struct Platform {
    pub architecture: Architecture,
    pub big_endian: bool,
    pub elf_machine: u16,
    pub new_processor: fn() -> Box<dyn Processor>,
    pub relocate: Relocate,
    /// The relocations of direct calls and jumps, which a far jump may help to reach their targets.
    pub branch_relocations: &'static [u32],
    /// Code that jumps by any distance, and changes no register.
    pub far_jump: fn(u32) -> [u8; FAR_JUMP_SIZE],
    /// Assembly for an executable's `_start`, which passes its stack pointer to `__sedge_start`, and for
    /// `__sedge_system_call`, which takes five arguments and then the number.
    pub start_up: &'static str,
    pub areas: Areas,
}

/// Takes the relocation's type, the bytes from its field on, its value and its field's address.
pub type Relocate = fn(u32, &mut [u8], u32, u32) -> Result<(), RelocationError>;

/// How the address space is shared out, where a file does not decide it.
pub struct Areas {
    /// Where an executable of our own starts.
    pub executable: u32,
    /// Never mapped. The guest calls the host by jumping here, and returns to it by jumping to the first.
    pub gates: Range<u32>,
    pub code: Range<u32>,
    pub data: Range<u32>,
    /// Never mapped, so that an access here is a stack overflow.
    pub below_stack: Range<u32>,
    pub stack: Range<u32>,
    /// Where `mmap` finds room.
    pub heap: Range<u32>,
}

static HEXAGON: Platform = Platform {
    architecture: Architecture::Hexagon,
    big_endian: false,
    elf_machine: elf::EM_HEXAGON,
    new_processor: || Box::new(crate::hexagon::Hexagon::default()),
    relocate: sedge_isa::hexagon::relocate,
    branch_relocations: &[Relocation::Branch22 as u32, Relocation::LinkageBranch22 as u32],
    far_jump: hexagon_far_jump,
    start_up: "
        .globl _start, __sedge_system_call
        .balign 16
        _start:
            { r0 = r29; r29 = and(r29,#-8); call __sedge_start }
        __sedge_system_call:
            { r6 = r5; r5 = #0 }
            { trap0(#1) }
            { jumpr r31 }
    ",
    areas: Areas {
        executable: 0x1_0000,
        gates: 0x2ff0_0000..0x3000_0000,
        code: 0x3000_0000..0x4000_0000,
        data: 0x4000_0000..0x7e00_0000,
        below_stack: 0x7e00_0000..0x7f80_0000,
        stack: 0x7f80_0000..0x8000_0000,
        heap: 0x9000_0000..0xf000_0000,
    },
};

static ALL: [&Platform; 1] = [&HEXAGON];

impl Platform {
    pub fn of(architecture: Architecture) -> Option<&'static Platform> {
        ALL.into_iter().find(|platform| platform.architecture == architecture)
    }

    pub fn for_elf_machine(machine: u16) -> Option<&'static Platform> {
        ALL.into_iter().find(|platform| platform.elf_machine == machine)
    }
}

fn hexagon_far_jump(distance: u32) -> [u8; FAR_JUMP_SIZE] {
    let jump = Instruction::new(Opcode::J2_jump, [distance as i32]).extended();
    let encoded = Packet::new(&[jump], Marks::NONE).expect("a lone jump is a packet").encode();
    let mut code = [0; FAR_JUMP_SIZE];
    code.iter_mut().zip(encoded.bytes()).for_each(|(place, byte)| *place = byte);
    code
}
