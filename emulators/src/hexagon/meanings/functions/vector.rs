//! Arithmetic on lanes, other than multiplies and shifts.

use super::Group;
use super::compare::predicate_of_lanes;
use crate::hexagon::meanings::call::{B, Call, H, Lane, UB, UH, UW, W, sum};
use crate::operations::Value;

pub const FUNCTIONS: Group = &[
    ("vaddub", |c| add(c, UB)),
    ("vaddh", |c| add(c, H)),
    ("vadduh", |c| add(c, UH)),
    ("vaddw", |c| add(c, W)),
    ("vaddhub", |c| c.totals(UB, |index| H.of(c[0], index) + H.of(c[1], index))),
    ("vsubub", |c| subtract(c, UB)),
    ("vsubh", |c| subtract(c, H)),
    ("vsubuh", |c| subtract(c, UH)),
    ("vsubw", |c| subtract(c, W)),
    ("vavgub", |c| average(c, UB)),
    ("vavgh", |c| average(c, H)),
    ("vavguh", |c| average(c, UH)),
    ("vavgw", |c| average(c, W)),
    ("vavguw", |c| average(c, UW)),
    ("vnavgh", |c| c.lanewise(H, |a, b| halve(c, a - b))),
    ("vnavgw", |c| c.lanewise(W, |a, b| halve(c, a - b))),
    ("vabsh", |c| c.totals(H, |index| H.of(c[0], index).abs())),
    ("vabsw", |c| c.totals(W, |index| W.of(c[0], index).abs())),
    ("vabsdiffb", |c| c.lanewise(B, distance)),
    ("vabsdiffub", |c| c.lanewise(UB, distance)),
    ("vabsdiffh", |c| c.lanewise(H, distance)),
    ("vabsdiffw", |c| c.lanewise(W, distance)),
    ("vmaxb", |c| c.lanewise(B, Value::max)),
    ("vmaxub", |c| c.lanewise(UB, Value::max)),
    ("vmaxh", |c| c.lanewise(H, Value::max)),
    ("vmaxuh", |c| c.lanewise(UH, Value::max)),
    ("vmaxw", |c| c.lanewise(W, Value::max)),
    ("vmaxuw", |c| c.lanewise(UW, Value::max)),
    ("vminb", |c| c.lanewise(B, Value::min)),
    ("vminub", least_bytes),
    ("vminh", |c| c.lanewise(H, Value::min)),
    ("vminuh", |c| c.lanewise(UH, Value::min)),
    ("vminw", |c| c.lanewise(W, Value::min)),
    ("vminuw", |c| c.lanewise(UW, Value::min)),
    ("vrmaxh", |c| search(c, H, Value::max)),
    ("vrmaxuh", |c| search(c, UH, Value::max)),
    ("vrmaxw", |c| search(c, W, Value::max)),
    ("vrmaxuw", |c| search(c, UW, Value::max)),
    ("vrminh", |c| search(c, H, Value::min)),
    ("vrminuh", |c| search(c, UH, Value::min)),
    ("vrminw", |c| search(c, W, Value::min)),
    ("vrminuw", |c| search(c, UW, Value::min)),
    ("vraddh", |c| sum(4, |index| H.of(c[0], index) + H.of(c[1], index))),
    ("vradduh", |c| sum(4, |index| UH.of(c[0], index) + UH.of(c[1], index))),
    ("vraddub", |c| sum_bytes_by_word(c, |a, b| a + b)),
    ("vrsadub", |c| sum_bytes_by_word(c, distance)),
    ("vcnegh", |c| H.pack(64, |index| c.saturate(H, negated_by_bit(c, index)))),
    ("vrcnegh", |c| c.accumulate(sum(4, |index| negated_by_bit(c, index)))),
    ("vrndwh", |c| H.pack(32, |index| c.saturate_if_asked(W, W.of(c[0], index) + 0x8000) >> 16)),
    ("vsathb", |c| saturate(c, H, B)),
    ("vsathub", |c| saturate(c, H, UB)),
    ("vsatwh", |c| saturate(c, W, H)),
    ("vsatwuh", |c| saturate(c, W, UH)),
    ("vacsh", add_compare_select),
];

fn add<'a>(c: &Call<'a>, lane: Lane) -> Value<'a> {
    c.lanewise(lane, |a, b| a + b)
}

fn subtract<'a>(c: &Call<'a>, lane: Lane) -> Value<'a> {
    c.lanewise(lane, |a, b| a - b)
}

fn average<'a>(c: &Call<'a>, lane: Lane) -> Value<'a> {
    c.lanewise(lane, |a, b| halve(c, a + b))
}

fn halve<'a>(c: &Call<'a>, value: Value<'a>) -> Value<'a> {
    if c.suffixes.converges { (value + (value >> 1 & 1)) >> 1 } else { c.narrow(value, 1) }
}

fn distance<'a>(a: Value<'a>, b: Value<'a>) -> Value<'a> {
    (a - b).abs()
}

/// One form also says which bytes came from the second argument.
fn least_bytes<'a>(c: &Call<'a>) -> Value<'a> {
    if c.has_second_result() {
        c.set_predicate(predicate_of_lanes(UB, |index| UB.of(c[0], index).greater(UB.of(c[1], index))));
    }
    c.lanewise(UB, Value::min)
}

/// The destination holds the best value so far, and its address. The second argument is the vector's address.
fn search<'a>(c: &Call<'a>, lane: Lane, better: fn(Value<'a>, Value<'a>) -> Value<'a>) -> Value<'a> {
    let (mut best, mut address) = (lane.of(c.old(), 0), W.of(c.old(), 1));
    for index in 0..64 / lane.bits {
        let next = better(best, lane.of(c[0], index));
        address = next.equals(best).select(address, c[1] | (index * lane.bits / 8));
        best = next;
    }
    best.join(address)
}

fn sum_bytes_by_word<'a>(c: &Call<'a>, term: fn(Value<'a>, Value<'a>) -> Value<'a>) -> Value<'a> {
    c.totals(W, |word| sum(4, |byte| term(UB.of(c[0], 4 * word + byte), UB.of(c[1], 4 * word + byte))))
}

fn negated_by_bit<'a>(c: &Call<'a>, index: u8) -> Value<'a> {
    let half = H.of(c[0], index);
    (c[1] >> index).select(-half, half)
}

/// The lanes are packed into a register, or keep their places in a pair.
fn saturate<'a>(c: &Call<'a>, wide: Lane, narrow: Lane) -> Value<'a> {
    let result = if c.result_bits() == 64 { wide } else { narrow };
    result.pack(c.bits(0) / wide.bits * result.bits, |index| c.saturate(narrow, wide.of(c[0], index)))
}

/// A step of Viterbi decoding, which keeps the better of two paths and says which.
fn add_compare_select<'a>(c: &Call<'a>) -> Value<'a> {
    let paths = [0, 1, 2, 3].map(|at| (H.of(c.old(), at) + H.of(c[1], at), H.of(c[0], at) - H.of(c[1], at)));
    let path = |index: u8| paths[usize::from(index)];
    c.set_predicate(predicate_of_lanes(H, |index| path(index).0.greater(path(index).1)));
    H.pack(64, |index| c.saturate(H, path(index).0.max(path(index).1)))
}
