//! Cases where a correct allocation is not enough.

use super::allocate;
use super::build::*;
use crate::mir::*;

fn edits_in(body: &Body, allocation: &Allocation, block: usize) -> Vec<Edit> {
    let edits = allocation.edits.iter().filter(|(before, _)| body.blocks[block].insts.contains(before));
    edits.map(|&(_, edit)| edit).collect()
}

/// Blocks 1 to 5 are a loop that updates `N` values. Block 2 makes a call, and block 3 bypasses it.
fn loop_with_call<const N: usize>(call_frequency: f32) -> Body {
    let mut b = Builder::default();
    let (starts, params, nexts) = (b.words::<N>(), b.words::<N>(), b.words::<N>());
    b.block(1.0, &[]);
    b.inst(&[]);
    starts.iter().for_each(|&start| b.inst(&[def(start)]));
    b.jump(1, &starts);
    b.block(100.0, &params);
    for (&param, &next) in params.iter().zip(&nexts) {
        b.inst(&[tied(def(next)), tied(read(param))]);
    }
    b.branch(&[], &[2, 3]);
    b.block(call_frequency, &[]);
    b.clobbering(&[], CALL);
    b.jump(4, &[]);
    b.block(100.0 - call_frequency, &[]);
    b.jump(4, &[]);
    b.block(100.0, &[]);
    b.branch(&[], &[5, 6]);
    b.block(99.0, &[]);
    b.jump(1, &nexts);
    b.block(1.0, &[]);
    b.branch(&[], &[]);
    b.finish()
}

#[test]
fn a_cold_call_does_not_spill_a_hot_loop() {
    let body = loop_with_call::<14>(0.1);
    let allocation = allocate(&body, &TWO_BANKS);
    for hot in [1, 3, 4, 5] {
        assert_eq!(edits_in(&body, &allocation, hot), []);
    }
}

#[test]
fn values_cross_a_hot_call_in_callee_saved_registers() {
    assert_eq!(allocate(&loop_with_call::<5>(90.0), &TWO_BANKS).edits, []);
}

#[test]
fn each_loop_has_the_registers_to_itself() {
    let mut b = Builder::default();
    let groups = [b.words::<5>(), b.words::<5>()];
    b.block(1.0, &[]);
    b.inst(&[]);
    groups.as_flattened().iter().for_each(|&value| b.inst(&[def(value)]));
    b.jump(1, &[]);
    for (group, header) in groups.iter().zip([1, 4]) {
        b.block(50.0, &[]);
        group.iter().for_each(|&value| b.inst(&[read(value)]));
        b.branch(&[], &[header + 1, header + 2]);
        b.block(49.0, &[]);
        b.jump(header, &[]);
        b.block(1.0, &[]);
        b.jump(header + 3, &[]);
    }
    b.block(1.0, &[]);
    groups[0].iter().for_each(|&value| b.inst(&[read(value)]));
    b.branch(&[], &[]);
    let body = b.finish();

    let allocation = allocate(&body, &TINY);
    for hot in [1, 2, 4, 5] {
        assert_eq!(edits_in(&body, &allocation, hot), []);
    }
}

#[test]
fn a_constant_is_remade_and_never_stored() {
    let mut b = Builder::default();
    b.block(1.0, &[]);
    b.inst(&[]);
    let constant = b.constant(RegClass(1));
    b.clobbering(&[], CALL);
    b.branch(&[fixed(read(constant), 17)], &[]);

    let allocation = allocate(&b.finish(), &TWO_BANKS);
    assert_eq!(allocation.edits, [(3, Edit::Remake { to: PReg(17), inst: 1 })]);
    assert!(allocation.omitted[1]);
}

#[test]
fn values_share_a_slot_unless_a_call_returns_twice() {
    let mut b = Builder::default();
    b.block(1.0, &[]);
    for _ in 0..3 {
        let float = b.vreg(RegClass(1));
        b.inst(&[def(float)]);
        b.clobbering(&[], CALL);
        b.inst(&[read(float)]);
    }
    b.branch(&[], &[]);
    let mut body = b.finish();

    assert_eq!(allocate(&body, &TWO_BANKS).spill_slots.len(), 1);
    body.calls_returns_twice = true;
    assert_eq!(allocate(&body, &TWO_BANKS).spill_slots.len(), 3);
}
