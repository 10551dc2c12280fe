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
use crate::emit::{Cursor, Workspace, write_blocks};
use crate::mir::{Allocation, MachineFunction};
use crate::{Code, Environment, FrameShape, Unsupported};

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Emitter {
    work: Workspace<XCoreEncoding>,
}

impl Emitter {
    pub fn emit(
        &mut self,
        function: &MachineFunction<Inst>,
        allocation: &Allocation,
        environment: Environment,
    ) -> Result<Code, Unsupported> {
        let area = self.work.locals.compute(&function.frame, allocation);
        let frame = Frame::new(function, area, allocation.written)?;
        // The detours after a short table must be plain branches, or its entries would not reach them.
        for (has_short_tables, limit) in [(true, BRANCH_REACH), (false, CALL_REACH)] {
            self.work.start(function, allocation);
            let mut writer = Writer {
                function,
                environment,
                frame: &frame,
                locals: &self.work.locals,
                buffer: &mut self.work.buffer,
                traps: &mut self.work.traps,
                notes: &mut self.work.notes,
                cursor: Cursor::new(&function.body, allocation),
                pool: Pool::default(),
                has_short_tables,
                is_out_of_reach: false,
            };
            write_blocks(&function.body, allocation, &self.work.layout, &mut writer);
            writer.trap_stubs();
            writer.write_pool();
            if writer.is_out_of_reach {
                return Err(Unsupported::new(
                    "the arguments and spills of the function take more than 256 KiB of stack",
                ));
            }
            if self.work.buffer.most_bytes() < limit.into() {
                return Ok(self.work.finish(function, FrameShape::Anchored(frame.anchor())));
            }
        }
        Err(Unsupported::new("the function's code could take more than 2 MiB"))
    }
}
