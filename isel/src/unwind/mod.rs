//! How to find a function's caller from any of its instructions.
//!
//! The rules count from the frame's address. They are DWARF's, but our own types hold them, so that a build which
//! describes no code needs no library for that.

#[cfg(feature = "dwarf")]
mod dwarf;

/// DWARF's number for a register.
pub type Register = u16;

/// A change to the rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The frame's address is so far above a register.
    FrameAbove(Register, i32),
    /// The same, above the same register as before.
    Depth(i32),
    /// The caller's value of a register is at this offset from the frame's address.
    Saved(Register, i32),
    /// It is at this offset from `base`.
    SavedFrom { register: Register, base: Register, offset: i32 },
    /// It is in the second register.
    Moved(Register, Register),
    /// It is where it was on entry.
    Restored(Register),
    /// Sets all the rules aside, and keeps them in force.
    Remember,
    /// Brings back those that were last set aside.
    Recall,
}

/// What holds at the first instruction of each of a target's functions.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub word_bytes: u8,
    /// Each instruction's length is a multiple of this.
    pub instruction_bytes: u8,
    pub return_address: Register,
    pub steps: &'static [Step],
}
