//! AArch64's register file as the allocator sees it, and the roles that AAPCS64 gives its registers.
//!
//! Units 0 to 31 are the general registers by their numbers, and 32 to 63 are v0 to v31. We never allocate
//! x16 and x17, which emission and veneers use, the platform's x18, or x29 and x30, which make the frame record.

use sedge_ir::Align;

use crate::mir::{ClassInfo, FrameNeeds, PReg, RegClass, RegSet, RegisterFile};

const PER_KIND: u8 = 32;

pub const fn general(number: u8) -> PReg {
    PReg(number)
}

pub const fn vector(number: u8) -> PReg {
    PReg(PER_KIND + number)
}

pub const fn is_vector(reg: PReg) -> bool {
    reg.0 >= PER_KIND
}

/// The register as an operand names it.
pub const fn number(reg: PReg) -> i32 {
    (reg.0 % PER_KIND) as i32
}

pub const GENERAL: RegClass = RegClass(0);
/// A scalar in the first lane of a vector register. Its other lanes are unspecified.
pub const FLOAT: RegClass = RegClass(1);
/// A callee keeps only the lower halves of v8 to v15, so this class does without them.
pub const VECTOR: RegClass = RegClass(2);

/// So many registers of each kind, from the first, hold arguments or results.
pub const ARGUMENT_REGISTERS: u8 = 8;
pub const STRUCT_RETURN: PReg = general(8);

pub const SCRATCH: i32 = 16;
pub const SECOND_SCRATCH: i32 = 17;
/// Where the context is pinned, no function allocates, saves or restores this register.
pub const CONTEXT: PReg = general(28);

pub const STACK_ALIGN: Align = Align::dividing(16);

const fn units<const COUNT: usize>(first: u8, numbers: [u8; COUNT]) -> [PReg; COUNT] {
    let (mut regs, mut index) = ([PReg(0); COUNT], 0);
    while index < COUNT {
        regs[index] = PReg(first + numbers[index]);
        index += 1;
    }
    regs
}

// Registers that need no save come first, and among them those that no call fixes.
const GENERALS: [PReg; 26] =
    units(0, [8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28]);
const FLOATS: [PReg; 32] = units(
    PER_KIND,
    [
        0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 8, 9, 10, 11,
        12, 13, 14, 15,
    ],
);
const SPLIT_GENERALS: (&[PReg], &[PReg]) = GENERALS.split_at(16);
const SPLIT_FLOATS: (&[PReg], &[PReg]) = FLOATS.split_at(24);

pub const CALLEE_SAVED: RegSet = RegSet::of(SPLIT_GENERALS.1).union(RegSet::of(SPLIT_FLOATS.1));
const CALLER_SAVED: RegSet = RegSet::of(SPLIT_GENERALS.0).union(RegSet::of(SPLIT_FLOATS.0));

/// The classes, without so many of the last general registers.
const fn classes(reserved: usize) -> [ClassInfo; 3] {
    let generals = GENERALS.split_at(GENERALS.len() - reserved).0;
    [
        ClassInfo { order: generals, units: 1, spill_size: Align::dividing(8) },
        ClassInfo { order: &FLOATS, units: 1, spill_size: Align::dividing(8) },
        ClassInfo { order: SPLIT_FLOATS.0, units: 1, spill_size: Align::dividing(16) },
    ]
}

const ALL: RegisterFile = RegisterFile {
    classes: &classes(0),
    callee_saved: CALLEE_SAVED,
    clobber_sets: &[RegSet::EMPTY, CALLER_SAVED],
    takes_turns: false,
};

static BY_RESERVED: [RegisterFile; 3] =
    [ALL, RegisterFile { classes: &classes(1), ..ALL }, RegisterFile { classes: &classes(2), ..ALL }];

/// The register that keeps what `sp` was after the prologue, if `sp` moves. Offsets down from x29 reach too little.
pub fn base_pointer(frame: &FrameNeeds, pins_context: bool) -> Option<PReg> {
    frame.is_dynamic.then_some(GENERALS[GENERALS.len() - 1 - usize::from(pins_context)])
}

pub fn register_file(frame: &FrameNeeds, pins_context: bool) -> &'static RegisterFile {
    &BY_RESERVED[usize::from(pins_context) + usize::from(frame.is_dynamic)]
}
