//! What each pure operation gives.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    ReverseBits,
    SwapBytes,
}

/// Arithmetic wraps, a shift takes its amount modulo 64, and a comparison gives all ones or zero.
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
    ShiftRightUnsigned,
    Minimum,
    Maximum,
    /// The low 32 bits of each operand, with the first below the second.
    Join,
    Equal,
    NotEqual,
    Greater,
    NotGreater,
    /// Greater, without sign. Words are in the same order as their low 32 bits.
    Above,
    NotAbove,
}

/// At least one bit of a value, moved down to bit 0 and extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub start: u8,
    pub bits: u8,
    pub is_signed: bool,
}

impl Unary {
    pub fn apply(self, value: i64) -> i64 {
        match self {
            Unary::LeadingZeros => value.leading_zeros().into(),
            Unary::TrailingZeros => value.trailing_zeros().into(),
            Unary::CountOnes => value.count_ones().into(),
            Unary::ReverseBits => value.reverse_bits(),
            Unary::SwapBytes => value.swap_bytes(),
        }
    }
}

impl Binary {
    #[inline(always)]
    pub fn apply(self, lhs: i64, rhs: i64) -> i64 {
        match self {
            Binary::Add => lhs.wrapping_add(rhs),
            Binary::Subtract => lhs.wrapping_sub(rhs),
            Binary::Multiply => lhs.wrapping_mul(rhs),
            Binary::And => lhs & rhs,
            Binary::Or => lhs | rhs,
            Binary::Xor => lhs ^ rhs,
            Binary::ShiftLeft => lhs.wrapping_shl(rhs as u32),
            Binary::ShiftRight => lhs.wrapping_shr(rhs as u32),
            Binary::ShiftRightUnsigned => (lhs as u64).wrapping_shr(rhs as u32) as i64,
            Binary::Minimum => lhs.min(rhs),
            Binary::Maximum => lhs.max(rhs),
            Binary::Join => i64::from(lhs as u32) | rhs << 32,
            Binary::Equal => -i64::from(lhs == rhs),
            Binary::NotEqual => -i64::from(lhs != rhs),
            Binary::Greater => -i64::from(lhs > rhs),
            Binary::NotGreater => -i64::from(lhs <= rhs),
            Binary::Above => -i64::from(lhs as u64 > rhs as u64),
            Binary::NotAbove => -i64::from(lhs as u64 <= rhs as u64),
        }
    }

    /// The comparison that holds when this one does not, if this is one.
    pub fn opposite(self) -> Option<Binary> {
        Some(match self {
            Binary::Equal => Binary::NotEqual,
            Binary::NotEqual => Binary::Equal,
            Binary::Greater => Binary::NotGreater,
            Binary::NotGreater => Binary::Greater,
            Binary::Above => Binary::NotAbove,
            Binary::NotAbove => Binary::Above,
            _ => return None,
        })
    }
}

impl Field {
    pub const WORD: Field = Field { start: 0, bits: 32, is_signed: true };

    #[inline(always)]
    pub fn apply(self, value: i64) -> i64 {
        let (at_top, unused) = (value << (64 - self.start - self.bits), 64 - self.bits);
        if self.is_signed { at_top >> unused } else { (at_top as u64 >> unused) as i64 }
    }
}
