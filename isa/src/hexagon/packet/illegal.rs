//! Why some instructions, or some words, are no packet.

use crate::hexagon::{Opcode, Register};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Illegal {
    /// The words end before the packet does.
    Truncated,
    UnknownWord(u32),
    StrayExtender,
    MissingExtender(Opcode),
    BadOperand {
        opcode: Opcode,
        index: u8,
    },
    TooManyInstructions,
    TooManyWords,
    NoSlots,
    Solo(Opcode),
    ArithmeticOnly(Opcode),
    ReadOnly(Register),
    WrittenTwice(Register),
    NoNewValue(Register),
    BadNewValueDistance,
    TooManyBranches,
    BranchAtLoopEnd,
}

impl fmt::Display for Illegal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Illegal::Truncated => write!(f, "the packet has no last word"),
            Illegal::UnknownWord(word) => write!(f, "{word:#010x} is no instruction"),
            Illegal::StrayExtender => write!(f, "an extender has nothing to extend"),
            Illegal::MissingExtender(opcode) => write!(f, "{opcode:?} needs an extender"),
            Illegal::BadOperand { opcode, index } => {
                write!(f, "operand {index} of {opcode:?} is out of range")
            }
            Illegal::TooManyInstructions => write!(f, "a packet holds at most four instructions"),
            Illegal::TooManyWords => write!(f, "a packet holds at most four words, extenders included"),
            Illegal::NoSlots => write!(f, "the instructions cannot each have a slot"),
            Illegal::Solo(opcode) => write!(f, "{opcode:?} must stand alone"),
            Illegal::ArithmeticOnly(opcode) => write!(f, "{opcode:?} groups only with integer arithmetic"),
            Illegal::ReadOnly(register) => write!(f, "{register} cannot be written"),
            Illegal::WrittenTwice(register) => write!(f, "{register} is written twice"),
            Illegal::NoNewValue(register) => write!(f, "nothing in the packet can supply {register}.new"),
            Illegal::BadNewValueDistance => write!(f, "a new-value operand points to no producer"),
            Illegal::TooManyBranches => {
                write!(
                    f,
                    "two branches may share a packet only if both are direct and the first is conditional"
                )
            }
            Illegal::BranchAtLoopEnd => write!(f, "the last packet of a hardware loop cannot branch"),
        }
    }
}

impl std::error::Error for Illegal {}
