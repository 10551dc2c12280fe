//! Runs the instructions that need only the registers and the local store.
//!
//! The loop over decoded code has the meanings inlined, and is compiled for more than one kind of host. It calls
//! nothing but for unusual floats, and pauses for whatever else is not quick.

mod code;
mod host;
mod step;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use sedge_isa::spu::{INSTRUCTION_BYTES, Interrupts, QUADWORD_BYTES};

pub use self::code::Code;
use self::code::{Placed, UNDECODED};
use self::host::Host;
use self::step::{Leaving, Next, Step};
use super::float::Status;
use super::instruction_address;
use super::meanings::perform;
use crate::memory::Memory;

/// The part of the state that nearly every instruction uses.
#[derive(Clone)]
#[repr(C, align(16))]
pub struct Core {
    /// Each is a `u128` as the host stores it. A byte can index them without a check.
    registers: [[u8; QUADWORD_BYTES]; 1 << u8::BITS],
    pub status: Status,
    pub pc: u32,
    /// Where the code and data end, if the stack is to be kept off them.
    pub stack_floor: Option<u32>,
}

/// Why [`Core::run`] returned. The program counter is at what has not run.
#[derive(Clone, Copy)]
pub enum Pause {
    /// The budget is spent, or the next instruction is yet to be decoded.
    Stale,
    /// A branch has been taken, which asks for this.
    Interrupts(Interrupts),
    /// An access to this address is not quick. Only such a store can change code.
    Load(u32),
    Store(u32),
    Halt,
    StackOverflow,
    System,
}

impl Default for Core {
    fn default() -> Core {
        Core { registers: [[0; _]; _], status: Status::default(), pc: 0, stack_floor: None }
    }
}

impl Core {
    pub fn register(&self, number: u8) -> u128 {
        u128::from_ne_bytes(self.registers[usize::from(number)])
    }

    pub fn set_register(&mut self, number: u8, value: u128) {
        self.registers[usize::from(number)] = value.to_ne_bytes();
    }

    /// Runs no more instructions than the budget, and takes those that it ran from it.
    pub fn run(&mut self, code: &Code, memory: &mut Memory, budget: &mut u64) -> Pause {
        match self.run_on_host(&code.0, memory, budget) {
            Pause::System if code.at(self.pc) == UNDECODED => Pause::Stale,
            pause => pause,
        }
    }

    fn run_on_host(&mut self, code: &[Placed], memory: &mut Memory, budget: &mut u64) -> Pause {
        // Anything wider than AVX2 would only be another copy of the loop.
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = Level::new().as_avx2() {
            return simd.vectorize(
                #[inline(always)]
                || self.run_on(Host(simd), code, memory, budget),
            );
        }
        dispatch!(Level::baseline(), simd => self.run_on(Host(simd), code, memory, budget))
    }

    #[inline(always)]
    fn run_on<S: Simd>(
        &mut self,
        host: Host<S>,
        code: &[Placed],
        memory: &mut Memory,
        budget: &mut u64,
    ) -> Pause {
        let mut leaving = Leaving { target: self.pc, pause: Pause::Stale };
        let mut left = usize::try_from(*budget).unwrap_or(usize::MAX);
        let allowed = left;
        let end = 'run: loop {
            // Until the next taken branch, one bound serves for the code and the budget.
            let start = instruction_address(leaving.target) as usize / INSTRUCTION_BYTES;
            let Some(ahead) = code.get(start..) else { break start };
            let reach = &ahead[..left.min(ahead.len())];
            for placed in reach {
                let step = &mut Step { host, core: self, memory, placed, leaving: &mut leaving };
                let index = || placed.address as usize / INSTRUCTION_BYTES;
                match perform(step, &placed.instruction) {
                    Next::Following => {}
                    Next::Paused => {
                        left -= index() - start;
                        break 'run index();
                    }
                    Next::Target => {
                        left -= index() + 1 - start;
                        if placed.instruction.interrupts == Interrupts::Unchanged {
                            continue 'run;
                        }
                        leaving.pause = Pause::Interrupts(placed.instruction.interrupts);
                        break 'run leaving.target as usize / INSTRUCTION_BYTES;
                    }
                }
            }
            left -= reach.len();
            break start + reach.len();
        };
        self.pc = instruction_address((end * INSTRUCTION_BYTES) as u32);
        *budget -= (allowed - left) as u64;
        leaving.pause
    }
}
