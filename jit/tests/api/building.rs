//! The builder: what it makes, and how it reports mistakes.

use std::sync::atomic::Ordering::SeqCst;

use sedge::types::*;
use sedge::{Access, Builder, Error, Ref, Signature, Target, TrapKind, Val};

use crate::{assert_fails, define, engines, redefine, strict_engines, trap_of};

#[test]
fn literals_take_the_type_of_their_place() {
    for engine in engines() {
        let f = define::<fn(u8, f32) -> (u8, f32, bool, i64)>(&engine, |b| {
            b.ret((b.sub(200, b.not(b.param(0))), b.fmul(b.param(1), 0.5), true, -1));
        });
        assert_eq!(f.call(250, 3.0).unwrap(), (195, 1.5, true, -1));
    }
}

#[test]
fn a_switch_passes_block_arguments() {
    for engine in engines() {
        let f = define::<fn(i32) -> i64>(&engine, |b| {
            let done = b.block();
            let result = b.block_param(done, I64);
            b.switch(b.param(0), done.with(-1), [(1, done.with(10)), (-7, done.with(70))]);
            b.enter(done);
            b.ret(result);
        });
        assert_eq!([1, -7, 2].map(|key| f.call(key).unwrap()), [10, 70, -1]);
    }
}

#[test]
fn a_checked_sum_traps_with_its_code_and_position() {
    for engine in engines() {
        let f = define::<fn(i32) -> i32>(&engine, |b| {
            let (sum, wrapped) = b.sadd_overflow(b.param(0), 1);
            b.position(41);
            b.trap_if(wrapped, TrapKind::User(9));
            b.ret(sum);
        });
        let Err(Error::Trap(trap)) = f.call(i32::MAX) else { panic!() };
        assert_eq!((trap.kind(), trap.position()), (TrapKind::User(9), Some(41)));
        assert_eq!(f.call(1).unwrap(), 2);
    }
}

#[test]
fn vectors_are_built_shuffled_and_reduced() {
    for engine in engines() {
        let f = define::<fn(i32) -> (i32, i32)>(&engine, |b| {
            let steps = b.constant_val(&Val::Vector([1, 2, 3, 4].map(Val::I32).into()));
            let products = b.mul(b.insert_lane(b.splat(b.param(0), 4), 0, 100), steps);
            b.ret((b.reduce_add(products), b.extract_lane(b.shuffle(steps, products, &[7, 0]), 0)));
        });
        assert_eq!(f.call(5).unwrap(), (100 + 10 + 15 + 20, 20));
    }
}

#[test]
fn stack_memory_is_copied_and_updated() {
    for engine in engines() {
        let f = engine.declare::<fn(Ref<[u32; 2]>) -> (u32, u32, bool)>("f");
        let b = f.builder();
        let (slot, copy) = (b.slot(I32, 2, 4), b.alloca(8, 4));
        b.memcpy(slot, b.param(0), 8);
        b.atomic_add(b.ptr_add(slot, 1, 4), b.constant(I32, 5), SeqCst);
        let (_, replaced) = b.compare_exchange(slot, b.constant(I32, 0x0403_0201), 0x0807_0605, SeqCst);
        b.memmove(copy, slot, 8);
        b.ret((b.load_with(Access::default().align(1), I32, copy, 1), b.load(I32, copy, 4), replaced));
        // SAFETY: every access stays inside 8 bytes.
        unsafe { b.define_unchecked().unwrap() };
        let across = if engine.target() == Target::Spu { 0x0706_0500 } else { 0x0908_0706 };
        assert_eq!(f.call(&[0x0403_0201, 4]).unwrap(), (across, 9, true));
    }
}

#[test]
fn tail_calls_run_in_constant_stack() {
    for engine in engines().filter(|engine| engine.target() != Target::Ptx) {
        let count = engine.declare_dyn("count", Signature::new([I64], [I64]).tail_convention());
        redefine(&count, |b| {
            let [again, done] = b.blocks();
            b.branch_likely(b.eq(b.param(0), 0), false, done, again);
            b.enter(again);
            b.tail_call(&count, b.sub(b.param(0), 1));
            b.enter(done);
            b.ret(7);
        });
        assert_eq!(count.call(&[Val::I64(300_000)]).unwrap(), [Val::I64(7)]);
    }
}

#[test]
fn globals_of_each_kind_are_shared_with_the_host() {
    for engine in engines() {
        let (small, single) =
            (engine.global("small", -2_i8).unwrap(), engine.global("single", 1.5_f32).unwrap());
        let f = define::<fn()>(&engine, |b| {
            b.set(&single, b.fmul(b.get(&single), b.sitofp(F32, b.get(&small))));
            b.set(&small, -100);
            b.ret(());
        });
        f.call().unwrap();
        assert_eq!((small.get(), single.get()), (-100, -3.0));
        assert_fails(engine.global("wide", 0_u128), "more than 64 bits");
    }
}

#[test]
fn a_mistake_is_an_error_that_keeps_the_old_definition() {
    for engine in engines() {
        let stranger = engines().next().unwrap();
        let (far, far_global) = (stranger.declare::<fn() -> u8>("far"), stranger.global("g", 0_u8).unwrap());
        let other = engine.declare::<fn(u8)>("other").builder();
        let (value, block, var) = (other.param(0), other.block(), other.declare_var(I8));
        let global = engine.global("global", 0_u8).unwrap();
        let f = define::<fn(u8) -> u8>(&engine, |b| b.ret(b.param(0)));
        let refuses = |cause, build: &dyn Fn(&Builder)| {
            let builder = f.builder();
            build(&builder);
            assert_fails(builder.define(), cause);
            assert_eq!(f.call(3).unwrap(), 3);
        };
        refuses("the literal 256 is not a value of type i8", &|b| b.ret(b.add(b.param(0), 256)));
        refuses("the literal -129 is not", &|b| b.ret(-129));
        refuses("the literal 1.0 is not", &|b| b.ret(1.0));
        refuses("no operand gives the literals a type", &|b| b.ret(b.add(1, 2)));
        refuses("there is no parameter 1", &|b| b.ret(b.param(1)));
        refuses("a value belongs to another builder", &|b| b.ret(value));
        refuses("a block belongs to another builder", &|b| b.jump(block));
        refuses("a variable belongs to another builder", &|b| b.ret(b.get(var)));
        refuses("@far belongs to another engine", &|b| b.ret(b.call(&far, ())));
        refuses("@g belongs to another engine", &|b| b.ret(b.get(&far_global)));
        refuses("@global of type i8 is given a value of type i16", &|b| b.set(&global, b.constant(I16, 1)));
        refuses("the alignment 3", &|b| b.ret(b.ptrtoint(I8, b.slot(I8, 1, 3))));
        refuses("cannot raise a fault", &|b| b.trap(TrapKind::Fault));
        refuses("@f has no instructions", &|_| ());
        refuses("(at position 12)", &|b| {
            b.position(12);
            b.ret(b.fadd(b.param(0), b.param(0)));
        });
    }
}

#[test]
fn only_a_declared_function_can_be_defined() {
    for engine in engines() {
        let builder = engine.import("host", || ()).builder();
        builder.ret(());
        assert_fails(builder.define(), "@host was not made by `declare`");
    }
}

#[test]
fn a_guest_takes_raw_memory_and_catches_its_misuse() {
    for engine in strict_engines() {
        let f = define::<fn(Ref<[u8; 4]>, u32) -> u8>(&engine, |b| {
            b.ret(b.load(I8, b.ptr_add(b.param(0), b.param(1), 1), 0))
        });
        assert_eq!(trap_of(f.call(&[1, 2, 3, 4], 4)), Some(TrapKind::Fault));
        assert_eq!(f.call(&[1, 2, 3, 4], 3).unwrap(), 4);
        assert!(engine.stats().executed_instructions >= 2);
    }
}
