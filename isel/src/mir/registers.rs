//! Registers: virtual ones, a target's real ones, and where the allocator put each operand.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not, Sub, SubAssign};

use cranelift_entity::entity_impl;
use sedge_ir::Align;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VReg(u32);
entity_impl!(VReg, "v");

/// A register unit: the smallest part of the register file that is allocated alone. Targets number
/// them, across all classes. A pair is named by its first unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PReg(pub u8);

impl PReg {
    /// The units from `first` on, `step` apart.
    pub const fn sequence<const COUNT: usize>(first: u8, step: u8) -> [PReg; COUNT] {
        let (mut regs, mut index) = ([PReg(0); COUNT], 0);
        while index < COUNT {
            regs[index] = PReg(first + index as u8 * step);
            index += 1;
        }
        regs
    }
}

/// A set of register units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(pub u128);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);

    pub const fn of(regs: &[PReg]) -> RegSet {
        let (mut bits, mut index) = (0, 0);
        while index < regs.len() {
            bits |= 1 << regs[index].0;
            index += 1;
        }
        RegSet(bits)
    }

    /// One unit, or the two of a pair.
    pub const fn run(first: PReg, width: u8) -> RegSet {
        RegSet((2 * width as u128 - 1) << first.0)
    }

    pub const fn contains(self, reg: PReg) -> bool {
        self.0 >> reg.0 & 1 != 0
    }

    pub const fn union(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub const fn overlaps(self, other: RegSet) -> bool {
        self.0 & other.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = PReg> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| PReg(rest.trailing_zeros() as u8))?;
            rest &= rest - 1;
            Some(lowest)
        })
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    fn bitor(self, other: RegSet) -> RegSet {
        self.union(other)
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}

impl Not for RegSet {
    type Output = RegSet;

    fn not(self) -> RegSet {
        RegSet(!self.0)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: RegSet) {
        *self = *self | other;
    }
}

impl SubAssign for RegSet {
    fn sub_assign(&mut self, other: RegSet) {
        *self = *self - other;
    }
}

/// An index in [`RegisterFile::classes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RegClass(pub u8);

#[derive(Debug)]
pub struct ClassInfo {
    /// The registers to choose from, the cheapest first. Classes may share units.
    pub order: &'static [PReg],
    /// How many consecutive units a value takes: 1, or 2 for a pair.
    pub units: u8,
    /// The size of a spill slot, which is also its alignment.
    pub spill_size: Align,
}

#[derive(Debug)]
pub struct RegisterFile {
    pub classes: &'static [ClassInfo],
    /// Using one of these costs a save and a restore.
    pub callee_saved: RegSet,
    /// The first is empty, and the second is what a call destroys.
    pub clobber_sets: &'static [RegSet],
    /// Whether to use the registers in turn, since one that is reused at once ties a scheduler's hands.
    pub takes_turns: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SpillSlot(u32);
entity_impl!(SpillSlot, "spill");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(PReg),
    Slot(SpillSlot),
}

/// What the allocator adds between instructions. None of these may change the condition flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Move {
        class: RegClass,
        to: PReg,
        from: PReg,
    },
    Spill {
        class: RegClass,
        to: SpillSlot,
        from: PReg,
    },
    Reload {
        class: RegClass,
        to: PReg,
        from: SpillSlot,
    },
    /// Runs the instruction that defines a constant again, into another register.
    Remake {
        to: PReg,
        inst: u32,
    },
}

/// The allocator's answer for one [`Body`](super::Body).
#[derive(Debug, Default)]
pub struct Allocation {
    /// The location of each operand in `Body::operands`.
    pub locations: Vec<Location>,
    /// Each edit with the instruction that it comes before, in order.
    pub edits: Vec<(u32, Edit)>,
    /// For each instruction, whether to leave it out: it defines a constant that is only ever remade.
    pub omitted: Vec<bool>,
    /// The size of each spill slot.
    pub spill_slots: cranelift_entity::PrimaryMap<SpillSlot, Align>,
    /// Every unit that an operand or an edit writes.
    pub written: RegSet,
}
