//! One Synergistic Processor Unit of the Cell Broadband Engine, with its channels and its DMA engine.
//!
//! The local store is the first 256 KiB of the [`Memory`], and every address wraps to it. Where all of that is
//! mapped nothing faults, as on the hardware. A store or a DMA that changes code takes effect at once.
//!
//! The interpreter runs what needs only the registers and the local store. The few other instructions leave it,
//! and are served here.

mod channels;
mod evaluate;
mod float;
mod interpreter;
pub mod meanings;
mod registers;

use sedge_isa::spu::{
    INSTRUCTION_BYTES, Instruction, Interrupts, LOCAL_STORE_BYTES, Opcode, QUADWORD_BYTES, decode,
};

use self::channels::{Channels, Storage};
pub use self::channels::{DMA_ERROR, INSTRUCTIONS_PER_TICK, Signal};
pub use self::evaluate::evaluate;
pub use self::float::Routine;
use self::float::Status;
use self::interpreter::{Code, Pause};
pub use self::interpreter::{Constants, Core, fetch};
pub use self::registers::{FPSCR, PC};
use self::registers::{preferred, scalar};
use crate::memory::Memory;
use crate::processor::{Counts, Description, Exception, Exit, Processor, State};
use crate::translation::{self, Turns};

const INTERRUPT_HANDLER: u32 = 0;
/// The code of `stopd`.
const DEBUGGING_STOP: u32 = 0x3fff;

/// A `stop` ends a run as an [`Exit::SystemCall`].
#[derive(Default)]
pub struct Spu {
    /// What DMA reaches, from effective address 0. It is the user's, and no part of what is saved.
    pub main_memory: Vec<u8>,
    core: Core,
    channels: Channels,
    stop_code: u32,
    code: Code,
    turns: Turns,
}

struct Saved {
    core: Core,
    channels: Channels,
    stop_code: u32,
}

#[inline]
pub fn instruction_address(address: u32) -> u32 {
    address & (LOCAL_STORE_BYTES - INSTRUCTION_BYTES as u32)
}

#[inline]
pub fn quadword_address(address: u32) -> u32 {
    address & (LOCAL_STORE_BYTES - QUADWORD_BYTES as u32)
}

#[inline]
pub fn following(address: u32) -> u32 {
    instruction_address(address + INSTRUCTION_BYTES as u32)
}

/// What the rest of the machine can do.
impl Spu {
    /// That of the last `stop`.
    pub fn stop_code(&self) -> u32 {
        self.stop_code
    }

    /// Makes it an exception for a stack that is above an address to grow down to it. The hardware has no such check.
    pub fn set_stack_floor(&mut self, address: u32) {
        self.core.stack_floor = address.cast_signed();
    }

    /// Sends a word to `SPU_RdInMbox`, and returns whether there was room for it.
    pub fn write_mailbox(&mut self, word: u32) -> bool {
        self.channels.write_mailbox(word)
    }

    /// Takes what was written to `SPU_WrOutMbox`.
    pub fn read_mailbox(&mut self) -> Option<u32> {
        self.channels.read_mailbox()
    }

    /// Takes what was written to `SPU_WrOutIntrMbox`.
    pub fn read_interrupt_mailbox(&mut self) -> Option<u32> {
        self.channels.read_interrupt_mailbox()
    }

    pub fn signal(&mut self, signal: Signal, bits: u32) {
        self.channels.signal(signal, bits);
    }

    /// Chooses whether a signal is or-ed into one that has not been read, or replaces it as at first.
    pub fn set_signal_accumulates(&mut self, signal: Signal, accumulates: bool) {
        self.channels.set_signal_accumulates(signal, accumulates);
    }
}

impl Spu {
    /// Runs until the interpreter pauses, and does what it paused for. Gives the exit of a `stop` or a DMA.
    fn advance(&mut self, memory: &mut Memory, budget: &mut u64) -> Result<Option<Exit>, Exception> {
        if let Some(changed) = memory.take_changed_code() {
            self.code.forget(&changed);
            self.turns.forget(&changed);
        }
        let allowed = (*budget).min(self.channels.events.instructions_to_timer());
        if self.turns.is_due(allowed) {
            let executed = self.turns.give(translation::Core::Spu(&mut self.core), memory, allowed);
            self.spend(executed.instructions, budget);
            self.take_interrupt();
            return Ok(None);
        }
        self.code.prepare(memory, self.core.pc)?;
        let mut left = allowed;
        let pause = self.core.run(&self.code, memory, &mut left, self.turns.patience());
        self.turns.count_interpreted(allowed - left);
        self.spend(allowed - left, budget);
        match pause {
            Pause::Stale => {}
            Pause::Interrupts(change) => self.change_interrupts(change),
            Pause::Halt => return Err(Exception::Halt),
            Pause::StackOverflow => return Err(Exception::StackOverflow),
            Pause::Load(address) => {
                let value = u128::from_be_bytes(memory.load(address)?);
                self.core.set_register(self.code.at(self.core.pc).rt, value);
                self.retire(following(self.core.pc), budget);
            }
            Pause::Store(address) => {
                memory.store(address, self.core.register(self.code.at(self.core.pc).rt).to_be_bytes())?;
                self.retire(following(self.core.pc), budget);
            }
            Pause::System => {
                let instruction = self.code.at(self.core.pc);
                let (next, exit) = self.serve(instruction, memory)?;
                self.retire(next, budget);
                if exit.is_some() {
                    return Ok(exit);
                }
            }
        }
        self.take_interrupt();
        Ok(None)
    }

    fn retire(&mut self, next: u32, budget: &mut u64) {
        self.core.pc = next;
        self.spend(1, budget);
    }

    fn spend(&mut self, instructions: u64, budget: &mut u64) {
        *budget -= instructions;
        self.channels.events.pass_time(instructions);
    }

    /// Runs an instruction that the interpreter does not, and gives the address of the next, and any exit.
    fn serve(
        &mut self,
        instruction: Instruction,
        memory: &mut Memory,
    ) -> Result<(u32, Option<Exit>), Exception> {
        let Instruction { opcode, rt, ra, immediate, interrupts, .. } = instruction;
        let (core, channels, channel) = (&mut self.core, &mut self.channels, immediate as u32);
        let (next, mut target, mut exit) = (following(core.pc), None, None);
        match opcode {
            Opcode::Stop => (self.stop_code, exit) = (immediate as u32, Some(Exit::SystemCall)),
            Opcode::Stopd => (self.stop_code, exit) = (DEBUGGING_STOP, Some(Exit::SystemCall)),
            Opcode::Fscrrd => core.set_register(rt, core.status.to_bits()),
            Opcode::Fscrwr => core.status = Status::from_bits(core.register(ra)),
            Opcode::Rchcnt => core.set_register(rt, scalar(channels.count(channel))),
            Opcode::Rdch => core.set_register(rt, scalar(channels.read(channel)?)),
            Opcode::Wrch => {
                let storage = &mut Storage { local: memory, main: &mut self.main_memory, cost: 0 };
                channels.write(channel, preferred(core.register(rt)), storage)?;
                exit = (storage.cost > 0).then_some(Exit::Worked(storage.cost));
            }
            Opcode::Iret => target = Some(channels.return_address),
            Opcode::Bisled => {
                target = channels.events.has_news().then(|| preferred(core.register(ra)));
                core.set_register(rt, scalar(next));
            }
            _ => return Err(Exception::Illegal("only the PowerXCell compares doubles")),
        }
        if target.is_some() {
            self.change_interrupts(interrupts);
        }
        Ok((target.map_or(next, instruction_address), exit))
    }

    fn change_interrupts(&mut self, change: Interrupts) {
        if change != Interrupts::Unchanged {
            self.channels.takes_interrupts = change == Interrupts::Enable;
        }
    }

    fn take_interrupt(&mut self) {
        if self.channels.takes_interrupts && self.channels.events.has_news() {
            self.channels.takes_interrupts = false;
            self.channels.return_address = self.core.pc;
            self.core.pc = INTERRUPT_HANDLER;
        }
    }
}

impl Processor for Spu {
    fn description(&self) -> &'static Description {
        &registers::DESCRIPTION
    }

    fn run(&mut self, memory: &mut Memory, budget: u64, counts: &mut Counts) -> Exit {
        // The user may have done anything since the last run.
        self.channels.check_reservation(&self.main_memory);
        self.take_interrupt();
        let (mut left, mut exit) = (budget, None);
        while exit.is_none() && left > 0 {
            exit =
                self.advance(memory, &mut left).unwrap_or_else(|exception| Some(Exit::Exception(exception)));
        }
        counts.instructions += budget - left;
        counts.packets += budget - left;
        exit.unwrap_or(Exit::Budget)
    }

    fn turns(&self) -> &Turns {
        &self.turns
    }

    fn turns_mut(&mut self) -> &mut Turns {
        &mut self.turns
    }

    fn pc(&self) -> u32 {
        self.core.pc
    }

    fn set_pc(&mut self, pc: u32) {
        self.core.pc = instruction_address(pc);
    }

    fn register(&self, index: usize) -> u128 {
        match index {
            PC => self.pc().into(),
            FPSCR => self.core.status.to_bits(),
            _ => self.core.register(index as u8),
        }
    }

    fn set_register(&mut self, index: usize, value: u128) {
        match index {
            PC => self.set_pc(value as u32),
            FPSCR => self.core.status = Status::from_bits(value),
            _ => self.core.set_register(index as u8, value),
        }
    }

    fn word(&self, index: usize) -> u32 {
        if index == PC { self.pc() } else { preferred(self.register(index)) }
    }

    /// The other three words stay as they are.
    fn set_word(&mut self, index: usize, value: u32) {
        match index {
            PC => self.set_pc(value),
            _ => self.set_register(index, self.register(index) & !scalar(u32::MAX) | scalar(value)),
        }
    }

    fn disassemble(&self, bytes: &[u8], address: u32) -> (String, u32) {
        let Some(word) = bytes.first_chunk().map(|&word| u32::from_be_bytes(word)) else {
            return (format!(".byte {:#04x}", bytes[0]), 1);
        };
        let text = match decode(word) {
            Some(instruction) => instruction.display_at(address).to_string(),
            None => format!(".long {word:#010x}"),
        };
        (text, INSTRUCTION_BYTES as u32)
    }

    fn save(&self) -> Box<State> {
        Box::new(Saved {
            core: self.core.clone(),
            channels: self.channels.clone(),
            stop_code: self.stop_code,
        })
    }

    fn restore(&mut self, state: &State) {
        let saved: &Saved = state.downcast_ref().expect("the state is an SPU's");
        self.core.clone_from(&saved.core);
        self.channels.clone_from(&saved.channels);
        self.stop_code = saved.stop_code;
    }
}
