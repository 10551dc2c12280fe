//! XCore's registers as the allocator sees them, and the roles that the ABI gives them.

use sedge_ir::Align;

use crate::mir::{ClassInfo, FrameNeeds, PReg, RegClass, RegSet, RegisterFile};

pub const WORD: RegClass = RegClass(0);

/// They also hold results.
pub const ARGUMENTS: [PReg; 4] = [PReg(0), PReg(1), PReg(2), PReg(3)];
/// Points at the locals of a frame whose stack pointer moves.
pub const FRAME_POINTER: PReg = PReg(10);

const ALLOCATED: [PReg; 11] =
    [PReg(0), PReg(1), PReg(2), PReg(3), PReg(4), PReg(5), PReg(6), PReg(7), PReg(8), PReg(9), FRAME_POINTER];

pub const CALLEE_SAVED: RegSet = RegSet::of(ALLOCATED.split_at(ARGUMENTS.len()).1);

const fn classes(count: usize) -> [ClassInfo; 1] {
    [ClassInfo { order: ALLOCATED.split_at(count).0, units: 1, spill_size: Align::dividing(4) }]
}

static ALL: RegisterFile = RegisterFile {
    classes: &classes(ALLOCATED.len()),
    callee_saved: CALLEE_SAVED,
    clobber_sets: &[RegSet::EMPTY, RegSet::of(&ARGUMENTS)],
    takes_turns: false,
};

static WITHOUT_FRAME_POINTER: RegisterFile = RegisterFile { classes: &classes(ALLOCATED.len() - 1), ..ALL };

pub fn register_file(frame: &FrameNeeds) -> &'static RegisterFile {
    if frame.is_dynamic { &WITHOUT_FRAME_POINTER } else { &ALL }
}
