//! What a packet is scheduled as.

use crate::memory::Access;
use crate::operations::{Binary, Field, Routine, Unary};
use crate::processor::Exception;

/// A register, the slot that is always zero, or a temporary of the current packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub u16);

impl Slot {
    pub const ZERO: Slot = Slot(128);

    pub fn is_temporary(self) -> bool {
        self.0 > Slot::ZERO.0
    }
}

impl From<u8> for Slot {
    fn from(register: u8) -> Slot {
        Slot(register.into())
    }
}

/// Its *first* operand is `from[0]`. Its *second* is `from[1]`, or `number` if that is the zero slot.
/// An *address* is `from[0]` plus `number`, or plus `from[1]` times `number` if that is not the zero slot.
/// The slots that it does not need are the zero slot.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub action: Action,
    pub to: [Slot; 2],
    pub from: [Slot; 4],
    pub number: i32,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Unary(Unary),
    Binary(Binary),
    /// The same, wrapped to a word.
    Word(Binary),
    /// A comparison that gives one or zero.
    Flag(Binary),
    /// The same, as a low and a high word.
    Split(Binary),
    /// The word that is `from[2]` plus the product of the operands.
    MultiplyAdd,
    Field(Field),
    /// By the first operand, between the second and `from[2]`.
    Select,
    Call(Routine),
    /// Each `If` skips the next step unless its condition holds.
    If(Binary),
    IfBit(bool),
    /// Eight bytes are loaded as two words. A shorter load puts what it replaces in `to[1]`, if there is one.
    Load {
        bytes: u8,
        is_signed: bool,
    },
    /// Of `from[2]`. Eight bytes are two words, and the second is `from[3]`.
    Store {
        bytes: u8,
    },
    Check {
        bytes: u8,
        access: Access,
    },
    Raise(Exception),
    /// To the second operand.
    Jump,
    /// The next packet is at `number`.
    SystemCall,
}

impl Step {
    pub fn new(action: Action, given: &[Slot], number: i32) -> Step {
        let mut from = [Slot::ZERO; 4];
        from[..given.len()].copy_from_slice(given);
        Step { action, to: [Slot::ZERO; 2], from, number }
    }

    pub fn writing(self, slot: Slot) -> Step {
        Step { to: [slot, self.to[1]], ..self }
    }

    pub fn is_direct_jump(&self) -> bool {
        matches!(self.action, Action::Jump) && self.from[1] == Slot::ZERO
    }

    /// The register that a load replaces, and the slot where it keeps the old value.
    pub fn replaced(&self) -> Option<[Slot; 2]> {
        (matches!(self.action, Action::Load { bytes: ..8, .. }) && self.to[1] != Slot::ZERO)
            .then_some(self.to)
    }
}
