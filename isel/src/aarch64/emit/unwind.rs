//! Says how to find the caller from every instruction, in DWARF's terms.
//!
//! Everything counts from the frame's address, which is `sp` on entry. A saved register keeps its value until
//! the prologue is over, and its slot does until `sp` passes it, so all of them are noted at once.

use sedge_isa::aarch64::{FP, INSTRUCTION_BYTES, LR, SP};

use super::writer::Writer;
use crate::aarch64::frame::{PAIR, Pair, WORD};
use crate::aarch64::registers::{is_vector, number};
use crate::mir::PReg;
use crate::unwind::{Entry, Register, Step};

/// DWARF's numbers for `sp` and `v0`. The general registers keep their own.
const STACK_POINTER: Register = 31;
const FIRST_VECTOR: Register = 64;

pub const UNWIND_ENTRY: Entry = Entry {
    word_bytes: WORD as u8,
    instruction_bytes: INSTRUCTION_BYTES as u8,
    return_address: LR as Register,
    steps: &[Step::FrameAbove(STACK_POINTER, 0)],
};

/// Each saved register, with its offset from the frame's address.
fn saved(pairs: &[Pair]) -> impl Iterator<Item = (Register, i32)> {
    let name = |reg: PReg| number(reg) as Register + if is_vector(reg) { FIRST_VECTOR } else { 0 };
    pairs.iter().rev().zip(1..).flat_map(move |(&(first, second), depth)| {
        [first].into_iter().chain(second).map(name).zip([-depth * PAIR, WORD - depth * PAIR])
    })
}

impl Writer<'_> {
    #[inline]
    fn steps(&mut self, steps: impl IntoIterator<Item = Step>) {
        if self.environment.describes_frames() {
            steps.into_iter().for_each(|step| self.notes.unwind_step(self.buffer.here(), step));
        }
    }

    fn has_record(&self) -> bool {
        self.has_frame && self.frame.exists()
    }

    /// Writes a return or a tail call, after which the rules for the whole frame hold again.
    pub fn leaving(&mut self, write: impl FnOnce(&mut Self)) {
        let changes_rules = self.has_record() || self.frame.popped_bytes > 0;
        self.steps(changes_rules.then_some(Step::Remember));
        write(self);
        self.steps(changes_rules.then_some(Step::Recall));
    }

    /// The frame's address is so far above a register.
    pub fn note_frame_above(&mut self, base: i32, offset: i32) {
        self.steps([Step::FrameAbove(if base == SP { STACK_POINTER } else { base as Register }, offset)]);
    }

    /// Describes the whole frame, or that there is none, whatever was said before.
    pub fn note_frame(&mut self) {
        if self.has_record() {
            self.note_frame_above(FP, PAIR);
            self.note_saved(&self.frame.pairs);
        } else {
            self.note_frame_above(SP, 0);
            self.note_restored();
        }
    }

    pub fn note_saved(&mut self, pairs: &[Pair]) {
        self.steps(saved(pairs).map(|(reg, offset)| Step::Saved(reg, offset)));
    }

    pub fn note_restored(&mut self) {
        self.steps(saved(&self.frame.pairs).map(|(reg, _)| Step::Restored(reg)));
    }
}
