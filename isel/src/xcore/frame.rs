//! The shape of a stack frame. From the highest address down, a plain one holds:
//!
//! ```text
//! incoming arguments and results
//! lr                      in the caller's sp[0], or below the words that the convention reserves there
//! saved registers         with r0 and r1 if the function has an eh_return
//! locals                  frame slots above spill slots
//! outgoing arguments
//! the callee's word       sp points here
//! ```
//!
//! A frame that is dynamic, realigned or large has two levels. The upper is a plain one with no locals.
//! The lower holds those, and a link to the upper. If sp moves on from there, r10 stays behind, and each
//! call makes room for its own arguments.

use sedge_ir::Align;
use sedge_isa::xcore::SP;

use super::inst::Inst;
use super::registers::{ARGUMENTS, CALLEE_SAVED, FRAME_POINTER};
use super::{SHAPE, WORD_BYTES};
use crate::emit::Area;
use crate::mir::{FrameNeeds, MachineFunction, PReg, RegSet};
use crate::{Anchor, Unsupported};

/// With its spills, such a frame is all in reach of one offset from sp.
pub const SMALL_FRAME: u64 = 1 << 16;

/// Saved by every frame of two levels, so that it can work in them.
pub const HELPERS: [PReg; 2] = [PReg(4), PReg(5)];

pub struct Frame {
    /// The size of the plain frame or the upper level, in words, as the rest of this is.
    pub words: i32,
    pub link_register: i32,
    /// Whether `entsp` and `retsp` would keep lr where it belongs.
    pub is_usual: bool,
    /// The words of arguments that a return pops.
    pub popped: i32,
    pub lower: Option<Lower>,
    /// The register that reaches the locals, and their offset from it in bytes.
    pub locals: (u8, i32),
    saved: RegSet,
    first_saved: i32,
}

#[derive(Clone, Copy)]
pub struct Lower {
    pub words: i32,
    pub align: Align,
    /// The word that holds the upper level's stack pointer.
    pub link: i32,
}

pub fn words(bytes: u32) -> i32 {
    bytes.div_ceil(WORD_BYTES as u32) as i32
}

/// Whether all that selection can see of a frame is near sp, or near r10.
pub fn is_small(needs: &FrameNeeds) -> bool {
    needs.slot_bytes + u64::from(needs.outgoing_bytes) + u64::from(needs.incoming_bytes) < SMALL_FRAME
}

pub fn is_plain(needs: &FrameNeeds) -> bool {
    !needs.is_dynamic && !needs.is_realigned(SHAPE.stack_align) && is_small(needs)
}

impl Frame {
    pub fn new(
        function: &MachineFunction<Inst>,
        locals: Area,
        written: RegSet,
    ) -> Result<Frame, Unsupported> {
        let needs = &function.frame;
        locals.measure(needs, SHAPE.stack_align)?;
        let (mut saved, mut hands_over) = (written & CALLEE_SAVED, false);
        for inst in &function.insts {
            match inst {
                Inst::SaveAllRegisters => saved |= CALLEE_SAVED,
                Inst::EhReturn { .. } => saved |= RegSet::of(&ARGUMENTS[..2]),
                Inst::TailCall(call) => hands_over |= call.stack_bytes > 0,
                _ => {}
            }
        }
        let outgoing = 1 + words(needs.outgoing_bytes);
        let (first_saved, locals_start, lower) = if is_plain(needs) {
            let start = if needs.makes_calls || needs.outgoing_bytes > 0 { outgoing } else { 0 };
            (start + words(locals.size as u32), start * WORD_BYTES, None)
        } else {
            saved |= RegSet::of(&HELPERS)
                | if needs.is_dynamic { RegSet::of(&[FRAME_POINTER]) } else { RegSet::EMPTY };
            let link = if needs.is_dynamic { 1 } else { outgoing };
            let start = (((link + 1) * WORD_BYTES) as u32).next_multiple_of(locals.align.bytes());
            let lower = Lower { words: words(start + locals.size as u32), align: locals.align, link };
            // A tail call's arguments pass through the upper level.
            (if hands_over { outgoing } else { 0 }, start as i32, Some(lower))
        };
        let link_register = first_saved + saved.len() as i32;
        Ok(Frame {
            words: link_register + words(needs.reserved_bytes),
            link_register,
            is_usual: needs.reserved_bytes == 0,
            popped: if needs.pops_incoming { words(needs.incoming_bytes) } else { 0 },
            lower,
            locals: (if needs.is_dynamic { FRAME_POINTER.0 } else { SP }, locals_start),
            saved,
            first_saved,
        })
    }

    pub fn anchor(&self) -> Anchor {
        let bytes = |words: i32| (words * WORD_BYTES) as u32;
        let frame_pointer = self.saved().find(|&(reg, _)| reg == i32::from(FRAME_POINTER.0));
        Anchor {
            is_on_frame_pointer: self.locals.0 != SP,
            link: self.lower.map(|lower| bytes(lower.link)),
            return_address: (self.words > 0).then(|| bytes(self.link_register)),
            frame_pointer: frame_pointer.map(|(_, word)| bytes(word)),
            size: bytes(self.words),
            popped_bytes: bytes(self.popped),
        }
    }

    /// Each saved register, and its word.
    pub fn saved(&self) -> impl Iterator<Item = (i32, i32)> + use<> {
        self.saved.iter().map(|reg| reg.0.into()).zip(self.first_saved..)
    }
}
