//! C's structs by value, and variadic calls.

mod cases;
mod compilers;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod host;

use sedge::types::*;
use sedge::{
    ByValue, CType, CValue, Engine, Language, Mut, Param, Ptr, Signature, Target, Type, Val, c_struct,
};

use crate::{assert_fails, engines, parse};
use cases::{Case, define};

c_struct! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Reading {
        channel: u8,
        level: i64,
    }

    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Log {
        is_full: bool,
        readings: [Reading; 2],
    }
}

#[test]
fn each_target_lays_out_fields_by_its_own_rules() {
    let either = CType::union([CType::array(I8, 5).unwrap(), I16.into()]).unwrap();
    let ty = CType::structure([I8.into(), F64.into(), PTR.into(), either, I1.into()]).unwrap();
    assert_eq!(ty.to_string(), "{i8, f64, ptr, union {[5 x i8], i16}, i1}");
    for (target, offsets, size, align) in [
        (Target::X86_64, [0, 8, 16, 24, 30], 32, 8),
        (Target::AArch64, [0, 8, 16, 24, 30], 32, 8),
        (Target::Ptx, [0, 8, 16, 24, 30], 32, 8),
        (Target::Hexagon, [0, 8, 16, 20, 26], 32, 8),
        (Target::Spu, [0, 8, 16, 20, 26], 32, 8),
        (Target::XCore, [0, 4, 12, 16, 22], 24, 4),
    ] {
        assert_eq!([0, 1, 2, 3, 4].map(|index| ty.offset(target, index).unwrap()), offsets, "{target}");
        assert_eq!(
            (ty.size(target), ty.align(target), ty.offset(target, 5)),
            (size, align, None),
            "{target}"
        );
    }
}

#[test]
fn rust_structs_reach_code_and_closures_on_every_target() {
    let (log_type, reading_type) = (Log::c_type(), Reading::c_type());
    for engine in engines() {
        let last = engine.import("last", |ByValue(log): ByValue<Log>| ByValue(log.readings[1]));
        let raise = engine.declare::<fn(ByValue<Log>, Mut<i64>) -> ByValue<Reading>>("raise");
        define(&raise, |b| {
            let second = b.field(&<[Reading; 2]>::c_type(), b.field(&log_type, b.param(0), 1), 1);
            let level = b.field(&reading_type, second, 1);
            let access = sedge::Access::default().align(4);
            let old = b.load_with(access, I64, level, 0);
            b.store_with(access, b.add(old, b.load(I64, b.param(1), 0)), level, 0);
            b.store(old, b.param(1), 0);
            b.ret(b.call(&last, b.param(0)));
        });
        let readings = [Reading { channel: 1, level: 2 }, Reading { channel: 200, level: -1 << 40 }];
        let (log, mut amount) = (Log { is_full: true, readings }, 5);
        let raised = raise.call(&log, &mut amount).unwrap().0;
        assert_eq!((raised, amount), (Reading { channel: 200, level: (-1 << 40) + 5 }, -1 << 40));
        assert_eq!(last.call(&log).unwrap().0, readings[1]);
    }
}

#[test]
fn random_structs_pass_through_definitions_and_variadic_calls() {
    for engine in engines() {
        for case in (0..6).map(Case::new) {
            let callee = case.callee(&engine);
            let results = case.caller(&engine, |b| b.func_address(&callee)).call(&case.args());
            assert_eq!(
                results.unwrap(),
                std::slice::from_ref(&case.result.value),
                "{}",
                case.call_signature()
            );
        }
    }
}

#[test]
fn a_tail_call_hands_on_the_place_of_its_result() {
    let log = Log { is_full: false, readings: [Reading { channel: 3, level: 4 }; 2] };
    for engine in engines() {
        let make = engine.import("make", move || ByValue(log));
        let forward = engine.declare::<fn() -> ByValue<Log>>("forward");
        define(&forward, |b| b.tail_call(&make, ()));
        assert_eq!(forward.call().unwrap().0, log);

        let b = engine.declare::<fn() -> ByValue<Reading>>("other").builder();
        b.tail_call(&make, ());
        assert_fails(b.define(), "a tail call must return the structs that its caller does");
    }
}

#[test]
fn a_callee_changes_only_its_own_copy_of_a_struct() {
    let log = Log { is_full: false, readings: [Reading { channel: 3, level: 4 }; 2] };
    for engine in engines() {
        let fill = engine.declare::<fn(ByValue<Log>)>("fill");
        define(&fill, |b| {
            b.store_with(sedge::Access::default().volatile(), b.constant(I8, 1), b.param(0), 0);
            b.ret(());
        });
        let keep = engine.declare::<fn(ByValue<Log>) -> ByValue<Log>>("keep");
        define(&keep, |b| {
            b.call(&fill, b.param(0));
            b.ret(b.param(0));
        });
        assert_eq!(keep.call(&log).unwrap().0, log);
    }
}

#[test]
fn on_aarch64_a_tail_call_cannot_pass_a_copy_in_its_own_frame() {
    let engine = Engine::new(Target::AArch64).unwrap();
    let take = engine.declare::<fn(ByValue<Log>)>("take");
    let b = take.builder();
    b.tail_call(&take, b.param(0));
    assert_fails(b.finish(), "needs the tail convention");
}

#[test]
fn a_module_is_called_and_calls_with_the_types_that_clang_gives_it() {
    let text = "
import func @halve(i8, i64) -> (i8, i64)
func @next(%channel: i8, %level: i64) -> (i8, i64) {
    %next = add i8 %channel, 1
    %a, %b = call @halve(%next, %level)
    ret %a, %b
}";
    let on_aarch64 = "
import func @halve(i64, i64 joined) -> (i64, i64)
func @next(%channel: i64, %level: i64 joined) -> (i64, i64) {
    %next = add i64 %channel, 1
    %a, %b = call @halve(%next, %level)
    ret %a, %b
}";
    let text = if cfg!(target_arch = "aarch64") { on_aarch64 } else { text };
    let engine = Engine::new(Target::HOST).unwrap();
    let halve = engine
        .import("halve", |ByValue(it): ByValue<Reading>| ByValue(Reading { level: it.level / 2, ..it }));
    let module = parse(&engine, text).import(&halve).define().unwrap();
    let next = module.func::<fn(ByValue<Reading>) -> ByValue<Reading>>("next").unwrap();
    assert_eq!(next.call(&Reading { channel: 7, level: 10 }).unwrap().0, Reading { channel: 8, level: 5 });
    assert_fails(module.func::<fn(ByValue<Log>)>("next"), "not ({i1, [2 x {i8, i64}]})");
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn a_pointer_that_comes_with_a_struct_needs_an_unchecked_call() {
    let engine = Engine::new(Target::HOST).unwrap();
    let f = engine.import("f", |_: ByValue<[Ptr<u8>; 1]>| ());
    assert_fails(f.call(&[Ptr::new(8)]), "needs `call_unchecked`");
    assert_fails(f.to_dyn().call(&[Val::Struct(vec![Val::Ptr(8)])]), "needs `call_unchecked`");

    // The text does not say how large the result is.
    let source = engine.parse(Language::Sir, "a.sir", "func @f(%p: ptr sret) {\n ret\n}").unwrap();
    let f = source.define().unwrap().func::<fn() -> ByValue<Log>>("f").unwrap();
    assert_fails(f.call(), "needs `call_unchecked`");
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn a_struct_that_changes_its_type_cannot_hide_a_pointer() {
    use std::sync::atomic::{AtomicBool, Ordering};

    static HIDES: AtomicBool = AtomicBool::new(false);
    struct Fickle;

    impl CValue for Fickle {
        fn c_type() -> CType {
            CType::structure([if HIDES.load(Ordering::Relaxed) { I64 } else { PTR }]).unwrap()
        }

        fn to_val(&self) -> Val {
            Val::Struct(vec![Val::Ptr(8)])
        }

        fn from_val(_: &Val) -> Option<Fickle> {
            Some(Fickle)
        }
    }

    let f = Engine::new(Target::HOST).unwrap().import("f", |_: ByValue<Fickle>| ());
    HIDES.store(true, Ordering::Relaxed);
    assert_fails(f.call(&Fickle), "needs `call_unchecked`");
}

#[test]
fn types_that_c_lacks_or_that_are_too_large_are_errors() {
    assert_fails(CType::structure([I8; 0]), "cannot be empty");
    assert_fails(CType::array(I8, 0), "cannot be empty");
    assert_fails(CType::union([Type::int(7).unwrap()]), "have a field of type i7");
    assert_fails(CType::array(I64, u32::MAX), "take more than 1048576 bytes");
    let nest = |width| (0..100).try_fold(CType::from(I8), |inner, _| CType::union(vec![inner; width]));
    assert_fails(nest(1), "more than 64 levels");
    assert_fails(nest(2), "or 65536 fields");
}

#[test]
fn wrong_uses_of_structs_are_errors() {
    let engine = Engine::new(Target::Interpreter).unwrap();
    let reading = || [Param::by_value(&Reading::c_type())];
    let f = engine.import_dyn("f", Signature::from_params(reading(), reading()), |_| Ok(vec![Val::I8(1)]));
    assert_fails(f.call(&[]), "expected 1 values, found 0");
    assert_fails(f.call(&[Val::I8(1)]), "expected a struct of 2 values for {i8, i64}, found 1");
    assert_fails(f.call(&[Val::Struct(vec![Val::I8(1); 2])]), "expected a field of type i64, found I8(1)");
    assert_fails(
        f.call(&[Reading { channel: 0, level: 0 }.to_val()]),
        "in the results of @f, expected a struct",
    );

    let variadic = engine.declare_dyn("variadic", Signature::new([], []).variadic());
    let mistake = |build: &dyn Fn(&sedge::Builder), text| {
        let b = engine.declare::<fn(ByValue<Reading>, i8)>("g").builder();
        build(&b);
        b.ret([]);
        assert_fails(b.define(), text);
    };
    mistake(&|b| _ = b.call(&f, b.param(1)), "of type ptr is given a value of type i8");
    mistake(&|b| _ = b.call(&f, ()), "expected 1 arguments, found 0");
    mistake(&|b| _ = b.param(2), "there is no parameter 2");
    mistake(&|b| _ = b.field(&Reading::c_type(), b.param(0), 2), "{i8, i64} has no field 2");
    mistake(&|b| _ = b.call(&variadic, b.param(1)), "C widens a variadic i8 by its sign");
}
