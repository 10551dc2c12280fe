//! Single bits, fields, and counts of bits.

use super::Group;
use super::shift::{LSL, LSR};
use crate::hexagon::meanings::call::{Call, UW, W};
use crate::operations::Unary::{CountOnes, LeadingZeros, ReverseBits, SwapBytes, TrailingZeros};
use crate::operations::Value;

pub const FUNCTIONS: Group = &[
    ("setbit", |c| c[0] | chosen_bit(c)),
    ("clrbit", |c| c[0] & !chosen_bit(c)),
    ("togglebit", |c| c[0] ^ chosen_bit(c)),
    ("extractu", |c| extract(c, false)),
    ("extract", |c| extract(c, true)),
    ("insert", insert),
    ("tableidxb", |c| index_table(c, 0)),
    ("tableidxh", |c| index_table(c, 1)),
    ("tableidxw", |c| index_table(c, 2)),
    ("tableidxd", |c| index_table(c, 3)),
    ("bitsplit", |c| (c[0] & low_ones(c, c[1] & 31)).join(c.unsigned(0) >> (c[1] & 31))),
    ("mask", |c| if c.count() == 2 { low_ones(c, c[0]) << c[1] } else { byte_mask(c[0]) }),
    ("cl0", |c| leading_zeros(c, c[0])),
    ("cl1", |c| leading_zeros(c, !c[0])),
    ("clb", leading_sign_bits),
    ("normamt", |c| c[0].equals(0).select(0, leading_sign_bits(c) - 1)),
    ("ct0", |c| c[0].unary(TrailingZeros).min(c.bits(0))),
    ("ct1", |c| (!c[0]).unary(TrailingZeros).min(c.bits(0))),
    ("popcount", |c| c[0].unary(CountOnes)),
    ("parity", parity),
    ("lfs", |c| c[0].shr_unsigned(1) | parity(c) << 63),
    ("brev", |c| c[0].unary(ReverseBits) >> (64 - c.bits(0))),
    ("swiz", |c| c[0].unary(SwapBytes) >> 32),
    ("interleave", |c| spread(UW.of(c[0], 0)) | spread(UW.of(c[0], 1)) << 1),
    ("deinterleave", |c| gather(c[0]).join(gather(c[0] >> 1))),
];

/// Runs of 1, 2, 4 and so on ones, with as many zeros between.
const STRIPES: [i64; 6] = [
    0x5555_5555_5555_5555,
    0x3333_3333_3333_3333,
    0x0f0f_0f0f_0f0f_0f0f,
    0x00ff_00ff_00ff_00ff,
    0x0000_ffff_0000_ffff,
    0x0000_0000_ffff_ffff,
];

/// The bit of a word that the second argument numbers, if it has one.
pub fn chosen_bit<'a>(c: &Call<'a>) -> Value<'a> {
    LSL.apply(c.value(1), c[1]).signed(32)
}

/// Ones in each byte whose bit of the predicate is set.
pub fn byte_mask(predicate: Value<'_>) -> Value<'_> {
    const COPY_EVERY_SEVEN_BITS: i64 = 0x0002_0408_1020_4081;
    const LOW_BITS: i64 = 0x0101_0101_0101_0101;
    // Bit 0 is left out of the copies, where it would collide with bit 7.
    let copies = (predicate & 0xfe) * COPY_EVERY_SEVEN_BITS;
    (copies & LOW_BITS | predicate & 1) * 0xff
}

pub fn low_ones<'a>(c: &Call<'a>, count: Value<'a>) -> Value<'a> {
    !(c.value(-1) << count)
}

/// They are two immediates, or the high and low words of a pair.
fn width_and_offset<'a>(c: &Call<'a>) -> (Value<'a>, Value<'a>) {
    if c.count() == 3 { (c[1], c[2]) } else { (W.of(c[1], 1), W.of(c[1], 0)) }
}

fn extract<'a>(c: &Call<'a>, is_signed: bool) -> Value<'a> {
    if let Some(width @ 1..) = c.immediate(1)
        && let Some(offset) = c.immediate(2).filter(|offset| width + offset <= c.bits(0).into())
    {
        return c[0].field(offset as u8, width as u8, is_signed);
    }
    let (width, offset) = width_and_offset(c);
    let field = LSR.apply(c.unsigned(0), offset) & low_ones(c, width);
    let sign = (c.value(u8::from(is_signed)) << width).shr_unsigned(1);
    (field ^ sign) - sign
}

fn insert<'a>(c: &Call<'a>) -> Value<'a> {
    let (width, offset) = width_and_offset(c);
    offset.signed(7).greater(-1).select(replace_field(c, c[0], width, offset), 0)
}

fn replace_field<'a>(c: &Call<'a>, field: Value<'a>, width: Value<'a>, offset: Value<'a>) -> Value<'a> {
    let mask = low_ones(c, width) << offset;
    c.old() & !mask | field << offset & mask
}

/// Puts a field into an address, as the index of an element of `1 << scale` bytes.
fn index_table<'a>(c: &Call<'a>, scale: u8) -> Value<'a> {
    replace_field(c, LSR.apply(c.unsigned(0), c[2] + scale), c[1], c.value(scale))
}

fn leading_zeros<'a>(c: &Call<'a>, value: Value<'a>) -> Value<'a> {
    value.unsigned(c.bits(0)).unary(LeadingZeros) - (64 - c.bits(0))
}

fn leading_sign_bits<'a>(c: &Call<'a>) -> Value<'a> {
    leading_zeros(c, c[0] ^ c[0] >> 63)
}

fn parity<'a>(c: &Call<'a>) -> Value<'a> {
    (c.unsigned(0) & c[1]).unary(CountOnes) & 1
}

/// Moves the bits of a word to the even places.
fn spread(word: Value<'_>) -> Value<'_> {
    (0..STRIPES.len() - 1).rev().fold(word, |bits, level| (bits | bits << (1 << level)) & STRIPES[level])
}

/// The reverse.
fn gather(pair: Value<'_>) -> Value<'_> {
    (0..STRIPES.len() - 1)
        .fold(pair & STRIPES[0], |bits, level| (bits | bits >> (1 << level)) & STRIPES[level + 1])
}
