//! Typed memory on each target.

use sedge::types::*;
use sedge::{Buffer, Builder, Engine, Error, FnType, Func, Mut, Ptr, Ref, TrapKind, Val};

use crate::{assert_fails, define, engines, strict_engines, trap_of};

fn define_unchecked<S: FnType>(engine: &Engine, build: impl FnOnce(&Builder)) -> Func<S> {
    let func = engine.declare("f");
    let builder = func.builder();
    build(&builder);
    // SAFETY: each test stays inside its buffers, or inside the guards around them.
    unsafe { builder.define_unchecked().unwrap() };
    func
}

/// Stores 7 to an element.
fn poke(engine: &Engine) -> impl Fn(&mut Buffer<u32>, i32) -> Result<(), Error> {
    let f = define_unchecked::<fn(Ptr<u32>, i32)>(engine, |b| {
        b.store(b.constant(I32, 7), b.ptr_add(b.param(0), b.param(1), 4), 0);
        b.ret(());
    });
    // SAFETY: as above.
    move |buffer, index| unsafe { f.call_unchecked(buffer, index) }
}

#[test]
fn a_buffer_stands_for_a_reference_and_keeps_its_contents() {
    for engine in engines() {
        let add = define_unchecked::<fn(Mut<[i16; 2]>, Ref<[i64; 1]>)>(&engine, |b| {
            let step = b.trunc(I16, b.load(I64, b.param(1), 0));
            b.store(b.sadd_sat(b.load(I16, b.param(0), 2), step), b.param(0), 2);
            b.ret(());
        });
        let (mut frame, step) = (engine.buffer(&[-1, 0x0102, 5]).unwrap(), engine.buffer(&[20_000]).unwrap());
        add.call(&mut frame, &step).unwrap();
        assert_eq!(frame.read(), [-1, 20_258, 5]);
        add.call(&mut frame, &[20_000]).unwrap();
        assert_eq!(frame.read(), [-1, i16::MAX, 5]);
        frame.write(&[1, 2, 3]).unwrap();
        add.call(&mut frame, &step).unwrap();
        assert_eq!((frame.read(), frame.ptr().address() % 16), (vec![1, 20_002, 3], 0));
    }
}

#[test]
fn a_buffer_that_does_not_fit_is_refused() {
    for engine in engines() {
        let f = define::<fn(Mut<[u32; 2]>)>(&engine, |b| b.ret(()));
        let mut short = engine.buffer(&[0]).unwrap();
        assert_fails(f.call(&mut short), "expected a buffer of 8 bytes, found one of 4");
        assert_fails(short.write(&[1, 2]), "the buffer has 1 elements, not 2");
        let mut far = Engine::new(engine.target()).unwrap().buffer(&[0, 0]).unwrap();
        assert_fails(f.call(&mut far), "a buffer belongs to another engine");
    }
}

#[test]
fn an_overrun_is_a_fault_that_harms_no_neighbour() {
    for engine in engines() {
        let poke = poke(&engine);
        let [before, mut buffer, after] = [(); 3].map(|()| engine.buffer(&[0_u32; 3]).unwrap());
        assert_eq!([3, -1, 6].map(|index| trap_of(poke(&mut buffer, index))), [Some(TrapKind::Fault); 3]);
        assert_eq!(trap_of(poke(&mut engine.buffer(&[]).unwrap(), 0)), Some(TrapKind::Fault));
        poke(&mut buffer, 2).unwrap();
        assert_eq!([before, buffer, after].map(|it| it.read()), [[0, 0, 0], [0, 0, 7], [0, 0, 0]]);
    }
}

#[test]
fn a_guest_takes_a_pointer_safely_until_the_buffer_is_dropped() {
    for engine in strict_engines() {
        let read = define::<fn(Ptr<f64>) -> f64>(&engine, |b| b.ret(b.load(F64, b.param(0), 8)));
        let mut buffer = engine.buffer(&[0.5, 2.5]).unwrap();
        let pointer = buffer.ptr();
        assert_eq!(read.call(&mut buffer).unwrap(), 2.5);
        assert_eq!(read.to_dyn().call(&[Val::Ptr(pointer.address())]).unwrap(), [Val::F64(2.5)]);
        drop(buffer);
        let _next = engine.buffer(&[0.0; 2]).unwrap();
        assert_eq!(trap_of(read.call(pointer)), Some(TrapKind::Fault));
    }
}
