//! Hexagon's register file as the allocator sees it, and the roles that the ABI gives its registers.
//!
//! Units 0 to 31 are the general registers by their numbers, and 32 to 35 are the predicates.

use sedge_ir::Align;

use crate::mir::{ClassInfo, FrameNeeds, PReg, RegClass, RegSet, RegisterFile};

pub const WORD: RegClass = RegClass(0);
pub const PAIR: RegClass = RegClass(1);
/// All eight bits of a truth value are the same, so it can also choose between the bytes of pairs.
pub const PREDICATE: RegClass = RegClass(2);

/// Arguments go in the registers from r0 on.
pub const ARGUMENT_NAMES: [&str; 6] = ["r0", "r1", "r2", "r3", "r4", "r5"];
pub const RESULT_COUNT: usize = 2;

/// Holds the target of a tail call, since it is no argument and the epilogue leaves it alone.
pub const TAIL_TARGET: PReg = PReg(6);
/// Points at the locals where [`needs_base_pointer`] says so.
pub const BASE_POINTER: u8 = 27;
/// Never allocated, so that emission always has a register.
pub const SCRATCH: u8 = 28;

const FIRST_SAVED: u8 = 16;
const FIRST_PREDICATE: u8 = 32;

pub const CALLEE_SAVED: RegSet = RegSet((1 << SCRATCH) - (1 << FIRST_SAVED));
const CALLER_SAVED: RegSet = RegSet((1 << FIRST_SAVED) - 1).union(RegSet::of(&PREDICATES));

pub const STACK_ALIGN: Align = Align::dividing(8);

/// The register as an operand names it.
pub const fn number(reg: PReg) -> i32 {
    (reg.0 % FIRST_PREDICATE) as i32
}

const WORDS: [PReg; SCRATCH as usize] = PReg::sequence(0, 1);
const PAIRS: [PReg; SCRATCH as usize / 2] = PReg::sequence(0, 2);
const PREDICATES: [PReg; 4] = PReg::sequence(FIRST_PREDICATE, 1);

/// The classes, with the general registers below `end`.
const fn classes(end: u8) -> [ClassInfo; 3] {
    [
        ClassInfo { order: WORDS.split_at(end as usize).0, units: 1, spill_size: Align::dividing(4) },
        ClassInfo { order: PAIRS.split_at(end as usize / 2).0, units: 2, spill_size: Align::dividing(8) },
        ClassInfo { order: &PREDICATES, units: 1, spill_size: Align::dividing(4) },
    ]
}

static ALL: RegisterFile = RegisterFile {
    classes: &classes(SCRATCH),
    callee_saved: CALLEE_SAVED,
    clobber_sets: &[RegSet::EMPTY, CALLER_SAVED],
    takes_turns: true,
};

static WITHOUT_BASE_POINTER: RegisterFile = RegisterFile { classes: &classes(BASE_POINTER), ..ALL };

/// Whether the distance to the locals is unknown from both the stack pointer and the frame pointer.
pub fn needs_base_pointer(frame: &FrameNeeds) -> bool {
    frame.is_dynamic && frame.is_realigned(STACK_ALIGN)
}

pub fn register_file(frame: &FrameNeeds) -> &'static RegisterFile {
    if needs_base_pointer(frame) { &WITHOUT_BASE_POINTER } else { &ALL }
}
