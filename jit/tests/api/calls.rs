//! Calls into code, typed and dynamic, and how they end.

use sedge::types::*;
use sedge::{Error, Signature, TrapKind, Type, Val};

use crate::{assert_fails, define, engines, redefine, trap_of};

#[test]
fn typed_arguments_arrive_in_registers_and_on_the_stack() {
    type Few = fn(i8, f64, u16, f32, bool) -> f64;
    type Many = fn(i64, i64, i64, i64, i64, i64, i64, i128) -> i128;
    for engine in engines() {
        let few = define::<Few>(&engine, |b| {
            let whole = b.add(b.sext(I32, b.param(0)), b.zext(I32, b.param(2)));
            let sum = b.fadd(b.sitofp(F64, whole), b.fdiv(b.param(1), b.fpext(F64, b.param(3))));
            b.ret(b.select(b.param(4), sum, 0.0));
        });
        assert_eq!(few.call(-5, 1.0, 65_535, 4.0, true).unwrap(), 65_530.25);

        let many = define::<Many>(&engine, |b| {
            b.ret((0..7).fold(b.param(7), |sum, index| b.add(b.mul(sum, 10), b.sext(I128, b.param(index)))));
        });
        assert_eq!(many.call(1, 2, 3, 4, 5, 6, 7, 1 << 70).unwrap(), (10_000_000 << 70) + 1_234_567);
    }
}

#[test]
fn dynamic_values_of_any_type_pass_through_code_and_closures() {
    let int = |bits| Type::int(bits).unwrap();
    let samples = [
        (I1, "1"),
        (int(7), "-64"),
        (int(200), "-803469022129495137770981046170581301261101496891396417650688"),
        (F32, "-1.5"),
        (I1.vector(5).unwrap(), "<1, 0, 0, 1, 1>"),
        (int(50).vector(3).unwrap(), "<-1, 2, -562949953421312>"),
        (F64.vector(3).unwrap(), "<0.5, -0.0, inf>"),
    ];
    let types = samples.map(|(ty, _)| ty);
    let values = samples.map(|(ty, text)| Val::parse(ty, text).unwrap());
    for engine in engines() {
        let reversed = Signature::new(types, types.into_iter().rev());
        let reverse =
            engine.import_dyn("reverse", reversed.clone(), |args| Ok(args.iter().rev().cloned().collect()));
        let f = engine.declare_dyn("f", reversed);
        redefine(&f, |b| {
            b.ret(b.call(&reverse, (0..types.len()).map(|index| b.param(index)).collect::<Vec<_>>()))
        });
        let shown: Vec<_> = f.call(&values).unwrap().iter().rev().map(Val::to_string).collect();
        assert_eq!(shown, samples.map(|(_, text)| text));
    }
}

#[test]
fn wide_integers_are_numbers() {
    let ty = Type::int(136).unwrap();
    for engine in engines() {
        let f = engine.declare_dyn("f", Signature::new([ty], [ty]));
        redefine(&f, |b| b.ret(b.add(b.param(0), b.constant_val(&Val::int(ty, &[0xff; 16]).unwrap()))));
        let [Val::Int(sum)] = &f.call(&[Val::int(ty, &[2]).unwrap()]).unwrap()[..] else { panic!() };
        assert_eq!(sum.to_le_bytes(), [&[1][..], &[0; 15], &[1]].concat());
    }
}

#[test]
fn wrong_dynamic_arguments_are_errors() {
    for engine in engines() {
        let f = define::<fn(i32) -> i32>(&engine, |b| b.ret(b.param(0))).to_dyn();
        assert_fails(f.call(&[]), "expected 1 values, found 0");
        assert_fails(f.call(&[Val::I64(1)]), "expected a value of type i32, found I64(1)");
        assert_fails(Val::parse(I8, "256"), "`256` is not a value of type i8");
    }
}

#[test]
fn a_function_may_be_defined_after_its_caller() {
    for engine in engines() {
        let later = engine.declare::<fn(u32) -> u32>("later");
        let f = define::<fn() -> u32>(&engine, |b| b.ret(b.add(b.call(&later, 20)[0], 1)));
        for outcome in [f.call(), later.call(0), later.to_dyn().call(&[Val::I32(0)]).map(|_| 0)] {
            assert!(matches!(outcome, Err(Error::Undefined(name)) if name == "later"));
        }
        redefine(&later, |b| b.ret(b.mul(b.param(0), 2)));
        assert_eq!(f.call().unwrap(), 41);
        redefine(&later, |b| b.ret(b.mul(b.param(0), 3)));
        assert_eq!(f.call().unwrap(), 61);
    }
}

#[test]
fn names_are_only_labels() {
    for engine in engines() {
        let old = define::<fn() -> u8>(&engine, |b| b.ret(1));
        let new = define::<fn(u8) -> u8>(&engine, |b| b.ret(b.add(b.call(&old, ())[0], b.param(0))));
        assert_eq!((old.name(), new.name()), ("f", "f"));
        assert_eq!((old.call().unwrap(), new.call(5).unwrap()), (1, 6));
    }
}

#[test]
fn endless_recursion_is_an_error_on_any_thread() {
    for engine in engines() {
        let f = engine.declare::<fn(u64) -> u64>("f");
        redefine(&f, |b| b.ret(b.udiv(b.call(&f, b.param(0))[0], b.param(0))));
        let overflows =
            || assert_eq!([f.call(3), f.call(3)].map(trap_of), [Some(TrapKind::StackOverflow); 2]);
        overflows();
        std::thread::scope(|scope| {
            std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, overflows).unwrap();
        });
    }
}

#[test]
fn a_trap_passes_frames_whose_callees_pop_their_arguments() {
    let signature = |count| Signature::new(vec![I64; count], [I64]).tail_convention();
    for engine in engines() {
        let [outer, narrow, wide] = [9, 1, 13].map(|count| engine.declare_dyn("f", signature(count)));
        let last = engine.declare_dyn("last", signature(8));
        redefine(&narrow, |b| b.tail_call(&wide, [b.param(0); 13]));
        redefine(&wide, |b| b.ret(b.udiv(b.call(&last, [b.param(12); 8])[0], b.param(12))));
        redefine(&outer, |b| b.ret(b.add(b.call(&narrow, b.param(8))[0], 1)));
        assert_fails(outer.call(&vec![Val::I64(0); 9]), "@last was called before");
        redefine(&last, |b| b.ret(42));
        assert_eq!(trap_of(outer.call(&vec![Val::I64(0); 9])), Some(TrapKind::DivisionByZero));
        assert_eq!(outer.call(&vec![Val::I64(6); 9]).unwrap(), [Val::I64(8)]);
    }
}
