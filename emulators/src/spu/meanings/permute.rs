//! What instructions do across lanes. Nearly all of it is one pick of bytes, by indices that are computed.

use sedge_isa::spu::QUADWORD_BYTES;

use super::vectors::{Bytes, IntoLanes, Lanes, Vectors, Words};

const BYTES: i32 = QUADWORD_BYTES as i32;
const WORD_BYTES: i32 = size_of::<u32>() as i32;
const BYTE_BITS: i32 = u8::BITS as i32;
const WORD_BITS: i32 = u32::BITS as i32;

/// Each byte is its own index.
const INDICES: u128 = 0x00010203_04050607_08090a0b_0c0d0e0f;
const WORD_0: u128 = (u32::MAX as u128) << (u128::BITS - u32::BITS);

impl<V: Vectors> Words<V> {
    /// Word 0, with zeros after it.
    #[inline(always)]
    pub fn preferred(self) -> Self {
        self & self.constant(WORD_0)
    }

    /// Word 0, in every word.
    #[inline(always)]
    pub fn broadcast(self) -> Self {
        self.pick(self.with(0x00010203).bytes())
    }

    /// The low byte of word 0, in every byte.
    #[inline(always)]
    pub fn byte_count(self) -> Bytes<V> {
        self.bytes().pick(self.bytes().with(WORD_BYTES - 1))
    }

    /// The same for a count of bits, of which it gives the whole bytes.
    #[inline(always)]
    pub fn bits_as_byte_count(self) -> Bytes<V> {
        (self >> BYTE_BITS.ilog2() as i32).byte_count()
    }

    #[inline(always)]
    fn indices(self) -> Bytes<V> {
        self.bytes().constant(INDICES)
    }

    #[inline(always)]
    pub fn rotate_bytes(self, count: impl IntoLanes<V, 8>) -> Self {
        self.pick((self.indices() + count) & (BYTES - 1))
    }

    #[inline(always)]
    pub fn shift_bytes_left(self, count: impl IntoLanes<V, 8>) -> Self {
        self.pick(self.indices() + (self.bytes().with(count) & (2 * BYTES - 1)))
    }

    #[inline(always)]
    pub fn shift_bytes_right(self, negated_count: impl IntoLanes<V, 8>) -> Self {
        let count = self.bytes().with(negated_count).subtracted_from(0);
        self.pick(self.indices() - (count & (2 * BYTES - 1)))
    }

    #[inline(always)]
    pub fn rotate_bits(self, count: impl IntoLanes<V, 32>) -> Self {
        self.shift_in(self.rotate_bytes(WORD_BYTES), count)
    }

    #[inline(always)]
    pub fn shift_bits_left(self, count: impl IntoLanes<V, 32>) -> Self {
        self.shift_in(self.shift_bytes_left(WORD_BYTES), count)
    }

    /// Shifts each word left by less than a byte, and fills it from the top of a word of `next`.
    #[inline(always)]
    fn shift_in(self, next: Self, count: impl IntoLanes<V, 32>) -> Self {
        let count = self.with(count) & (BYTE_BITS - 1);
        self << count | next >> 1 >> count.subtracted_from(WORD_BITS - 1)
    }

    #[inline(always)]
    pub fn shift_bits_right(self, negated_count: impl IntoLanes<V, 32>) -> Self {
        let count = self.with(negated_count).subtracted_from(0) & (BYTE_BITS - 1);
        self >> count | self.shift_bytes_right(-WORD_BYTES) << 1 << count.subtracted_from(WORD_BITS - 1)
    }

    /// A control byte picks one of the 32 bytes of this and `second`, or with its top bit set, a constant.
    #[inline(always)]
    pub fn shuffle(self, second: Self, control: Bytes<V>) -> Self {
        const IS_CONSTANT: i32 = 0x80;
        const CONSTANTS_BY_HIGH_DIGIT: u128 = 0x00000000_00000000_00000000_ffff8080;
        let index = control & (IS_CONSTANT | (2 * BYTES - 1));
        let high_digit = (control.words() >> 4).bytes() & 0xf;
        self.pick(index)
            | second.pick(index ^ BYTES)
            | self.constant(CONSTANTS_BY_HIGH_DIGIT).pick(high_digit)
    }

    /// The control for a shuffle that puts a scalar of `size` bytes into a quadword, at this address.
    #[inline(always)]
    pub fn insertion_mask(self, size: i32) -> Self {
        let in_scalar = self.indices() - (self.byte_count() & (BYTES - size));
        let preferred_slot = (WORD_BYTES - size).max(0);
        let is_inside = in_scalar.with(size).above(in_scalar);
        is_inside.select(in_scalar + preferred_slot, self.indices() + BYTES).words()
    }

    /// Makes a mask of each of the low bits of word 0, with the highest in lane 0.
    #[inline(always)]
    pub fn expand_bits<const LANE: u32>(self) -> Lanes<V, LANE> {
        let (sources, bits) = const { bits_of_lanes(LANE) };
        let (sources, bits) = (self.bytes().constant(sources), self.bytes().constant(bits));
        (self.bytes().pick(sources) & bits).equals(bits).recut()
    }

    #[inline(always)]
    pub fn or_across(self) -> Self {
        let pairs = self | self.rotate_bytes(2 * WORD_BYTES);
        (pairs | pairs.rotate_bytes(WORD_BYTES)).preferred()
    }

    #[inline(always)]
    pub fn extend_to_doublewords(self) -> Self {
        let signs = self.shr_signed(WORD_BITS - 1).shift_bytes_left(WORD_BYTES);
        self.constant(0xffffffff_00000000_ffffffff_00000000).select(signs, self)
    }
}

/// For each byte, which byte of word 0 has the bit of its lane, and that bit.
const fn bits_of_lanes(lane: u32) -> (u128, u128) {
    let (mut sources, mut bits, mut shift) = (0, 0, 0);
    while shift < u128::BITS {
        let bit = shift / lane;
        sources |= ((WORD_BYTES as u32 - 1 - bit / u8::BITS) as u128) << shift;
        bits |= 1 << (bit % u8::BITS) << shift;
        shift += u8::BITS;
    }
    (sources, bits)
}
