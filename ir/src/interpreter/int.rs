//! Integers of a fixed width, which wrap.
//!
//! Only the primitives here know that up to 128 bits live in a `u128` and more in a `BigUint`.
//! Both operands of an operation have the same width.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Rem, Sub};

use num_bigint::BigUint;

#[derive(Clone, PartialEq, Eq)]
pub struct Int(Repr);

/// The bits past the width are zero.
#[derive(Clone, PartialEq, Eq)]
enum Repr {
    Small { width: u32, bits: u128 },
    Big { width: u32, bits: Box<BigUint> },
}
use Repr::{Big, Small};

impl Int {
    /// The low `width` bits of an unsigned number. The width is at least 1.
    #[inline]
    pub fn new(width: u32, bits: u128) -> Int {
        match u128::BITS.checked_sub(width) {
            Some(spare) => Int(Small { width, bits: bits & (u128::MAX >> spare) }),
            None => Int::from_big(width, bits.into()),
        }
    }

    fn from_big(width: u32, mut bits: BigUint) -> Int {
        if bits.bits() > width.into() {
            bits &= (BigUint::from(1_u8) << width) - 1_u8;
        }
        match u128::try_from(&bits) {
            Ok(bits) if width <= u128::BITS => Int(Small { width, bits }),
            _ => Int(Big { width, bits: Box::new(bits) }),
        }
    }

    fn to_big(&self) -> BigUint {
        match &self.0 {
            Small { bits, .. } => (*bits).into(),
            Big { bits, .. } => (**bits).clone(),
        }
    }

    /// The low byte comes first.
    pub fn from_le_bytes(width: u32, bytes: &[u8]) -> Int {
        if bytes.len() <= size_of::<u128>() {
            Int::new(width, bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)))
        } else {
            Int::from_big(width, BigUint::from_bytes_le(bytes))
        }
    }

    /// The low word comes first.
    pub fn from_words(width: u32, words: &[u64]) -> Int {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Int::from_le_bytes(width, &bytes)
    }

    /// Fills `place` from the low byte up, truncating or extending with zeros.
    pub fn write_le_bytes(&self, place: &mut [u8]) {
        let mut fill = |bytes: &[u8]| {
            for (index, byte) in place.iter_mut().enumerate() {
                *byte = bytes.get(index).copied().unwrap_or(0);
            }
        };
        match &self.0 {
            Small { bits, .. } => fill(&bits.to_le_bytes()),
            Big { bits, .. } => fill(&bits.to_bytes_le()),
        }
    }

    #[inline]
    pub fn zero(width: u32) -> Int {
        Int::new(width, 0)
    }

    pub fn ones(width: u32) -> Int {
        &Int::zero(width) - &Int::new(width, 1)
    }

    /// The most negative number, which is also the sign bit.
    pub fn signed_min(width: u32) -> Int {
        Int::new(width, 1).shl(width - 1)
    }

    pub fn signed_max(width: u32) -> Int {
        !&Int::signed_min(width)
    }

    #[inline]
    pub fn width(&self) -> u32 {
        let (Small { width, .. } | Big { width, .. }) = self.0;
        width
    }

    #[inline]
    pub fn low_u128(&self) -> u128 {
        match &self.0 {
            Small { bits, .. } => *bits,
            Big { .. } => self.resize(u128::BITS).low_u128(),
        }
    }

    #[inline]
    pub fn low_u64(&self) -> u64 {
        self.low_u128() as u64
    }

    /// The unsigned value, or `u64::MAX` if that is less.
    pub fn saturating_u64(&self) -> u64 {
        if self.significant_bits() > u64::BITS { u64::MAX } else { self.low_u64() }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        match &self.0 {
            Small { bits, .. } => *bits == 0,
            Big { bits, .. } => bits.bits() == 0,
        }
    }

    pub fn is_negative(&self) -> bool {
        self.significant_bits() == self.width()
    }

    /// The width without the leading zeros.
    pub fn significant_bits(&self) -> u32 {
        match &self.0 {
            Small { bits, .. } => u128::BITS - bits.leading_zeros(),
            Big { bits, .. } => bits.bits() as u32,
        }
    }

    pub fn count_ones(&self) -> u32 {
        match &self.0 {
            Small { bits, .. } => bits.count_ones(),
            Big { bits, .. } => bits.count_ones() as u32,
        }
    }

    pub fn trailing_zeros(&self) -> u32 {
        let below_lowest_one = &!self & &(self - &Int::new(self.width(), 1));
        below_lowest_one.count_ones()
    }

    /// Truncates, or extends with zeros.
    #[inline]
    pub fn resize(&self, width: u32) -> Int {
        match &self.0 {
            Small { bits, .. } => Int::new(width, *bits),
            Big { .. } => Int::from_big(width, self.to_big()),
        }
    }

    /// Truncates, or extends with the sign.
    pub fn resize_signed(&self, width: u32) -> Int {
        if self.is_negative() { !&(!self).resize(width) } else { self.resize(width) }
    }

    /// A count of the width or more shifts everything out.
    pub fn shl(&self, count: u32) -> Int {
        match &self.0 {
            Small { width, bits } => Int::new(*width, bits.unbounded_shl(count)),
            Big { width, bits } => Int::from_big(*width, &**bits << count.min(*width)),
        }
    }

    pub fn lshr(&self, count: u32) -> Int {
        match &self.0 {
            Small { width, bits } => Int::new(*width, bits.unbounded_shr(count)),
            Big { width, bits } => Int::from_big(*width, &**bits >> count),
        }
    }

    pub fn ashr(&self, count: u32) -> Int {
        if self.is_negative() { !&(!self).lshr(count) } else { self.lshr(count) }
    }

    pub fn negate_if(&self, negate: bool) -> Int {
        if negate { &Int::zero(self.width()) - self } else { self.clone() }
    }

    /// The distance from zero, which is exact when read as unsigned.
    pub fn magnitude(&self) -> Int {
        self.negate_if(self.is_negative())
    }

    pub fn cmp_unsigned(&self, other: &Int) -> Ordering {
        match (&self.0, &other.0) {
            (Small { bits: a, .. }, Small { bits: b, .. }) => a.cmp(b),
            _ => self.to_big().cmp(&other.to_big()),
        }
    }

    pub fn cmp_signed(&self, other: &Int) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.cmp_unsigned(other))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident: $small:expr, $big:expr;)*) => {$(
        impl $trait for &Int {
            type Output = Int;

            #[inline]
            fn $method(self, other: &Int) -> Int {
                debug_assert_eq!(self.width(), other.width());
                match (&self.0, &other.0) {
                    (Small { width, bits: a }, Small { bits: b, .. }) => Int::new(*width, $small(*a, *b)),
                    _ => self.combine_big(other, $big),
                }
            }
        }
    )*};
}

impl Int {
    /// `operation` gets both operands and their width.
    #[cold]
    fn combine_big(&self, other: &Int, operation: fn(BigUint, BigUint, u32) -> BigUint) -> Int {
        Int::from_big(self.width(), operation(self.to_big(), other.to_big(), self.width()))
    }
}

// Division is unsigned, and its divisor must not be zero.
operators! {
    Add add: u128::wrapping_add, |a, b, _| a + b;
    Sub sub: u128::wrapping_sub, |a, b, width| a + (BigUint::from(1_u8) << width) - b;
    Mul mul: u128::wrapping_mul, |a, b, _| a * b;
    Div div: u128::div, |a, b, _| a / b;
    Rem rem: u128::rem, |a, b, _| a % b;
    BitAnd bitand: u128::bitand, |a, b, _| a & b;
    BitOr bitor: u128::bitor, |a, b, _| a | b;
    BitXor bitxor: u128::bitxor, |a, b, _| a ^ b;
}

impl Not for &Int {
    type Output = Int;

    #[inline]
    fn not(self) -> Int {
        match &self.0 {
            Small { width, bits } => Int::new(*width, !bits),
            Big { width, .. } => self ^ &Int::ones(*width),
        }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {:#x}", self.width(), self.to_big())
    }
}
