//! Turns allocated AArch64 instructions into bytes.

mod atomics;
mod checks;
mod constants;
mod control;
mod encoding;
mod memory;
mod stack;
mod unwind;
mod writer;

use self::encoding::{A64, JUMP_REACH};
pub use self::unwind::UNWIND_ENTRY;
use self::writer::Writer;
use super::frame::Frame;
use super::inst::Inst;
use crate::emit::{CheckStub, Workspace, write_blocks};
use crate::mir::{Allocation, MachineFunction};
use crate::{Code, Environment, FrameShape, Unsupported};

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Emitter {
    work: Workspace<A64>,
    checks: Vec<CheckStub<i32>>,
}

impl Emitter {
    pub fn emit(
        &mut self,
        function: &MachineFunction<Inst>,
        allocation: &Allocation,
        environment: Environment,
    ) -> Result<Code, Unsupported> {
        let area = self.work.locals.compute(&function.frame, allocation);
        let pins_context = environment.jit_options().pins_context;
        let frame = Frame::new(&function.frame, area, allocation.written, pins_context)?;
        self.work.start(function, allocation);
        self.checks.clear();
        let mut writer = Writer {
            function,
            allocation,
            environment,
            frame: &frame,
            locals: &self.work.locals,
            buffer: &mut self.work.buffer,
            traps: &mut self.work.traps,
            checks: &mut self.checks,
            notes: &mut self.work.notes,
            operand: 0,
            remade_in: None,
            has_frame: false,
            last_access: None,
            literal_end: None,
        };
        writer.note_position(function.first_position());
        write_blocks(&function.body, allocation, &self.work.layout, &mut writer);
        writer.check_stubs();
        writer.trap_stubs();
        if self.work.buffer.most_bytes() >= JUMP_REACH {
            let cause = "its code may take more than the 128 MiB that a jump reaches";
            return Err(Unsupported::new(cause));
        }
        let mut code = self.work.finish(function, FrameShape::Linked);
        self.work.place_slots(function, &mut code, |local| frame.place_of(local));
        Ok(code)
    }
}
