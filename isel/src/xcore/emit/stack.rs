//! Writes everything that moves the stack pointer: prologues, epilogues, tail calls and `Alloca`.
//!
//! Nothing checks the stack's limit. A frame that is large or of unknown size touches the stack on its
//! way down, so that it cannot step over the unmapped area below.

use sedge_ir::Align;
use sedge_isa::xcore::Instruction;
use sedge_isa::xcore::Opcode::*;

use super::encoding::Jump;
use super::writer::{SCRATCH, Writer};
use crate::mir::op::{Call, CallTarget};
use crate::xcore::frame::{HELPERS, Lower, words};
use crate::xcore::inst::{EH_HANDLER, EH_OFFSET};
use crate::xcore::registers::FRAME_POINTER;
use crate::xcore::{SHAPE, WORD_BYTES};

const SP: i32 = sedge_isa::xcore::SP as i32;
const LR: i32 = sedge_isa::xcore::LR as i32;
const UPPER: i32 = HELPERS[0].0 as i32;
const HELPER: i32 = HELPERS[1].0 as i32;

/// The stack is touched after each stride of so many bits.
const STRIDE_BITS: i32 = 16;
const STRIDE_WORDS: i32 = (1 << STRIDE_BITS) / WORD_BYTES;

impl Writer<'_> {
    pub fn prologue(&mut self) {
        if !self.frame.is_usual {
            self.extend_stack(self.frame.words);
            self.put(StwSp, [LR, self.frame.link_register]);
        } else if self.frame.words > 0 {
            self.put(Entsp, [self.frame.words]);
        }
        for (reg, word) in self.frame.saved() {
            self.put(StwSp, [reg, word]);
        }
        let Some(Lower { words, align, link }) = self.frame.lower else { return };
        self.put(LdawSp, [UPPER, 0]);
        if words >= STRIDE_WORDS {
            self.number(HELPER, (words / STRIDE_WORDS) as u32);
            let again = self.buffer.new_label();
            self.buffer.bind(again);
            self.stride();
            self.put(SubImm, [HELPER, HELPER, 1]);
            self.buffer.jump(Jump::If(HELPER, true), again);
        }
        self.extend_stack(words % STRIDE_WORDS);
        if align > SHAPE.stack_align {
            self.put(LdawSp, [HELPER, 0]);
            self.align_down(HELPER, align);
            self.put(SetSp, [HELPER]);
        }
        self.put(StwSp, [UPPER, link]);
        if self.function.frame.is_dynamic {
            self.put(LdawSp, [FRAME_POINTER.0.into(), 0]);
        }
    }

    fn stride(&mut self) {
        self.extend_stack(STRIDE_WORDS);
        self.put(LdwSp, [SCRATCH, 0]);
    }

    fn align_down(&mut self, reg: i32, align: Align) {
        self.number(SCRATCH, align.bytes() - 1);
        self.put(Andnot, [reg, SCRATCH]);
    }

    /// Turns the size in `reg` into the address of that many fresh bytes. They may cover the old `sp[0]`.
    pub fn alloca(&mut self, reg: i32, align: Align) {
        let (again, done) = (self.buffer.new_label(), self.buffer.new_label());
        self.buffer.bind(again);
        self.put(ShrImm, [SCRATCH, reg, STRIDE_BITS]);
        self.buffer.jump(Jump::If(SCRATCH, false), done);
        self.stride();
        self.number(SCRATCH, STRIDE_WORDS as u32);
        self.put(LdawBack, [reg, reg, SCRATCH]);
        self.buffer.jump(Jump::Always, again);
        self.buffer.bind(done);

        self.put(LdawSp, [SCRATCH, 1]);
        self.put(Sub, [reg, SCRATCH, reg]);
        self.align_down(reg, align.max(SHAPE.stack_align));
        self.put(SubImm, [SCRATCH, reg, WORD_BYTES]);
        self.put(SetSp, [SCRATCH]);
        self.put(LdwSp, [SCRATCH, 0]);
    }

    pub fn ret(&mut self) {
        self.leave_lower_level();
        self.restore_registers();
        if self.frame.is_usual && self.frame.popped == 0 {
            return self.put(Retsp, [self.frame.words]);
        }
        self.restore_link_register();
        self.release_stack(self.frame.words + self.frame.popped);
        self.put(Retsp, [0]);
    }

    pub fn eh_return(&mut self) {
        let offset = EH_OFFSET.0.into();
        self.leave_lower_level();
        self.restore_registers();
        self.restore_link_register();
        self.put(LdawSp, [SCRATCH, self.frame.words]);
        self.put(Add, [offset, offset, SCRATCH]);
        self.put(SetSp, [offset]);
        self.put(Bau, [EH_HANDLER.0.into()]);
    }

    /// Moves the arguments up to where the callee expects them. They may land on the saved registers and
    /// on each other, so the registers are read first, and the last word goes first. Until then the
    /// address of an indirect callee waits in `sp[0]`.
    pub fn tail_call(&mut self, call: &Call) {
        let count = words(call.stack_bytes);
        let top =
            self.frame.words + self.frame.popped - if self.function.frame.pops_incoming { count } else { 0 };
        match call.target {
            CallTarget::Indirect(target) if count == 0 => self.copy(SCRATCH, self.reg(target)),
            CallTarget::Indirect(target) => self.put(StwSp, [self.reg(target), 0]),
            CallTarget::Direct(_) => {}
        }
        if count > 0 && self.frame.lower.is_some() {
            self.raise_to_upper_level(count);
        } else {
            self.leave_lower_level();
        }
        self.restore_registers();
        self.restore_link_register();
        for word in (1..=count).rev() {
            self.put(LdwSp, [SCRATCH, word]);
            self.put(StwSp, [SCRATCH, top + word]);
        }
        match call.target {
            CallTarget::Indirect(_) if count == 0 => {}
            CallTarget::Indirect(_) => self.put(LdwSp, [SCRATCH, 0]),
            CallTarget::Direct(callee) => self.write_linked(Instruction::new(Ldap, []), callee, 0),
        }
        self.release_stack(top);
        self.put(Bau, [SCRATCH]);
    }

    /// Leaves the lower level, and takes `sp[0]` and so many arguments along.
    fn raise_to_upper_level(&mut self, count: i32) {
        self.load_link(UPPER);
        self.copy(HELPER, UPPER);
        for word in 0..=count {
            self.put(LdwSp, [SCRATCH, word]);
            self.put(StwImm, [SCRATCH, HELPER, 0]);
            self.put(AddImm, [HELPER, HELPER, WORD_BYTES]);
        }
        self.put(SetSp, [UPPER]);
    }

    fn leave_lower_level(&mut self) {
        match self.frame.lower {
            Some(_) if self.function.frame.is_dynamic => {
                self.load_link(UPPER);
                self.put(SetSp, [UPPER]);
            }
            Some(_) => self.load_link(SP),
            None => {}
        }
    }

    fn restore_registers(&mut self) {
        for (reg, word) in self.frame.saved() {
            self.put(LdwSp, [reg, word]);
        }
    }

    fn restore_link_register(&mut self) {
        if self.frame.words > 0 {
            self.put(LdwSp, [LR, self.frame.link_register]);
        }
    }

    pub fn extend_stack(&mut self, words: i32) {
        if words > 0 {
            self.put(Extsp, [words]);
        }
    }

    pub fn release_stack(&mut self, words: i32) {
        if words > 0 {
            self.put(LdawSp, [SP, words]);
        }
    }
}
