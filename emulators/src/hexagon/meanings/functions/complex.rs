//! Complex numbers, each with its real part in an even lane and its imaginary part in the next.

use super::Group;
use super::multiply::two_words;
use crate::hexagon::meanings::call::{B, Call, H, Lane, UB, W, sum};
use crate::operations::Value;

pub const FUNCTIONS: Group = &[
    ("cmpy", |c| two_words(c, |part| product(c, H, H, 0, part))),
    ("cmpyr", |c| c.accumulate(product(c, H, H, 0, REAL))),
    ("cmpyi", |c| c.accumulate(product(c, H, H, 0, IMAGINARY))),
    ("vcmpyr", |c| two_words(c, |index| product(c, H, H, index, REAL))),
    ("vcmpyi", |c| two_words(c, |index| product(c, H, H, index, IMAGINARY))),
    ("vrcmpyr", |c| c.accumulate(sum(2, |index| product(c, H, H, index, REAL)))),
    ("vrcmpyi", |c| c.accumulate(sum(2, |index| product(c, H, H, index, IMAGINARY)))),
    ("cmpyrwh", |c| c.total(c.narrow(product(c, W, H, 0, REAL), 15))),
    ("cmpyiwh", |c| c.total(c.narrow(product(c, W, H, 0, IMAGINARY), 15))),
    ("cmpyrw", |c| product_of_words(c, REAL)),
    ("cmpyiw", |c| product_of_words(c, IMAGINARY)),
    ("vrcmpys", |c| {
        let scalars = W.of(c[1], c.suffixes.word.unwrap_or(0));
        two_words(c, |part| sum(2, |index| H.of(c[0], 2 * index + part) * H.of(scalars, index)))
    }),
    ("vconj", |c| c.totals(H, |at| if at % 2 == REAL { H.of(c[0], at) } else { -H.of(c[0], at) })),
    ("vcrotate", |c| H.pack(64, |at| c.saturate(H, rotated(c[0], H, c[1], at / 2, at % 2)))),
    ("vrcrotate", |c| {
        let turns = UB.of(c[1] >> (c[2] * 8), 0);
        c.totals(W, |part| sum(4, |index| rotated(c[0], B, turns, index, part)))
    }),
    ("vxaddsubh", |c| cross(c, H, REAL)),
    ("vxsubaddh", |c| cross(c, H, IMAGINARY)),
    ("vxaddsubw", |c| cross(c, W, REAL)),
    ("vxsubaddw", |c| cross(c, W, IMAGINARY)),
];

const REAL: u8 = 0;
const IMAGINARY: u8 = 1;

/// The two terms whose sum is one part of the product of the arguments' numbers at an index.
fn terms<'a>(c: &Call<'a>, lhs: Lane, rhs: Lane, index: u8, part: u8) -> [Value<'a>; 2] {
    let [a, b] = [REAL, IMAGINARY].map(|part| lhs.of(c[0], 2 * index + part));
    let [x, y] = [REAL, IMAGINARY].map(|part| rhs.of(c[1], 2 * index + part));
    let y = if c.suffixes.conjugates { -y } else { y };
    if part == REAL { [a * x, -(b * y)] } else { [a * y, b * x] }
}

fn product<'a>(c: &Call<'a>, lhs: Lane, rhs: Lane, index: u8, part: u8) -> Value<'a> {
    let [first, second] = terms(c, lhs, rhs, index, part);
    first + second
}

fn product_of_words<'a>(c: &Call<'a>, part: u8) -> Value<'a> {
    let [first, second] = terms(c, W, W, 0, part);
    if c.result_bits() == 64 {
        return c.accumulate(first + second);
    }
    // The sum can need 65 bits, and its lowest is dropped anyway.
    let half_sum = (first >> 1) + (second >> 1) + (first & second & 1);
    c.total(c.narrow(half_sum, 30))
}

/// One part of a number times 1, -j, j or -1, as its two bits of `turns` choose.
fn rotated<'a>(vector: Value<'a>, lane: Lane, turns: Value<'a>, index: u8, part: u8) -> Value<'a> {
    let (same, other) = (lane.of(vector, 2 * index + part), lane.of(vector, 2 * index + 1 - part));
    let (low, high) = (turns >> (2 * index), turns >> (2 * index + 1));
    let chosen = (low ^ high).select(other, same);
    if part == REAL { high } else { low }.select(-chosen, chosen)
}

/// Each part meets the other part of the second argument. One part adds it, and the other subtracts.
fn cross<'a>(c: &Call<'a>, lane: Lane, adding_part: u8) -> Value<'a> {
    c.totals(lane, |at| {
        let (lhs, rhs) = (lane.of(c[0], at), lane.of(c[1], at ^ 1));
        let result = if at % 2 == adding_part { lhs + rhs } else { lhs - rhs };
        if c.suffixes.rounds { c.narrow(result, 1) } else { result }
    })
}
