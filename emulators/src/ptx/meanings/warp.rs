//! What the lanes of a warp exchange. Each function takes a word from every lane, of which the members' count.

use sedge_isa::ptx::{Type, WARP_SIZE};

use super::atomic::combine;
use crate::ptx::lanes::{Mask, Row, choose, each, from_fn, lowest, mask_of};
use crate::ptx::operation::{Atomic, Shuffle, Vote};

pub type Words = Row<WARP_SIZE>;

const LANE_BITS: u32 = WARP_SIZE as u32 - 1;

/// The values, and whether each lane's source was in range.
#[inline(always)]
pub fn shuffle(mode: Shuffle, values: &Words, selectors: &Words, bounds: &Words) -> [Words; 2] {
    let (own, selector) = (|lane: usize| lane as i32, |lane: usize| (selectors[lane] & LANE_BITS) as i32);
    let segment = |lane: usize| (bounds[lane] >> 8 & LANE_BITS) as i32;
    let within_segment = |lane: usize, place: i32| own(lane) & segment(lane) | place & !segment(lane);
    let sources: [i32; WARP_SIZE] = match mode {
        Shuffle::Up => from_fn(|lane| own(lane) - selector(lane)),
        Shuffle::Down => from_fn(|lane| own(lane) + selector(lane)),
        Shuffle::Butterfly => from_fn(|lane| own(lane) ^ selector(lane)),
        Shuffle::Index => from_fn(|lane| within_segment(lane, selector(lane))),
    };
    let direction = if mode == Shuffle::Up { -1 } else { 1 };
    let are_valid: Words = from_fn(|lane| {
        let edge = within_segment(lane, (bounds[lane] & LANE_BITS) as i32);
        ((sources[lane] - edge) * direction <= 0).into()
    });
    let chosen: Words =
        from_fn(|lane| choose(are_valid[lane], sources[lane] as u32, lane as u32) & LANE_BITS);
    [from_fn(|lane| values[chosen[lane] as usize % WARP_SIZE]), are_valid]
}

#[inline(always)]
pub fn vote(mode: Vote, members: Mask, predicates: &Words) -> u32 {
    let ballot = members & mask_of::<WARP_SIZE>(|lane| predicates[lane] & 1 != 0);
    match mode {
        Vote::All => (ballot == members).into(),
        Vote::Any => (ballot != 0).into(),
        Vote::Uniform => (ballot == 0 || ballot == members).into(),
        Vote::Ballot => ballot,
    }
}

/// For each lane, the members that have its value. A wide value is two words.
#[inline(always)]
pub fn matches(members: Mask, values: &[Words]) -> Words {
    let with_word = |words: &Words, lane: usize| mask_of::<WARP_SIZE>(|other| words[other] == words[lane]);
    from_fn(|lane| values.iter().fold(members, |alike, words| alike & with_word(words, lane)))
}

pub fn all_match(members: Mask, values: &[Words]) -> bool {
    values.iter().all(|words| each(members).all(|lane| words[lane] == words[lowest(members)]))
}

pub fn reduce(operation: Atomic, ty: Type, members: Mask, values: &Words) -> u32 {
    let step = |total: u32, value: u32| combine(operation, ty, total.into(), [value.into(), 0], false) as u32;
    each(members).map(|lane| values[lane]).reduce(step).unwrap_or_default()
}
