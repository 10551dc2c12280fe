//! Redefines and frees a function while another thread calls it, in every order that the memory model allows.
//!
//! Running a body reads its cell and freeing it writes that, so loom also reports a free that nothing orders
//! after the last use.

#[expect(dead_code, reason = "the model does not use all of it")]
#[path = "../../src/eras.rs"]
mod eras;
mod stand_ins;

use std::ops::Range;
use std::sync::Arc;

use eras::{Census, Life};
use loom::cell::Cell;
use loom::sync::atomic::{AtomicU64, AtomicUsize};
use stand_ins::thread::Thread;
use stand_ins::{Slot, heap, host, system, thread};

const BODY_SIZE: usize = 16;
/// A search that allows more of them takes minutes.
const PREEMPTIONS: usize = 3;

/// A function, with each body that it will have.
struct Function {
    slot: Slot,
    is_freed: [Cell<bool>; 3],
}

// SAFETY: loom runs one thread at a time, and reports any race on the cells.
unsafe impl Sync for Function {}

fn code_of(body: usize) -> Range<usize> {
    (2 * body + 1) * BODY_SIZE..(2 * body + 2) * BODY_SIZE
}

impl Function {
    fn new() -> Arc<Function> {
        let slot =
            Slot { target: AtomicUsize::new(code_of(0).start), birth: AtomicU64::new(eras::present()) };
        Arc::new(Function { slot, is_freed: [false; 3].map(Cell::new) })
    }

    /// Calls it from Rust. Its code calls it again through the slot, to this depth.
    fn call(&self, depth: usize) {
        let (newest, visit) = Thread::registered().begin_visit();
        self.enter(newest, depth);
        visit.end();
    }

    fn enter(&self, mut newest: u64, depth: usize) {
        let thread = Thread::current();
        let address = loop {
            match self.slot.target_within(newest) {
                Some(address) => break address,
                None => loom::thread::yield_now(),
            }
            newest = thread.catch_up();
        };
        let run = || assert!(!self.is_freed[address / (2 * BODY_SIZE)].get(), "freed code runs");
        run();
        if depth > 0 {
            thread.stack[depth - 1].set(address + 1);
            self.enter(newest, depth - 1);
            thread.stack[depth - 1].set(0);
            run();
        }
    }

    /// Gives it each later body in turn, and frees what it can. Gives the bodies that are left.
    fn redefine(&self, times: usize, asks: bool) -> Vec<(usize, Life)> {
        let mut replaced = Vec::new();
        for old in 0..times {
            replaced.push((old, self.slot.set(Some(code_of(old + 1).start))));
            self.free_unused(&mut replaced, asks);
        }
        replaced
    }

    fn free_unused(&self, replaced: &mut Vec<(usize, Life)>, asks: bool) {
        let census = Census::take(asks);
        let unused = replaced.extract_if(.., |(body, life)| !census.holds(life, &code_of(*body)));
        unused.for_each(|(body, _)| self.is_freed[body].set(true));
    }
}

fn check(calls: fn(&Function), redefinitions: usize, asks: bool) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(PREEMPTIONS);
    model.check(move || {
        let function = Function::new();
        let caller = loom::thread::spawn({
            let function = Arc::clone(&function);
            move || calls(&function)
        });
        let mut replaced = function.redefine(redefinitions, asks);
        caller.join().unwrap();
        function.free_unused(&mut replaced, asks);
        assert_eq!(replaced, [], "code that no thread is in stays");
    });
}

#[test]
fn a_call_keeps_its_code() {
    check(|function| function.call(0), 2, false);
}

#[test]
fn a_second_call_keeps_only_its_own() {
    check(|function| [0, 0].into_iter().for_each(|depth| function.call(depth)), 1, false);
}

#[test]
fn a_caller_that_meets_newer_code_keeps_both() {
    check(|function| function.call(1), 2, false);
}

#[test]
fn a_caller_that_reports_its_stack_keeps_what_is_on_it() {
    check(|function| function.call(1), 2, true);
}

#[test]
#[should_panic]
fn the_model_notices_a_missing_barrier() {
    system::HAS_BARRIER.set(false);
    check(|function| function.call(0), 1, false);
}
