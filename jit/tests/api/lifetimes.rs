//! What keeps code alive, and what frees it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use sedge::{Engine, Func, Global, Module, Source};

use crate::{define, engines, redefine};

const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Engine, Func, Func<fn(sedge::Ptr<u8>)>, Global<u8>, Module, Source, sedge::Error)>();
};

#[test]
fn a_handle_keeps_all_that_its_code_uses_until_it_is_dropped() {
    for engine in engines() {
        let witness = Arc::new(40_u32);
        let held = Arc::clone(&witness);
        let (host, global) = (engine.import("host", move || *held), engine.global("global", 2_u32).unwrap());
        let inner = define::<fn() -> u32>(&engine, |b| b.ret(b.add(b.call(&host, ())[0], b.get(&global))));
        let outer = define::<fn() -> u32>(&engine, |b| b.ret(b.call(&inner, ())));
        drop((host, global, inner, engine));
        assert_eq!((outer.call().unwrap(), Arc::strong_count(&witness)), (42, 2));
        drop(outer);
        assert_eq!(Arc::strong_count(&witness), 1);
    }
}

#[test]
fn a_long_chain_of_callers_is_freed_on_a_small_stack() {
    for engine in engines() {
        let witness = Arc::new(());
        let held = Arc::clone(&witness);
        let first = engine.import("first", move || drop(Arc::clone(&held)));
        let last = (0..1000).fold(first, |callee, _| define::<fn()>(&engine, |b| b.tail_call(&callee, ())));
        last.call().unwrap();
        thread::Builder::new().stack_size(64 << 10).spawn(|| drop(last)).unwrap().join().unwrap();
        assert_eq!(Arc::strong_count(&witness), 1);
    }
}

#[test]
fn a_caller_on_another_thread_sees_each_definition_whole() {
    for engine in engines() {
        let callee = define::<fn() -> u64>(&engine, |b| b.ret(0));
        let caller = define::<fn() -> u64>(&engine, |b| b.ret(b.call(&callee, ())));
        let is_done = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut latest = 0;
                while !is_done.load(Ordering::Acquire) {
                    let seen = caller.call().unwrap();
                    assert!(seen >= latest && seen.is_multiple_of(1001));
                    latest = seen;
                }
                assert_eq!(caller.call().unwrap(), 100 * 1001);
            });
            (1..=100).for_each(|version| redefine(&callee, |b| b.ret(version * 1001)));
            is_done.store(true, Ordering::Release);
        });
    }
}
