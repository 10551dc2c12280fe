//! Writes everything that moves the stack pointer: prologues, epilogues, tail calls and `Alloca`.
//!
//! The JIT's stack limit leaves a margin below it. So a small frame is checked once it is made, and
//! a small leaf not at all. A large frame is checked before `rsp` moves, which leaves the handler
//! a stack to run on. Apart from that check, no page is skipped, so a guard page is always met.

use sedge_ir::{Align, TrapCode};
use sedge_isa::x86_64::Size::{Byte, Dword, Qword};
use sedge_isa::x86_64::{Cond, Memory, Op, Reg, Rm, Scale, Sse};
use smallvec::SmallVec;

use super::writer::Writer;
use crate::mir::{FrameSlot, Framing, VReg};
use crate::x86_64::frame::{WORD, stack_rounded};
use crate::x86_64::inst::{Call, CallTarget, Test};
use crate::x86_64::registers::{CALLEE_SAVED, GENERAL_ARGUMENTS, STACK_ALIGN, XMM_ARGUMENTS, encoding};

const PAGE: i32 = 4096;

/// With the return address of a call below it, a frame of this extent spans less than a page.
const SMALL_FRAME: i32 = PAGE - 2 * WORD;

/// Registers that carry no argument and no result, and that a function need not keep.
const SCRATCH: Reg = Reg::R11;
const SECOND_SCRATCH: Reg = Reg::R10;
const XMM_SCRATCH: [Reg; 3] = [Reg(13), Reg(14), Reg(15)];

/// A tail call copies up to so many bytes of arguments without a loop.
const UNROLLED_COPY: i32 = 128;

impl Writer<'_> {
    pub fn prologue(&mut self) {
        let slack = self.frame.realign.map_or(0, |align| align.bytes() as i32);
        let is_small = self.frame.extent + slack <= SMALL_FRAME;
        debug_assert!(is_small || self.function.body.framing(0) == Framing::Framed, "no register is spare");
        self.has_frame = true;
        self.push_saved_registers();
        let bottom = if is_small { Reg::RSP } else { SCRATCH };
        self.copy_general(Qword, bottom, Reg::RSP);
        self.add_to(bottom, -self.frame.extent);
        if let Some(align) = self.frame.realign {
            self.align_down(bottom, align);
        }
        if !is_small {
            self.extend_stack_to(bottom, 0);
        } else {
            self.note_depth(self.frame.depth());
            if self.function.frame.makes_calls {
                self.check_stack(Reg::RSP, 0);
            }
        }
        if self.frame.has_base_pointer {
            self.copy_general(Qword, Reg::RBX, Reg::RSP);
        }
    }

    fn push_saved_registers(&mut self) {
        let mut depth = WORD;
        if self.frame.has_frame_pointer {
            self.put(Op::Push.plain().reg(Reg::RBP));
            depth += WORD;
            self.note_frame_above(Reg::RSP, depth);
            self.note_saved(Reg::RBP, depth);
            self.copy_general(Qword, Reg::RBP, Reg::RSP);
            self.note_frame_above(Reg::RBP, depth);
        }
        for reg in self.frame.saved.iter().map(encoding) {
            self.put(Op::Push.plain().reg(reg));
            depth += WORD;
            self.note_depth(depth);
            self.note_saved(reg, depth);
        }
    }

    /// Fills a variadic function's register save area. `al` bounds the number of xmm arguments.
    pub fn save_argument_registers(&mut self, slot: FrameSlot) {
        const XMM_BYTES: i32 = 16;
        let mut place = self.frame.locals.plus(self.locals.slot(slot));
        for reg in GENERAL_ARGUMENTS {
            self.put(Op::MovToRm.sized(Qword).rm(place).reg(encoding(reg)));
            place = place.plus(WORD);
        }
        let done = self.buffer.new_label();
        self.put(Op::Test.sized(Byte).rm(Reg::RAX).reg(Reg::RAX));
        self.buffer.jump(Some(Cond::Equal), done);
        for reg in XMM_ARGUMENTS {
            self.put(self.sse(Sse::MovapsStore).rm(place).reg(encoding(reg)));
            place = place.plus(XMM_BYTES);
        }
        self.buffer.bind(done);
    }

    pub fn alloca(&mut self, dst: VReg, bytes: VReg, align: Align, position: u32) {
        let (dst, bytes) = (self.reg(dst), self.reg(bytes));
        let outgoing = self.frame.outgoing_bytes;
        let wrapped = Test::Flags(Cond::Below);
        self.put(Op::Lea.sized(Qword).reg(dst).rm(Memory::at(Reg::RSP, outgoing)));
        self.put(Op::Sub.sized(Qword).reg(dst).rm(bytes));
        self.trap_if(wrapped, TrapCode::StackOverflow, position);
        self.align_down(dst, align.max(STACK_ALIGN).max(self.function.frame.outgoing_align));
        if outgoing > 0 {
            self.add_to(dst, -outgoing);
            self.trap_if(wrapped, TrapCode::StackOverflow, position);
        }
        self.extend_stack_to(dst, position);
        self.add_to(dst, outgoing);
    }

    pub fn ret(&mut self) {
        if self.has_frame {
            self.epilogue();
        }
        let popped = self.frame.popped_bytes;
        if popped == 0 {
            self.put(Op::Ret.plain());
        } else if let Ok(popped) = u16::try_from(popped) {
            self.put(Op::RetImm.plain().imm(popped));
        } else {
            self.put(Op::Pop.plain().reg(SCRATCH));
            self.note_frame_above(Reg::RSP, 0);
            self.note_return_address_in(SCRATCH);
            self.move_stack_pointer(popped);
            self.put(Op::Push.plain().reg(SCRATCH));
            self.note_return_address_at(Reg::RSP);
            self.put(Op::Ret.plain());
        }
    }

    pub fn tail_call(&mut self, call: &Call) {
        match &call.target {
            CallTarget::Direct(callee) => {
                self.hand_over_frame(call);
                self.transfer(Op::Jump, *callee);
            }
            CallTarget::Indirect(target) => {
                let survives =
                    |reg| reg != SECOND_SCRATCH && !CALLEE_SAVED.iter().any(|saved| encoding(saved) == reg);
                let target = match self.reg_mem(target) {
                    Rm::Reg(reg) if survives(reg) => reg,
                    target => {
                        self.zero_extend(Qword, SCRATCH, target);
                        SCRATCH
                    }
                };
                self.hand_over_frame(call);
                self.put(Op::JumpRm.plain().rm(target));
            }
        }
    }

    /// Leaves `rsp` at the return address.
    fn epilogue(&mut self) {
        if self.frame.has_frame_pointer {
            self.put(Op::Lea.sized(Qword).reg(Reg::RSP).rm(self.frame.lowest_saved()));
        } else {
            self.move_stack_pointer(self.frame.extent);
        }
        let mut depth = self.frame.pushed_bytes() + WORD;
        self.note_frame_above(Reg::RSP, depth);
        for reg in self.pop_order() {
            self.put(Op::Pop.plain().reg(reg));
            depth -= WORD;
            self.note_frame_above(Reg::RSP, depth);
            self.note_restored(reg);
        }
    }

    /// The pushed registers, from the lowest address up.
    pub fn pop_order(&self) -> SmallVec<[Reg; 8]> {
        let frame_pointer = self.frame.has_frame_pointer.then_some(Reg::RBP);
        let mut regs: SmallVec<_> =
            frame_pointer.into_iter().chain(self.frame.saved.iter().map(encoding)).collect();
        regs.reverse();
        regs
    }

    /// Leaves the stack as a tail call's callee expects it. The arguments may land on the saved
    /// registers and the return address, so those are read first, and `rsp` stays below all of it.
    fn hand_over_frame(&mut self, call: &Call) {
        let popped_by_callee = if call.callee_pops { stack_rounded(call.stack_bytes) } else { 0 };
        let shift = self.frame.popped_bytes - popped_by_callee;
        if call.stack_bytes == 0 && shift == 0 {
            return self.epilogue();
        }
        let (top, [return_address, ..]) = (SECOND_SCRATCH, XMM_SCRATCH);
        self.put(Op::Lea.sized(Qword).reg(top).rm(self.frame.return_address().plus(shift)));
        self.note_frame_above(top, WORD - shift);
        self.put(self.sse(Sse::MovsdLoad).reg(return_address).rm(self.frame.return_address()));
        // Unwinders cannot read an xmm register.
        self.put(self.sse(Sse::MovsdStore).rm(Memory::at(Reg::RSP, -WORD)).reg(return_address));
        self.note_return_address_in_red_zone();
        let mut place = self.frame.lowest_saved();
        for reg in self.pop_order() {
            self.zero_extend(Qword, reg, place.into());
            self.note_restored(reg);
            place = place.plus(WORD);
        }
        self.raise_arguments(Memory::at(top, WORD), call.stack_bytes.next_multiple_of(WORD as u32) as i32);
        self.put(self.sse(Sse::MovsdStore).rm(Memory::at(top, 0)).reg(return_address));
        self.note_return_address_at(top);
        self.copy_general(Qword, Reg::RSP, top);
        self.note_frame_above(Reg::RSP, WORD);
    }

    /// Copies the outgoing arguments to a higher address. The two may overlap, so the last word goes first.
    fn raise_arguments(&mut self, to: Memory, bytes: i32) {
        let from = Memory::at(Reg::RSP, 0);
        if bytes <= UNROLLED_COPY {
            for word in (0..bytes / WORD).rev() {
                self.copy_word(to.plus(word * WORD), from.plus(word * WORD));
            }
            return;
        }
        let (offset, [_, kept, _]) = (Reg::RAX, XMM_SCRATCH);
        let index = Some((offset, Scale::One));
        self.put(self.sse(Sse::MovqToXmm).reg(kept).rm(offset));
        self.put(Op::MovFullImm.sized(Dword).reg(offset).imm(bytes - WORD));
        let next_word = self.buffer.new_label();
        self.buffer.bind(next_word);
        self.copy_word(Memory { index, ..to }, Memory { index, ..from });
        self.add_to(offset, -WORD);
        self.buffer.jump(Some(Cond::AboveOrEqual), next_word);
        self.put(self.sse(Sse::MovqFromXmm).rm(offset).reg(kept));
    }

    fn copy_word(&mut self, to: Memory, from: Memory) {
        let [.., word] = XMM_SCRATCH;
        self.put(self.sse(Sse::MovsdLoad).reg(word).rm(from));
        self.put(self.sse(Sse::MovsdStore).rm(to).reg(word));
    }

    /// Checks the limit, then lowers `rsp` to `bottom`, touching each page on the way.
    fn extend_stack_to(&mut self, bottom: Reg, position: u32) {
        self.check_stack(bottom, position);
        self.note_frame_from(bottom);
        let touch = Op::Test.sized(Dword).rm(Memory::at(Reg::RSP, 0)).reg(Reg::RAX);
        let next_page = self.buffer.new_label();
        self.buffer.bind(next_page);
        self.put(touch);
        self.move_stack_pointer(-PAGE);
        self.put(Op::Cmp.sized(Qword).reg(Reg::RSP).rm(bottom));
        self.buffer.jump(Some(Cond::Above), next_page);
        self.copy_general(Qword, Reg::RSP, bottom);
        self.note_frame_from(Reg::RSP);
        self.put(touch);
    }

    pub fn move_stack_pointer(&mut self, bytes: i32) {
        self.add_to(Reg::RSP, bytes);
    }

    /// A negative amount is subtracted, so that the carry says whether the register wrapped.
    fn add_to(&mut self, reg: Reg, amount: i32) {
        if amount != 0 {
            self.put(if amount > 0 { Op::AddImm } else { Op::SubImm }.sized(Qword).rm(reg).imm(amount.abs()));
        }
    }

    pub fn align_down(&mut self, reg: Reg, align: Align) {
        self.put(Op::AndImm.sized(Qword).rm(reg).imm(-(align.bytes() as i32)));
    }
}
