//! XCore XS1, with XMOS's ABI and the system calls of its simulator.

use object::elf;
use sedge_isa::object::{Architecture, Section};
use sedge_isa::xcore::{CP, DP, Instruction, Opcode, R11, Relocation};

use super::{Areas, Arguments, Frames, Platform, System, Window};
use crate::emulator::WORD_SIZE;
use crate::memory::Permissions;
use crate::xcore::{GATES, RAM_BASE, XCore};

/// What XMOS's tools wrote before the machine had a number of its own.
const OLD_ELF_MACHINE: u16 = 0xb49e;
/// An offset from dp or cp is 16 bits, and counts words.
const REACH: u32 = WORD_SIZE << 16;

pub static PLATFORM: Platform = Platform {
    architecture: Architecture::XCore,
    big_endian: false,
    elf_machines: &[elf::EM_XCORE, OLD_ELF_MACHINE],
    new_processor: || Box::new(XCore::default()),
    relocate: sedge_isa::xcore::relocate,
    branch_relocations: &[Relocation::Relative20 as u32],
    takes_address: |code| Instruction::decode(code).is_ok_and(|(it, _)| it.opcode == Opcode::Ldap),
    far_jump,
    windows: &[
        Window {
            symbol: "_cp",
            register: CP as usize,
            holds: |section| is_near(section) && is_pooled(section),
            permissions: Permissions::READ,
            relocations: &[
                Relocation::FromCp6 as u32,
                Relocation::FromCp16 as u32,
                Relocation::FromCp10 as u32,
                Relocation::FromCp20 as u32,
            ],
            reach: REACH,
            area: 0x6000_0000..0x6800_0000,
        },
        Window {
            symbol: "_dp",
            register: DP as usize,
            holds: |section| is_near(section) && !is_pooled(section),
            permissions: Permissions::READ_WRITE,
            relocations: &[Relocation::FromDp6 as u32, Relocation::FromDp16 as u32],
            reach: REACH,
            area: 0x6800_0000..0x7e00_0000,
        },
    ],
    section_grain: WORD_SIZE,
    arguments: Arguments::Words { pair_alignment: 1 },
    callee_stack: WORD_SIZE,
    frames: Frames::Unchained,
    executes_data: true,
    has_threads: true,
    memory_size: 16 << 20,
    system: System::Xmos,
    areas: Areas {
        executable: RAM_BASE,
        gates: GATES,
        code: 0x3000_0000..0x4000_0000,
        data: 0x4000_0000..0x6000_0000,
        stack: 0x7e00_0000..0x8000_0000,
        heap: 0..0,
    },
};

fn is_near(section: &Section) -> bool {
    !section.name.ends_with(".large")
}

/// LLVM reaches a section through dp unless its name says otherwise.
fn is_pooled(section: &Section) -> bool {
    [".cp.", ".rodata"].iter().any(|prefix| section.name.starts_with(prefix))
}

/// No call keeps r11. The target is the word after the code.
fn far_jump(_place: u32, target: u32) -> Vec<u8> {
    const HALFWORDS_TO_TARGET: i32 = 3;
    let scratch = i32::from(R11);
    let jump = Instruction::new(Opcode::Bau, [scratch]);
    let code = [
        Instruction::new(Opcode::Ldap, [HALFWORDS_TO_TARGET]),
        Instruction::new(Opcode::LdwImm, [scratch, scratch, 0]),
        jump,
        // Only fills the word.
        jump,
    ];
    code.iter().flat_map(|instruction| instruction.encode().bytes()).chain(target.to_le_bytes()).collect()
}
