//! Shifts and rotations.
//!
//! An amount in a register is seven bits with a sign, and a negative one shifts the other way.
//! A lane or a word is extended to 64 bits first, so a long shift leaves only its sign.

use super::Group;
use crate::hexagon::meanings::call::{Call, H, Lane, UB, UH, UW, W};
use crate::operations::Binary::{self, ShiftLeft, ShiftRight, ShiftRightUnsigned};
use crate::operations::Value;

pub const FUNCTIONS: Group = &[
    ("asl", |c| scalar(c, c[0], ASL)),
    ("asr", |c| scalar(c, c[0], ASR)),
    ("lsl", |c| scalar(c, c.unsigned(0), LSL)),
    ("lsr", |c| scalar(c, c.unsigned(0), LSR)),
    ("rol", |c| c.accumulate(c[0] << c[1] | c.unsigned(0).shr_unsigned(c.value(c.bits(0)) - c[1]))),
    ("aslh", |c| c[0] << 16),
    ("asrh", |c| c[0] >> 16),
    ("addasl", |c| c[0] + (c[1] << c[2])),
    ("vaslh", |c| vector(c, H, ASL)),
    ("vasrh", |c| vector(c, H, ASR)),
    ("vlslh", |c| vector(c, UH, LSL)),
    ("vlsrh", |c| vector(c, UH, LSR)),
    ("vaslw", |c| vector(c, W, ASL)),
    ("vasrw", |c| vector(c, W, ASR)),
    ("vlslw", |c| vector(c, UW, LSL)),
    ("vlsrw", |c| vector(c, UW, LSR)),
    ("vasrhub", |c| UB.pack(32, |index| c.saturate(UB, shift(c, H.of(c[0], index), ASR)))),
];

/// What a positive amount does, and what a negative one does.
#[derive(Clone, Copy)]
pub struct Shift(Binary, Binary);

const ASL: Shift = Shift(ShiftLeft, ShiftRight);
const ASR: Shift = Shift(ShiftRight, ShiftLeft);
pub const LSL: Shift = Shift(ShiftLeft, ShiftRightUnsigned);
pub const LSR: Shift = Shift(ShiftRightUnsigned, ShiftLeft);

impl Shift {
    pub fn apply<'a>(self, value: Value<'a>, amount: Value<'a>) -> Value<'a> {
        let Shift(forward, backward) = self;
        // Going back by 64 takes two shifts. Bit 6 is the sign, and a shift ignores it.
        let reversed = value.binary(backward, !amount).binary(backward, 1);
        (amount >> 6).select(reversed, value.binary(forward, amount))
    }
}

fn scalar<'a>(c: &Call<'a>, value: Value<'a>, direction: Shift) -> Value<'a> {
    if c.suffixes.saturates {
        // Whatever overflows a word has done so after 32 places, which is still exact.
        return c.total(direction.apply(value, c[1].signed(7).min(32).max(-32)));
    }
    c.accumulate(shift(c, value, direction))
}

/// The result may have narrower lanes.
fn vector<'a>(c: &Call<'a>, lane: Lane, direction: Shift) -> Value<'a> {
    let result = if c.result_bits() == 32 { H } else { lane };
    result.pack(c.result_bits(), |index| shift(c, lane.of(c[0], index), direction))
}

fn shift<'a>(c: &Call<'a>, value: Value<'a>, direction: Shift) -> Value<'a> {
    let shifted = direction.apply(value, c[1]);
    // These go one place further, and round.
    if c.suffixes.rounds || c.suffixes.has(":raw") { (shifted >> 1) + (shifted & 1) } else { shifted }
}
