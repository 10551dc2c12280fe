//! Runs the instructions that need only the registers and the local store.
//!
//! The loop over decoded code has the meanings inlined, and is compiled for more than one kind of host. It calls
//! nothing but for unusual floats, and pauses for whatever else is not quick.

mod code;
mod constants;
mod host;
mod step;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};
use sedge_isa::spu::{INSTRUCTION_BYTES, Interrupts, QUADWORD_BYTES};

pub use self::code::{Code, fetch};
use self::code::{Placed, UNDECODED};
pub use self::constants::Constants;
pub(super) use self::host::Host;
use self::step::{Leaving, Next, Step};
use super::float::{Routine, Status};
use super::instruction_address;
use super::meanings::perform;
use crate::memory::Memory;

/// The part of the state that nearly every instruction uses.
#[derive(Clone)]
#[repr(C, align(16))]
pub struct Core {
    /// Each is a `u128` as the host stores it. A byte can index them without a check.
    pub registers: [[u8; QUADWORD_BYTES]; 1 << u8::BITS],
    pub status: Status,
    pub pc: u32,
    /// Where the code and data end, if the stack is to be kept off them. Otherwise it is the least number.
    pub stack_floor: i32,
}

/// Why [`Core::run`] returned. The program counter is at what has not run.
#[derive(Clone, Copy)]
pub enum Pause {
    /// The budget is spent, or the next instruction is yet to be decoded.
    Stale,
    /// A branch has been taken, which asks for this. It may be no change.
    Interrupts(Interrupts),
    /// An access to this address is not quick. Only such a store can change code.
    Load(u32),
    Store(u32),
    Halt,
    StackOverflow,
    System,
}

/// Evaluates an expression with the best vectors that the host has. Anything wider than AVX2 would only be
/// another copy of the code.
macro_rules! with_simd {
    ($simd:ident => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        if let Some($simd) = Level::new().as_avx2() {
            return $simd.vectorize(
                #[inline(always)]
                || $body,
            );
        }
        dispatch!(Level::baseline(), $simd => $body)
    }};
}

impl Default for Core {
    fn default() -> Core {
        Core { registers: [[0; _]; _], status: Status::default(), pc: 0, stack_floor: i32::MIN }
    }
}

impl Core {
    pub fn register(&self, number: u8) -> u128 {
        u128::from_ne_bytes(self.registers[usize::from(number)])
    }

    pub fn set_register(&mut self, number: u8, value: u128) {
        self.registers[usize::from(number)] = value.to_ne_bytes();
    }

    /// Runs no more instructions than the budget, and takes those that it ran from it. Once it has run as many as
    /// its patience, it also pauses at a taken branch.
    pub(super) fn run(&mut self, code: &Code, memory: &mut Memory, budget: &mut u64, patience: u64) -> Pause {
        match self.run_on_host(&code.0, memory, budget, patience) {
            Pause::System if code.at(self.pc) == UNDECODED => Pause::Stale,
            pause => pause,
        }
    }

    /// Replaces the first operand by a routine's result, and raises its flags.
    pub fn compute_float(&mut self, routine: Routine, operands: &mut [[u8; QUADWORD_BYTES]; 3]) {
        with_simd!(simd => {
            let load = |bytes| u8x16::load_array_ref(simd, bytes);
            let vectors = [load(&operands[0]), load(&operands[1]), load(&operands[2])];
            self.status.apply(routine, vectors).store_array(&mut operands[0]);
        })
    }

    fn run_on_host(
        &mut self,
        code: &[Placed],
        memory: &mut Memory,
        budget: &mut u64,
        patience: u64,
    ) -> Pause {
        with_simd!(simd => self.run_on(Host(simd), code, memory, budget, patience))
    }

    #[inline(always)]
    fn run_on<S: Simd>(
        &mut self,
        host: Host<S>,
        code: &[Placed],
        memory: &mut Memory,
        budget: &mut u64,
        patience: u64,
    ) -> Pause {
        let mut leaving = Leaving { target: self.pc, pause: Pause::Stale };
        let mut left = usize::try_from(*budget).unwrap_or(usize::MAX);
        let allowed = left;
        let left_at_pause = allowed.saturating_sub(usize::try_from(patience).unwrap_or(usize::MAX));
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
                        if placed.instruction.interrupts == Interrupts::Unchanged && left > left_at_pause {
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
