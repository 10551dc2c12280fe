//! The memory that functions take, and whether it stays flat while one is defined again and again.
//!
//! Heap bytes are glibc's count, which has the overhead of each allocation.

use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Instant;

use sedge::{Engine, Func, Target};

use crate::harness::{Harness, Table};
use crate::tiny;

const FUNCTIONS: usize = 10_000;
const REDEFINITIONS: u64 = 1_000_000;
/// Each version gives a multiple of this, which a torn or a freed one would not.
const STRIDE: u64 = 1001;

const FOOTPRINT: Table = &["Bytes of one tiny function", "Heap", "Code", "Together"];
const CHURN: Table = &["After so many redefinitions", "Heap bytes", "Code bytes", "Time"];

pub fn benchmark(harness: &mut Harness) {
    if harness.is_wanted("memory") {
        footprint(harness);
        churn(harness);
    }
}

fn heap_bytes() -> u64 {
    // SAFETY: this only reads counters.
    let info = unsafe { libc::mallinfo2() };
    (info.uordblks + info.hblkhd) as u64
}

fn footprint(harness: &mut Harness) {
    let engine = Engine::new(Target::HOST).expect("the host has a back end");
    let _warm = tiny::define(&engine);
    let before = (heap_bytes(), engine.stats().resident_bytes);
    let _functions: Vec<_> = (0..FUNCTIONS).map(|_| tiny::define(&engine)).collect();
    let (heap, code) = (heap_bytes() - before.0, engine.stats().resident_bytes - before.1);
    let each = [heap, code, heap + code].map(|bytes| (bytes / FUNCTIONS as u64).to_string());
    harness.add_row(FOOTPRINT, [&["With its handle".to_owned()], &each[..]].concat());
}

fn define_version(function: &Func<fn() -> u64>, version: u64) {
    let b = function.builder();
    b.ret(version * STRIDE);
    b.define().expect("Sedge compiles the function");
}

/// Two threads call all the while, and a third is in one call that loops over the function throughout.
fn churn(harness: &mut Harness) {
    let engine = Engine::new(Target::HOST).expect("the host has a back end");
    let (function, is_done) = (engine.declare("version"), engine.global("done", false).expect("it is small"));
    define_version(&function, 0);

    let start = Arc::new(Barrier::new(2));
    let started = engine.import("started", {
        let start = Arc::clone(&start);
        move || _ = start.wait()
    });
    let endless = engine.declare::<fn() -> bool>("endless");
    let b = endless.builder();
    let [again, done] = b.blocks();
    b.call(&started, ());
    b.jump(again);
    b.enter(again);
    let is_right = b.eq(b.urem(b.call(&function, ())[0], STRIDE), 0);
    b.branch(b.and(is_right, b.eq(b.get(&is_done), false)), again, done);
    b.enter(done);
    b.ret(is_right);
    b.define().expect("Sedge compiles the loop");

    let keep_calling = || {
        let mut latest = 0;
        while !is_done.get() {
            let seen = function.call().expect("it does not trap");
            assert!(seen >= latest && seen.is_multiple_of(STRIDE));
            latest = seen;
        }
    };
    thread::scope(|scope| {
        scope.spawn(keep_calling);
        scope.spawn(keep_calling);
        scope.spawn(|| assert!(endless.call().expect("it does not trap")));
        start.wait();
        let began = Instant::now();
        for version in 1..=REDEFINITIONS {
            define_version(&function, version);
            if [REDEFINITIONS / 100, REDEFINITIONS / 10, REDEFINITIONS].contains(&version) {
                let counts = [version, heap_bytes(), engine.stats().resident_bytes].map(|it| it.to_string());
                harness.add_row(CHURN, [&counts[..], &[format!("{:.1?}", began.elapsed())]].concat());
            }
        }
        is_done.set(true);
    });
}
