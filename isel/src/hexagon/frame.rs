//! The shape of a stack frame. From the highest address down, it holds:
//!
//! ```text
//! incoming arguments
//! the caller's fp and lr    `allocframe` stores them, and fp points here
//! saved registers           in pairs
//! locals                    frame slots above spill slots
//! dynamic allocations
//! outgoing arguments        sp points here
//! ```
//!
//! A leaf that keeps nothing on the stack has no frame.

use sedge_ir::Align;
use sedge_isa::hexagon::{FP, SP};

use super::registers::{BASE_POINTER, CALLEE_SAVED, STACK_ALIGN, needs_base_pointer};
use crate::emit::{Area, Measures};
use crate::mir::{FrameNeeds, PReg, RegSet};
use crate::{Anchor, Unsupported};

pub const PAIR_BYTES: i32 = 8;

/// A register, and an offset from it.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: i32,
    pub offset: i32,
}

impl Address {
    pub fn new(base: u8, offset: i32) -> Address {
        Address { base: base.into(), offset }
    }

    pub fn plus(self, offset: i32) -> Address {
        Address { offset: self.offset.wrapping_add(offset), ..self }
    }
}

pub struct Frame {
    pub exists: bool,
    pub has_base_pointer: bool,
    /// The distance from fp down to sp, before sp is realigned.
    pub extent: i32,
    pub realign: Option<Align>,
    /// The size of the outgoing area, which keeps the stack aligned.
    pub outgoing_bytes: i32,
    /// The bytes of arguments that a return pops.
    pub popped_bytes: i32,
    pub locals: Address,
    /// The first register of each pair to save.
    saved: RegSet,
}

impl Frame {
    pub fn new(needs: &FrameNeeds, locals: Area, mut written: RegSet) -> Result<Frame, Unsupported> {
        const EVEN_UNITS: RegSet = RegSet(u128::MAX / 0b11);

        let Measures { locals_start, realign, outgoing_bytes, popped_bytes } =
            locals.measure(needs, STACK_ALIGN)?;
        let has_base_pointer = needs_base_pointer(needs);
        if has_base_pointer {
            written |= RegSet::of(&[PReg(BASE_POINTER)]);
        }
        let saved = (written | RegSet(written.0 >> 1)) & EVEN_UNITS & CALLEE_SAVED;
        let extent = locals_start + stack_rounded(locals.size as u32) + saved.len() as i32 * PAIR_BYTES;
        Ok(Frame {
            exists: extent > 0 || needs.makes_calls || needs.is_dynamic || realign.is_some(),
            has_base_pointer,
            extent,
            realign,
            outgoing_bytes,
            popped_bytes,
            locals: match (has_base_pointer, needs.is_dynamic) {
                (true, _) => Address::new(BASE_POINTER, locals_start),
                (false, true) => Address::new(FP, locals_start - extent),
                (false, false) => Address::new(SP, locals_start),
            },
            saved,
        })
    }

    pub fn anchor(&self) -> Anchor {
        Anchor {
            is_on_frame_pointer: self.exists,
            return_address: self.exists.then_some(PAIR_BYTES as u32 / 2),
            frame_pointer: self.exists.then_some(0),
            ..Anchor::default()
        }
    }

    pub fn incoming(&self) -> Address {
        if self.exists { Address::new(FP, PAIR_BYTES) } else { Address::new(SP, 0) }
    }

    /// Each saved pair, and its place. One from sp can be written in the packet of `allocframe`.
    pub fn saved_pairs(&self) -> impl Iterator<Item = (i32, Address)> + use<> {
        let is_fixed = self.locals.base == SP.into() && self.realign.is_none();
        let top = if is_fixed { Address::new(SP, self.extent) } else { Address::new(FP, 0) };
        self.saved.iter().zip(1..).map(move |(pair, index)| (pair.0.into(), top.plus(-index * PAIR_BYTES)))
    }
}

/// The size of an area of the stack, with the padding that keeps the stack aligned.
pub fn stack_rounded(bytes: u32) -> i32 {
    bytes.next_multiple_of(STACK_ALIGN.bytes()) as i32
}
