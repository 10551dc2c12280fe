//! An SPU of the Cell processor, with the standard ABI, as Linux runs it.

use object::elf;
use sedge_isa::object::Architecture;
use sedge_isa::spu::{Instruction, LOCAL_STORE_BYTES, Opcode};

use super::{Areas, Arguments, Frames, Platform, System};
use crate::cell::QUADWORD_SIZE;
use crate::memory::PAGE_SIZE;
use crate::spu::Spu;

/// Nothing of ours is at or near null, so a call of a null pointer meets zeros, which are `stop`.
const FIRST_ADDRESS: u32 = 0x80;
/// Gates need no bytes, so they share the addresses of the stack's top. Code may still run off the very end.
const FIRST_GATE: u32 = LOCAL_STORE_BYTES - PAGE_SIZE;
const GATES_END: u32 = LOCAL_STORE_BYTES - 0x100;
/// What GNU ld calls `__stack`.
const STACK_END: u32 = LOCAL_STORE_BYTES - QUADWORD_SIZE;

pub static PLATFORM: Platform = Platform {
    architecture: Architecture::Spu,
    big_endian: true,
    elf_machines: &[elf::EM_SPU],
    new_processor: || Box::new(Spu::default()),
    relocate: sedge_isa::spu::relocate,
    // Every branch reaches the whole store.
    branch_relocations: &[],
    takes_address: |_| false,
    far_jump,
    windows: &[],
    section_grain: QUADWORD_SIZE,
    arguments: Arguments::Quadwords,
    // The back chain, and the slot for the return address.
    callee_stack: 2 * QUADWORD_SIZE,
    frames: Frames::BackChain,
    executes_data: true,
    has_threads: false,
    memory_size: LOCAL_STORE_BYTES as u64,
    system: System::Cell,
    areas: Areas {
        executable: FIRST_ADDRESS,
        gates: FIRST_GATE..GATES_END,
        code: FIRST_ADDRESS..FIRST_GATE,
        data: FIRST_ADDRESS..FIRST_GATE,
        stack: FIRST_ADDRESS..STACK_END,
        heap: 0..0,
    },
};

fn far_jump(_place: u32, target: u32) -> Vec<u8> {
    let jump = Instruction { immediate: target as i32, ..Instruction::new(Opcode::Bra) };
    jump.encode().expect("a function is in the local store").to_be_bytes().into()
}
