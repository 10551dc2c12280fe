//! Turns allocated SPU instructions into bytes.

mod control;
mod encoding;
mod stack;
mod values;
mod writer;

use sedge_ir::Align;

use self::encoding::SpuEncoding;
use self::writer::Writer;
use super::frame::Frame;
use super::inst::Inst;
use crate::emit::{Cursor, Workspace, write_blocks};
use crate::mir::{Allocation, MachineFunction};
use crate::{Code, Environment, FrameShape, Unsupported};

/// Instructions are fetched in pairs.
const PAIR_ALIGN: Align = Align::dividing(8);

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Emitter {
    work: Workspace<SpuEncoding>,
}

impl Emitter {
    pub fn emit(
        &mut self,
        function: &MachineFunction<Inst>,
        allocation: &Allocation,
        environment: Environment,
    ) -> Result<Code, Unsupported> {
        let area = self.work.locals.compute(&function.frame, allocation);
        let frame = Frame::new(&function.frame, area, allocation.written)?;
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
        };
        write_blocks(&function.body, allocation, &self.work.layout, &mut writer);
        writer.trap_stubs();
        let code = self.work.finish(function, FrameShape::Anchored(frame.anchor(&function.frame)));
        Ok(if function.literals.is_empty() { Code { align: PAIR_ALIGN, ..code } } else { code })
    }
}
