//! Reuses temporaries, in the rare packet that has more of them than there are slots.

use crate::operations::interpreter::step::{Slot, Step};

const FIRST: u16 = Slot::ZERO.0 + 1;
const LAST: u16 = u8::MAX as u16;

/// Goes backwards, so a temporary takes a slot at its last use and frees it where it is written.
pub fn fit(steps: &mut [Step], count: u16) {
    if Slot::ZERO.0 + count <= LAST {
        return;
    }
    let mut free: Vec<Slot> = (FIRST..=LAST).map(Slot).collect();
    let mut taken = vec![None; usize::from(FIRST + count)];
    let mut rename = |slot: &mut Slot, free: &mut Vec<Slot>| {
        if slot.is_temporary() {
            let take = || free.pop().expect("no meaning has so many values at once");
            *slot = *taken[usize::from(slot.0)].get_or_insert_with(take);
        }
    };
    // What a load replaces is needed until nothing can fault.
    steps.iter().filter_map(Step::replaced).for_each(|[_, mut kept]| rename(&mut kept, &mut free));
    for step in steps.iter_mut().rev() {
        step.to.iter_mut().chain(&mut step.from).for_each(|slot| rename(slot, &mut free));
        free.extend(step.to.into_iter().filter(|slot| slot.is_temporary()));
    }
}
