//! Gives each spill slot and frame slot an offset in one area of the frame.
//!
//! Small offsets have short encodings. They go to the spill slots that are named most often, and then
//! to the smallest frame slots.

use std::cmp::Reverse;

use sedge_ir::Align;
use sedge_ir::graph::refill;

use crate::Unsupported;
use crate::mir::{Allocation, Edit, FrameNeeds, FrameSlot, SpillSlot};

/// Offsets are meaningful only if the target accepts the area's size, which must then fit in 31 bits.
#[derive(Default)]
pub struct Locals {
    spill_offsets: Vec<u32>,
    slot_offsets: Vec<u32>,
    /// Spill slots, each with the number of edits that name it.
    spill_order: Vec<(Reverse<u32>, u32)>,
    /// Frame slots, each with its size.
    slot_order: Vec<(u32, u32)>,
}

/// The size and the alignment of the area.
#[derive(Clone, Copy)]
pub struct Area {
    pub size: u64,
    pub align: Align,
}

/// What follows for a frame whose outgoing arguments are at the stack pointer, with the area above them.
#[derive(Clone, Copy)]
pub struct Measures {
    pub locals_start: i32,
    /// The area's alignment, if the stack pointer does not have it already.
    pub realign: Option<Align>,
    /// The size of the outgoing area, which keeps the stack aligned.
    pub outgoing_bytes: i32,
    /// The bytes of arguments that a return pops.
    pub popped_bytes: i32,
}

/// With an address's own displacement, any offset in such a frame fits in 32 bits.
const LARGEST_FRAME: u64 = 1 << 30;

impl Area {
    /// Puts the area above the outgoing arguments, unless the frame is then too large.
    pub fn measure(self, needs: &FrameNeeds, stack_align: Align) -> Result<Measures, Unsupported> {
        let start =
            u64::from(needs.outgoing_bytes).next_multiple_of(self.align.max(stack_align).bytes().into());
        let size = start + self.size + u64::from(needs.incoming_bytes);
        if size > LARGEST_FRAME {
            let cause = format!("the stack frame takes {size} bytes, and the limit is 1 GiB");
            return Err(Unsupported::new(cause));
        }
        let rounded = |bytes: u32, align: Align| bytes.next_multiple_of(align.bytes()) as i32;
        Ok(Measures {
            locals_start: start as i32,
            realign: Some(self.align).filter(|&align| align > stack_align),
            outgoing_bytes: rounded(needs.outgoing_bytes, needs.outgoing_align.max(stack_align)),
            popped_bytes: if needs.pops_incoming { rounded(needs.incoming_bytes, stack_align) } else { 0 },
        })
    }

    fn add(&mut self, size: u32, align: Align) -> u32 {
        let offset = self.size.next_multiple_of(align.bytes().into());
        *self = Area { size: offset + u64::from(size), align: self.align.max(align) };
        offset as u32
    }
}

impl Locals {
    /// For a target that reaches the area from its start.
    pub fn compute(&mut self, frame: &FrameNeeds, allocation: &Allocation) -> Area {
        self.order(frame, allocation);
        let mut area = Area { size: 0, align: frame.outgoing_align };
        self.place_spills(allocation, &mut area);
        self.place_slots(frame, &mut area);
        area
    }

    /// For one that reaches it from its end.
    pub fn compute_from_end(&mut self, frame: &FrameNeeds, allocation: &Allocation) -> Area {
        self.order(frame, allocation);
        self.spill_order.reverse();
        self.slot_order.reverse();
        let mut area = Area { size: 0, align: frame.outgoing_align };
        self.place_slots(frame, &mut area);
        self.place_spills(allocation, &mut area);
        area
    }

    pub fn spill(&self, spill: SpillSlot) -> i32 {
        self.spill_offsets[spill.as_u32() as usize] as i32
    }

    pub fn slot(&self, slot: FrameSlot) -> i32 {
        self.slot_offsets[slot.as_u32() as usize] as i32
    }

    fn place_spills(&mut self, allocation: &Allocation, area: &mut Area) {
        refill(&mut self.spill_offsets, allocation.spill_slots.len(), 0);
        for &(_, spill) in &self.spill_order {
            let size = allocation.spill_slots[SpillSlot::from_u32(spill)];
            self.spill_offsets[spill as usize] = area.add(size.bytes(), size);
        }
    }

    fn place_slots(&mut self, frame: &FrameNeeds, area: &mut Area) {
        refill(&mut self.slot_offsets, frame.slots.len(), 0);
        for &(size, slot) in &self.slot_order {
            self.slot_offsets[slot as usize] = area.add(size, frame.slots[FrameSlot::from_u32(slot)].1);
        }
    }

    fn order(&mut self, frame: &FrameNeeds, allocation: &Allocation) {
        self.order_spills(allocation);
        self.slot_order.clear();
        self.slot_order.extend(frame.slots.iter().map(|(slot, &(size, _))| (size, slot.as_u32())));
        self.slot_order.sort_unstable();
    }

    fn order_spills(&mut self, allocation: &Allocation) {
        /// So few all get small offsets in any order.
        const FEW: usize = 8;
        self.spill_order.clear();
        self.spill_order.extend(allocation.spill_slots.keys().map(|spill| (Reverse(0), spill.as_u32())));
        if self.spill_order.len() <= FEW {
            return;
        }
        for (_, edit) in &allocation.edits {
            if let Edit::Spill { to: spill, .. } | Edit::Reload { from: spill, .. } = edit {
                self.spill_order[spill.as_u32() as usize].0.0 += 1;
            }
        }
        self.spill_order.sort_unstable();
    }
}
