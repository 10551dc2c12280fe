//! The shape of a stack frame. From the highest address down, it holds:
//!
//! ```text
//! incoming arguments
//! $lr, and the caller's back chain    the caller's linkage; $sp pointed here on entry
//! unnamed argument registers          if the function is variadic
//! saved registers
//! locals                              frame slots above spill slots
//! what `alloca` has taken
//! outgoing arguments
//! linkage                             $sp points here, at a copy of the caller's $sp
//! ```
//!
//! Registers are saved before `$sp` moves and restored after it is back, in the 2000 bytes that the ABI
//! keeps safe below it. A function that needs none of this has no frame.

use sedge_ir::Align;

use super::registers::{CALLEE_SAVED, FRAME_POINTER};
use super::{QUAD_ALIGN, QUAD_BYTES};
use crate::emit::Area;
use crate::mir::{FrameNeeds, RegSet};
use crate::{Anchor, Unsupported};

pub const BACK_CHAIN: i32 = 0;
pub const SAVED_LINK: i32 = 16;
pub const LINKAGE_BYTES: i32 = 32;

pub struct Frame {
    pub size: i32,
    /// Where the locals start above `$sp`, before any realignment.
    pub locals: i32,
    pub locals_align: Align,
    /// The bytes of arguments that a return pops.
    pub popped: i32,
    saved: RegSet,
    reserved: i32,
}

pub fn has_frame_pointer(needs: &FrameNeeds) -> bool {
    needs.is_dynamic || needs.is_realigned(QUAD_ALIGN)
}

impl Frame {
    pub fn new(needs: &FrameNeeds, locals: Area, written: RegSet) -> Result<Frame, Unsupported> {
        locals.measure(needs, QUAD_ALIGN)?;
        let mut saved = written & CALLEE_SAVED;
        if has_frame_pointer(needs) {
            saved |= RegSet::of(&[FRAME_POINTER]);
        }
        let locals_align = locals.align.max(QUAD_ALIGN);
        let slack = locals_align.bytes() - QUAD_BYTES;
        let contents = needs.outgoing_bytes
            + slack
            + (locals.size as u32).next_multiple_of(QUAD_BYTES)
            + saved.len() as u32 * QUAD_BYTES
            + needs.reserved_bytes;
        Ok(Frame {
            size: if contents > 0 || needs.makes_calls { LINKAGE_BYTES + contents as i32 } else { 0 },
            locals: LINKAGE_BYTES + needs.outgoing_bytes as i32,
            locals_align,
            popped: if needs.pops_incoming { needs.incoming_bytes as i32 } else { 0 },
            saved,
            reserved: needs.reserved_bytes as i32,
        })
    }

    pub fn anchor(&self, needs: &FrameNeeds) -> Anchor {
        Anchor {
            link: (self.size > 0).then_some(BACK_CHAIN as u32),
            return_address: needs.makes_calls.then_some(SAVED_LINK as u32),
            ..Anchor::default()
        }
    }

    /// Each saved register, and its offset from `$sp` as that was on entry.
    pub fn saved(&self) -> impl Iterator<Item = (u8, i32)> + use<> {
        let reserved = self.reserved;
        self.saved.iter().zip(1..).map(move |(reg, index)| (reg.0, -reserved - index * QUAD_BYTES as i32))
    }
}
