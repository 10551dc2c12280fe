//! Packets: up to four instructions that read the state from before them all, and write together.

mod decode;
mod duplex;
mod encode;
mod illegal;
mod rules;
mod slots;

pub(super) use decode::extendable_field;
pub(super) use encode::nop_words;
pub use encode::{Encoded, Fixup};
pub use illegal::Illegal;

use super::Instruction;
use slots::Layout;

pub const MAX_INSTRUCTIONS: usize = 4;
pub const MAX_WORDS: usize = 4;
pub const WORD_BYTES: usize = 4;

/// Bits 15 and 14 of a word, which say how the packet goes on.
mod parse_bits {
    pub const MASK: u32 = 0b11 << 14;
    pub const DUPLEX: u32 = 0b00 << 14;
    pub const MORE: u32 = 0b01 << 14;
    /// More follows. In word 0 it also ends loop 0, and in word 1 loop 1.
    pub const LOOP_END: u32 = 0b10 << 14;
    pub const LAST: u32 = 0b11 << 14;
}

/// The bits of an extender that hold the high part of a value. Its other bits are zero, but for the parse bits.
pub(super) const EXTENDER_FIELD: u32 = 0x0fff_3fff;

/// A legal packet. Its instructions are in program order, which decides only which of two branches wins and
/// which of two stores lands last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet {
    instructions: [Instruction; MAX_INSTRUCTIONS],
    count: u8,
    marks: Marks,
}

/// What follows a packet's closing brace.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    pub ends_loop0: bool,
    pub ends_loop1: bool,
    /// `:mem_noshuf`: a load sees what a store before it wrote. Otherwise it sees memory as it was before the packet.
    pub keeps_memory_order: bool,
}

impl Marks {
    pub const NONE: Marks = Marks { ends_loop0: false, ends_loop1: false, keeps_memory_order: false };

    /// The words that the packet needs for its parse bits to say this.
    fn least_words(self) -> usize {
        match self {
            Marks { ends_loop1: true, .. } => 3,
            Marks { ends_loop0: true, .. } => 2,
            _ => 1,
        }
    }
}

impl Packet {
    /// A packet without instructions is encoded as a `nop`.
    pub fn new(instructions: &[Instruction], marks: Marks) -> Result<Packet, Illegal> {
        Packet::check(instructions, marks)?;
        Ok(Packet::unchecked(instructions, marks))
    }

    /// Whether the instructions can form a packet. Some can only as a duplex.
    pub fn check(instructions: &[Instruction], marks: Marks) -> Result<(), Illegal> {
        rules::check(instructions, marks)?;
        match Layout::plain(instructions, marks) {
            Ok(_) => Ok(()),
            Err(reason) => Layout::with_duplex(instructions, marks).map(drop).ok_or(reason),
        }
    }

    fn unchecked(given: &[Instruction], marks: Marks) -> Packet {
        let mut instructions = [Instruction::NOP; MAX_INSTRUCTIONS];
        instructions[..given.len()].copy_from_slice(given);
        Packet { instructions, count: given.len() as u8, marks }
    }

    #[inline]
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions[..self.count.into()]
    }

    #[inline]
    pub fn marks(&self) -> Marks {
        self.marks
    }
}
