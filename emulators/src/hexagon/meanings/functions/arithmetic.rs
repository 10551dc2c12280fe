//! Scalar arithmetic and logic.

use super::Group;
use crate::hexagon::meanings::call::{B, Call, H, UB, UH, W};
use crate::operations::Value;

pub const FUNCTIONS: Group = &[
    ("add", add),
    ("sub", subtract),
    ("and", |c| c.accumulate(c[0] & c[1])),
    ("or", |c| c.accumulate(c[0] | c[1])),
    ("xor", |c| c.accumulate(c[0] ^ c[1])),
    ("not", |c| !c[0]),
    ("neg", |c| c.total(-c[0])),
    ("abs", |c| c.total(c[0].abs())),
    ("min", |c| c[0].min(c[1])),
    ("max", |c| c[0].max(c[1])),
    ("minu", |c| c[0].above(c[1]).select(c[1], c[0])),
    ("maxu", |c| c[0].above(c[1]).select(c[0], c[1])),
    ("mux", |c| c[0].select(c[1], c[2])),
    ("sxtb", |c| c[0].signed(8)),
    ("sxth", |c| c[0].signed(16)),
    ("sxtw", |c| c[0]),
    ("zxtb", |c| c[0].unsigned(8)),
    ("zxth", |c| c[0].unsigned(16)),
    ("sat", |c| c.saturate(W, c[0])),
    ("satb", |c| c.saturate(B, c[0])),
    ("sath", |c| c.saturate(H, c[0])),
    ("satub", |c| c.saturate(UB, c[0])),
    ("satuh", |c| c.saturate(UH, c[0])),
    ("clip", |c| clip(c, c[0])),
    ("vclip", |c| W.pack(64, |index| clip(c, W.of(c[0], index)))),
    ("round", round),
    ("cround", round_to_even),
    ("modwrap", |c| c[0].greater(-1).select(c[1].above(c[0]).select(c[0], c[0] - c[1]), c[0] + c[1])),
];

fn add<'a>(c: &Call<'a>) -> Value<'a> {
    match (c.bits(0), c.suffixes.word) {
        (_, Some(word)) => W.of(c[0], word) + c[1],
        (16, _) => finish_half(c, c[0] + c[1]),
        (64, _) if c.suffixes.saturates => add_saturating(c, c[0], c[1]),
        (64, _) if c.count() == 3 => add_with_carry(c, c[1]),
        _ => c.total(c[0] + c[1]),
    }
}

fn subtract<'a>(c: &Call<'a>) -> Value<'a> {
    match c.bits(0) {
        16 => finish_half(c, c[0] - c[1]),
        64 if c.count() == 3 => add_with_carry(c, !c[1]),
        _ => c.total(c[0] - c[1]),
    }
}

fn finish_half<'a>(c: &Call<'a>, value: Value<'a>) -> Value<'a> {
    c.saturate_if_asked(H, value).signed(16) << c.suffixes.shift
}

/// Of 64 bits, where there is no room to be exact.
fn add_saturating<'a>(c: &Call<'a>, lhs: Value<'a>, rhs: Value<'a>) -> Value<'a> {
    let sum = lhs + rhs;
    let overflows = ((lhs ^ sum) & (rhs ^ sum)) >> 63;
    c.note_saturation(overflows);
    overflows.select(lhs >> 63 ^ i64::MAX, sum)
}

fn add_with_carry<'a>(c: &Call<'a>, rhs: Value<'a>) -> Value<'a> {
    let partial = c[0] + rhs;
    let sum = partial + (c[2] & 1);
    c.set_predicate(rhs.above(partial) | partial.above(sum));
    sum
}

fn clip<'a>(c: &Call<'a>, value: Value<'a>) -> Value<'a> {
    let least = c.value(-1) << c[1];
    value.max(least).min(!least)
}

/// Drops low bits, and rounds a tie up. A pair drops its low word.
fn round<'a>(c: &Call<'a>) -> Value<'a> {
    if c.count() == 1 {
        return add_saturating(c, c[0], c.value(1_i64 << 31)) >> 32;
    }
    let dropped = c[1] & 31;
    c.total(c[0] + (c.value(1) << dropped >> 1)) >> dropped
}

fn round_to_even<'a>(c: &Call<'a>) -> Value<'a> {
    let dropped = c[1] & (c.bits(0) - 1);
    let half = (c.value(1) << dropped).shr_unsigned(1);
    let (kept, has_half) = (c[0] >> dropped, (c[0] & half).differs(0));
    let is_past_half = (c[0] & (half - 1)).differs(0);
    kept + (has_half & (is_past_half | kept) & 1)
}
