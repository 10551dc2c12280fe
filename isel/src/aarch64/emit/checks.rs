//! Writes the checks of the stack pointer, which find both an overflow and an interrupt.
//!
//! A check that fails goes to a stub after the function's blocks. The stub passes its arguments on the stack,
//! since a veneer on the way to the handler may take the only registers that are free.

use sedge_isa::aarch64::Opcode::*;
use sedge_isa::aarch64::{Cond, SP, Size};

use super::writer::Writer;
use crate::aarch64::frame::PAIR;
use crate::aarch64::inst::{Test, Transfer};
use crate::aarch64::registers::{SCRATCH, SECOND_SCRATCH};
use crate::emit::{BlockWriter, CheckStub};
use crate::{Callee, Environment};

impl Writer<'_> {
    /// Checks `sp`, or the value that it is about to take. The frame record is in place.
    pub fn check_stack(&mut self, tested: i32, position: u32) {
        let Environment::Jit(options) = self.environment else { return };
        self.put(ThreadPointer, Size::D, [SCRATCH]);
        self.access(Transfer::Load, Size::D, SCRATCH, (SCRATCH, options.stack_limit_offset));
        match tested {
            SP => self.put(CmpSp, Size::D, [SCRATCH]),
            _ => self.put(Cmp, Size::D, [tested, SCRATCH]),
        }
        let start = self.buffer.new_label();
        self.jump_if(Test::Flags(Cond::Lower), start);
        let resume = self.label();
        self.checks.push(CheckStub { start, resume, tested, position });
    }

    pub fn check_stubs(&mut self) {
        for index in 0..self.checks.len() {
            let CheckStub { start, resume, tested, position } = self.checks[index];
            self.bind(start, false);
            self.note_position(position);
            self.constant(SCRATCH, position.into());
            self.add_constant(SECOND_SCRATCH, tested, 0);
            self.put(StpPre, Size::D, [SCRATCH, SECOND_SCRATCH, SP, -PAIR]);
            self.transfer(Bl, Callee::PollHandler);
            self.jump(resume);
        }
    }
}
