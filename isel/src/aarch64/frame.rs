//! The shape of a stack frame. From the highest address down, it holds:
//!
//! ```text
//! incoming arguments
//! the frame record      the caller's x29, and above it the return address; x29 points here
//! saved registers       in pairs, each of which takes 16 bytes even if it has only one
//! locals                frame slots above spill slots
//! dynamic allocations
//! outgoing arguments    sp points here
//! ```
//!
//! Locals are reached from `sp`, or from the base pointer if `sp` moves. A function has all of a frame or none,
//! so a walk of the stack needs only the records.

use sedge_ir::Align;
use sedge_isa::aarch64::{FP, LR, SP};
use smallvec::SmallVec;

use super::registers::{CALLEE_SAVED, STACK_ALIGN, base_pointer, general, is_vector, number};
use crate::emit::{Area, Measures};
use crate::mir::{FrameNeeds, PReg, RegSet};
use crate::{SlotPlace, Unsupported};

pub const WORD: i32 = 8;
pub const PAIR: i32 = 2 * WORD;
/// Those of x19 to x28 and of v8 to v15, and the record.
pub const MOST_PAIRS: usize = 10;

/// One or two registers of a kind that are saved side by side.
pub type Pair = (PReg, Option<PReg>);

pub const RECORD: Pair = (general(FP as u8), Some(general(LR as u8)));

pub struct Frame {
    /// From the lowest address up, so the record is last. Empty if there is no frame.
    pub pairs: SmallVec<[Pair; MOST_PAIRS]>,
    pub base_pointer: Option<PReg>,
    /// How far `sp` goes down after the pairs, before it is realigned.
    pub extent: i32,
    pub realign: Option<Align>,
    /// The size of the outgoing area, which keeps the stack aligned.
    pub outgoing_bytes: i32,
    /// The bytes of arguments that a return pops.
    pub popped_bytes: i32,
    locals_start: i32,
}

impl Frame {
    pub fn new(
        needs: &FrameNeeds,
        locals: Area,
        written: RegSet,
        pins_context: bool,
    ) -> Result<Frame, Unsupported> {
        let Measures { locals_start, realign, outgoing_bytes, popped_bytes } =
            locals.measure(needs, STACK_ALIGN)?;
        let base_pointer = base_pointer(needs, pins_context);
        let saved = written & CALLEE_SAVED | RegSet::of(base_pointer.as_slice());
        let extent = stack_rounded(locals_start as u32 + locals.size as u32);
        let is_needed = needs.makes_calls
            || needs.polls
            || needs.shows_frame
            || !saved.is_empty()
            || extent > 0
            || realign.is_some();
        Ok(Frame {
            pairs: if is_needed { pairs(saved) } else { SmallVec::new() },
            base_pointer,
            extent,
            realign,
            outgoing_bytes,
            popped_bytes,
            locals_start,
        })
    }

    pub fn exists(&self) -> bool {
        !self.pairs.is_empty()
    }

    /// The size of the pairs, with the record.
    pub fn saved_bytes(&self) -> i32 {
        self.pairs.len() as i32 * PAIR
    }

    /// How far the lowest pair is below the record.
    pub fn below_record(&self) -> i32 {
        self.saved_bytes() - PAIR
    }

    /// The register and the offset that reach a local, from its offset in their area.
    pub fn local(&self, offset: i32) -> (i32, i32) {
        (self.base_pointer.map_or(SP, number), self.locals_start + offset)
    }

    /// The same for a byte of the incoming arguments.
    pub fn incoming(&self, offset: i32) -> (i32, i32) {
        if self.exists() { (FP, PAIR + offset) } else { (SP, offset) }
    }

    /// Where a local is, for a walk of the stack.
    pub fn place_of(&self, local: i32) -> SlotPlace {
        let (offset, below) = (self.locals_start + local, self.below_record() + self.extent);
        match (self.base_pointer, self.realign) {
            (None, _) => SlotPlace::StackPointer(offset),
            (Some(_), None) => SlotPlace::FramePointer(offset - below),
            (Some(_), Some(align)) => SlotPlace::Realigned { below: below as u32, align, offset },
        }
    }
}

fn pairs(saved: RegSet) -> SmallVec<[Pair; MOST_PAIRS]> {
    let (mut regs, mut pairs) = (saved.iter().peekable(), SmallVec::new());
    while let Some(first) = regs.next() {
        pairs.push((first, regs.next_if(|&second| is_vector(second) == is_vector(first))));
    }
    pairs.push(RECORD);
    pairs
}

/// The size of an area of the stack, with the padding that keeps the stack aligned.
pub fn stack_rounded(bytes: u32) -> i32 {
    bytes.next_multiple_of(STACK_ALIGN.bytes()) as i32
}
