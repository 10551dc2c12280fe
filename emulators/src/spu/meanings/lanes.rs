//! What instructions do within each lane.

use super::vectors::{Bytes, IntoLanes, Lanes, Vectors, Words};

pub const SIGN: i32 = i32::MIN;

impl<V: Vectors, const LANE: u32> Lanes<V, LANE> {
    const WIDTH: i32 = LANE as i32;

    /// A count has one bit more than it needs, and with that bit set it shifts everything out.
    #[inline(always)]
    fn is_short_count(self) -> Self {
        (self & Self::WIDTH).equals(0)
    }

    #[inline(always)]
    pub fn subtracted_from(self, minuend: impl IntoLanes<V, LANE>) -> Self {
        self.with(minuend) - self
    }

    #[inline(always)]
    pub fn shift_left(self, count: impl IntoLanes<V, LANE>) -> Self {
        let count = self.with(count);
        self << (count & (Self::WIDTH - 1)) & count.is_short_count()
    }

    #[inline(always)]
    pub fn rotate_left(self, count: impl IntoLanes<V, LANE>) -> Self {
        let count = self.with(count);
        self << (count & (Self::WIDTH - 1)) | self >> (count.subtracted_from(0) & (Self::WIDTH - 1))
    }

    #[inline(always)]
    pub fn shift_right(self, negated_count: impl IntoLanes<V, LANE>) -> Self {
        let count = self.with(negated_count).subtracted_from(0);
        self >> (count & (Self::WIDTH - 1)) & count.is_short_count()
    }

    #[inline(always)]
    pub fn shift_right_signed(self, negated_count: impl IntoLanes<V, LANE>) -> Self {
        let count = self.with(negated_count).subtracted_from(0);
        self.shr_signed((count | !count.is_short_count()) & (Self::WIDTH - 1))
    }

    #[inline(always)]
    pub fn low(self) -> Self {
        self & ((1 << (Self::WIDTH / 2)) - 1)
    }

    #[inline(always)]
    pub fn high(self) -> Self {
        self >> (Self::WIDTH / 2)
    }

    #[inline(always)]
    pub fn low_signed(self) -> Self {
        (self << (Self::WIDTH / 2)).high_signed()
    }

    #[inline(always)]
    pub fn high_signed(self) -> Self {
        self.shr_signed(Self::WIDTH / 2)
    }
}

impl<V: Vectors> Words<V> {
    /// 1 where the sum of these and the low bit of `carry` does not fit.
    #[inline(always)]
    pub fn carry(self, addend: Self, carry: impl IntoLanes<V, 32>) -> Self {
        let sum = self + addend + (self.with(carry) & 1);
        (self & addend | (self | addend) & !sum) >> (Self::WIDTH - 1)
    }

    #[inline(always)]
    pub fn sum_of_bytes(self) -> Self {
        let pairs = (self.halves().low() + self.halves().high()).words();
        pairs.low() + pairs.high()
    }

    #[inline(always)]
    pub fn negated_doubles(self) -> Self {
        self ^ self.constant(0x80000000_00000000_80000000_00000000)
    }

    /// Of a single. It is zero if the exponent is.
    #[inline(always)]
    pub fn magnitude(self) -> Self {
        let magnitude = self & !SIGN;
        magnitude & magnitude.greater(f32::MIN_POSITIVE.to_bits() as i32 - 1)
    }

    /// Integers that are in the same order as these singles, none of which is infinite or not a number.
    #[inline(always)]
    pub fn rank(self) -> Self {
        let sign = self.shr_signed(Self::WIDTH - 1);
        (self.magnitude() ^ sign) - sign
    }
}

impl<V: Vectors> Bytes<V> {
    /// Rounded up.
    #[inline(always)]
    pub fn average(self, other: Self) -> Self {
        (self | other) - ((self ^ other) >> 1)
    }

    #[inline(always)]
    pub fn distance(self, other: Self) -> Self {
        self.above(other).select(self - other, other - self)
    }
}
