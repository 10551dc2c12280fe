//! Writes everything that moves the stack pointer: prologues, epilogues, tail calls and `Alloca`.
//!
//! Word 1 of `$sp` counts the space that is left, so every move adds to all of its words. Nothing is written
//! until that count has been checked. The heap lowers it in `$sp` and in each back chain, and in no other copy.

use sedge_ir::{Align, TrapCode};
use sedge_isa::spu::Opcode::*;
use sedge_isa::spu::{Immediate, Instruction, LR, SP};

use super::writer::Writer;
use crate::mir::op::{Call, CallTarget};
use crate::spu::constants::{Quad, repeated};
use crate::spu::frame::{BACK_CHAIN, LINKAGE_BYTES, SAVED_LINK, has_frame_pointer};
use crate::spu::inst::{Test, Value};
use crate::spu::registers::{FRAME_POINTER, SCRATCH};
use crate::spu::{QUAD_ALIGN, QUAD_BYTES, WORD_BYTES};

const NEW_STACK: u8 = SCRATCH[1];
const CHAIN: u8 = SCRATCH[2];
const WORK: u8 = SCRATCH[3];

impl Writer<'_> {
    pub fn prologue(&mut self) {
        if self.frame.size == 0 {
            return;
        }
        self.add(NEW_STACK, (SP, -self.frame.size));
        self.check_space(NEW_STACK);
        if self.function.frame.makes_calls {
            self.access(Stqd, LR, (SP, SAVED_LINK));
        }
        for (reg, offset) in self.frame.saved() {
            self.access(Stqd, reg, (SP, offset));
        }
        self.access(Stqd, SP, (NEW_STACK, BACK_CHAIN));
        self.copy(SP, NEW_STACK);
        if has_frame_pointer(&self.function.frame) {
            self.point_past(FRAME_POINTER.0, self.frame.locals, self.frame.locals_align);
        }
    }

    fn check_space(&mut self, stack: u8) {
        self.put_with(Rotqbyi, [WORK, stack], WORD_BYTES as i32);
        self.put_with(Cgti, [WORK, WORK], -1);
        self.overflow_if(false);
    }

    fn overflow_if(&mut self, sense: bool) {
        self.trap_if(Test { reg: WORK, is_halfword: false, sense }, TrapCode::StackOverflow, 0);
    }

    /// Gives the first aligned address from so many bytes above `$sp`.
    fn point_past(&mut self, dst: u8, offset: i32, align: Align) {
        self.add(dst, (SP, offset + (align.bytes() - QUAD_BYTES) as i32));
        if align > QUAD_ALIGN {
            self.number(WORK, -(align.bytes() as i32));
            self.put(And, [dst, dst, WORK]);
        }
    }

    /// The fresh bytes cover the old linkage and outgoing arguments. The first check keeps the size from wrapping.
    pub fn alloca(&mut self, dst: u8, bytes: u8, align: Align) {
        let align = align.max(QUAD_ALIGN);
        self.put_with(Rotqbyi, [WORK, SP], WORD_BYTES as i32);
        self.put(Clgt, [WORK, bytes, WORK]);
        self.overflow_if(true);
        self.add(NEW_STACK, (bytes, align.bytes() as i32 - 1));
        self.put_with(Andi, [NEW_STACK, NEW_STACK], -(QUAD_BYTES as i32));
        self.lower_stack_by(NEW_STACK);
        self.point_past(dst, self.frame.locals, align);
    }

    /// Only word 0 of `saved` is sure to be whole.
    pub fn restore_stack(&mut self, saved: u8) {
        self.put(Sf, [NEW_STACK, saved, SP]);
        self.lower_stack_by(NEW_STACK);
    }

    fn lower_stack_by(&mut self, bytes: u8) {
        /// The control of `shufb` that copies word 0.
        const FIRST_WORD: u64 = 0x0001_0203;
        let (first, second) = Quad::whole(repeated(FIRST_WORD, u32::BITS)).steps().expect("it is a word");
        self.make(WORK, Value::Steps(first, second));
        self.write(Instruction { rt: WORK, ra: bytes, rb: bytes, rc: WORK, ..Instruction::new(Shufb) });
        self.put(Sf, [NEW_STACK, WORK, SP]);
        self.check_space(NEW_STACK);
        self.access(Lqd, CHAIN, (SP, BACK_CHAIN));
        self.access(Stqd, CHAIN, (NEW_STACK, BACK_CHAIN));
        self.copy(SP, NEW_STACK);
    }

    /// Moves `$sp` within space that has been checked, and takes the back chain along.
    pub fn move_linkage(&mut self, bytes: i32) {
        if bytes != 0 {
            self.access(Lqd, CHAIN, (SP, BACK_CHAIN));
            self.add(SP, (SP, bytes));
            self.access(Stqd, CHAIN, (SP, BACK_CHAIN));
        }
    }

    fn leave_frame(&mut self) {
        if self.function.frame.is_dynamic || !Immediate::Signed10.holds(self.frame.size) {
            self.access(Lqd, SP, (SP, BACK_CHAIN));
        } else {
            self.add(SP, (SP, self.frame.size));
        }
        for (reg, offset) in self.frame.saved() {
            self.access(Lqd, reg, (SP, offset));
        }
        if self.function.frame.makes_calls {
            self.access(Lqd, LR, (SP, SAVED_LINK));
        }
    }

    pub fn ret(&mut self) {
        self.leave_frame();
        self.move_linkage(self.frame.popped);
        self.jump_to(LR);
    }

    pub fn tail_call(&mut self, call: &Call) {
        let [.., arguments, target] = SCRATCH;
        let bytes = call.stack_bytes as i32;
        if let CallTarget::Indirect(address) = call.target {
            self.copy(target, self.reg(address));
        }
        if bytes > 0 {
            self.add(arguments, (SP, LINKAGE_BYTES));
        }
        self.leave_frame();
        let rise = self.frame.popped - if self.function.frame.pops_incoming { bytes } else { 0 };
        if bytes > 0 {
            self.hand_over(arguments, bytes, rise);
        } else {
            self.move_linkage(rise);
        }
        match call.target {
            CallTarget::Direct(callee) => self.put_linked(Br, 0, callee, 0),
            CallTarget::Indirect(_) => self.jump_to(target),
        }
    }

    /// Moves the arguments up to where the callee expects them, the last first since they may overlap,
    /// and then `$sp`. They may cover the back chain.
    fn hand_over(&mut self, arguments: u8, bytes: i32, rise: i32) {
        let [left, destination, ..] = SCRATCH;
        self.access(Lqd, CHAIN, (SP, BACK_CHAIN));
        self.add(destination, (SP, rise + LINKAGE_BYTES));
        self.number(left, bytes);
        let again = self.buffer.new_label();
        self.buffer.bind(again);
        self.add(left, (left, -(QUAD_BYTES as i32)));
        self.put(Lqx, [WORK, arguments, left]);
        self.put(Stqx, [WORK, destination, left]);
        self.jump_if(Test { reg: left, is_halfword: false, sense: true }, again);
        self.add(SP, (destination, -LINKAGE_BYTES));
        self.access(Stqd, CHAIN, (SP, BACK_CHAIN));
    }
}
