//! The shape of a System V stack frame. From the highest address down, it holds:
//!
//! ```text
//! incoming arguments
//! return address
//! the caller's rbp      if there is a frame pointer, which points here
//! saved registers
//! locals                frame slots above spill slots
//! dynamic allocations
//! outgoing arguments    rsp points here
//! ```
//!
//! Locals are reached from `rsp`, or from `rbp` if `rsp` moves. If `rsp` moves and the locals are also
//! realigned, neither will do, and `rbx` keeps the value that `rsp` had after the prologue. A leaf
//! that does not poll keeps its locals below `rsp`, if they fit in the red zone.

use sedge_ir::Align;
use sedge_isa::x86_64::{Base, Memory, Reg};

use super::registers::{CALLEE_SAVED, RBP, RBX, STACK_ALIGN, needs_base_pointer, needs_frame_pointer};
use crate::emit::{Area, Measures};
use crate::mir::{FrameNeeds, RegSet};
use crate::{FrameShape, SlotPlace, Unsupported};

pub const WORD: i32 = 8;

/// The bytes below `rsp` that signal handlers leave alone.
const RED_ZONE: i32 = 128;

pub struct Frame {
    pub has_frame_pointer: bool,
    pub has_base_pointer: bool,
    /// The registers to push, in rising order. The frame pointer is not among them.
    pub saved: RegSet,
    /// How far `rsp` goes down after the pushes, before it is realigned.
    pub extent: i32,
    pub realign: Option<Align>,
    /// The size of the outgoing area, which keeps the stack aligned.
    pub outgoing_bytes: i32,
    /// The bytes of arguments that a return pops.
    pub popped_bytes: i32,
    pub locals: Memory,
}

impl Frame {
    pub fn new(needs: &FrameNeeds, locals: Area, written: RegSet) -> Result<Frame, Unsupported> {
        let Measures { locals_start, realign, outgoing_bytes, popped_bytes } =
            locals.measure(needs, STACK_ALIGN)?;
        let has_base_pointer = needs_base_pointer(needs);
        let written = if has_base_pointer { written.union(RegSet::of(&[RBX])) } else { written };
        let mut frame = Frame {
            has_frame_pointer: needs_frame_pointer(needs),
            has_base_pointer,
            saved: written & CALLEE_SAVED,
            extent: 0,
            realign,
            outgoing_bytes,
            popped_bytes,
            locals: Memory::at(Reg::RSP, locals_start),
        };
        let is_aligned =
            needs.makes_calls || needs.is_dynamic || needs.outgoing_bytes > 0 || locals.align >= STACK_ALIGN;
        let unit = if is_aligned { STACK_ALIGN.bytes() } else { WORD as u32 };
        let pushed = frame.pushed_bytes() + WORD;
        frame.extent =
            ((locals_start + locals.size as i32 + pushed) as u32).next_multiple_of(unit) as i32 - pushed;
        frame.choose_base_of_locals(needs);
        Ok(frame)
    }

    fn choose_base_of_locals(&mut self, needs: &FrameNeeds) {
        let start = self.locals.displacement;
        let is_leaf = !needs.makes_calls && !needs.polls && needs.outgoing_bytes == 0;
        if self.has_base_pointer {
            self.locals = Memory::at(Reg::RBX, start);
        } else if needs.is_dynamic {
            self.locals = Memory::at(Reg::RBP, start - self.extent - self.saved_bytes());
        } else if is_leaf && !self.has_frame_pointer && self.extent <= RED_ZONE {
            self.locals = Memory::at(Reg::RSP, -self.extent);
            self.extent = 0;
        }
    }

    pub fn shape(&self) -> FrameShape {
        if self.has_frame_pointer {
            return FrameShape::Linked;
        }
        let return_address = (self.extent + self.pushed_bytes()) as u32;
        let pushes = self.saved.iter().position(|reg| reg == RBP).map(|earlier| earlier as u32 + 1);
        FrameShape::Fixed {
            return_address,
            frame_pointer: pushes.map(|pushes| return_address - pushes * WORD as u32),
        }
    }

    /// Where the local at this offset in its area is, for a walk of the stack.
    pub fn place_of(&self, local: i32) -> SlotPlace {
        let offset = self.locals.displacement + local;
        match self.realign {
            Some(align) if self.has_base_pointer => {
                SlotPlace::Realigned { below: (self.saved_bytes() + self.extent) as u32, align, offset }
            }
            _ if self.locals.base == Base::Reg(Reg::RBP) => SlotPlace::FramePointer(offset),
            _ => SlotPlace::StackPointer(offset),
        }
    }

    pub fn saved_bytes(&self) -> i32 {
        self.saved.len() as i32 * WORD
    }

    /// The size of all that lies between the return address and the locals.
    pub fn pushed_bytes(&self) -> i32 {
        self.saved_bytes() + if self.has_frame_pointer { WORD } else { 0 }
    }

    /// How far `rsp` is below the caller's once the frame is made, unless there is a frame pointer.
    pub fn depth(&self) -> i32 {
        self.extent + self.pushed_bytes() + WORD
    }

    pub fn return_address(&self) -> Memory {
        if self.has_frame_pointer {
            Memory::at(Reg::RBP, WORD)
        } else {
            Memory::at(Reg::RSP, self.extent + self.pushed_bytes())
        }
    }

    pub fn incoming(&self) -> Memory {
        self.return_address().plus(WORD)
    }

    /// The last register that was pushed.
    pub fn lowest_saved(&self) -> Memory {
        self.return_address().plus(-self.pushed_bytes())
    }
}

/// The size of an area of stack arguments, with the padding that keeps the stack aligned.
pub fn stack_rounded(bytes: u32) -> i32 {
    bytes.next_multiple_of(STACK_ALIGN.bytes()) as i32
}
