//! Starts programs and functions, and runs them.

use std::ffi::OsStr;
use std::num::NonZero;

use sedge_emulators::{self as emulators, Emulator, linux};

use super::{Machine, Stop};
use crate::Error;
use crate::program::{bytes_of, c_strings};

/// Serves a compiled program's calls to the host. The program makes one by jumping to a *gate*, where there is
/// no code.
pub(crate) trait Host: Send + Sync {
    /// Does the call that the guest stands at, and takes its cost off the budget.
    fn serve(&mut self, emulator: &mut Emulator, gate: u32, budget: &mut u64) -> Result<(), Error>;

    fn duplicate(&self) -> Box<dyn Host>;
}

impl Machine {
    /// Stands at the entry point of the executable that was loaded, or at `_start`, with the stack that Linux
    /// gives a process. `argv` starts with the program's name, and the environment is empty.
    pub fn start(&mut self, argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<(), Error> {
        let entry =
            self.context.entry.ok_or_else(|| Error::invalid("nothing that is loaded defines `_start`"))?;
        linux::push_arguments(&mut self.emulator, &bytes_of(&c_strings(argv)?), entry.program_headers)
            .ok_or_else(|| Error::invalid("the arguments do not fit the stack"))?;
        self.context.caller_stack = None;
        self.emulator.jump(entry.address);
        Ok(())
    }

    /// Stands at the start of a function, with words in its argument registers. When it returns, the run ends with
    /// [`Stop::Returned`]. A function that was entered before and has not returned is abandoned.
    ///
    /// [`Engine`](crate::Engine) makes calls with other types.
    pub fn enter(&mut self, function: &str, arguments: &[u32]) -> Result<(), Error> {
        let (address, most) = (self.symbol(function)?, self.emulator.description().arguments.len());
        if arguments.len() > most {
            return Err(Error::invalid(format!("only {most} words can be passed in registers")));
        }
        for (index, &word) in arguments.iter().enumerate() {
            self.emulator.set_argument(index, word);
        }
        let stack_pointer = *self.context.caller_stack.get_or_insert(self.emulator.stack_pointer());
        self.emulator.unwind_stack(stack_pointer);
        self.emulator.enter(address);
        Ok(())
    }

    /// Runs until something stops it, or it has executed `budget` instructions. A packet is never split, so
    /// the last may go past the budget. A call to the system, or a DMA, also spends budget in proportion to its work.
    ///
    /// Only a machine that was made from a [`Program`](crate::Program) gives errors: those of its traps and
    /// its imports.
    pub fn run(&mut self, mut budget: u64) -> Result<Stop, Error> {
        self.spend(&mut budget)
    }

    /// Leaves what is not spent.
    pub(super) fn spend(&mut self, budget: &mut u64) -> Result<Stop, Error> {
        let gates = &self.emulator.platform.areas.gates;
        loop {
            let (stop, pc) = (self.emulator.run(budget), self.pc());
            if !self.emulator.is_at_gate()
                || !matches!(stop, emulators::Stop::Budget | emulators::Stop::Exception(_))
            {
                return Ok(Stop::new(stop, &self.emulator));
            }
            let has_returned = pc == gates.start;
            match &mut self.context.host {
                // The call belongs to the packet that made it, so that no run ends where there is no code.
                Some(host) if !(has_returned && self.context.caller_stack.is_some()) => {
                    host.serve(&mut self.emulator, pc, budget)?;
                    *budget = budget.saturating_sub(1);
                    if *budget == 0 {
                        return Ok(Stop::new(self.emulator.run(budget), &self.emulator));
                    }
                }
                _ if has_returned => {
                    self.context.caller_stack = None;
                    return Ok(Stop::Returned(self.emulator.argument(0)));
                }
                _ => return Ok(Stop::new(stop, &self.emulator)),
            }
        }
    }

    /// Sets how many instructions a hardware thread runs before the next has its turn. The default is 1000.
    /// With the same quantum, every run has the same order. A target that has one thread ignores it.
    pub fn set_quantum(&mut self, instructions: NonZero<u32>) {
        self.emulator.processor.set_quantum(instructions);
    }

    /// Runs one instruction, or one packet on a target that has packets, even if it has a breakpoint.
    pub fn step(&mut self) -> Result<Stop, Error> {
        self.emulator.pass_breakpoint();
        self.run(1)
    }
}
