//! The operations on 128 bits in which the meanings are written, and values that have them as operators.
//!
//! Lanes and bytes are numbered as the SPU does it, from the most significant.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

/// Computes vectors, or builds code that does.
pub trait Vectors: Copy {
    type Quadword: Copy;

    fn constant(self, value: u128) -> Self::Quadword;

    /// Puts the low bits of a number in every lane. A lane has 8, 16 or 32 bits.
    fn splat<const LANE: u32>(self, value: i32) -> Self::Quadword;

    fn unary<const LANE: u32>(self, operation: Unary, value: Self::Quadword) -> Self::Quadword;

    fn binary<const LANE: u32>(
        self,
        operation: Binary,
        lhs: Self::Quadword,
        rhs: Self::Quadword,
    ) -> Self::Quadword;

    /// Only a multiply-add uses the third operand.
    fn float<const LANE: u32>(self, operation: Float, operands: [Self::Quadword; 3]) -> Self::Quadword;

    /// Each byte of `indices` picks a byte of `table`, or zero if there is no such byte.
    fn pick(self, table: Self::Quadword, indices: Self::Quadword) -> Self::Quadword;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    CountOnes,
    LeadingZeros,
    /// Makes a number of the low bit of each lane, with lane 0 on top. It is word 0, and the others are zero.
    Gather,
}

/// Arithmetic wraps, a shift's count is less than the lane's width, and a comparison gives all ones or zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Equal,
    Greater,
    /// Greater, without signs.
    Above,
}

/// On IEEE singles or doubles, rounded to nearest. A comparison gives all ones or zero, and a NaN differs from anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    Add,
    Subtract,
    Multiply,
    /// Rounded once.
    MultiplyAdd,
    Differs,
    Less,
}

/// A quadword, seen as lanes of so many bits. `>>` shifts zeros in.
#[derive(Clone, Copy)]
pub struct Lanes<V: Vectors, const LANE: u32> {
    pub vectors: V,
    pub quadword: V::Quadword,
}

pub type Bytes<V> = Lanes<V, 8>;
pub type Halves<V> = Lanes<V, 16>;
pub type Words<V> = Lanes<V, 32>;

/// Lanes, or a number that stands in each of them.
pub trait IntoLanes<V: Vectors, const LANE: u32>: Copy {
    fn into_quadword(self, vectors: V) -> V::Quadword;
}

impl<V: Vectors, const LANE: u32> IntoLanes<V, LANE> for Lanes<V, LANE> {
    #[inline(always)]
    fn into_quadword(self, _: V) -> V::Quadword {
        self.quadword
    }
}

impl<V: Vectors, const LANE: u32> IntoLanes<V, LANE> for i32 {
    #[inline(always)]
    fn into_quadword(self, vectors: V) -> V::Quadword {
        vectors.splat::<LANE>(self)
    }
}

impl<V: Vectors, const LANE: u32> Lanes<V, LANE> {
    #[inline(always)]
    pub fn splat(vectors: V, value: i32) -> Self {
        Lanes { vectors, quadword: vectors.splat::<LANE>(value) }
    }

    /// The same bits in lanes of another width.
    #[inline(always)]
    pub fn recut<const OTHER: u32>(self) -> Lanes<V, OTHER> {
        Lanes { vectors: self.vectors, quadword: self.quadword }
    }

    #[inline(always)]
    pub fn bytes(self) -> Bytes<V> {
        self.recut()
    }

    #[inline(always)]
    pub fn halves(self) -> Halves<V> {
        self.recut()
    }

    #[inline(always)]
    pub fn words(self) -> Words<V> {
        self.recut()
    }

    /// Other contents for lanes of this kind.
    #[inline(always)]
    pub fn with(self, contents: impl IntoLanes<V, LANE>) -> Self {
        Lanes { quadword: contents.into_quadword(self.vectors), ..self }
    }

    #[inline(always)]
    pub fn constant(self, value: u128) -> Self {
        Lanes { quadword: self.vectors.constant(value), ..self }
    }

    #[inline(always)]
    pub fn unary(self, operation: Unary) -> Self {
        Lanes { quadword: self.vectors.unary::<LANE>(operation, self.quadword), ..self }
    }

    #[inline(always)]
    fn binary(self, operation: Binary, rhs: impl IntoLanes<V, LANE>) -> Self {
        let rhs = rhs.into_quadword(self.vectors);
        Lanes { quadword: self.vectors.binary::<LANE>(operation, self.quadword, rhs), ..self }
    }

    /// [`Vectors::pick`].
    #[inline(always)]
    pub fn pick(self, indices: Bytes<V>) -> Self {
        Lanes { quadword: self.vectors.pick(self.quadword, indices.quadword), ..self }
    }

    /// The bits of `then` where this has ones, and of `otherwise` elsewhere.
    #[inline(always)]
    pub fn select(self, then: Self, otherwise: Self) -> Self {
        self & then | !self & otherwise
    }
}

macro_rules! methods {
    ($($method:ident $operation:ident),*) => {
        impl<V: Vectors, const LANE: u32> Lanes<V, LANE> {$(
            #[inline(always)]
            pub fn $method(self, rhs: impl IntoLanes<V, LANE>) -> Self {
                self.binary(Binary::$operation, rhs)
            }
        )*}
    };
}

methods!(shr_signed ShiftRightSigned, equals Equal, greater Greater, above Above);

macro_rules! operators {
    ($($name:ident $method:ident $operation:ident),*) => {$(
        impl<V: Vectors, const LANE: u32, Rhs: IntoLanes<V, LANE>> $name<Rhs> for Lanes<V, LANE> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, rhs: Rhs) -> Self {
                self.binary(Binary::$operation, rhs)
            }
        }
    )*};
}

operators!(
    Add add Add, Sub sub Subtract, Mul mul Multiply, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,
    Shl shl ShiftLeft, Shr shr ShiftRight
);

impl<V: Vectors, const LANE: u32> Not for Lanes<V, LANE> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ -1
    }
}
