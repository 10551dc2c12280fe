//! What the lanes of a warp exchange. Each function takes a word from every lane, of which the members' count.

use sedge_isa::ptx::{Type, WARP_SIZE};

use super::atomic::combine;
use crate::ptx::lanes::{Mask, Row, each, from_fn, lowest, mask_of};
use crate::ptx::operation::{Atomic, Shuffle, Vote};

pub type Words = Row<WARP_SIZE>;

const LANE_BITS: u32 = WARP_SIZE as u32 - 1;

/// The values, and whether each lane's source was in range.
pub fn shuffle(mode: Shuffle, values: &Words, selectors: &Words, bounds: &Words) -> [Words; 2] {
    let source = |lane: usize| {
        let (own, selector) = (lane as u32, selectors[lane] & LANE_BITS);
        let segment = bounds[lane] >> 8 & LANE_BITS;
        let edge = own & segment | bounds[lane] & LANE_BITS & !segment;
        let source = match mode {
            Shuffle::Up => return own.checked_sub(selector).filter(|&source| source >= edge),
            Shuffle::Down => own + selector,
            Shuffle::Butterfly => own ^ selector,
            Shuffle::Index => own & segment | selector & !segment,
        };
        (source <= edge).then_some(source)
    };
    let sources: [_; WARP_SIZE] = from_fn(source);
    let value = |lane: usize| values[sources[lane].map_or(lane, |source| source as usize) % WARP_SIZE];
    [from_fn(value), from_fn(|lane| sources[lane].is_some().into())]
}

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
