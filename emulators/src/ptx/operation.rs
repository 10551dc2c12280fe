//! The pure operations to which instructions are decoded. Their sources are in PTX's order.

use sedge_isa::ptx::{Space, Type};

use super::instruction::Address;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Move,
    /// The first source if the third holds, or else the second.
    Select,
    Integer(Integer, Type),
    Bits(Bits, Type),
    Packed(Packed),
    Float(Float, Type, Style),
    Compare {
        relations: Relations,
        ty: Type,
        flushes: bool,
    },
    Convert {
        to: Type,
        from: Type,
        style: Style,
    },
    /// Reads 8 to 32 bits of a word, and extends them to the width of the result.
    Extract {
        shift: u32,
        ty: Type,
    },
    /// The first source, with 8 or 16 of its bits replaced by the lowest of the second.
    Insert {
        shift: u32,
        ty: Type,
    },
    IsInSpace(Space),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integer {
    Add,
    Subtract,
    AddSaturating,
    SubtractSaturating,
    /// Adds a third source, which is a carry of 0 or 1.
    AddCarrying,
    /// The carry out of that sum.
    Carry,
    Multiply,
    MultiplyAdd,
    MultiplyHigh,
    /// The result has twice the width, as has a third source if one is added.
    MultiplyWide {
        adds: bool,
    },
    Multiply24 {
        is_high: bool,
    },
    Divide,
    Remainder,
    Absolute,
    Minimum,
    Maximum,
    /// `sad`
    AddDifference,
    /// `dp4a`, or `dp2a` on the two bytes of the second source that start at `first_byte`.
    DotProduct {
        terms: u32,
        first_byte: u32,
        is_second_signed: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bits {
    And,
    Or,
    Xor,
    /// `lop3`
    Table(u8),
    ShiftLeft,
    ShiftRight,
    Funnel {
        is_left: bool,
        wraps: bool,
    },
    Count,
    LeadingZeros,
    Reverse,
    FindHighest {
        as_shift: bool,
    },
    /// `fns`
    FindNth,
    ExtractField,
    InsertField,
    /// `bmsk`
    Mask {
        wraps: bool,
    },
    /// `szext`
    Extend {
        wraps: bool,
    },
    Permute(Permutation),
}

/// A video instruction, on each of the two or four integers in its words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packed {
    pub operation: Elementwise,
    /// Those of the elements of the result and of the two sources.
    pub types: [Type; 3],
    pub saturates: bool,
    /// The result is the third source plus all the elements.
    pub accumulates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Elementwise {
    Add,
    Subtract,
    Average,
    Difference,
    Minimum,
    Maximum,
    Compare(Relations),
}

/// The modes of `prmt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permutation {
    General,
    Forward,
    Backward,
    ReplicateByte,
    ClampLeft,
    ClampRight,
    ReplicateHalf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    Add,
    Subtract,
    Multiply,
    MultiplyAdd,
    Divide,
    Reciprocal,
    SquareRoot,
    Negate,
    Absolute,
    CopySign,
    Extremum {
        is_maximum: bool,
        keeps_nan: bool,
        xors_signs: bool,
    },
    /// Rounds to a whole number, in the style's direction.
    Integral,
    Approximate(Function),
    Test(Category),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    ReciprocalRoot,
    Sine,
    Cosine,
    Log2,
    Exp2,
    Tanh,
}

/// What `testp` asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Finite,
    Infinite,
    Number,
    NotANumber,
    Normal,
    Subnormal,
}

/// How a result is made to fit its type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub rounding: Rounding,
    /// `.ftz`: subnormal sources and results become zero.
    pub flushes: bool,
    pub clamp: Clamp,
    /// `.satfinite`
    pub stays_finite: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    #[default]
    NearestEven,
    NearestAway,
    Zero,
    Down,
    Up,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Clamp {
    #[default]
    None,
    /// `.sat`: to the range from 0 to 1, or to that of an integer type.
    Saturate,
    /// `.relu`
    NonNegative,
}

/// A comparison holds if its sources stand in one of these relations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relations {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    pub unordered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Add,
    Minimum,
    Maximum,
    And,
    Or,
    Xor,
    Increment,
    Decrement,
    Exchange,
    CompareAndSwap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collective {
    /// `bar.warp.sync`
    Synchronise,
    ActiveMask,
    Shuffle(Shuffle),
    Vote(Vote),
    MatchAny,
    MatchAll,
    Reduce(Atomic, Type),

    LoadMatrices {
        count: u32,
        transposes: bool,
        address: Address,
    },
    /// `movmatrix`
    Transpose,
    MultiplyMatrices(Product),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vote {
    All,
    Any,
    Uniform,
    Ballot,
}

/// `D = A × B + C`, where A has so many rows and columns, and B has eight columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Product {
    pub rows: u32,
    pub depth: u32,
    pub d: Type,
    pub a: Type,
    pub b: Type,
    pub c: Type,
    pub saturates: bool,
}
