//! Turns allocated Hexagon instructions into packets.
//!
//! 1. [`writer`] walks the blocks and gives a [`stream`] of real instructions in program order.
//! 2. [`guards`] replaces short jumps by predicated instructions.
//! 3. [`schedule`] reorders each straight run into packets, which [`packet`] fills and encodes.

mod control;
mod dependences;
mod guards;
mod packet;
mod schedule;
mod stack;
mod stream;
mod writer;

use self::packet::{HexagonEncoding, Output};
use self::schedule::Scheduler;
use self::stream::Stream;
use self::writer::Writer;
use super::frame::Frame;
use super::inst::Inst;
use crate::emit::{Buffer, Cursor, Layout, Locals, Notes, Traps, write_blocks};
use crate::mir::{Allocation, MachineFunction};
use crate::{Code, Environment, FrameShape, Unsupported};

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Emitter {
    buffer: Buffer<HexagonEncoding>,
    layout: Layout,
    locals: Locals,
    traps: Traps,
    notes: Notes,
    stream: Stream,
    scheduler: Scheduler,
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
        let shape = FrameShape::Anchored(frame.anchor());
        self.layout.compute(function, allocation);
        self.buffer.start(function);
        self.traps.clear();
        self.notes.clear();
        self.stream.clear(function.body.blocks.len());
        let mut writer = Writer {
            function,
            environment,
            frame,
            locals: &self.locals,
            buffer: &mut self.buffer,
            traps: &mut self.traps,
            stream: &mut self.stream,
            cursor: Cursor { body: &function.body, allocation, inst: 0, remade_in: None },
        };
        writer.prologue();
        write_blocks(&function.body, allocation, &self.layout, &mut writer);
        writer.trap_stubs();

        self.stream.count_references(function, self.buffer.label_count());
        guards::predicate(&mut self.stream);
        let mut output =
            Output { buffer: &mut self.buffer, notes: &mut self.notes, causes: &self.stream.causes };
        self.scheduler.schedule(&self.stream, &mut output);
        self.stream.aliases().for_each(|(label, bound)| self.buffer.alias(label, bound));
        let mut code = self.buffer.finish(function, shape);
        self.notes.attach(&self.buffer, &mut code);
        Ok(code)
    }
}
