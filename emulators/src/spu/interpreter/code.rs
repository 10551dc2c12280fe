//! Decodes each word when it is first reached, into a table that has a place for every word up to there.

use sedge_isa::spu::{INSTRUCTION_BYTES, Instruction, Opcode, decode};

use crate::memory::{Memory, Span};
use crate::processor::Exception;

/// No word decodes to this. Like any `stop` it leaves the interpreter, which so need not look for it.
pub const UNDECODED: Instruction = Instruction { immediate: -1, ..Instruction::new(Opcode::Stop) };

#[derive(Default)]
pub struct Code(pub(super) Vec<Placed>);

/// With its address here, the interpreter need not keep count.
pub struct Placed {
    pub instruction: Instruction,
    pub address: u32,
}

impl Code {
    /// Code that holds one instruction, at address 0.
    pub fn of(instruction: Instruction) -> Code {
        Code(vec![Placed { instruction, address: 0 }])
    }

    pub fn at(&self, address: u32) -> Instruction {
        self.0.get(address as usize / INSTRUCTION_BYTES).map_or(UNDECODED, |placed| placed.instruction)
    }

    pub fn forget(&mut self, changed: &Span) {
        let end = (changed.end as usize).div_ceil(INSTRUCTION_BYTES).min(self.0.len());
        let start = (changed.start as usize / INSTRUCTION_BYTES).min(end);
        self.0[start..end].iter_mut().for_each(|placed| placed.instruction = UNDECODED);
    }

    /// Decodes the instruction at an address if need be.
    pub fn prepare(&mut self, memory: &mut Memory, address: u32) -> Result<(), Exception> {
        if self.at(address) == UNDECODED {
            let instruction = fetch(memory, address)?;
            let new = ((self.0.len() * INSTRUCTION_BYTES) as u32..=address).step_by(INSTRUCTION_BYTES);
            self.0.extend(new.map(|address| Placed { instruction: UNDECODED, address }));
            self.0[address as usize / INSTRUCTION_BYTES].instruction = instruction;
        }
        Ok(())
    }
}

pub fn fetch(memory: &mut Memory, address: u32) -> Result<Instruction, Exception> {
    let word = u32::from_be_bytes(memory.fetch(address)?);
    decode(word).ok_or(Exception::Illegal("the word is no instruction of the SPU"))
}
