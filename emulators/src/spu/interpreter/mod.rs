//! Runs the instructions that need only the registers and the local store.
//!
//! Each word is decoded when it is first reached, into a table that has a place for every word up to there.
//! The loop over that table has the meanings inlined, and is compiled for more than one kind of host.

mod host;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};
use sedge_isa::spu::{INSTRUCTION_BYTES, Instruction, Interrupts, QUADWORD_BYTES, decode};

use self::host::Host;
use super::float::{Routine, Status};
use super::meanings::{Effect, Vectors, Words, meaning};
use super::{following, instruction_address, quadword_address};
use crate::memory::Memory;
use crate::processor::Exception;

/// The part of the state that nearly every instruction uses.
#[derive(Clone)]
#[repr(C, align(16))]
pub struct Core {
    /// Each is a `u128` as the host stores it. A byte can index them without a check.
    registers: [[u8; QUADWORD_BYTES]; 1 << u8::BITS],
    pub pc: u32,
    pub status: Status,
}

/// The instructions that have been decoded, by address.
#[derive(Default)]
pub struct Code(Vec<Option<Instruction>>);

/// Why [`Core::run`] returned. The program counter is at what has not run.
pub enum Pause {
    /// The budget is spent, or the next instruction is yet to be decoded.
    Stale,
    /// A branch has been taken, which asks for this.
    Interrupts(Interrupts),
    System(Instruction),
    Exception(Exception),
}

/// What runs after an instruction.
enum Next {
    Following,
    /// The same, after a store that may have changed code.
    FollowingAfresh,
    Target(u32),
    /// The instruction itself has not run.
    Refused(Pause),
}

impl Code {
    /// Forgets what has changed, and decodes the instruction at an address if need be.
    pub fn prepare(&mut self, memory: &mut Memory, address: u32) -> Result<(), Exception> {
        if let Some(changed) = memory.take_changed_code() {
            let end = (changed.end as usize).div_ceil(INSTRUCTION_BYTES).min(self.0.len());
            self.0[(changed.start as usize / INSTRUCTION_BYTES).min(end)..end].fill(None);
        }
        let index = address as usize / INSTRUCTION_BYTES;
        if !matches!(self.0.get(index), Some(Some(_))) {
            let word = u32::from_be_bytes(memory.fetch(address)?);
            let instruction =
                decode(word).ok_or(Exception::Illegal("the word is no instruction of the SPU"))?;
            self.0.resize(self.0.len().max(index + 1), None);
            self.0[index] = Some(instruction);
        }
        Ok(())
    }

    /// Code that holds one instruction, at address 0.
    pub fn of(instruction: Instruction) -> Code {
        Code(vec![Some(instruction)])
    }
}

impl Default for Core {
    fn default() -> Core {
        Core { registers: [[0; _]; _], pc: 0, status: Status::default() }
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
        // Anything wider than AVX2 would only be another copy of the loop.
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = Level::new().as_avx2() {
            return simd.vectorize(
                #[inline(always)]
                || self.run_on(Host(simd), &code.0, memory, budget),
            );
        }
        dispatch!(Level::baseline(), simd => self.run_on(Host(simd), &code.0, memory, budget))
    }

    #[inline(always)]
    fn run_on<S: Simd>(
        &mut self,
        host: Host<S>,
        code: &[Option<Instruction>],
        memory: &mut Memory,
        budget: &mut u64,
    ) -> Pause {
        let (mut index, mut left) = (self.pc as usize / INSTRUCTION_BYTES, *budget);
        let pause = loop {
            let (1.., Some(Some(instruction))) = (left, code.get(index)) else { break Pause::Stale };
            let address = (index * INSTRUCTION_BYTES) as u32;
            match self.execute(host, instruction, address, memory) {
                Next::Following => (index, left) = (index + 1, left - 1),
                Next::Target(target) => {
                    (index, left) = (instruction_address(target) as usize / INSTRUCTION_BYTES, left - 1);
                    if instruction.interrupts != Interrupts::Unchanged {
                        break Pause::Interrupts(instruction.interrupts);
                    }
                }
                Next::FollowingAfresh => {
                    (index, left) = (index + 1, left - 1);
                    break Pause::Stale;
                }
                Next::Refused(pause) => break pause,
            }
        };
        (self.pc, *budget) = (instruction_address((index * INSTRUCTION_BYTES) as u32), left);
        pause
    }

    #[inline(always)]
    fn execute<S: Simd>(
        &mut self,
        host: Host<S>,
        instruction: &Instruction,
        address: u32,
        memory: &mut Memory,
    ) -> Next {
        let &Instruction { rt, ra, rb, rc, .. } = instruction;
        let operands = [self.read(host, ra), self.read(host, rb), self.read(host, rc), self.read(host, rt)];
        match meaning(instruction, address, operands) {
            Effect::Nothing => {}
            Effect::Write(value) => self.write(rt, value.quadword),
            Effect::Float(routine, [a, b, c]) => {
                let result = self.float(host, routine, [a.quadword, b.quadword, c.quadword]);
                self.write(rt, result);
            }
            Effect::Load(from) => match memory.load(quadword_address(from.number())) {
                Ok(bytes) => self.write(rt, host.reorder(bytes.simd_into(host.0))),
                Err(fault) => return Next::Refused(Pause::Exception(fault.into())),
            },
            Effect::Store(to) => {
                let (to, bytes) =
                    (quadword_address(to.number()), *host.reorder(self.read(host, rt).quadword));
                if !memory.store_quickly(to, bytes) {
                    return match memory.store(to, bytes) {
                        Ok(()) => Next::FollowingAfresh,
                        Err(fault) => Next::Refused(Pause::Exception(fault.into())),
                    };
                }
            }
            Effect::Jump(target) => return Next::Target(target.number()),
            Effect::JumpIf { guard, target } if guard.number() != 0 => return Next::Target(target.number()),
            Effect::Call(target) => {
                self.write(rt, host.scalar(following(address)));
                return Next::Target(target.number());
            }
            Effect::HaltIf(guard) if guard.number() != 0 => {
                return Next::Refused(Pause::Exception(Exception::Halt));
            }
            Effect::JumpIf { .. } | Effect::HaltIf(_) => {}
            Effect::System => return Next::Refused(Pause::System(*instruction)),
        }
        Next::Following
    }

    #[inline(always)]
    fn float<S: Simd>(&mut self, host: Host<S>, routine: Routine, [a, b, c]: [u8x16<S>; 3]) -> u8x16<S> {
        if routine == Routine::Single
            && let Some(result) = host.multiply_add([a, b, c])
        {
            return result;
        }
        let operands = [u128::from_ne_bytes(*a), u128::from_ne_bytes(*b), u128::from_ne_bytes(*c)];
        host.constant(self.status.apply(routine, operands))
    }

    #[inline(always)]
    fn read<S: Simd>(&self, host: Host<S>, number: u8) -> Words<Host<S>> {
        Words { vectors: host, quadword: self.registers[usize::from(number)].simd_into(host.0) }
    }

    #[inline(always)]
    fn write<S: Simd>(&mut self, number: u8, value: u8x16<S>) {
        self.registers[usize::from(number)] = *value;
    }
}
