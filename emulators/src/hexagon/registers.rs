//! Where the registers are kept, and how the host sees them.
//!
//! The host numbers r0 to r31, then c0 to c31, then p0 to p3, and each is kept in the word of that number.
//! But p3:0 and pc are made up when they are read, and so is a field of usr.

use sedge_isa::hexagon::{CONTROL_NAMES, FP, LR, MAX_WORDS, SP, WORD_BYTES, control};

use crate::operations::Interpreter;
use crate::processor::{Description, Register};

pub const FIRST_CONTROL: usize = 32;
/// A predicate is the low byte of its word. The rest may be anything, which saves a compare from masking.
pub const FIRST_PREDICATE: usize = 64;
pub const PREDICATES: usize = 4;
const VISIBLE: usize = FIRST_PREDICATE + PREDICATES;

/// usr's LPCFG, as a bit that each end of loop 0 moves down. p3 is set when it drops out.
pub const COUNTDOWN: usize = VISIBLE;
/// The address of the last locked load with bit 0 set, or zero once a locked store has used it up.
pub const RESERVATION: usize = VISIBLE + 1;
pub const WORDS: usize = VISIBLE + 2;

pub const fn control_word(number: u8) -> usize {
    FIRST_CONTROL + number as usize
}

pub const USR: usize = control_word(control::USR);
const ALL_PREDICATES: usize = control_word(control::PREDICATES);
const PC: usize = control_word(control::PC);

/// The fields of the user status register.
pub mod usr {
    pub const SATURATED: i64 = 1 << 0;
    pub const INVALID: i64 = 1 << 1;
    pub const DIVIDED_BY_ZERO: i64 = 1 << 2;
    pub const OVERFLOW: i64 = 1 << 3;
    pub const UNDERFLOW: i64 = 1 << 4;
    pub const INEXACT: i64 = 1 << 5;
    /// Where two fields of two bits start.
    pub const LPCFG_SHIFT: u8 = 8;
    pub const ROUNDING_SHIFT: u8 = 22;
    pub const LPCFG: u32 = 0b11 << LPCFG_SHIFT;
}

/// The bits of a control register that a guest can change.
pub fn writable_bits(number: u8) -> u32 {
    const UPCYCLE: u8 = 14;
    const UTIMER: u8 = 30;
    match (number, number & !1) {
        (control::USR, _) => 0x3ecf_ff3f,
        (control::GP, _) => !0x3f,
        (_, UPCYCLE | UTIMER) => 0,
        _ => !0,
    }
}

pub static DESCRIPTION: Description = Description {
    longest_packet: (MAX_WORDS * WORD_BYTES) as u32,
    registers: &REGISTERS,
    program_counter: PC,
    stack_pointer: SP as usize,
    frame_pointer: FP as usize,
    return_address: LR as usize,
    arguments: &[0, 1, 2, 3, 4, 5],
    system_call_number: Some(6),
};

#[rustfmt::skip]
const PLAIN_NAMES: [&str; VISIBLE] = [
    "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
    "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31",
    "c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7", "c8", "c9", "c10", "c11", "c12", "c13", "c14", "c15",
    "c16", "c17", "c18", "c19", "c20", "c21", "c22", "c23", "c24", "c25", "c26", "c27", "c28", "c29", "c30", "c31",
    "p0", "p1", "p2", "p3",
];

static REGISTERS: [Register; VISIBLE] = {
    let mut registers = [Register { name: "", alias: None, bits: 0 }; VISIBLE];
    let mut index = 0;
    while index < VISIBLE {
        let plain = PLAIN_NAMES[index];
        registers[index] = match index {
            FIRST_PREDICATE.. => Register { name: plain, alias: None, bits: 8 },
            FIRST_CONTROL.. if !CONTROL_NAMES[index - FIRST_CONTROL].is_empty() => {
                Register { name: CONTROL_NAMES[index - FIRST_CONTROL], alias: Some(plain), bits: 32 }
            }
            _ => Register { name: plain, alias: None, bits: 32 },
        };
        index += 1;
    }
    registers[SP as usize].alias = Some("sp");
    registers[FP as usize].alias = Some("fp");
    registers[LR as usize].alias = Some("lr");
    registers
};

pub fn read(words: &Interpreter, index: usize) -> u32 {
    match index {
        PC => words.pc,
        USR => {
            let lpcfg = u32::BITS - words.register(COUNTDOWN).leading_zeros();
            words.register(USR) | lpcfg << usr::LPCFG_SHIFT
        }
        ALL_PREDICATES => {
            u32::from_le_bytes(std::array::from_fn(|number| words.register(FIRST_PREDICATE + number) as u8))
        }
        FIRST_PREDICATE.. => words.register(index) & 0xff,
        _ => words.register(index),
    }
}

pub fn write(words: &mut Interpreter, index: usize, value: u32) {
    match index {
        PC => words.pc = value,
        USR => {
            words.set_register(COUNTDOWN, 1 << ((value & usr::LPCFG) >> usr::LPCFG_SHIFT) >> 1);
            words.set_register(USR, value & writable_bits(control::USR) & !usr::LPCFG);
        }
        ALL_PREDICATES => {
            for (predicate, byte) in (FIRST_PREDICATE..).zip(value.to_le_bytes()) {
                words.set_register(predicate, byte.into());
            }
        }
        _ => words.set_register(index, value),
    }
}
