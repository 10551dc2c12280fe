//! Writes everything that moves the stack pointer: prologues, epilogues, tail calls and `Alloca`.
//!
//! Nothing checks the stack's limit. A frame that is large or of unknown size touches the stack on its
//! way down, so that it cannot step over the unmapped area below.

use sedge_ir::Align;
use sedge_isa::hexagon::Opcode::*;
use sedge_isa::hexagon::{Instruction, LR};

use super::stream::{Memory, Step};
use super::writer::Writer;
use crate::emit::BlockWriter;
use crate::hexagon::frame::{PAIR_BYTES, stack_rounded};
use crate::hexagon::registers::{self, BASE_POINTER, PAIR, STACK_ALIGN, TAIL_TARGET};
use crate::mir::op::Call;

const SP: i32 = sedge_isa::hexagon::SP as i32;
const FP: i32 = sedge_isa::hexagon::FP as i32;
const SCRATCH: i32 = registers::SCRATCH as i32;

/// Registers that hold nothing at a function's entry or at a tail call.
const SPARE: [i32; 2] = [TAIL_TARGET.0 as i32 + 1, TAIL_TARGET.0 as i32 + 2];
const SPARE_PREDICATE: i32 = 0;

const WORD_BYTES: i32 = 4;
const PROBE_STRIDE: i32 = 1 << 16;

impl Writer<'_> {
    pub fn prologue(&mut self) {
        if !self.frame.exists {
            return;
        }
        let extent = self.frame.extent;
        let whole = Instruction::new(S2_allocframe, [SP, extent]);
        if whole.bad_operand().is_none() {
            self.push(Step { memory: Memory::Private, ..Step::new(whole) });
        } else {
            self.access(S2_allocframe, [SP, 0], Memory::Private);
            let [left, ..] = SPARE;
            self.put(A2_tfrsi, [left, extent]);
            if extent > PROBE_STRIDE {
                self.probe(left, SPARE_PREDICATE);
            }
            self.put(A2_sub, [SP, SP, left]);
        }
        if let Some(align) = self.frame.realign {
            self.put(A2_andir, [SP, SP, -(align.bytes() as i32)]);
        }
        for (pair, place) in self.frame.saved_pairs() {
            self.store(PAIR, place, pair, Memory::Private);
        }
        if self.frame.has_base_pointer {
            self.put(A2_tfr, [BASE_POINTER.into(), SP]);
        }
    }

    /// Lowers the stack pointer in strides, and takes them off `left`, until at most one is left.
    fn probe(&mut self, left: i32, predicate: i32) {
        let (again, done) = (self.new_label_here(), self.buffer.new_label());
        self.put(C2_cmpgtui, [predicate, left, PROBE_STRIDE]);
        self.jump_if(predicate, false, done);
        self.put(A2_addi, [left, left, -PROBE_STRIDE]);
        self.move_stack_pointer(-PROBE_STRIDE);
        self.touch_stack();
        self.jump(again);
        self.bind(done, false);
    }

    fn touch_stack(&mut self) {
        self.access(L2_loadri_io, [SCRATCH, SP, 0], Memory::Ordered);
    }

    /// Turns the size in `reg` into the address of that many fresh bytes.
    pub fn alloca(&mut self, reg: i32, predicate: i32, align: Align) {
        let outgoing = self.frame.outgoing_bytes;
        let align = align.max(STACK_ALIGN).max(self.function.frame.outgoing_align);
        self.probe(reg, predicate);
        self.put(A2_sub, [reg, SP, reg]);
        self.put(A2_addi, [reg, reg, outgoing]);
        self.put(A2_andir, [reg, reg, -(align.bytes() as i32)]);
        self.put(A2_addi, [SP, reg, -outgoing]);
        self.touch_stack();
    }

    pub fn ret(&mut self) {
        if self.frame.exists && self.frame.popped_bytes == 0 {
            self.restore_saved_pairs();
            return self.access(L4_return, [FP, FP], Memory::Private);
        }
        self.epilogue(self.frame.popped_bytes);
        self.put(J2_jumpr, [LR.into()]);
    }

    pub fn tail_call(&mut self, call: &Call) {
        let popped_by_callee =
            if self.function.frame.pops_incoming { stack_rounded(call.stack_bytes) } else { 0 };
        let shift = self.frame.popped_bytes - popped_by_callee;
        if call.stack_bytes == 0 {
            self.epilogue(shift);
        } else {
            self.hand_over_frame(call.stack_bytes, shift);
        }
        self.transfer(call.target, [J2_jump, J2_jumpr]);
    }

    /// Undoes the frame, and then pops so many bytes.
    fn epilogue(&mut self, popped: i32) {
        if self.frame.exists {
            self.restore_saved_pairs();
            self.access(L2_deallocframe, [FP, FP], Memory::Private);
        }
        self.move_stack_pointer(popped);
    }

    fn restore_saved_pairs(&mut self) {
        for (pair, place) in self.frame.saved_pairs() {
            self.load(PAIR, pair, place, Memory::Private);
        }
    }

    /// Moves the outgoing arguments up to `shift` bytes past the incoming ones. They may land on the
    /// saved registers and on each other, so the registers are read first, and the last word goes first.
    fn hand_over_frame(&mut self, bytes: u32, shift: i32) {
        let [top, offset] = SPARE;
        self.restore_saved_pairs();
        self.put(A2_addi, [top, FP, PAIR_BYTES + shift]);
        self.access(L2_loadrd_io, [FP, FP, 0], Memory::Private);
        self.put(A2_tfrsi, [offset, bytes.next_multiple_of(WORD_BYTES as u32) as i32 - WORD_BYTES]);
        let next_word = self.new_label_here();
        self.access(L4_loadri_rr, [SCRATCH, SP, offset, 0], Memory::Ordered);
        self.access(S4_storeri_rr, [top, offset, 0, SCRATCH], Memory::Ordered);
        self.put(C2_cmpeqi, [SPARE_PREDICATE, offset, 0]);
        self.put(A2_addi, [offset, offset, -WORD_BYTES]);
        self.jump_if(SPARE_PREDICATE, false, next_word);
        self.put(A2_tfr, [SP, top]);
    }

    pub fn move_stack_pointer(&mut self, bytes: i32) {
        if bytes != 0 {
            self.put(A2_addi, [SP, SP, bytes]);
        }
    }
}
