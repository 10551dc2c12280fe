//! Closures that code calls.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;

use sedge::types::*;
use sedge::{Error, Mut, Signature, TrapKind, Val};

use crate::{assert_fails, define, engines, redefine, trap_of};

#[test]
fn a_closure_gets_values_and_its_error_comes_out() {
    for engine in engines() {
        let (sender, receiver) = mpsc::channel();
        let meter = engine.import("meter", move |level: i16| sender.send(level));
        let mix = engine.declare::<fn(Mut<[i16; 2]>)>("mix");
        let b = mix.builder();
        let sum = b.sadd_sat(b.load(I16, b.param(0), 0), b.load(I16, b.param(0), 2));
        b.call(&meter, [sum]);
        b.store(sum, b.param(0), 0);
        b.ret([]);
        // SAFETY: every access stays inside the array.
        unsafe { b.define_unchecked().unwrap() };

        let mut frame = [-3, -4];
        mix.call(&mut frame).unwrap();
        assert_eq!((frame, receiver.try_recv()), ([-7, -4], Ok(-7)));
        drop(receiver);
        let Err(Error::Host(error)) = mix.call(&mut frame) else { panic!() };
        assert_eq!((frame, error.downcast_ref()), ([-7, -4], Some(&mpsc::SendError(-11_i16))));
    }
}

#[test]
fn a_panic_resumes_at_the_call_and_harms_nothing() {
    for engine in engines() {
        let picky =
            engine.import(
                "picky",
                |n: u32| if n == 0 { panic::resume_unwind(Box::new("zero")) } else { (n, n + 1) },
            );
        let f = define::<fn(u32) -> u32>(&engine, |b| {
            let pair = b.call(&picky, b.param(0));
            b.ret(b.mul(pair[0], pair[1]));
        });
        let payload = panic::catch_unwind(AssertUnwindSafe(|| f.call(0))).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&"zero"));
        assert_eq!(f.call(6).unwrap(), 42);
    }
}

#[test]
fn a_nested_call_returns_its_own_trap() {
    for engine in engines() {
        let inner = define::<fn(u32) -> u32>(&engine, |b| b.ret(b.udiv(12, b.param(0))));
        let passing = engine.import("passing", {
            let inner = inner.clone();
            move |n: u32| inner.call(n)
        });
        let catching = engine.import("catching", move |n: u32| inner.call(n).unwrap_or(99));
        let [passes, catches] = [passing, catching]
            .map(|host| define::<fn(u32) -> u32>(&engine, |b| b.ret(b.add(b.call(&host, b.param(0))[0], 1))));
        assert_eq!(trap_of(passes.call(0)), Some(TrapKind::DivisionByZero));
        assert_eq!([passes.call(4), catches.call(0)].map(Result::unwrap), [4, 100]);
    }
}

#[test]
fn a_running_function_can_be_redefined() {
    for engine in engines() {
        let f = engine.declare::<fn() -> u32>("f");
        let handle = f.clone();
        let replace = engine.import("replace", move || redefine(&handle, |b| b.ret(2)));
        redefine(&f, |b| {
            b.call(&replace, ());
            b.ret(1);
        });
        assert_eq!([f.call(), f.call()].map(Result::unwrap), [1, 2]);
    }
}

#[test]
fn a_dynamic_closure_must_give_its_results() {
    for engine in engines() {
        let liar = engine.import_dyn("liar", Signature::new([], [I32]), |_| Ok(vec![Val::F32(1.0)]));
        let f = define::<fn() -> i32>(&engine, |b| b.ret(b.call(&liar, ())));
        assert_fails(f.call(), "in the results of @liar, expected a value of type i32");
    }
}
