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
use crate::emit::{Buffer, Cursor, Layout, Locals, Notes, Traps, write_blocks};
use crate::mir::{Allocation, MachineFunction};
use crate::{Code, Environment, FrameShape, Unsupported};

/// Instructions are fetched in pairs.
const PAIR_ALIGN: Align = Align::dividing(8);

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Emitter {
    buffer: Buffer<SpuEncoding>,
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
        let frame = Frame::new(&function.frame, area, allocation.written)?;
        self.layout.compute(function, allocation);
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
        };
        writer.prologue();
        write_blocks(&function.body, allocation, &self.layout, &mut writer);
        writer.trap_stubs();
        let mut code = self.buffer.finish(function, FrameShape::Anchored(frame.anchor(&function.frame)));
        self.notes.attach(&self.buffer, &mut code);
        Ok(if function.literals.is_empty() { Code { align: PAIR_ALIGN, ..code } } else { code })
    }
}
