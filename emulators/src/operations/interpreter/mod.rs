//! Runs any instruction set whose meanings are written in [`Operations`].
//!
//! Code is decoded a block at a time, as far as the first packet that may jump. Each packet's meaning is
//! recorded as a small graph, simplified, and scheduled as *steps* over one array of slots, which holds the
//! registers and some temporaries. Whatever depends only on the instruction is settled by then, so
//! `r0 = memw(r1+#8)` is one step, and a packet costs nothing but its instructions.
//!
//! A block is charged to the budget when it is entered, and a fault gives back what did not run. When the
//! budget is nearly spent, blocks of one packet are used instead, so that a run stops exactly.

mod code;
mod execute;
mod graph;
mod schedule;
mod simplify;
mod step;

use self::code::{Code, MAX_BLOCK_INSTRUCTIONS, Reach};
use self::execute::{Meter, Outcome};
use self::step::Slots;
use super::Operations;
use crate::memory::Memory;
use crate::processor::{Counts, Exception, Exit};

pub const MAX_REGISTERS: usize = 512;

/// The size of a packet whose meaning has been given.
#[derive(Clone, Copy, Debug)]
pub struct Described {
    pub bytes: u32,
    /// At least one.
    pub instructions: u16,
}

/// Fetches the packet at an address and gives its meaning, or fails before it has given any.
type Describe<'a> = &'a dyn Fn(&mut Memory, u32, &dyn Operations) -> Result<Described, Exception>;

/// A guest's registers, which start as zeros, and the code that has been decoded for it.
#[derive(Default)]
pub struct Interpreter {
    pub pc: u32,
    slots: Slots,
    code: Code,
}

impl Interpreter {
    pub fn register(&self, register: usize) -> u32 {
        self.slots.registers()[register] as u32
    }

    pub fn set_register(&mut self, register: usize, word: u32) {
        self.slots.registers_mut()[register] = (word as i32).into();
    }

    /// Does as [`Processor::run`](crate::Processor::run) says.
    pub fn run(&mut self, describe: Describe, memory: &mut Memory, budget: u64, counts: &mut Counts) -> Exit {
        let mut meter = Meter { budget, counts: Counts::default() };
        let exit = self.run_blocks(describe, memory, &mut meter).unwrap_or_else(Exit::Exception);
        counts.instructions += meter.counts.instructions;
        counts.packets += meter.counts.packets;
        exit
    }

    fn run_blocks(
        &mut self,
        describe: Describe,
        memory: &mut Memory,
        meter: &mut Meter,
    ) -> Result<Exit, Exception> {
        while meter.counts.instructions < meter.budget {
            if memory.take_changed_code().is_some() {
                self.code.clear();
            }
            let has_room = meter.budget - meter.counts.instructions >= MAX_BLOCK_INSTRUCTIONS.into();
            let reach = if has_room { Reach::Branch } else { Reach::Packet };
            let block = self.code.block(describe, memory, self.pc, reach)?;
            match execute::run(&self.code, block, &mut self.slots, memory, meter) {
                Outcome::Jump(target) => self.pc = target,
                Outcome::SystemCall(next) => {
                    self.pc = next;
                    return Ok(Exit::SystemCall);
                }
                Outcome::Exception { step, exception } => {
                    let site = self.code.site(step);
                    self.pc = site.address;
                    meter.counts.instructions -= u64::from(site.instructions_left);
                    meter.counts.packets -= u64::from(site.packets_left);
                    return Err(exception);
                }
            }
        }
        Ok(Exit::Budget)
    }
}
