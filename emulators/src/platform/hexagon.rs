//! Hexagon V67, under Linux.

use object::elf;
use sedge_isa::hexagon::{Instruction, Marks, Opcode, Packet, Relocation};
use sedge_isa::object::Architecture;

use super::{Areas, Arguments, Frames, Platform, System};
use crate::Memory;

pub static PLATFORM: Platform = Platform {
    architecture: Architecture::Hexagon,
    big_endian: false,
    elf_machines: &[elf::EM_HEXAGON],
    new_processor: || Box::new(crate::hexagon::Hexagon::default()),
    relocate: sedge_isa::hexagon::relocate,
    branch_relocations: &[Relocation::Branch22 as u32, Relocation::LinkageBranch22 as u32],
    takes_address: |_| false,
    far_jump,
    windows: &[],
    section_grain: 1,
    arguments: Arguments::Words { pair_alignment: 2 },
    callee_stack: 0,
    frames: Frames::FramePointer,
    executes_data: false,
    has_threads: false,
    memory_size: Memory::DEFAULT_LIMIT,
    system: System::Linux,
    areas: Areas {
        executable: 0x1_0000,
        gates: 0x2ff0_0000..0x3000_0000,
        code: 0x3000_0000..0x4000_0000,
        data: 0x4000_0000..0x7e00_0000,
        stack: 0x7e00_0000..0x8000_0000,
        heap: 0x9000_0000..0xf000_0000,
    },
};

fn far_jump(place: u32, target: u32) -> Vec<u8> {
    let jump = Instruction::new(Opcode::J2_jump, [target.wrapping_sub(place) as i32]).extended();
    Packet::new(&[jump], Marks::NONE).expect("a lone jump is a packet").encode().bytes().collect()
}
