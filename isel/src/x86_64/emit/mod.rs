//! Turns allocated x86-64 instructions into bytes.

mod atomic;
mod control;
mod dispatch;
mod encoding;
mod integer;
mod stack;
#[cfg(test)]
mod tests;
mod writer;
mod xmm;

use self::encoding::X86Encoding;
use self::writer::Writer;
use super::features::Features;
use super::frame::Frame;
use super::inst::Inst;
use crate::emit::{Buffer, Layout, Locals, Traps, write_blocks};
use crate::mir::{Allocation, MachineFunction};
use crate::{Code, Environment, Unsupported};

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Emitter {
    buffer: Buffer<X86Encoding>,
    layout: Layout,
    locals: Locals,
    traps: Traps,
}

impl Emitter {
    pub fn emit(
        &mut self,
        function: &MachineFunction<Inst>,
        allocation: &Allocation,
        features: Features,
        environment: Environment,
    ) -> Result<Code, Unsupported> {
        let area = self.locals.compute(&function.frame, allocation);
        let frame = Frame::new(&function.frame, area, allocation.written)?;
        let shape = frame.shape();
        self.layout.compute(function, allocation);
        self.buffer.start(function);
        self.traps.clear();
        let mut writer = Writer {
            function,
            allocation,
            features,
            environment,
            frame,
            locals: &self.locals,
            buffer: &mut self.buffer,
            traps: &mut self.traps,
            stack_check: None,
            cursor: Default::default(),
        };
        writer.prologue();
        write_blocks(&function.body, allocation, &self.layout, &mut writer);
        writer.trap_stubs();
        Ok(self.buffer.finish(function, shape))
    }
}
