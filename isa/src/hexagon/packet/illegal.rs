//! Why some instructions, or some words, are no packet.

use crate::hexagon::{Opcode, Register};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Illegal {
    /// The words end before the packet does.
    #[error("the packet has no last word")]
    Truncated,
    #[error("{0:#010x} is no instruction")]
    UnknownWord(u32),
    #[error("an extender has nothing to extend")]
    StrayExtender,
    #[error("{0:?} needs an extender")]
    MissingExtender(Opcode),
    #[error("operand {index} of {opcode:?} is out of range")]
    BadOperand { opcode: Opcode, index: u8 },
    #[error("a packet holds at most four instructions")]
    TooManyInstructions,
    #[error("a packet holds at most four words, extenders included")]
    TooManyWords,
    #[error("the instructions cannot each have a slot")]
    NoSlots,
    #[error("{0:?} must stand alone")]
    Solo(Opcode),
    #[error("{0:?} groups only with integer arithmetic")]
    ArithmeticOnly(Opcode),
    #[error("{0} cannot be written")]
    ReadOnly(Register),
    #[error("{0} is written twice")]
    WrittenTwice(Register),
    #[error("nothing in the packet can supply {0}.new")]
    NoNewValue(Register),
    #[error("a new-value operand points to no producer")]
    BadNewValueDistance,
    #[error("two branches may share a packet only if both are direct and the first is conditional")]
    TooManyBranches,
    #[error("the last packet of a hardware loop cannot branch")]
    BranchAtLoopEnd,
}
