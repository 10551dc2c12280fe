//! The ways to define a function: in a group, lazily, and in the background.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Barrier};
use std::thread;

use sedge::types::{F64, I32};
use sedge::{Builder, Definition, Engine, Error, Func, Options, Target, TrapKind};

use crate::{assert_fails, define, engines, redefine, trap_of};

fn finish<S>(func: &Func<S>, build: impl FnOnce(&Builder)) -> Definition {
    let builder = func.builder();
    build(&builder);
    builder.finish().unwrap()
}

/// Gives `at_zero` for zero, and otherwise asks `other` about the number before.
fn parity(own: &Func<fn(u32) -> bool>, other: &Func<fn(u32) -> bool>, at_zero: bool) -> Definition {
    finish(own, |b| {
        let [zero, more] = b.blocks();
        b.branch(b.eq(b.param(0), 0), zero, more);
        b.enter(zero);
        b.ret(at_zero);
        b.enter(more);
        b.ret(b.call(other, b.sub(b.param(0), 1)));
    })
}

/// PTX compiles at once.
fn lazy_engines() -> impl Iterator<Item = Engine> {
    engines().filter(|engine| engine.target() != Target::Ptx)
}

#[test]
fn a_group_goes_in_whole_and_its_members_still_see_new_definitions() {
    for engine in engines() {
        let [even, odd] = ["even", "odd"].map(|name| engine.declare(name));
        let outer = engine.declare::<fn(u32) -> bool>("outer");
        let calls_even = finish(&outer, |b| b.ret(b.call(&even, b.param(0))));
        engine.define_group([parity(&even, &odd, true), parity(&odd, &even, false), calls_even]).unwrap();
        assert_eq!([10, 7].map(|n| outer.call(n).unwrap()), [true, false]);

        redefine(&odd, |b| b.ret(true));
        assert_eq!([outer.call(7).unwrap(), even.call(7).unwrap()], [true, true], "{}", engine.target());
        redefine(&even, |b| b.ret(false));
        assert!(!outer.call(0).unwrap());
    }
}

#[test]
fn a_group_with_a_bad_member_changes_nothing() {
    for engine in engines().filter(|engine| !matches!(engine.target(), Target::XCore | Target::Interpreter)) {
        let (good, bad) = (define::<fn() -> u32>(&engine, |b| b.ret(1)), engine.declare::<fn()>("bad"));
        let twice = [2, 3].map(|value| finish(&good, |b| b.ret(value)));
        assert_fails(engine.define_group(twice), "@f is defined twice");
        let foreign = Engine::new(engine.target()).unwrap().declare::<fn()>("foreign");
        let group = [finish(&good, |b| b.ret(2)), finish(&foreign, |b| b.ret(()))];
        assert_fails(engine.define_group(group), "@foreign belongs to another engine");

        // The verifier takes this, and only XCore's back end does.
        let b = bad.builder();
        b.save_all_registers();
        b.ret(());
        // SAFETY: it does nothing.
        let unsupported = unsafe { b.finish_unchecked() }.unwrap();
        assert!(engine.define_group([finish(&good, |b| b.ret(2)), unsupported]).is_err());
        assert_eq!(good.call().unwrap(), 1, "{}", engine.target());
        assert!(matches!(bad.call(), Err(Error::Undefined(_))));
    }
}

#[test]
fn a_lazy_function_is_compiled_by_its_first_call_and_keeps_its_arguments() {
    for engine in lazy_engines() {
        let (built, f) = (Arc::new(AtomicU32::new(0)), engine.declare::<fn(i32, f64, i32) -> f64>("f"));
        let count = Arc::clone(&built);
        f.define_on_demand(move |b| {
            count.fetch_add(1, Ordering::Relaxed);
            b.ret(b.fmul(b.sitofp(F64, b.sub(b.param(0), b.param(2))), b.param(1)));
            b.finish()
        })
        .unwrap();
        let caller = define::<fn() -> f64>(&engine, |b| b.ret(b.call(&f, (7, 1.5, 3))));
        assert_eq!(built.load(Ordering::Relaxed), 0);
        assert_eq!([caller.call().unwrap(), f.call(1, 2.0, 5).unwrap()], [6.0, -8.0]);
        assert_eq!((built.load(Ordering::Relaxed), Arc::strong_count(&built)), (1, 1), "{}", engine.target());
    }
}

#[test]
fn a_finished_definition_can_wait_for_its_call_and_replace_another() {
    for engine in engines() {
        let f = define::<fn() -> u32>(&engine, |b| b.ret(1));
        let helper = define::<fn() -> u32>(&engine, |b| b.ret(40));
        let before = engine.stats().ir_instructions;
        finish(&f, |b| b.ret(b.add(b.call(&helper, ())[0], 2))).define_lazily().unwrap();
        drop(helper);
        let is_native = engine.target() == Target::HOST && engine.target() != Target::Interpreter;
        assert!(!is_native || engine.stats().ir_instructions == before);
        assert_eq!(f.call().unwrap(), 42);
    }
}

#[test]
fn a_failed_lazy_definition_is_tried_again() {
    for engine in lazy_engines() {
        let (f, mut tries) = (engine.declare::<fn() -> u32>("f"), 0);
        let other = engine.declare::<fn()>("other");
        let own = f.clone();
        f.define_on_demand(move |b| {
            tries += 1;
            match tries {
                1 => b.ret(()),
                2 => return Ok(finish(&other, |b| b.ret(()))),
                3 => b.ret(own.call()?),
                _ => b.ret(tries),
            }
            b.finish()
        })
        .unwrap();
        assert!(matches!(f.call(), Err(Error::Invalid(_))));
        assert_fails(f.call(), "@f was given a definition of another function, @other");
        assert_fails(f.call(), "@f was called before it was defined");
        assert_eq!(f.call().unwrap(), 4);
    }
}

#[test]
fn threads_that_race_to_a_lazy_function_build_it_once() {
    for engine in lazy_engines() {
        let (f, mut builds) = (engine.declare::<fn() -> u32>("f"), 0);
        f.define_on_demand(move |b| {
            builds += 1;
            thread::yield_now();
            b.ret(builds);
            b.finish()
        })
        .unwrap();
        let start = Barrier::new(4);
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    start.wait();
                    assert_eq!(f.call().unwrap(), 1);
                });
            }
        });
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn the_deepest_frame_has_room_to_compile_a_lazy_function() {
    let engine = Engine::new(Target::HOST).unwrap();
    let (deepest, depth) =
        (engine.declare::<fn(u32) -> u32>("deepest"), engine.global("depth", 0_u32).unwrap());
    let dive = engine.declare::<fn(u32, u32) -> u32>("dive");
    redefine(&dive, |b| {
        let [bottom, deeper] = b.blocks();
        b.set(&depth, b.param(0));
        b.branch(b.eq(b.param(0), b.param(1)), bottom, deeper);
        b.enter(bottom);
        b.ret(b.add(b.call(&deepest, 100)[0], 1));
        b.enter(deeper);
        b.ret(b.add(b.call(&dive, (b.add(b.param(0), 1), b.param(1)))[0], 0));
    });
    deepest
        .define_on_demand(|b| {
            b.ret(b.trunc(I32, b.udiv(b.zext(sedge::types::I128, b.param(0)), 7)));
            b.finish()
        })
        .unwrap();
    assert_eq!(trap_of(dive.call(0, u32::MAX)), Some(TrapKind::StackOverflow));
    // The function needs a frame of its own too.
    assert_eq!(dive.call(0, depth.get() - 16).unwrap(), 15);
}

#[test]
fn calls_go_on_during_a_background_definition_and_the_last_request_wins() {
    for engine in engines() {
        let f = engine.declare::<fn() -> u32>("f");
        let first = finish(&f, |b| b.ret(1)).define_in_background();
        assert_eq!(f.call().unwrap(), 1);
        let later: Vec<_> = (2..10).map(|n| finish(&f, |b| b.ret(n)).define_in_background()).collect();
        while !later.iter().all(|pending| pending.is_finished()) {
            assert!((1..10).contains(&f.call().unwrap()));
        }
        assert_eq!(f.call().unwrap(), 9);

        let overtaken: Vec<_> = (10..20).map(|n| finish(&f, |b| b.ret(n)).define_in_background()).collect();
        redefine(&f, |b| b.ret(20));
        overtaken.into_iter().chain(later).chain([first]).for_each(|pending| pending.wait().unwrap());
        assert_eq!(f.call().unwrap(), 20);
    }
}

#[test]
fn a_failed_background_definition_is_reported_and_changes_nothing() {
    for engine in engines().filter(|engine| !matches!(engine.target(), Target::XCore | Target::Interpreter)) {
        let f = define::<fn() -> u32>(&engine, |b| b.ret(1));
        let b = f.builder();
        b.save_all_registers();
        b.ret(2);
        // SAFETY: it only returns.
        assert!(unsafe { b.finish_unchecked() }.unwrap().define_in_background().wait().is_err());
        assert_eq!(f.call().unwrap(), 1);
    }
}

/// The names in the backtrace of a division by zero.
fn frames_of(f: &Func<fn(u32) -> u32>) -> Vec<String> {
    let Err(Error::Trap(trap)) = f.call(0) else { panic!() };
    trap.backtrace().iter().map(|frame| frame.function().to_owned()).collect()
}

#[test]
fn a_marked_function_is_inlined_until_it_is_defined_again() {
    for engine in engines() {
        let [inner, middle, outer] =
            ["inner", "middle", "outer"].map(|name| engine.declare::<fn(u32) -> u32>(name));
        let offset = engine.global("offset", 1_u32).unwrap();
        redefine(&inner, |b| {
            b.mark_inline();
            b.ret(b.add(b.udiv(100, b.param(0)), b.get(&offset)));
        });
        redefine(&middle, |b| {
            b.mark_inline();
            b.ret(b.mul(b.call(&inner, b.param(0))[0], 2));
        });
        redefine(&outer, |b| b.ret(b.add(b.call(&middle, b.param(0))[0], 1000)));
        drop(offset);
        assert_eq!(outer.call(5).unwrap(), 1042);
        assert!(frames_of(&outer).iter().all(|name| name == "outer"));

        redefine(&inner, |b| b.ret(b.udiv(500, b.param(0))));
        assert_eq!([middle.call(5).unwrap(), outer.call(5).unwrap()], [200, 1200], "{}", engine.target());
        finish(&middle, |b| b.ret(7)).define_lazily().unwrap();
        assert_eq!(outer.call(5).unwrap(), 1007);
    }
}

#[test]
fn an_optimizing_engine_cleans_up_naive_code_and_inlines_small_functions() {
    for target in engines().map(|engine| engine.target()) {
        let work = [false, true].map(|optimizes| {
            let engine =
                Engine::with_options(target, Options::default().optimize(optimizes).fuel(1000)).unwrap();
            let [double, f] = ["double", "f"].map(|name| engine.declare::<fn(u32) -> u32>(name));
            let b = f.builder();
            let cell = b.slot(I32, 1, 4);
            b.store(b.param(0), cell, 0);
            b.mul(b.load(I32, cell, 0), 3);
            b.store(b.call(&double, b.load(I32, cell, 0))[0], cell, 0);
            b.ret(b.load(I32, cell, 0));
            // SAFETY: it uses only its slot.
            let naive = unsafe { b.finish_unchecked() }.unwrap();
            engine.define_group([naive, finish(&double, |b| b.ret(b.add(b.param(0), b.param(0))))]).unwrap();
            assert_eq!(f.call(21).unwrap(), 42);
            let work = 1000 - engine.fuel().unwrap();
            redefine(&double, |b| b.ret(0));
            assert_eq!(f.call(21).unwrap(), 0);
            work
        });
        assert_eq!(work, [10, 2], "{target}");
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn a_clean_up_covers_the_loop_of_an_inlined_callee() {
    let engine = Engine::new(Target::HOST).unwrap();
    let spin = define::<fn(u32)>(&engine, |b| {
        let (again, turns) = (b.block(), b.var(b.param(0)));
        b.mark_inline();
        b.jump(again);
        b.enter(again);
        b.set(turns, b.add(b.get(turns), 1));
        b.jump(again);
    });
    let owner = define::<fn(u32) -> u32>(&engine, |b| {
        let cleanup = b.block();
        b.call_with_cleanup(&spin, b.param(0), cleanup);
        b.ret(0);
        b.enter(cleanup);
        b.ret(b.param(0));
    });
    // A deadline that passes before the loop is reached ends the call there.
    let attempt = |milliseconds| {
        let _deadline = sedge::Deadline::after(std::time::Duration::from_millis(milliseconds)).unwrap();
        owner.call(7).ok()
    };
    assert_eq!([5, 100, 5000].into_iter().find_map(attempt), Some(7));
}

#[test]
fn a_closure_that_is_freed_by_a_definition_may_define_another() {
    struct DefinesOnDrop(Engine);
    impl Drop for DefinesOnDrop {
        fn drop(&mut self) {
            define::<fn()>(&self.0, |b| b.ret(())).call().unwrap();
        }
    }
    for engine in engines() {
        let owned = DefinesOnDrop(engine.clone());
        let closure = engine.import("closure", move || _ = &owned);
        let f = define::<fn()>(&engine, |b| b.ret(b.call(&closure, ())));
        let inlined = define::<fn()>(&engine, |b| {
            b.mark_inline();
            b.ret(());
        });
        let calls_inlined = finish(&f, |b| b.ret(b.call(&inlined, ())));
        drop((closure, inlined));
        calls_inlined.define().unwrap();
        f.call().unwrap();
    }
}

#[test]
fn a_group_that_races_with_a_definition_of_one_member_stays_whole() {
    let engine = Engine::new(Target::HOST).unwrap();
    for _ in 0..50 {
        let [outer, inner] = ["outer", "inner"].map(|name| engine.declare::<fn() -> u32>(name));
        let group = [finish(&outer, |b| b.ret(b.call(&inner, ()))), finish(&inner, |b| b.ret(1))];
        let alone = finish(&inner, |b| b.ret(2));
        thread::scope(|scope| {
            scope.spawn(|| alone.define().unwrap());
            engine.define_group(group).unwrap();
        });
        assert_eq!(outer.call().unwrap(), inner.call().unwrap());
    }
}
