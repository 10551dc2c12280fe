//! What the interpreter executes.

use std::ops::{Index, IndexMut};

use super::MAX_REGISTERS;
use crate::operations::{Routine, Unary};
use crate::processor::Exception;

/// A register, the slot that is always zero, or a temporary of the current packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub u16);

impl Slot {
    /// A power of two, so that a mask stands in for a check of the index.
    pub const COUNT: usize = 2 * MAX_REGISTERS;
    pub const ZERO: Slot = Slot(MAX_REGISTERS as u16);

    pub fn is_temporary(self) -> bool {
        self.0 > Slot::ZERO.0
    }
}

pub struct Slots([i64; Slot::COUNT]);

/// Its *first* operand is slot `from[0]`. Its *second* is slot `from[1]` plus `number`, which lets one action
/// serve for a register and for an immediate. An address is the sum of the two.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub action: Action,
    pub to: Slot,
    pub from: [Slot; 4],
    pub number: i32,
}

/// These are flat, so that a step costs one indirect jump.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
    Minimum,
    Maximum,
    Join,
    Equal,
    NotEqual,
    Greater,
    NotGreater,
    Above,
    NotAbove,
    /// The next four wrap their result to a word.
    AddWord,
    SubtractWord,
    MultiplyWord,
    ShiftLeftWord,
    /// The low two bytes of `number` are a shift to the left and then one to the right.
    SignedField,
    UnsignedField,
    /// By the first operand, between the second and `from[2]`.
    Select,
    /// Each `If` skips the next step, unless its condition holds.
    IfSet,
    IfClear,
    IfEqual,
    IfNotEqual,
    IfGreater,
    IfNotGreater,
    IfAbove,
    IfNotAbove,
    LoadI8,
    LoadU8,
    LoadI16,
    LoadU16,
    LoadI32,
    LoadU32,
    Load64,
    /// A store takes its value from `from[2]`.
    Store8,
    Store16,
    Store32,
    Store64,
    /// A check has its size in place of the number of slot `to`.
    CheckLoad,
    CheckStore,
    /// To the address.
    Jump,
    SystemCall,
    /// `number` is the index of a [`Detail`].
    Detailed,
}

/// What does not fit in a step.
#[derive(Clone, Copy, Debug)]
pub enum Detail {
    Unary(Unary),
    Call { routine: Routine, flags: Slot },
    Raise(Exception),
}

impl Step {
    pub fn new(action: Action, given: &[Slot], number: i32) -> Step {
        let from = std::array::from_fn(|index| given.get(index).copied().unwrap_or(Slot::ZERO));
        Step { action, to: Slot::ZERO, from, number }
    }
}

impl Slots {
    pub fn registers(&self) -> &[i64] {
        &self.0[..MAX_REGISTERS]
    }

    pub fn registers_mut(&mut self) -> &mut [i64] {
        &mut self.0[..MAX_REGISTERS]
    }
}

impl Default for Slots {
    fn default() -> Slots {
        Slots([0; Slot::COUNT])
    }
}

impl Index<Slot> for Slots {
    type Output = i64;

    #[inline(always)]
    fn index(&self, slot: Slot) -> &i64 {
        &self.0[slot.0 as usize % Slot::COUNT]
    }
}

impl IndexMut<Slot> for Slots {
    #[inline(always)]
    fn index_mut(&mut self, slot: Slot) -> &mut i64 {
        &mut self.0[slot.0 as usize % Slot::COUNT]
    }
}
