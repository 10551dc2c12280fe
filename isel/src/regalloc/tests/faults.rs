//! The checker refuses a good allocation once a fault is planted in it.

use cranelift_entity::EntityRef;
use sedge_ir::Align;

use super::build::*;
use super::check;
use crate::mir::*;

const PAIR: RegClass = RegClass(1);

/// A loop that carries a word across a call, while a pair waits in a slot.
fn sample() -> (Body, Allocation) {
    let mut b = Builder::default();
    let ([first, current, next], pair) = (b.words(), b.vreg(PAIR));
    b.block(1.0, &[]);
    b.inst(&[fixed(def(first), 0), fixed(def(pair), 2)]);
    b.jump(1, &[first]);
    b.block(8.0, &[current]);
    b.clobbering(&[], CALL);
    b.inst(&[late(current), def(next)]);
    b.branch(&[], &[2, 3]);
    b.block(7.0, &[]);
    b.jump(1, &[next]);
    b.block(1.0, &[]);
    let zero = b.constant(WORD);
    b.branch(&[read(pair), read(zero)], &[]);

    let slot = SpillSlot::new(0);
    let allocation = Allocation {
        locations: [0, 2, 6, 7, 0, 8, 10].map(register).into(),
        edits: vec![
            (1, Edit::Spill { class: PAIR, to: slot, from: PReg(2) }),
            (1, copy(6, 0)),
            (5, copy(6, 7)),
            (7, Edit::Reload { class: PAIR, to: PReg(8), from: slot }),
            (7, Edit::Remake { to: PReg(10), inst: 6 }),
        ],
        omitted: (0..8).map(|inst| inst == 6).collect(),
        spill_slots: [Align::dividing(8)].into_iter().collect(),
        written: RegSet(0xfff),
    };
    (b.finish(), allocation)
}

fn register(unit: u8) -> Location {
    Location::Register(PReg(unit))
}

fn copy(to: u8, from: u8) -> Edit {
    Edit::Move { class: WORD, to: PReg(to), from: PReg(from) }
}

#[track_caller]
fn assert_refused(problem: &str, plant: impl FnOnce(&mut Allocation)) {
    let (body, mut allocation) = sample();
    check(&body, &PAIRS, &allocation).unwrap();
    plant(&mut allocation);
    let error = check(&body, &PAIRS, &allocation).unwrap_err().to_string();
    assert!(error.contains(problem), "{error}");
}

#[test]
fn every_edit_is_missed() {
    for index in 0..sample().1.edits.len() {
        assert_refused("is read from", |allocation| _ = allocation.edits.remove(index));
    }
}

#[test]
fn a_value_must_not_be_overwritten() {
    assert_refused("3: v1 is read from", |allocation| {
        allocation.locations[2] = register(1);
        (allocation.edits[1].1, allocation.edits[2].1) = (copy(1, 0), copy(1, 7));
    });
    assert_refused("3: v1 is read from", |allocation| {
        allocation.locations[3] = register(6);
        allocation.edits.remove(2);
    });
    assert_refused("7: v3 is read from", |allocation| allocation.edits.push((7, copy(9, 10))));
}

#[test]
fn constraints_must_be_met() {
    assert_refused("does not fit", |allocation| allocation.locations[0] = register(1));
    assert_refused("does not fit", |allocation| allocation.locations[5] = register(9));
    assert_refused("does not fit", |allocation| allocation.locations[5] = Location::Slot(SpillSlot::new(0)));
}

#[test]
fn the_tables_must_be_true() {
    assert_refused("not listed", |allocation| allocation.written = RegSet(0xff));
    assert_refused("too small", |allocation| allocation.spill_slots[SpillSlot::new(0)] = Align::dividing(4));
    assert_refused("makes no constant", |allocation| allocation.omitted[3] = true);
    assert_refused("do not fit", |allocation| allocation.edits.swap(1, 2));
}
