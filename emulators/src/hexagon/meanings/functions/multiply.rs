//! Multiplies of real numbers, and of polynomials.

use super::Group;
use crate::hexagon::meanings::call::{B, Call, H, Lane, UB, UH, UW, W, sum};
use crate::operations::Value;

pub const FUNCTIONS: Group = &[
    ("mpyi", |c| c.accumulate(c[0] * c[1])),
    ("mpy", |c| scalar(c, c[0] * c[1])),
    ("mpyu", |c| scalar(c, c.unsigned(0) * c.unsigned(1))),
    ("mpysu", |c| scalar(c, c[0] * c.unsigned(1))),
    ("vmpyh", |c| two_words(c, |index| product(c, H, H, index))),
    ("vmpyhsu", |c| two_words(c, |index| product(c, H, UH, index))),
    ("vmpyeh", |c| two_words(c, |index| product(c, H, H, 2 * index))),
    ("vdmpy", |c| two_words(c, |index| dot_product(c, H, H, 2, index))),
    ("vrmpyh", |c| c.accumulate(dot_product(c, H, H, 4, 0))),
    ("vmpybu", |c| c.totals(H, |index| product(c, UB, UB, index))),
    ("vmpybsu", |c| c.totals(H, |index| product(c, B, UB, index))),
    ("vdmpybsu", |c| c.totals(H, |index| dot_product(c, B, UB, 2, index))),
    ("vrmpybu", |c| c.totals(W, |index| dot_product(c, UB, UB, 4, index))),
    ("vrmpybsu", |c| c.totals(W, |index| dot_product(c, B, UB, 4, index))),
    ("vmpyweh", |c| c.totals(W, |index| c.narrow(word_by_half(c, H, EVEN, index), 16))),
    ("vmpywoh", |c| c.totals(W, |index| c.narrow(word_by_half(c, H, ODD, index), 16))),
    ("vmpyweuh", |c| c.totals(W, |index| c.narrow(word_by_half(c, UH, EVEN, index), 16))),
    ("vmpywouh", |c| c.totals(W, |index| c.narrow(word_by_half(c, UH, ODD, index), 16))),
    ("vrmpyweh", |c| c.accumulate(sum(2, |index| word_by_half(c, H, EVEN, index)))),
    ("vrmpywoh", |c| c.accumulate(sum(2, |index| word_by_half(c, H, ODD, index)))),
    ("pmpyw", |c| c.accumulate(polynomial(c, UW, 0))),
    ("vpmpyh", |c| {
        let products = [0, 1].map(|index| polynomial(c, UH, index));
        c.accumulate(H.pack(64, |index| H.of(products[usize::from(index % 2)], index / 2)))
    }),
];

pub const EVEN: u8 = 0;
pub const ODD: u8 = 1;

/// A product that is too wide for its destination loses its low bits.
fn scalar<'a>(c: &Call<'a>, product: Value<'a>) -> Value<'a> {
    let shift = c.suffixes.shift;
    c.total(match (c.bits(0) + c.bits(1)).saturating_sub(c.result_bits()) {
        0 => (product << shift) + half_rounding(c),
        excess => c.narrow(product, excess - shift),
    })
}

/// What `:rnd` adds to a word, so that its high half is rounded.
fn half_rounding(c: &Call) -> i32 {
    if c.suffixes.rounds { 0x8000 } else { 0 }
}

/// Two results, scaled. They are the words of a pair, or their high halves share a register.
pub fn two_words<'a>(c: &Call<'a>, result: impl Fn(u8) -> Value<'a>) -> Value<'a> {
    let scaled = |index| (result(index) << c.suffixes.shift) + half_rounding(c);
    match c.result_bits() {
        64 => c.totals(W, scaled),
        _ => H.pack(32, |index| c.saturate(W, scaled(index)) >> 16),
    }
}

fn product<'a>(c: &Call<'a>, lhs: Lane, rhs: Lane, index: u8) -> Value<'a> {
    lhs.of(c[0], index) * rhs.of(c[1], index)
}

/// Of one group of `terms` neighbouring lanes.
fn dot_product<'a>(c: &Call<'a>, lhs: Lane, rhs: Lane, terms: u8, group: u8) -> Value<'a> {
    sum(terms, |term| product(c, lhs, rhs, group * terms + term))
}

fn word_by_half<'a>(c: &Call<'a>, half: Lane, parity: u8, index: u8) -> Value<'a> {
    (W.of(c[0], index) * half.of(c[1], 2 * index + parity)) << c.suffixes.shift
}

/// A product without carries.
fn polynomial<'a>(c: &Call<'a>, lane: Lane, index: u8) -> Value<'a> {
    fn multiply(lhs: i64, rhs: i64, _: i64, _: i64) -> (i64, i64) {
        ((0..32).filter(|bit| rhs >> bit & 1 == 1).fold(0, |product, bit| product ^ lhs << bit), 0)
    }
    Value::call(multiply, &[lane.of(c[0], index), lane.of(c[1], index)])[0]
}
