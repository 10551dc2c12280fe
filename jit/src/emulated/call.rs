//! A call from the host, from its first instruction to its results or its error.

use std::cell::RefCell;

use sedge_emulators::Stop;

use super::cleanups::Cleanups;
use super::frames::Activation;
use super::interrupts::Interrupts;
use super::loader::Space;
use super::services::{ClosureCall, Event};
use super::traps;
use crate::guest::Failure;
use crate::{Error, Trap};

pub struct Call<'s> {
    space: &'s RefCell<Space>,
    budget: u64,
    interrupts: Interrupts,
    cleanups: Cleanups,
}

impl Call<'_> {
    /// Runs until the guest returns. A closure's panic resumes here, once the clean-ups have run.
    pub fn run(space: &RefCell<Space>, budget: u64) -> Result<(), Error> {
        let mut call =
            Call { space, budget, interrupts: Interrupts::default(), cleanups: Cleanups::default() };
        loop {
            let failure = match call.next_event() {
                Ok(Event::Returned) => return Ok(()),
                Ok(Event::Exited(status)) => return Err(Error::Trap(Trap::exited(status))),
                Ok(Event::Closure(closure)) => call.run_closure(closure).err().map(|it| call.traced(it)),
                Ok(Event::Cleanup(step)) => {
                    let stepped = call.cleanups.step(step, &mut space.borrow_mut().machine.emulator);
                    stepped.unwrap_or_else(|error| Some(call.traced(error.into())))
                }
                Err(error) => Some(call.traced(error.into())),
            };
            failure.map_or(Ok(()), |failure| call.unwind(failure)).map_err(Failure::into_error)?;
        }
    }

    fn next_event(&mut self) -> Result<Event, Error> {
        let Space { machine, services, late_trace, .. } = &mut *self.space.borrow_mut();
        let emulator = &mut machine.emulator;
        loop {
            match self.interrupts.run(emulator, &services.frames, &mut self.budget, late_trace)? {
                Stop::Exited(status) => return Ok(Event::Exited(status)),
                Stop::Budget if emulator.pc() == services.gates.return_gate() => return Ok(Event::Returned),
                stop if !services.is_asked(emulator, stop) => {
                    return Err(traps::explain(emulator, &services.blocks, stop));
                }
                _ if let Some(event) = services.answer(emulator, &mut self.budget)? => return Ok(event),
                _ => {}
            }
        }
    }

    fn run_closure(&mut self, mut closure: ClosureCall) -> Result<(), Failure> {
        let caller = Activation::of_caller(&self.space.borrow().machine.emulator);
        self.space.borrow_mut().waiting.push(caller);
        let outcome = Failure::catch(|| closure.run());
        let mut space = self.space.borrow_mut();
        space.waiting.pop();
        outcome?;
        Ok(closure.finish(&mut space.machine.emulator)?)
    }

    fn traced(&self, failure: Failure) -> Failure {
        let space = self.space.borrow();
        failure.through(space.services.backtrace(&space.machine.emulator))
    }

    /// A clean-up needs budget like any other code.
    fn unwind(&mut self, failure: Failure) -> Result<(), Failure> {
        if self.budget == 0 {
            return Err(failure);
        }
        self.cleanups.begin(failure, &mut self.space.borrow_mut().machine.emulator)
    }
}
