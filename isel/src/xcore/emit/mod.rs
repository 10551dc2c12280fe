//! Turns allocated XCore instructions into bytes. r11 holds nothing from one of them to the next.

mod control;
mod encoding;
mod stack;
mod values;
mod writer;

use self::encoding::{BRANCH_REACH, CALL_REACH, XCoreEncoding};
use self::values::Pool;
use self::writer::Writer;
use super::frame::Frame;
use super::inst::Inst;
use crate::emit::{Buffer, Cursor, Layout, Locals, Notes, Traps, write_blocks};
use crate::mir::{Allocation, MachineFunction};
use crate::{Code, Environment, FrameShape, Unsupported};

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Emitter {
    buffer: Buffer<XCoreEncoding>,
    layout: Layout,
    locals: Locals,
    traps: Traps,
    notes: Notes,
}

impl Emitter {
    pub fn emit(
        &mut self,
        function: &MachineFunction<Inst>,
        allocation: &Allocation,
        environment: Environment,
    ) -> Result<Code, Unsupported> {
        let area = self.locals.compute(&function.frame, allocation);
        let frame = Frame::new(function, area, allocation.written)?;
        self.layout.compute(function, allocation);
        let refusal = |cause: &str| Err(Unsupported { origin: None, cause: cause.into() });
        // The detours after a short table must be plain branches, or its entries would not reach them.
        for (has_short_tables, limit) in [(true, BRANCH_REACH), (false, CALL_REACH)] {
            self.buffer.start(function);
            self.traps.clear();
            self.notes.clear();
            let mut writer = Writer {
                function,
                environment,
                frame: &frame,
                locals: &self.locals,
                buffer: &mut self.buffer,
                traps: &mut self.traps,
                notes: &mut self.notes,
                cursor: Cursor { body: &function.body, allocation, inst: 0, remade_in: None },
                pool: Pool::default(),
                has_short_tables,
                is_out_of_reach: false,
            };
            writer.prologue();
            write_blocks(&function.body, allocation, &self.layout, &mut writer);
            writer.trap_stubs();
            writer.write_pool();
            if writer.is_out_of_reach {
                return refusal("the arguments and spills of the function take more than 256 KiB of stack");
            }
            if self.buffer.most_bytes() < limit.into() {
                let mut code = self.buffer.finish(function, FrameShape::Anchored(frame.anchor()));
                self.notes.attach(&self.buffer, &mut code);
                return Ok(code);
            }
        }
        refusal("the function's code could take more than 2 MiB")
    }
}
