//! Why some bytes are in a function's code.

use crate::mir::{BlockId, Edit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cause {
    /// The block that the bytes are placed in. It may hold a copy of another.
    pub block: BlockId,
    /// The instruction that they are, or that they come before.
    pub inst: u32,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Instruction,
    /// The next block is not the one that the instruction goes on to.
    Jump,
    Prologue,
    Move,
    Spill,
    Reload,
    Remake,
}

impl From<Edit> for Reason {
    fn from(edit: Edit) -> Reason {
        match edit {
            Edit::Move { .. } => Reason::Move,
            Edit::Spill { .. } => Reason::Spill,
            Edit::Reload { .. } => Reason::Reload,
            Edit::Remake { .. } => Reason::Remake,
        }
    }
}
