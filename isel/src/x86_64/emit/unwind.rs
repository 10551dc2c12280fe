//! Says how to find the caller from every instruction, in DWARF's terms.
//!
//! Everything counts from the frame's address, which is the caller's `rsp` at the call. A step is noted
//! straight after the instruction that makes it true. The rules for the finished frame hold between the
//! blocks, so each way out of the function sets them aside and brings them back.

use sedge_isa::x86_64::Reg;

use super::writer::Writer;
use crate::unwind::{Entry, Register, Step};
use crate::x86_64::frame::WORD;

/// DWARF gives it a number, as if it were a register.
const RETURN_ADDRESS: Register = 16;

pub const UNWIND_ENTRY: Entry = Entry {
    word_bytes: WORD as u8,
    instruction_bytes: 1,
    return_address: RETURN_ADDRESS,
    steps: &[Step::FrameAbove(number(Reg::RSP), WORD), Step::Saved(RETURN_ADDRESS, -WORD)],
};

/// DWARF numbers the first eight registers in another order than the encoding does.
const fn number(reg: Reg) -> Register {
    match reg {
        Reg::RDX => 1,
        Reg::RCX => 2,
        Reg::RSI => 4,
        Reg::RDI => 5,
        Reg::RBP => 6,
        Reg::RSP => 7,
        _ => reg.0 as Register,
    }
}

impl Writer<'_> {
    #[inline]
    fn step(&mut self, step: impl FnOnce() -> Step) {
        if self.environment.describes_frames() {
            self.notes.unwind_step(self.buffer.here(), step());
        }
    }

    /// Writes a return or a tail call.
    pub fn leaving(&mut self, write: impl FnOnce(&mut Self)) {
        self.step(|| Step::Remember);
        write(self);
        self.step(|| Step::Recall);
    }

    /// The frame's address is so far above a register.
    pub fn note_frame_above(&mut self, base: Reg, offset: i32) {
        self.step(|| Step::FrameAbove(number(base), offset));
    }

    /// The same for `rsp`, unless the frame pointer serves.
    pub fn note_depth(&mut self, depth: i32) {
        if !self.frame.has_frame_pointer {
            self.step(|| Step::Depth(depth));
        }
    }

    /// A register points to the bottom of the frame, which matters unless the frame pointer serves.
    pub fn note_frame_from(&mut self, bottom: Reg) {
        if !self.frame.has_frame_pointer {
            self.note_frame_above(bottom, self.frame.depth());
        }
    }

    /// Describes the whole frame, or that there is none, whatever was said before.
    pub fn note_frame(&mut self) {
        match (self.has_frame, self.frame.has_frame_pointer) {
            (false, _) => self.note_frame_above(Reg::RSP, WORD),
            (true, false) => self.note_frame_above(Reg::RSP, self.frame.depth()),
            (true, true) => self.note_frame_above(Reg::RBP, 2 * WORD),
        }
        for (reg, words) in self.pop_order().into_iter().rev().zip(2..) {
            if self.has_frame { self.note_saved(reg, words * WORD) } else { self.note_restored(reg) }
        }
    }

    pub fn note_saved(&mut self, reg: Reg, depth: i32) {
        self.step(|| Step::Saved(number(reg), -depth));
    }

    pub fn note_restored(&mut self, reg: Reg) {
        self.step(|| Step::Restored(number(reg)));
    }

    pub fn note_return_address_in(&mut self, reg: Reg) {
        self.step(|| Step::Moved(RETURN_ADDRESS, number(reg)));
    }

    pub fn note_return_address_in_red_zone(&mut self) {
        self.step(|| Step::SavedFrom { register: RETURN_ADDRESS, base: number(Reg::RSP), offset: -WORD });
    }

    /// The return address is where `base` points, as at the start of a function.
    pub fn note_return_address_at(&mut self, base: Reg) {
        self.note_frame_above(base, WORD);
        self.step(|| Step::Saved(RETURN_ADDRESS, -WORD));
    }
}
