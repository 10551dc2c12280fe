//! The allocator's answers pass the checker, are good where it matters, and fail it once damaged.

mod build;
mod faults;
mod quality;
mod random;

use super::{Allocator, check};
use crate::mir::{Allocation, Body, RegisterFile};
use build::*;

fn allocate(body: &Body, file: &'static RegisterFile) -> Allocation {
    let mut allocator = Allocator::default();
    check(body, file, allocator.allocate(body, file)).unwrap();
    allocator.allocation
}

#[test]
fn random_bodies_pass_the_checker() {
    let mut allocator = Allocator::default();
    for (name, file) in [("tiny", &TINY), ("two banks", &TWO_BANKS), ("pairs", &PAIRS), ("wide", &WIDE)] {
        for seed in 0..200 {
            let body = random::random_body(file, seed);
            if let Err(error) = check(&body, file, allocator.allocate(&body, file)) {
                panic!("{name}, seed {seed}: {error}");
            }
        }
    }
}

#[test]
fn values_past_the_liveness_budget_survive_a_loop() {
    const BLOCKS: u32 = 300;
    let mut b = Builder::default();
    let (starts, params): ([_; 200], [_; 200]) = (b.words(), b.words());
    b.block(1.0, &[]);
    b.inst(&[]);
    starts.iter().for_each(|&start| b.inst(&[def(start)]));
    b.jump(1, &starts);
    for block in 1..BLOCKS {
        b.block(8.0, if block == 1 { &params } else { &[] });
        b.jump(block + 1, &[]);
    }
    b.block(8.0, &[]);
    b.branch(&[read(starts[199]), read(params[199])], &[BLOCKS + 1, BLOCKS + 2]);
    b.block(7.0, &[]);
    b.jump(1, &[&params[1..], &params[..1]].concat());
    b.block(1.0, &[]);
    b.branch(&[read(params[198])], &[]);
    let body = b.finish();

    let mut allocator = Allocator::default();
    check(&body, &TINY, allocator.allocate(&body, &TINY)).unwrap();
    assert!(allocator.liveness[params[199]].is_untracked);
}
