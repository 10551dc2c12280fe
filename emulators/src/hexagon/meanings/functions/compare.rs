//! The functions that give predicates.

use super::Group;
use super::bits::chosen_bit;
use crate::hexagon::meanings::call::{B, Call, H, Lane, UB, UH, UW, W, sum};
use crate::operations::Binary::{self, Above, Equal, Greater};
use crate::operations::{Unary, Value};

pub const FUNCTIONS: Group = &[
    ("cmp.eq", |c| c[0].equals(c[1])),
    ("cmp.gt", |c| c[0].greater(c[1])),
    ("cmp.gtu", |c| c[0].above(c[1])),
    ("cmpb.eq", |c| compare_lane(c, UB, Equal, 0)),
    ("cmpb.gt", |c| compare_lane(c, B, Greater, 0)),
    ("cmpb.gtu", |c| compare_lane(c, UB, Above, 0)),
    ("cmph.eq", |c| compare_lane(c, H, Equal, 0)),
    ("cmph.gt", |c| compare_lane(c, H, Greater, 0)),
    ("cmph.gtu", |c| compare_lane(c, UH, Above, 0)),
    ("vcmpb.eq", |c| compare_lanes(c, UB, Equal)),
    ("vcmpb.gt", |c| compare_lanes(c, B, Greater)),
    ("vcmpb.gtu", |c| compare_lanes(c, UB, Above)),
    ("vcmph.eq", |c| compare_lanes(c, H, Equal)),
    ("vcmph.gt", |c| compare_lanes(c, H, Greater)),
    ("vcmph.gtu", |c| compare_lanes(c, UH, Above)),
    ("vcmpw.eq", |c| compare_lanes(c, W, Equal)),
    ("vcmpw.gt", |c| compare_lanes(c, W, Greater)),
    ("vcmpw.gtu", |c| compare_lanes(c, UW, Above)),
    ("tstbit", |c| (c[0] & chosen_bit(c)).differs(0)),
    ("bitsclr", |c| (c[0] & c[1]).equals(0)),
    ("bitsset", |c| (c[0] & c[1]).equals(c[1])),
    ("any8", |c| c[0].unsigned(8).differs(0)),
    ("all8", |c| c[0].signed(8).equals(-1)),
    ("boundscheck", is_in_bounds),
    ("fastcorner9", has_nine_in_a_row),
    ("tlbmatch", matches_page),
];

/// An immediate is compared whole.
fn compare_lane<'a>(c: &Call<'a>, lane: Lane, comparison: Binary, index: u8) -> Value<'a> {
    let rhs = if c.immediate(1).is_some() { c[1] } else { lane.of(c[1], index) };
    lane.of(c[0], index).binary(comparison, rhs)
}

fn compare_lanes<'a>(c: &Call<'a>, lane: Lane, comparison: Binary) -> Value<'a> {
    predicate_of_lanes(lane, |index| compare_lane(c, lane, comparison, index))
}

/// A predicate has a bit for each byte of a pair. Each condition is all ones or zero.
pub fn predicate_of_lanes<'a>(lane: Lane, condition: impl Fn(u8) -> Value<'a>) -> Value<'a> {
    let bytes = lane.bits / 8;
    sum(8 / bytes, |index| condition(index) & ((1 << bytes) - 1) << (index * bytes))
}

fn is_in_bounds<'a>(c: &Call<'a>) -> Value<'a> {
    let value = W.of(c[0], c.suffixes.word.unwrap_or(0));
    !W.of(c[1], 0).above(value) & W.of(c[1], 1).above(value)
}

/// In the ring of 16 bits that two predicates make.
fn has_nine_in_a_row<'a>(c: &Call<'a>) -> Value<'a> {
    let ring = c.unsigned(0) << 8 | c.unsigned(1);
    [1, 2, 4, 1].into_iter().fold(ring << 16 | ring, |runs, longer| runs & runs >> longer).differs(0)
}

/// Whether a valid TLB entry has this address space and page. Its lowest set bit gives the page's size.
fn matches_page<'a>(c: &Call<'a>) -> Value<'a> {
    const SPACE_AND_PAGE: i32 = 0x07ff_ffff;
    const LARGEST_SIZE: i32 = 6;
    let size = c[0].unary(Unary::TrailingZeros).min(LARGEST_SIZE);
    let compared = c.value(-1) << (size * 2) & SPACE_AND_PAGE;
    c[0] >> 63 & ((W.of(c[0], 1) ^ c[1]) & compared).equals(0)
}
