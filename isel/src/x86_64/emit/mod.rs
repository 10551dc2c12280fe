//! Turns allocated x86-64 instructions into bytes.

mod atomics;
mod checks;
mod control;
mod dispatch;
mod encoding;
mod integer;
mod stack;
#[cfg(test)]
mod tests;
mod unwind;
mod writer;
mod xmm;

use sedge_isa::x86_64::Reg;

use self::encoding::X86Encoding;
pub use self::unwind::UNWIND_ENTRY;
use self::writer::Writer;
use super::features::Features;
use super::frame::Frame;
use super::inst::Inst;
use super::registers::needs_base_pointer;
use crate::emit::{CheckStub, Workspace, write_blocks};
use crate::mir::{Allocation, MachineFunction};
use crate::{Code, Environment, Unsupported};

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Emitter {
    work: Workspace<X86Encoding>,
    checks: Vec<CheckStub<Reg>>,
}

impl Emitter {
    pub fn emit(
        &mut self,
        function: &MachineFunction<Inst>,
        allocation: &Allocation,
        features: Features,
        environment: Environment,
    ) -> Result<Code, Unsupported> {
        let area = match function.frame.is_dynamic && !needs_base_pointer(&function.frame) {
            true => self.work.locals.compute_from_end(&function.frame, allocation),
            false => self.work.locals.compute(&function.frame, allocation),
        };
        let frame = Frame::new(&function.frame, area, allocation.written)?;
        self.work.start(function, allocation);
        self.checks.clear();
        let mut writer = Writer {
            function,
            allocation,
            features,
            environment,
            frame: &frame,
            locals: &self.work.locals,
            buffer: &mut self.work.buffer,
            traps: &mut self.work.traps,
            checks: &mut self.checks,
            notes: &mut self.work.notes,
            cursor: Default::default(),
            has_frame: false,
        };
        writer.note_position(function.first_position());
        write_blocks(&function.body, allocation, &self.work.layout, &mut writer);
        writer.check_stubs();
        writer.trap_stubs();
        let mut code = self.work.finish(function, frame.shape());
        self.work.place_slots(function, &mut code, |local| frame.place_of(local));
        Ok(code)
    }
}
