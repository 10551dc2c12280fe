//! Hexagon V67's scalar core in user mode.
//!
//! This folder says what each packet means. The shared [`Interpreter`] caches that and runs it.

mod evaluate;
mod float;
mod meanings;
mod registers;

use sedge_isa::hexagon::{Illegal, MAX_WORDS, Packet, WORD_BYTES};

pub use self::evaluate::evaluate;
use crate::memory::Memory;
use crate::operations::{Described, Interpreter, Operations};
use crate::processor::{Counts, Description, Exception, Exit, Processor, State};
use crate::translation::Turns;

#[derive(Default)]
pub struct Hexagon(Interpreter);

struct Saved {
    pc: u32,
    words: [u32; registers::WORDS],
}

/// Fetches the packet at an address, and gives its meaning.
pub fn describe(
    memory: &mut Memory,
    address: u32,
    operations: &dyn Operations,
) -> Result<Described, Exception> {
    let mut words = [0; MAX_WORDS];
    for (word, offset) in words.iter_mut().zip((0..).step_by(WORD_BYTES)) {
        *word = u32::from_le_bytes(memory.fetch(address.wrapping_add(offset))?);
        if Packet::is_last_word(*word) {
            break;
        }
    }
    let (packet, count) = Packet::decode(&words).map_err(|cause| Exception::Illegal(explain(cause)))?;
    let bytes = (count * WORD_BYTES) as u32;
    meanings::packet(operations, &packet, address, address.wrapping_add(bytes));
    Ok(Described { bytes, instructions: packet.instructions().len() as u8 })
}

fn explain(cause: Illegal) -> &'static str {
    match cause {
        Illegal::UnknownWord(_) => "a word is no user-mode scalar instruction of V67",
        Illegal::Truncated | Illegal::TooManyWords => "the packet does not end within four words",
        Illegal::StrayExtender => "an extender has nothing to extend",
        Illegal::MissingExtender(_) => "an instruction lacks its extender",
        Illegal::BadOperand { .. } => "an operand names no register or pair",
        Illegal::ReadOnly(_) => "the packet writes a read-only register",
        Illegal::WrittenTwice(_) => "the packet writes a register twice",
        Illegal::NoNewValue(_) | Illegal::BadNewValueDistance => "a .new operand has no producer",
        _ => "these instructions cannot share a packet",
    }
}

impl Processor for Hexagon {
    fn description(&self) -> &'static Description {
        &registers::DESCRIPTION
    }

    fn run(&mut self, memory: &mut Memory, budget: u64, counts: &mut Counts) -> Exit {
        self.0.run(&describe, memory, budget, counts)
    }

    fn turns(&self) -> &Turns {
        &self.0.turns
    }

    fn turns_mut(&mut self) -> &mut Turns {
        &mut self.0.turns
    }

    fn pc(&self) -> u32 {
        self.0.pc
    }

    fn set_pc(&mut self, pc: u32) {
        self.0.pc = pc;
    }

    fn register(&self, index: usize) -> u128 {
        registers::read(&self.0, index).into()
    }

    fn set_register(&mut self, index: usize, value: u128) {
        registers::write(&mut self.0, index, value as u32);
    }

    fn disassemble(&self, bytes: &[u8], address: u32) -> (String, u32) {
        let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        match (Packet::decode(&words), words.first()) {
            (Ok((packet, count)), _) => (packet.display_at(address).to_string(), (count * WORD_BYTES) as u32),
            (Err(_), Some(word)) => (format!(".word {word:#010x}"), WORD_BYTES as u32),
            (Err(_), None) => (format!(".byte {:#04x}", bytes[0]), 1),
        }
    }

    fn save(&self) -> Box<State> {
        Box::new(Saved { pc: self.0.pc, words: std::array::from_fn(|index| self.0.register(index)) })
    }

    fn restore(&mut self, state: &State) {
        let saved: &Saved = state.downcast_ref().expect("the state is a Hexagon's");
        self.0.pc = saved.pc;
        saved.words.iter().enumerate().for_each(|(index, &word)| self.0.set_register(index, word));
    }
}
