//! The functions that only move lanes about.

use super::Group;
use super::bits::{byte_mask, low_ones};
use super::multiply::{EVEN, ODD};
use crate::hexagon::meanings::call::{B, Call, H, Lane, UB, UH, W};
use crate::operations::Value;

pub const FUNCTIONS: Group = &[
    ("combine", |c| if c.bits(0) == 16 { c[0] << 16 | c.unsigned(1) } else { c[1].join(c[0]) }),
    ("packhl", |c| H.pack(64, |index| H.of(by_parity(c, index), index / 2))),
    ("shuffeb", |c| shuffle(c, B, EVEN)),
    ("shuffob", |c| shuffle(c, B, ODD)),
    ("shuffeh", |c| shuffle(c, H, EVEN)),
    ("shuffoh", |c| shuffle(c, H, ODD)),
    ("vtrunehb", |c| truncate(c, B, EVEN)),
    ("vtrunohb", |c| truncate(c, B, ODD)),
    ("vtrunewh", |c| truncate(c, H, EVEN)),
    ("vtrunowh", |c| truncate(c, H, ODD)),
    ("vsxtbh", |c| H.pack(64, |index| B.of(c[0], index))),
    ("vzxtbh", |c| H.pack(64, |index| UB.of(c[0], index))),
    ("vsxthw", |c| W.pack(64, |index| H.of(c[0], index))),
    ("vzxthw", |c| W.pack(64, |index| UH.of(c[0], index))),
    ("vsplatb", |c| c[0].unsigned(8) * 0x0101_0101_0101_0101_i64),
    ("vsplath", |c| c[0].unsigned(16) * 0x0001_0001_0001_0001_i64),
    // A shift takes its amount modulo 64, and so three bits of a count of bytes.
    ("valignb", |c| c[0] << 1 << !(c[2] * 8) | c[1].shr_unsigned(c[2] * 8)),
    ("vspliceb", |c| c[1] << (c[2] * 8) | c[0] & low_ones(c, c[2] * 8)),
    ("vmux", |c| c[2] ^ (c[1] ^ c[2]) & byte_mask(c[0])),
    ("vitpack", |c| c[0] & 0b0101_0101 | c[1] & 0b1010_1010),
];

/// The first argument supplies the odd lanes, and the second the even ones.
fn by_parity<'a>(c: &Call<'a>, index: u8) -> Value<'a> {
    if index % 2 == ODD { c[0] } else { c[1] }
}

fn shuffle<'a>(c: &Call<'a>, lane: Lane, parity: u8) -> Value<'a> {
    lane.pack(64, |index| lane.of(by_parity(c, index), index & !1 | parity))
}

/// Each argument gives a word, and the first is the higher.
fn truncate<'a>(c: &Call<'a>, lane: Lane, parity: u8) -> Value<'a> {
    let word = |vector| lane.pack(32, |index| lane.of(vector, 2 * index + parity));
    if c.count() == 1 { word(c[0]) } else { word(c[1]).join(word(c[0])) }
}
