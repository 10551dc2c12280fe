//! The clean-ups of one call from the host.
//!
//! Each is known by the address of its record, so that of an inner frame is lower. The record itself is not used.

use sedge_emulators::Emulator;
use sedge_ir::CleanupStep;
use sedge_ir::interpreter::STACK_PARTS;

use crate::guest::Failure;
use crate::{Error, TrapKind};

#[derive(Default)]
pub struct Cleanups {
    /// For each call that has one and is under way, the registers at its first step. The innermost is last.
    landings: Vec<(u32, Vec<u128>)>,
    /// What each clean-up that has begun is to resume.
    waiting: Vec<(u32, Failure)>,
}

impl Cleanups {
    /// The guest stands at the step's gate. Unless this fails or gives what is to go on, it can return from there.
    pub fn step(&mut self, step: CleanupStep, emulator: &mut Emulator) -> Result<Option<Failure>, Error> {
        let record = emulator.argument(0);
        while self.landings.pop_if(|(inner, _)| *inner <= record).is_some() {}
        while self.waiting.pop_if(|(inner, _)| *inner < record).is_some() {}
        match step {
            CleanupStep::Enter => {
                self.landings.push((record, emulator.registers()));
                self.check_stack(emulator)?;
                emulator.set_argument(0, 0);
            }
            CleanupStep::Leave => {}
            CleanupStep::Resume => {
                if let Some((_, failure)) = self.waiting.pop_if(|(own, _)| *own == record) {
                    return Ok(Some(failure));
                }
            }
        }
        emulator.jump(emulator.return_address());
        Ok(None)
    }

    /// Nothing checks the stack where a function starts. So it overflows early here, where nothing is left
    /// without a clean-up, and those have room to run.
    fn check_stack(&self, emulator: &Emulator) -> Result<(), Error> {
        let stack = emulator.stack_area();
        let reserve = stack.len() as u32 / STACK_PARTS;
        let is_within = |address, bytes| (stack.start..stack.start + bytes).contains(&address);
        let is_cleaning_up = self.waiting.last().is_some_and(|&(record, _)| is_within(record, 2 * reserve));
        if is_within(emulator.stack_pointer(), reserve) && !is_cleaning_up {
            return Err(TrapKind::StackOverflow.into());
        }
        Ok(())
    }

    /// Has the guest go on in the innermost clean-up, or gives the failure back.
    pub fn begin(&mut self, failure: Failure, emulator: &mut Emulator) -> Result<(), Failure> {
        let Some((record, registers)) = self.landings.pop() else { return Err(failure) };
        while self.waiting.pop_if(|(inner, _)| *inner <= record).is_some() {}
        self.waiting.push((record, failure));
        emulator.return_to(&registers);
        emulator.set_argument(0, 1);
        emulator.jump(emulator.return_address());
        Ok(())
    }
}
