//! The big regular families of instructions. A `u8` that stands for a value is the index of an operand.

use super::pattern::{Pattern, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Memory(Access),
    Branch(Branch),
    /// A compare or a move, and a jump, in one word.
    Compound([Pattern; 2]),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub bytes: u8,
    pub address: Address,
    pub transfer: Transfer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    Register {
        base: u8,
    },
    Offset {
        base: u8,
        offset: u8,
    },
    Indexed {
        base: u8,
        index: u8,
        shift: u8,
    },
    Scaled {
        index: u8,
        shift: u8,
        address: u8,
    },
    Absolute {
        address: u8,
    },
    /// Also writes the address to `set`.
    AbsoluteSet {
        set: u8,
        address: u8,
    },
    /// From gp.
    Global {
        offset: u8,
    },
    /// The step is an immediate or a modifier register.
    PostIncrement {
        base: u8,
        step: u8,
    },
    /// The same, but the access is at `base` with its low 16 bits reversed.
    BitReversed {
        base: u8,
        step: u8,
    },
    /// A post-increment that wraps in the buffer that a modifier and its cs register describe.
    Circular {
        base: u8,
        step: u8,
        modifier: u8,
    },
    /// The same, with the step in the modifier.
    CircularByModifier {
        base: u8,
        modifier: u8,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Load {
        to: u8,
        format: Format,
    },
    LoadLocked {
        to: u8,
    },
    /// Of a register, a pair, a new value or an immediate.
    Store {
        from: u8,
    },
    StoreHighHalf {
        from: u8,
    },
    StoreLocked {
        from: u8,
        success: u8,
    },
    /// Changes memory in place, by the row's accumulation.
    Accumulate {
        from: u8,
    },
    SetBit {
        bit: u8,
    },
    ClearBit {
        bit: u8,
    },
}

/// How loaded bytes fill their register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Signed,
    Unsigned,
    /// Each byte becomes a halfword.
    SignedBytes,
    UnsignedBytes,
    /// They enter a pair at the top, and the rest moves down.
    Fifo,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    pub target: Target,
    pub is_call: bool,
    /// The hint `:t`.
    pub is_likely: bool,
    /// The condition of a jump that compares registers itself.
    pub test: Option<Test>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// From the start of the packet.
    Relative(u8),
    Register(u8),
    /// The return address of the frame that it pops.
    Frame,
    /// `hintjr` groups as a branch, but goes nowhere.
    None,
}

/// The jump is taken if the comparison gives `sense`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub comparison: Comparison,
    pub lhs: Source,
    pub rhs: Source,
    pub sense: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Greater,
    GreaterUnsigned,
    /// The bit of `lhs` that `rhs` numbers.
    BitSet,
}
