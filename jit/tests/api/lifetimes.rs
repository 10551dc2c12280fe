//! What keeps code alive, and what frees it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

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

/// A function whose freeing shows in the count of the witness.
fn witnessed(engine: &Engine, witness: &Arc<()>) -> Func<fn()> {
    let held = Arc::clone(witness);
    engine.import("witness", move || drop(Arc::clone(&held)))
}

#[test]
fn functions_that_only_refer_to_each_other_are_freed() {
    for engine in engines() {
        let (witness, _bystander) = (Arc::new(()), engine.declare::<fn()>("bystander"));
        let ring: Vec<_> = (0..5).map(|_| engine.declare::<fn()>("link")).collect();
        for (link, next) in ring.iter().zip(ring.iter().cycle().skip(1)) {
            redefine(link, |b| {
                b.call(&witnessed(&engine, &witness), ());
                b.func_address(link);
                b.tail_call(next, ());
            });
        }
        let outside = define::<fn()>(&engine, |b| b.tail_call(&ring[3], ()));
        drop(ring);
        assert_eq!(Arc::strong_count(&witness), 6);
        drop(outside);
        assert_eq!(Arc::strong_count(&witness), 1, "{}", engine.target());
    }
}

#[test]
fn a_replaced_definition_is_freed_only_once_its_call_has_ended() {
    for engine in engines() {
        let (witness, f) = (Arc::new(()), engine.declare::<fn() -> u32>("f"));
        let (own, watched, inner) = (f.clone(), Arc::downgrade(&witness), engine.clone());
        let replace = engine.import("replace", move || {
            redefine(&own, |b| b.ret(2));
            inner.free_unused();
            assert_eq!(watched.strong_count(), 2);
        });
        redefine(&f, |b| {
            b.call(&replace, ());
            b.call(&witnessed(&engine, &witness), ());
            b.ret(1);
        });
        assert_eq!([f.call().unwrap(), f.call().unwrap()], [1, 2]);
        eventually(&engine, || Arc::strong_count(&witness) == 1);
    }
}

/// Other tests' threads may be in compiled code, which delays freeing.
fn eventually(engine: &Engine, is_freed: impl Fn() -> bool) {
    let attempt = |tries: u64| {
        thread::sleep(Duration::from_millis(tries.min(1)));
        engine.free_unused();
        is_freed()
    };
    assert!((0..60_000).any(attempt), "{}", engine.target());
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn memory_stays_flat_beside_calls_that_never_return() {
    use std::sync::Barrier;

    let engine = Engine::new(sedge::Target::HOST).unwrap();
    let (is_done, version) =
        (engine.global("done", false).unwrap(), define::<fn() -> u64>(&engine, |b| b.ret(0)));
    let spin = define::<fn() -> bool>(&engine, |b| {
        let ([again, done], latest) = (b.blocks(), b.declare_var(sedge::types::I64));
        b.jump(again);
        b.enter(again);
        let seen = b.call(&version, ())[0];
        let is_right = b.and(b.uge(seen, b.get(latest)), b.eq(b.urem(seen, 1001), 0));
        b.set(latest, seen);
        b.branch(b.and(is_right, b.eq(b.get(&is_done), false)), again, done);
        b.enter(done);
        b.ret(is_right);
    });
    let release = Arc::new(Barrier::new(2));
    let waiting = Arc::clone(&release);
    let wait = engine.import("wait", move || _ = waiting.wait());
    let stuck = define::<fn() -> u64>(&engine, |b| {
        b.call(&wait, ());
        b.ret(b.call(&version, ()));
    });
    let mut least_of_late = u64::MAX;
    thread::scope(|scope| {
        scope.spawn(|| assert!(spin.call().unwrap()));
        scope.spawn(|| assert_eq!(stuck.call().unwrap(), 3000 * 1001));
        for number in 1..=3000 {
            redefine(&version, |b| b.ret(number * 1001));
            if number > 2000 {
                least_of_late = least_of_late.min(engine.stats().resident_bytes);
            }
        }
        is_done.set(true);
        release.wait();
    });
    // Each definition takes 16 bytes.
    assert!(least_of_late < 8000, "{least_of_late}");
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn exhausted_code_memory_is_an_error_that_freeing_mends() {
    let engine = Engine::with_options(sedge::Target::HOST, sedge::Options::default().memory(1024)).unwrap();
    let try_define = |value: u32| {
        let f = engine.declare::<fn() -> u32>("f");
        let b = f.builder();
        b.ret(value);
        b.define().map(|()| f)
    };
    let mut defined: Vec<_> = (0..).map_while(|value| try_define(value).ok()).collect();
    assert!(matches!(try_define(0), Err(sedge::Error::Memory(_))));
    assert_eq!((defined.len(), defined[63].call().unwrap()), (64, 63));
    let in_background = engine.declare::<fn()>("in_background");
    let b = in_background.builder();
    b.ret(());
    assert!(b.finish().unwrap().define_in_background().wait().is_err());
    assert_eq!(defined[63].to_dyn().call(&[]).unwrap(), [sedge::Val::I32(63)]);
    defined.truncate(60);
    assert!(matches!(in_background.call(), Err(sedge::Error::Undefined(_))));
    assert_eq!(try_define(7).unwrap().call().unwrap(), 7);
}
