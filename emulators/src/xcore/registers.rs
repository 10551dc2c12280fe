//! The registers of one thread. The first sixteen have the numbers that instructions give them.

use sedge_isa::xcore::{self, HALFWORD_BYTES, REGISTER_NAMES};

use crate::operations::Interpreter;
use crate::processor::{Description, Register};

const FRAME_POINTER: usize = 10;
pub const R11: usize = xcore::R11 as usize;
pub const CP: usize = xcore::CP as usize;
pub const DP: usize = xcore::DP as usize;
pub const SP: usize = xcore::SP as usize;
pub const LR: usize = xcore::LR as usize;
pub const PC: usize = 16;
/// The status register.
pub const SR: usize = 17;
/// What pc and sr held before an exception or an interrupt.
pub const SPC: usize = 18;
pub const SSR: usize = 19;
/// An exception's type and data, and the data that it replaced.
pub const ET: usize = 20;
pub const ED: usize = 21;
pub const SED: usize = 22;
/// The kernel's entry point and stack pointer.
pub const KEP: usize = 23;
pub const KSP: usize = 24;
const SYSTEM_NAMES: [&str; 9] = ["pc", "sr", "spc", "ssr", "et", "ed", "sed", "kep", "ksp"];
const VISIBLE: usize = REGISTER_NAMES.len() + SYSTEM_NAMES.len();

/// The thread's number.
pub const ID: usize = VISIBLE;
/// The address of the last instruction that the tile served, or that may have jumped out of memory.
pub const ORIGIN: usize = VISIBLE + 1;

pub type Registers = [u32; VISIBLE + 2];

/// The bits of the status register.
pub mod sr {
    pub const EVENTS_ENABLED: u32 = 1 << 0;
    pub const INTERRUPTS_ENABLED: u32 = 1 << 1;
    pub const ENABLING_EVENTS: u32 = 1 << 2;
    pub const IN_INTERRUPT: u32 = 1 << 3;
    pub const IN_KERNEL: u32 = 1 << 4;
    pub const WAITING: u32 = 1 << 6;
}

pub fn writable_bits(index: usize) -> u32 {
    const KERNEL_ALIGNMENT: u32 = 128;
    match index {
        SR => u8::MAX.into(),
        KEP => !(KERNEL_ALIGNMENT - 1),
        _ => !0,
    }
}

pub fn gather(interpreter: &Interpreter) -> Registers {
    let mut registers: Registers = std::array::from_fn(|index| interpreter.register(index));
    registers[PC] = interpreter.pc;
    registers
}

pub fn scatter(registers: &Registers, interpreter: &mut Interpreter) {
    registers.iter().enumerate().for_each(|(index, &word)| interpreter.set_register(index, word));
    interpreter.pc = registers[PC];
}

pub static DESCRIPTION: Description = Description {
    longest_packet: 2 * HALFWORD_BYTES as u32,
    registers: &REGISTERS,
    program_counter: PC,
    stack_pointer: SP,
    frame_pointer: FRAME_POINTER,
    return_address: LR,
    arguments: &[0, 1, 2, 3],
    system_call_number: None,
};

static REGISTERS: [Register; VISIBLE] = {
    let mut registers = [Register { name: "", alias: None, bits: u32::BITS }; VISIBLE];
    let mut index = 0;
    while index < VISIBLE {
        registers[index].name = if index < PC { REGISTER_NAMES[index] } else { SYSTEM_NAMES[index - PC] };
        index += 1;
    }
    registers
};
