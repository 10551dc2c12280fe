//! Writes the checks of the stack pointer, which find both an overflow and an interrupt.
//!
//! A check that fails goes to a stub after the function's blocks. The stub passes its arguments on the
//! stack, so a check needs no register and can stand wherever the flags are dead.

use sedge_isa::x86_64::Size::Qword;
use sedge_isa::x86_64::{Base, Cond, Memory, Op, Reg};

use super::writer::Writer;
use crate::emit::CheckStub;
use crate::x86_64::frame::WORD;
use crate::{Callee, Environment};

impl Writer<'_> {
    /// Checks `rsp`, or the value that it is about to take. Nothing may be in the red zone.
    pub fn check_stack(&mut self, tested: Reg, position: u32) {
        let Environment::Jit(options) = self.environment else { return };
        let (start, resume) = (self.buffer.new_label(), self.buffer.new_label());
        self.put(Op::Cmp.sized(Qword).reg(tested).rm(Memory::new(Base::Thread, options.stack_limit_offset)));
        self.buffer.jump(Some(Cond::Below), start);
        self.buffer.bind(resume);
        self.checks.push(CheckStub { start, resume, tested, position });
    }

    pub fn check_stubs(&mut self) {
        for index in 0..self.checks.len() {
            let CheckStub { start, resume, tested, position } = self.checks[index];
            self.buffer.bind(start);
            self.note_position(position);
            // A large frame is tested before it is made.
            let depth = self.frame.depth() - if tested == Reg::RSP { 0 } else { self.frame.extent };
            self.note_depth(depth);
            self.put(Op::Push.plain().reg(tested));
            self.note_depth(depth + WORD);
            self.put(Op::PushImm.plain().imm(position.cast_signed()));
            self.note_depth(depth + 2 * WORD);
            self.transfer(Op::Call, Callee::PollHandler);
            self.note_depth(depth);
            self.buffer.jump(None, resume);
        }
    }
}
