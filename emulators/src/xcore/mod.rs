//! One tile of XMOS's XCore XS1, without its ports and clock blocks.
//!
//! The shared [`Interpreter`] runs one thread at a time, from the meanings in this folder. An instruction
//! that concerns other threads or a resource leaves the interpreter, and is served by the tile.

mod exceptions;
mod meanings;
mod registers;
mod tile;

use std::num::NonZeroU32;
use std::ops::Range;

use sedge_isa::xcore::{HALFWORD_BYTES, Illegal, Instruction};

use self::registers::{ORIGIN, PC};
use self::tile::Tile;
use crate::memory::Memory;
use crate::operations::{Described, Interpreter, Operations};
use crate::processor::{Counts, Description, Exception, Exit, Processor, State};
use crate::translation::Turns;

/// A jump to these addresses calls the host, so the guest's exception handler never sees it.
pub const GATES: Range<u32> = 0x2ff0_0000..0x3000_0000;

/// Where the chip has its memory.
pub const RAM_BASE: u32 = 0x1_0000;

pub const DEFAULT_QUANTUM: NonZeroU32 = NonZeroU32::new(1000).unwrap();

pub struct XCore {
    /// Has the registers of the tile's current thread, whose own copy is stale.
    interpreter: Interpreter,
    tile: Tile,
    quantum: NonZeroU32,
}

impl Default for XCore {
    fn default() -> XCore {
        XCore { interpreter: Interpreter::default(), tile: Tile::new(), quantum: DEFAULT_QUANTUM }
    }
}

/// Fetches the instruction at an address, and gives its meaning.
pub fn describe(
    memory: &mut Memory,
    address: u32,
    operations: &dyn Operations,
) -> Result<Described, Exception> {
    let (instruction, bytes) = decode(address, |address| Ok(memory.fetch(address)?))?;
    meanings::instruction(operations, memory, instruction, address..address.wrapping_add(bytes));
    Ok(Described { bytes, instructions: 1 })
}

/// Asks for the second halfword only if there is one.
fn decode(
    address: u32,
    mut halfword_at: impl FnMut(u32) -> Result<[u8; HALFWORD_BYTES], Exception>,
) -> Result<(Instruction, u32), Exception> {
    let first = halfword_at(address)?;
    let decoded = match Instruction::decode(&first) {
        Err(Illegal::Truncated) => {
            let second = halfword_at(address.wrapping_add(HALFWORD_BYTES as u32))?;
            Instruction::decode([first, second].as_flattened())
        }
        decoded => decoded,
    };
    decoded.map_err(|_| Exception::Illegal("the bytes are no instruction of XS1"))
}

impl XCore {
    /// Lets the tile see the current thread's registers, change anything, and choose what runs next.
    fn with_tile<T>(&mut self, change: impl FnOnce(&mut Tile) -> T) -> T {
        *self.tile.registers() = registers::gather(&self.interpreter);
        let result = change(&mut self.tile);
        registers::scatter(self.tile.registers(), &mut self.interpreter);
        result
    }

    /// Runs the current thread for no longer than its turn.
    fn run_thread(&mut self, memory: &mut Memory, budget: u64, counts: &mut Counts) -> Result<(), Exception> {
        let before = counts.instructions;
        let exit = self.interpreter.run(&describe, memory, budget.min(self.tile.turn_left()), counts);
        if exit == Exit::SystemCall {
            // The instruction that left the interpreter is yet to be done.
            counts.instructions -= 1;
            counts.packets -= 1;
        }
        self.tile.time += counts.instructions - before;
        match exit {
            Exit::Budget if self.tile.turn_left() > 0 => Ok(()),
            Exit::Budget => {
                let quantum = self.quantum;
                self.with_tile(|tile| tile.schedule(quantum));
                Ok(())
            }
            Exit::Worked(_) => unreachable!("the interpreter runs only plain instructions"),
            Exit::SystemCall => self.step_tile(counts, |tile| tile.serve(memory)),
            Exit::Exception(exception) if exceptions::is_for_host(exception) => Err(exception),
            Exit::Exception(exception) => self.step_tile(counts, |tile| tile.raise(memory, exception)),
        }
    }

    /// An instruction counts even if it waits or enters a handler, so that a budget ends any run.
    fn step_tile(
        &mut self,
        counts: &mut Counts,
        step: impl FnOnce(&mut Tile) -> Result<(), Exception>,
    ) -> Result<(), Exception> {
        let quantum = self.quantum;
        self.with_tile(|tile| {
            step(tile)?;
            counts.instructions += 1;
            counts.packets += 1;
            tile.time += 1;
            tile.schedule(quantum);
            Ok(())
        })
    }
}

impl Processor for XCore {
    fn description(&self) -> &'static Description {
        &registers::DESCRIPTION
    }

    fn run(&mut self, memory: &mut Memory, budget: u64, counts: &mut Counts) -> Exit {
        let end = counts.instructions.saturating_add(budget);
        while counts.instructions < end {
            if self.tile.is_deadlocked() {
                return Exit::Exception(Exception::Deadlock);
            }
            if let Err(exception) = self.run_thread(memory, end - counts.instructions, counts) {
                return Exit::Exception(exception);
            }
        }
        Exit::Budget
    }

    fn turns(&self) -> &Turns {
        &self.interpreter.turns
    }

    fn turns_mut(&mut self) -> &mut Turns {
        &mut self.interpreter.turns
    }

    fn pc(&self) -> u32 {
        self.interpreter.pc
    }

    /// The thread goes on from there, even if it was waiting.
    fn set_pc(&mut self, pc: u32) {
        self.interpreter.pc = pc;
        self.interpreter.set_register(ORIGIN, pc);
        self.tile.resume();
    }

    fn register(&self, index: usize) -> u128 {
        if index == PC { self.pc() } else { self.interpreter.register(index) }.into()
    }

    fn set_register(&mut self, index: usize, value: u128) {
        match index {
            PC => self.set_pc(value as u32),
            _ => self.interpreter.set_register(index, value as u32 & registers::writable_bits(index)),
        }
    }

    fn thread(&self) -> usize {
        self.tile.current
    }

    fn register_of(&self, thread: usize, index: usize) -> u128 {
        if thread == self.thread() {
            self.register(index)
        } else {
            self.tile.register_of(thread, index).into()
        }
    }

    fn set_quantum(&mut self, instructions: NonZeroU32) {
        self.quantum = instructions;
        self.tile.shorten_turn(instructions);
    }

    fn explain(&self, exception: Exception) -> String {
        match (exception, exceptions::Kind::of(exception)) {
            (Exception::Deadlock, _) => format!("{exception}: {}", self.tile.describe_waits()),
            (_, Some((kind, _))) => exceptions::explain(kind, exception, self.thread()),
            (_, None) => exception.to_string(),
        }
    }

    fn disassemble(&self, bytes: &[u8], address: u32) -> (String, u32) {
        match (Instruction::decode(bytes), bytes.first_chunk()) {
            (Ok((instruction, size)), _) => (instruction.display_at(address).to_string(), size),
            (Err(_), Some(&half)) => {
                (format!(".short {:#06x}", u16::from_le_bytes(half)), HALFWORD_BYTES as u32)
            }
            (Err(_), None) => (format!(".byte {:#04x}", bytes[0]), 1),
        }
    }

    fn save(&self) -> Box<State> {
        let mut tile = Box::new(self.tile.clone());
        *tile.registers() = registers::gather(&self.interpreter);
        tile
    }

    fn restore(&mut self, state: &State) {
        let saved: &Tile = state.downcast_ref().expect("the state is an XCore's");
        self.with_tile(|tile| tile.clone_from(saved));
        self.tile.shorten_turn(self.quantum);
    }
}
