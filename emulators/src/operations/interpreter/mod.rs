//! Runs any instruction set whose meanings are written in [`Operations`].
//!
//! Code is decoded a block at a time. Each packet's meaning is recorded as a small graph, simplified, and
//! scheduled as *steps* over one array of slots, which holds the registers and some temporaries. Each step
//! then gets a handler that is specialised for it. Whatever depends only on the instruction is settled by
//! then, so `r0 = memw(r1+#8)` is one step, and a packet costs nothing but its instructions.
//!
//! What has run is counted when a block is left. When the budget is nearly spent, blocks of one packet are
//! used instead, so that a run stops exactly.

mod code;
mod schedule;
mod step;
mod threaded;

use std::mem;

use self::code::{Code, MAX_BLOCK_INSTRUCTIONS, Reach};
use self::step::Slot;
use self::threaded::{Run, Slots, Stop};
use super::Operations;
use crate::memory::Memory;
use crate::processor::{Counts, Exception, Exit};
use crate::translation::{Core, Turns};

pub const MAX_REGISTERS: usize = Slot::ZERO.0 as usize;

/// The size of a packet whose meaning has been given.
#[derive(Clone, Copy, Debug)]
pub struct Described {
    pub bytes: u32,
    /// At least one, and only a few.
    pub instructions: u8,
}

/// Fetches the packet at an address and gives its meaning, or fails before it has given any.
pub type Describe<'a> = &'a dyn Fn(&mut Memory, u32, &dyn Operations) -> Result<Described, Exception>;

/// A guest's registers, which start as zeros, and the code that has been decoded for it.
pub struct Interpreter {
    pub pc: u32,
    pub turns: Turns,
    slots: Box<Slots>,
    code: Code,
}

impl Default for Interpreter {
    fn default() -> Interpreter {
        Interpreter { pc: 0, turns: Turns::default(), slots: Box::new([0; _]), code: Code::default() }
    }
}

impl Interpreter {
    pub fn register(&self, register: usize) -> u32 {
        self.slots[..MAX_REGISTERS][register] as u32
    }

    pub fn set_register(&mut self, register: usize, word: u32) {
        self.slots[..MAX_REGISTERS][register] = (word as i32).into();
    }

    /// Does as [`Processor::run`](crate::Processor::run) says.
    pub fn run(&mut self, describe: Describe, memory: &mut Memory, budget: u64, counts: &mut Counts) -> Exit {
        let end = counts.instructions.saturating_add(budget);
        let last_block_start = end.saturating_sub(MAX_BLOCK_INSTRUCTIONS.into());
        let mut changes_code = false;
        while counts.instructions < end {
            if let Some(changed) = memory.take_changed_code() {
                self.code.clear();
                self.turns.forget(&changed);
            }
            let (start, is_alone) = (counts.instructions, mem::take(&mut changes_code));
            if !is_alone && self.turns.is_due(end - start) {
                let registers = self.slots.first_chunk_mut().expect("the registers are slots");
                let core = Core::Words { pc: &mut self.pc, registers, describe };
                *counts += self.turns.give(core, memory, end - start);
                continue;
            }
            let (reach, limit) = match is_alone || start >= last_block_start {
                true => (Reach::Packet, start),
                false => (Reach::Block, last_block_start.min(start.saturating_add(self.turns.patience()))),
            };
            let first_step = match self.code.find(describe, memory, self.pc, reach) {
                Ok(first_step) => first_step,
                Err(exception) => return Exit::Exception(exception),
            };
            let stop = self.run_blocks(first_step, reach, memory, limit, counts);
            self.turns.count_interpreted(counts.instructions - start);
            match stop {
                None => {}
                Some(Stop::SystemCall) => return Exit::SystemCall,
                Some(Stop::Exception { exception, steps_left }) => {
                    self.pc = self.code.unwind(steps_left, &mut self.slots, counts);
                    return Exit::Exception(exception);
                }
                Some(Stop::WouldChangeCode { steps_left }) => {
                    self.pc = self.code.unwind(steps_left, &mut self.slots, counts);
                    changes_code = true;
                }
            }
        }
        Exit::Budget
    }

    /// Runs a block, and goes on for as long as the next is at hand and would start below the limit.
    #[inline(never)]
    fn run_blocks(
        &mut self,
        first: usize,
        reach: Reach,
        memory: &mut Memory,
        limit: u64,
        counts: &mut Counts,
    ) -> Option<Stop> {
        let Interpreter { pc, slots, code, .. } = self;
        let (threads, slots) = (&code.threads.steps[..], &mut **slots);
        let may_change_code = reach == Reach::Packet;
        let mut run = Run { details: &code.threads.details, counts: *counts, may_change_code, stop: None };
        let mut first = first;
        *pc = loop {
            let target = threaded::run(&threads[first..], slots, memory, &mut run);
            let may_go_on = run.stop.is_none() && run.counts.instructions < limit;
            match code.recent(target) {
                Some(next) if may_go_on => first = next,
                _ => break target,
            }
        };
        *counts = run.counts;
        run.stop
    }
}
