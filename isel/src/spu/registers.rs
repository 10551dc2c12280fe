//! The SPU's registers as the allocator sees them, and the roles that the ABI gives them.

use super::{QUAD_ALIGN, frame};
use crate::mir::{ClassInfo, FrameNeeds, PReg, RegClass, RegSet, RegisterFile};

pub const QUADWORD: RegClass = RegClass(0);

const FIRST_ARGUMENT: u8 = 3;
const ARGUMENT_COUNT: usize = 72;
const FIRST_SAVED: u8 = 80;
const SAVED_COUNT: usize = 48;

/// The other volatile registers are kept for emission, and hold nothing from one instruction to the next.
pub const SCRATCH: [u8; 6] = [79, 78, 77, 76, 75, 2];

const ALLOCATED: [PReg; ARGUMENT_COUNT + SAVED_COUNT] = {
    let (mut registers, mut index) = ([PReg(0); ARGUMENT_COUNT + SAVED_COUNT], 0);
    while index < registers.len() {
        let first = if index < ARGUMENT_COUNT { FIRST_ARGUMENT } else { FIRST_SAVED - ARGUMENT_COUNT as u8 };
        registers[index] = PReg(first + index as u8);
        index += 1;
    }
    registers
};

/// They also hold results.
pub const ARGUMENTS: &[PReg] = ALLOCATED.split_at(ARGUMENT_COUNT).0;
pub const CALLEE_SAVED: RegSet = RegSet::of(ALLOCATED.split_at(ARGUMENT_COUNT).1);
/// Points at the locals of a frame that is realigned, or whose stack pointer moves.
pub const FRAME_POINTER: PReg = ALLOCATED[ALLOCATED.len() - 1];

const fn classes(count: usize) -> [ClassInfo; 1] {
    [ClassInfo { order: ALLOCATED.split_at(count).0, units: 1, spill_size: QUAD_ALIGN }]
}

static ALL: RegisterFile = RegisterFile {
    classes: &classes(ALLOCATED.len()),
    callee_saved: CALLEE_SAVED,
    clobber_sets: &[RegSet::EMPTY, RegSet::of(ARGUMENTS)],
    takes_turns: false,
};

static WITHOUT_FRAME_POINTER: RegisterFile = RegisterFile { classes: &classes(ALLOCATED.len() - 1), ..ALL };

pub fn register_file(needs: &FrameNeeds) -> &'static RegisterFile {
    if frame::has_frame_pointer(needs) { &WITHOUT_FRAME_POINTER } else { &ALL }
}
