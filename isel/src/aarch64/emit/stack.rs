//! Writes everything that moves the stack pointer: prologues, epilogues, tail calls and `Alloca`.
//!
//! The JIT's stack limit leaves a margin below it. So a small frame is checked once it is made, and a small
//! leaf not at all. A large frame is checked before `sp` moves, and then touches the stack every 4 KiB, so it
//! meets a guard page of any size.

use sedge_ir::{Align, TrapCode};
use sedge_isa::aarch64::Opcode::*;
use sedge_isa::aarch64::Size::{D, Q};
use sedge_isa::aarch64::{Cond, Extend, FP, SP, ZR, bitmask};

use super::writer::Writer;
use crate::aarch64::frame::{MOST_PAIRS, PAIR, Pair, RECORD, WORD, stack_rounded};
use crate::aarch64::inst::{Mode, Test, Transfer};
use crate::aarch64::registers::{ARGUMENT_REGISTERS, SCRATCH, STACK_ALIGN, is_vector, number};
use crate::aarch64::variadic::{GENERAL_AREA, VECTOR_AREA};
use crate::mir::op::{Call, CallTarget, Region};
use crate::mir::{FrameSlot, VReg};

const SMALLEST_PAGE: i32 = 4096;

/// A prologue first writes its lowest pair. With all the pairs of a callee, this extent spans a page at most.
const SMALL_FRAME: i32 = SMALLEST_PAGE - MOST_PAIRS as i32 * PAIR;

/// Registers that hold nothing at the very start of a function, or on the way out.
const SPARE: [i32; 3] = [9, 10, 11];

/// A tail call copies up to so many bytes of arguments without a loop.
const UNROLLED_COPY: i32 = 128;

impl Writer<'_> {
    pub fn prologue(&mut self) {
        let frame = self.frame;
        self.has_frame = true;
        if !frame.exists() {
            return;
        }
        self.push(&frame.pairs);
        let slack = frame.realign.map_or(0, |align| align.bytes() as i32);
        let (is_small, [spare, ..]) = (frame.extent + slack <= SMALL_FRAME, SPARE);
        let bottom = if is_small { SP } else { spare };
        match frame.realign {
            Some(align) => {
                self.add_constant(SCRATCH, SP, -frame.extent);
                self.align_down(bottom, SCRATCH, align);
            }
            None => self.add_constant(bottom, SP, -frame.extent),
        }
        if !is_small {
            self.extend_stack_to(bottom, 0);
        } else if self.function.frame.makes_calls {
            self.check_stack(SP, 0);
        }
        if let Some(base) = frame.base_pointer {
            self.add_constant(number(base), SP, 0);
        }
    }

    pub fn push_record_alone(&mut self) {
        self.push(&[RECORD]);
    }

    /// Saves the pairs, and points x29 at the last.
    fn push(&mut self, pairs: &[Pair]) {
        let size = pairs.len() as i32 * PAIR;
        self.step_with(pairs[0], false, -size);
        self.note_frame_above(SP, size);
        for (&pair, index) in pairs.iter().zip(0..).skip(1) {
            self.move_pair(pair, false, (SP, index * PAIR));
        }
        self.note_saved(pairs);
        self.add_constant(FP, SP, size - PAIR);
        self.note_frame_above(FP, PAIR);
    }

    /// Stores a pair after moving `sp` down, or loads it before moving `sp` up.
    fn step_with(&mut self, (first, second): Pair, is_load: bool, step: i32) {
        let opcode = match (second, is_vector(first), is_load) {
            (None, ..) => {
                let mode = if is_load { Mode::PostIndex } else { Mode::PreIndex };
                return self.put(Transfer::of(first, is_load).opcode(mode), D, [number(first), SP, step]);
            }
            (_, false, false) => StpPre,
            (_, false, true) => LdpPost,
            (_, true, false) => FStpPre,
            (_, true, true) => FLdpPost,
        };
        self.put(opcode, D, [number(first), second.map_or(0, number), SP, step]);
    }

    fn move_pair(&mut self, (first, second): Pair, is_load: bool, (base, offset): (i32, i32)) {
        self.last_access = None;
        for (reg, offset) in [first].into_iter().chain(second).zip([offset, offset + WORD]) {
            self.access(Transfer::of(reg, is_load), D, number(reg), (base, offset));
        }
    }

    /// Fills a variadic function's save area.
    pub fn save_argument_registers(&mut self, slot: FrameSlot) {
        for (area, transfer, size) in
            [(GENERAL_AREA, Transfer::Store, D), (VECTOR_AREA, Transfer::StoreFloat, Q)]
        {
            let count = i32::from(ARGUMENT_REGISTERS);
            for reg in 0..count {
                let place = self.in_frame(Region::Slot(slot), area.end - (count - reg) * area.step);
                self.access(transfer, size, reg, place);
            }
        }
    }

    pub fn alloca(&mut self, dst: VReg, bytes: VReg, align: Align, position: u32) {
        let (dst, bytes, outgoing) = (self.reg(dst), self.reg(bytes), self.frame.outgoing_bytes);
        let wrapped = Test::Flags(Cond::Lower);
        self.add_constant(SCRATCH, SP, outgoing);
        self.put(Subs, D, [dst, SCRATCH, bytes]);
        self.trap_if(wrapped, TrapCode::StackOverflow, position);
        self.align_down(dst, dst, align.max(STACK_ALIGN).max(self.function.frame.outgoing_align));
        if outgoing > 0 {
            self.constant(SCRATCH, outgoing as u64);
            self.put(Subs, D, [dst, dst, SCRATCH]);
            self.trap_if(wrapped, TrapCode::StackOverflow, position);
        }
        self.extend_stack_to(dst, position);
        self.add_constant(dst, dst, outgoing);
    }

    pub fn ret(&mut self) {
        self.epilogue(self.frame.popped_bytes);
        self.put(Ret, D, []);
    }

    pub fn tail_call(&mut self, call: &Call) {
        if let CallTarget::Indirect(target) = call.target {
            // Where branch targets are checked, a function may be jumped to only through a scratch register.
            let target = self.callee_reg(call, target);
            self.put(Mov, D, [SCRATCH, target]);
        }
        let popped_by_callee =
            if self.function.frame.pops_incoming { stack_rounded(call.stack_bytes) } else { 0 };
        match call.stack_bytes {
            0 => self.epilogue(self.frame.popped_bytes),
            bytes => self.hand_over_arguments(bytes as i32, self.frame.popped_bytes - popped_by_callee),
        }
        match call.target {
            CallTarget::Direct(callee) => self.transfer(B, callee),
            CallTarget::Indirect(_) => self.put(Br, D, [SCRATCH]),
        }
    }

    /// Restores the registers, and leaves `sp` so far above where it was on entry.
    fn epilogue(&mut self, popped: i32) {
        let frame = self.frame;
        if let Some((&lowest, others)) = frame.pairs.split_first().filter(|_| self.has_frame) {
            match frame.base_pointer.is_some() || frame.realign.is_some() {
                true => self.add_constant(SP, FP, -frame.below_record()),
                false => self.move_stack_pointer(frame.extent),
            }
            self.note_frame_above(SP, frame.saved_bytes());
            for (&pair, index) in others.iter().zip(1..frame.pairs.len() as i32).rev() {
                self.move_pair(pair, true, (SP, index * PAIR));
            }
            self.step_with(lowest, true, frame.saved_bytes());
            self.note_frame_above(SP, 0);
            self.note_restored();
        }
        if popped > 0 {
            // In one step, so that the unwind steps can follow it.
            let [top, ..] = SPARE;
            self.add_constant(top, SP, popped);
            self.move_stack_pointer_to(top, popped);
        }
    }

    /// Leaves the stack as a tail call's callee expects it, with its arguments `shift` bytes above ours. They may
    /// land on the saved registers, so those are read first, and `sp` stays below all of it.
    fn hand_over_arguments(&mut self, bytes: i32, shift: i32) {
        let (frame, [top, word, offset]) = (self.frame, SPARE);
        self.add_constant(top, FP, PAIR + shift);
        self.note_frame_above(top, -shift);
        self.add_constant(word, FP, -frame.below_record());
        for (&pair, index) in frame.pairs.iter().zip(0..) {
            self.move_pair(pair, true, (word, index * PAIR));
        }
        self.note_restored();
        // The two areas may overlap, so the last word goes first.
        if bytes <= UNROLLED_COPY {
            for index in (0..bytes / WORD).rev() {
                self.put(Ldr, D, [word, SP, index * WORD]);
                self.put(Str, D, [word, top, index * WORD]);
            }
        } else {
            self.constant(offset, bytes as u64);
            let next_word = self.label();
            self.put(SubsImm, D, [offset, offset, WORD]);
            self.put(LdrIndexed, D, [word, SP, offset, Extend::NONE.by(0)]);
            self.put(StrIndexed, D, [word, top, offset, Extend::NONE.by(0)]);
            self.jump_if(Test::Flags(Cond::NotEqual), next_word);
        }
        self.move_stack_pointer_to(top, shift);
    }

    /// `top` is so far above where `sp` was on entry.
    fn move_stack_pointer_to(&mut self, top: i32, above_entry: i32) {
        self.put(MovToSp, D, [top]);
        self.note_frame_above(SP, -above_entry);
    }

    /// Checks the limit, then lowers `sp` to `bottom`, touching each page on the way.
    fn extend_stack_to(&mut self, bottom: i32, position: u32) {
        self.check_stack(bottom, position);
        let next_page = self.label();
        self.put(Ldr, D, [ZR, SP]);
        self.move_stack_pointer(-SMALLEST_PAGE);
        self.put(CmpSp, D, [bottom]);
        self.jump_if(Test::Flags(Cond::Higher), next_page);
        self.put(MovToSp, D, [bottom]);
        self.put(Ldr, D, [ZR, SP]);
    }

    pub fn move_stack_pointer(&mut self, bytes: i32) {
        self.add_constant(SP, SP, bytes);
    }

    fn align_down(&mut self, dst: i32, src: i32, align: Align) {
        let mask = bitmask(u64::from(align.bytes()).wrapping_neg(), D).expect("it is one run of ones");
        self.put(AndImm, D, [dst, src, mask]);
    }
}
