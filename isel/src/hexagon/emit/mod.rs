//! Turns allocated Hexagon instructions into packets.
//!
//! 1. [`writer`] walks the blocks and gives a [`stream`] of real instructions in program order.
//! 2. [`guards`] replaces short jumps by predicated instructions.
//! 3. [`schedule`] reorders each straight run into packets, which [`packet`] fills and encodes.

mod control;
mod dependences;
mod encoding;
mod guards;
mod packet;
mod schedule;
mod stack;
mod stream;
mod writer;

use self::encoding::HexagonEncoding;
use self::packet::Output;
use self::schedule::Scheduler;
use self::stream::Stream;
use self::writer::Writer;
use super::frame::Frame;
use super::inst::Inst;
use crate::emit::{Cursor, Workspace, write_blocks};
use crate::mir::{Allocation, MachineFunction};
use crate::{Code, Environment, FrameShape, Unsupported};

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Emitter {
    work: Workspace<HexagonEncoding>,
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
        let area = self.work.locals.compute(&function.frame, allocation);
        let frame = Frame::new(&function.frame, area, allocation.written)?;
        let shape = FrameShape::Anchored(frame.anchor());
        self.work.start(function, allocation);
        self.stream.clear(function.body.blocks.len());
        let mut writer = Writer {
            function,
            environment,
            frame,
            locals: &self.work.locals,
            buffer: &mut self.work.buffer,
            traps: &mut self.work.traps,
            stream: &mut self.stream,
            cursor: Cursor::new(&function.body, allocation),
        };
        write_blocks(&function.body, allocation, &self.work.layout, &mut writer);
        writer.trap_stubs();

        self.stream.count_references(function, self.work.buffer.label_count());
        guards::predicate(&mut self.stream);
        let mut output = Output {
            buffer: &mut self.work.buffer,
            notes: &mut self.work.notes,
            causes: &self.stream.causes,
        };
        self.scheduler.schedule(&self.stream, &mut output);
        self.stream.aliases().for_each(|(label, bound)| self.work.buffer.alias(label, bound));
        Ok(self.work.finish(function, shape))
    }
}
