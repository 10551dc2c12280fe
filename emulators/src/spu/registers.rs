//! The registers as a debugger sees them. The first 128 have the numbers that instructions give them.

use std::array;
use std::sync::LazyLock;

use sedge_isa::spu::{INSTRUCTION_BYTES, LR, REGISTER_COUNT, SP};

use crate::processor::{Description, Register};

pub const PC: usize = REGISTER_COUNT;
pub const FPSCR: usize = REGISTER_COUNT + 1;

const FIRST_ARGUMENT: usize = 3;
const LAST_ARGUMENT: usize = 74;
const FRAME_POINTER: usize = 127;

const PREFERRED_SHIFT: u32 = u128::BITS - u32::BITS;

/// Word 0 of a register.
pub fn preferred(value: u128) -> u32 {
    (value >> PREFERRED_SHIFT) as u32
}

/// A register with this as word 0, and zeros after it.
pub fn scalar(word: u32) -> u128 {
    u128::from(word) << PREFERRED_SHIFT
}

static NAMES: LazyLock<[String; REGISTER_COUNT]> =
    LazyLock::new(|| array::from_fn(|number| format!("r{number}")));

static REGISTERS: LazyLock<[Register; FPSCR + 1]> = LazyLock::new(|| {
    array::from_fn(|index| match index {
        PC => Register { name: "pc", alias: None, bits: u32::BITS },
        FPSCR => Register { name: "fpscr", alias: None, bits: u128::BITS },
        _ => Register { name: &NAMES[index], alias: alias(index as u8), bits: u128::BITS },
    })
});

static ARGUMENTS: LazyLock<Vec<usize>> = LazyLock::new(|| (FIRST_ARGUMENT..=LAST_ARGUMENT).collect());

pub static DESCRIPTION: LazyLock<Description> = LazyLock::new(|| Description {
    longest_packet: INSTRUCTION_BYTES as u32,
    registers: &*REGISTERS,
    program_counter: PC,
    stack_pointer: SP.into(),
    frame_pointer: FRAME_POINTER,
    return_address: LR.into(),
    arguments: &ARGUMENTS,
    system_call_number: None,
});

fn alias(number: u8) -> Option<&'static str> {
    match number {
        LR => Some("lr"),
        SP => Some("sp"),
        _ => None,
    }
}
