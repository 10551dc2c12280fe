//! Runs the processor, serves its system calls, and says why it stopped.

use super::Emulator;
use crate::linux::Served;
use crate::memory::FaultKind;
use crate::platform::System;
use crate::processor::{Exception, Exit};

/// Why a run ended. The program counter is at the packet that runs next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Budget,
    Breakpoint,
    /// A hook asked for it.
    Hook,
    Exited(i32),
    /// The program sent itself this signal, as `abort` does.
    Signalled(u32),
    /// The program has stopped with a code of its own, and can go on.
    Paused(u16),
    Exception(Exception),
}

impl Emulator {
    /// Runs whole packets until the budget of instructions is spent, and leaves what is left of it.
    /// A system call or a DMA that does much work spends more than its one instruction.
    pub fn run(&mut self, budget: &mut u64) -> Stop {
        self.run_slice(budget, u64::MAX)
    }

    /// The same, but it also ends once so much has been spent.
    pub fn run_slice(&mut self, budget: &mut u64, slice: u64) -> Stop {
        let kept = budget.saturating_sub(slice);
        self.guard_data();
        let mut stop = self.ending;
        while stop.is_none() && *budget > kept {
            stop = if self.probes.is_empty() {
                self.run_freely(*budget - kept, budget)
            } else {
                self.step_observed(budget)
            };
        }
        self.probes.flush_trace();
        stop.unwrap_or(Stop::Budget)
    }

    /// Lets the next run start even if there is a breakpoint where the processor stands.
    pub fn pass_breakpoint(&mut self) {
        self.probes.pass_breakpoint(self.pc());
    }

    /// Ends the program, as if it had made the system call.
    pub fn end(&mut self, ending: Stop) -> Stop {
        *self.ending.insert(ending)
    }

    fn run_freely(&mut self, instructions: u64, budget: &mut u64) -> Option<Stop> {
        self.probes.forget_position();
        let exit = self.execute(instructions, budget);
        self.attend(exit, budget)
    }

    pub(super) fn execute(&mut self, instructions: u64, budget: &mut u64) -> Exit {
        let before = self.counts.instructions;
        let exit = self.processor.run(&mut self.memory, instructions, &mut self.counts);
        *budget = budget.saturating_sub(self.counts.instructions - before);
        exit
    }

    /// Does what the processor returned for.
    pub(super) fn attend(&mut self, exit: Exit, budget: &mut u64) -> Option<Stop> {
        match exit {
            Exit::Budget => None,
            Exit::Worked(cost) => {
                *budget = budget.saturating_sub(cost);
                None
            }
            Exit::Exception(exception @ Exception::Memory(fault))
                if self.platform.system == System::Xmos && fault.kind == FaultKind::Protected =>
            {
                self.serve_simulator_call(exception, budget)
            }
            Exit::Exception(exception) => Some(Stop::Exception(exception)),
            Exit::SystemCall if self.platform.system == System::Cell => self.serve_stop(budget),
            Exit::SystemCall => self.system_call(budget),
        }
    }

    fn system_call(&mut self, budget: &mut u64) -> Option<Stop> {
        let register = self.description().system_call_number.expect("the processor makes system calls");
        let arguments = std::array::from_fn(|index| self.argument(index));
        match self.linux.serve(&mut self.memory, self.processor.word(register), arguments) {
            Served::Returned { result, cost } => {
                self.set_argument(0, result);
                *budget = budget.saturating_sub(cost);
                None
            }
            Served::Exited(status) => Some(self.end(Stop::Exited(status))),
            Served::Signalled(signal) => Some(self.end(Stop::Signalled(signal))),
        }
    }
}
