//! Backtraces, clean-ups and interrupts.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use sedge::types::{I32, I64, PTR};
use sedge::{Deadline, Engine, Error, Frame, Func, Interrupter, Target, TrapKind};

use crate::{define, parse, redefine, trap_of};

fn engines() -> impl Iterator<Item = Engine> {
    crate::engines().filter(|engine| engine.target() != Target::Ptx)
}

fn lines(frames: &[Frame]) -> Vec<(&str, Option<u32>)> {
    frames.iter().map(|frame| (frame.function(), frame.position())).collect()
}

/// A function that calls another at a position, and then has more to do.
fn caller_of(
    engine: &Engine,
    name: &str,
    callee: &Func<fn(i32) -> i32>,
    position: u32,
) -> Func<fn(i32) -> i32> {
    let caller = engine.declare(name);
    redefine(&caller, |b| {
        b.position(position);
        let result = b.call(callee, b.param(0))[0];
        b.position(position + 1);
        b.ret(b.add(result, 1));
    });
    caller
}

fn divide(engine: &Engine) -> Func<fn(i32) -> i32> {
    let divide = engine.declare("divide");
    redefine(&divide, |b| {
        b.position(5);
        b.ret(b.udiv(100, b.param(0)));
    });
    divide
}

type Record = Arc<Mutex<Vec<i32>>>;

/// A closure that records its argument.
fn recorder(engine: &Engine) -> (Func<fn(i32)>, Record) {
    let record = Arc::new(Mutex::new(Vec::new()));
    let written = Arc::clone(&record);
    (engine.import("record", move |value: i32| written.lock().unwrap().push(value)), record)
}

/// Calls `callee`, with a clean-up that records the argument plus `mark`.
fn guarded(
    engine: &Engine,
    callee: &Func<fn(i32) -> i32>,
    record: &Func<fn(i32)>,
    mark: i32,
) -> Func<fn(i32) -> i32> {
    define(engine, |b| {
        let (cleanup, owned) = (b.block(), b.var(b.add(b.param(0), mark)));
        let result = b.call_with_cleanup(callee, b.param(0), cleanup)[0];
        b.set(owned, 0);
        b.ret(result);
        b.enter(cleanup);
        b.call(record, b.get(owned));
        b.resume();
    })
}

#[test]
fn a_trap_names_its_functions_and_positions_through_nested_calls() {
    for engine in engines() {
        let (inner, seen) = (caller_of(&engine, "inner", &divide(&engine), 10), engine.clone());
        let host = engine.import("host", move |x: i32| {
            assert_eq!(lines(&seen.backtrace()), [("middle", Some(20)), ("outer", Some(30))]);
            inner.call(x)
        });
        let outer = caller_of(&engine, "outer", &caller_of(&engine, "middle", &host, 20), 30);
        assert_eq!(outer.call(50).unwrap(), 5);
        let Err(Error::Trap(trap)) = outer.call(0) else { panic!() };
        let expected = [("divide", Some(5)), ("inner", Some(10)), ("middle", Some(20)), ("outer", Some(30))];
        assert_eq!(lines(trap.backtrace()), expected, "{}", engine.target());
        assert!(format!("{trap:#}").ends_with("\n  in @middle at position 20\n  in @outer at position 30"));
        assert_eq!(engine.backtrace(), []);
    }
}

/// Frames that are dynamic, realigned or absent, arguments on the stack that a tail call changes, and a routine.
const SHAPES: &str = "
func @leaf(%n: i32, %p: ptr) -> i32 {
    %wide = zext i32 %n to i64
    %quotient = udiv i64 100, %wide
    %value = load i32 %p
    %narrow = trunc i64 %quotient to i32
    %sum = add i32 %narrow, %value
    ret %sum
}
func @dynamic(%n: i32) -> i32 {
    %room = alloca i32 %n
    $own = slot 4 x i32
    store i32 0, $own
    %result = call @leaf(%n, $own)
    store i8 0, %room, volatile
    ret %result
}
func @many(%n: i32, %a: i64, %b: i64, %c: i64, %d: i64) -> i32 tail {
    $aligned = slot 1 x i32, align 256
    %result = call @dynamic(%n)
    store i32 %result, $aligned, volatile
    ret %result
}
func @few(%n: i32, %a: i64, %b: i64) -> i32 tail {
    tailcall @many(%n, %a, %b, 3, 4)
}
func @plain(%n: i32) -> i32 {
    %result = call @few(%n, 1, 2)
    %more = add i32 %result, 1
    ret %more
}
func @outer(%n: i32) -> i32 {
    %room = alloca i32 %n
    %result = call @plain(%n)
    store i8 0, %room, volatile
    ret %result
}";

fn names_in<T>(outcome: Result<T, Error>) -> Vec<String> {
    let Err(Error::Trap(trap)) = outcome else { panic!("expected a trap") };
    trap.backtrace().iter().map(|frame| frame.function().to_owned()).collect()
}

#[test]
fn a_guest_is_traced_through_every_shape_of_frame() {
    for engine in engines().filter(|engine| engine.target() != Target::HOST) {
        let outer = parse(&engine, SHAPES).define().unwrap().func::<fn(u32) -> u32>("outer").unwrap();
        assert_eq!(outer.call(10).unwrap(), 11);
        let expected = ["leaf", "dynamic", "many", "plain", "outer"];
        assert_eq!(names_in(outer.call(0)), expected, "{}", engine.target());
    }
}

#[test]
fn a_lazy_function_has_one_frame_from_its_first_call() {
    for engine in engines() {
        let lazy = engine.declare::<fn(i32) -> i32>("lazy");
        let b = lazy.builder();
        b.ret(b.udiv(1, b.param(0)));
        b.finish().unwrap().define_lazily().unwrap();
        let outer = caller_of(&engine, "outer", &lazy, 1);
        assert_eq!(names_in(outer.call(0)), ["lazy", "outer"], "{}", engine.target());
    }
}

#[test]
fn a_fault_runs_clean_ups_and_a_spent_budget_does_not() {
    for target in engines().map(|engine| engine.target()).filter(|&target| target != Target::HOST) {
        let engine = Engine::with_options(target, sedge::Options::default().budget(1000)).unwrap();
        let ((record, recorded), wayward) = (recorder(&engine), engine.declare("wayward"));
        redefine(&wayward, |b| {
            let [again, stray] = b.blocks();
            b.branch(b.eq(b.param(0), 0), stray, again);
            b.enter(again);
            b.jump(again);
            b.enter(stray);
            b.ret(b.add(b.call_indirect(wayward.signature(), b.constant(PTR, 0), b.param(0))[0], 1));
        });
        let guarded = guarded(&engine, &wayward, &record, 7);
        assert_eq!(
            [0, 1].map(|x| trap_of(guarded.call(x))),
            [TrapKind::Fault, TrapKind::OutOfBudget].map(Some)
        );
        assert_eq!(*recorded.lock().unwrap(), [7], "{target}");
        assert_eq!(names_in(guarded.call(0))[0], "wayward", "{target}");
    }
}

#[test]
fn an_interrupt_waits_for_a_loop_and_runs_clean_ups() {
    for engine in engines() {
        let (record, recorded) = recorder(&engine);
        let interrupt = engine.import("interrupt", || Interrupter::for_this_thread().interrupt());
        let spin = engine.declare("spin");
        redefine(&spin, |b| {
            let again = b.block();
            b.call(&interrupt, ());
            b.jump(again);
            b.enter(again);
            b.jump(again);
        });
        let outer = caller_of(&engine, "outer", &guarded(&engine, &spin, &record, 5), 1);
        let Err(Error::Trap(trap)) = outer.call(0) else { panic!() };
        assert_eq!((trap.kind(), trap.backtrace().len()), (TrapKind::Interrupted, 3), "{}", engine.target());
        assert_eq!(*recorded.lock().unwrap(), [5]);
    }
}

#[test]
fn a_guest_s_program_is_interrupted_too() {
    for engine in engines().filter(|engine| engine.target() != Target::HOST) {
        let text = "func @main() {\n jump again\nagain:\n jump again\n}";
        let program = parse(&engine, text).program().unwrap();
        let _deadline = Deadline::after(Duration::from_millis(2)).unwrap();
        // SAFETY: a guest cannot reach the host.
        assert_eq!(names_in(unsafe { program.run(["test"]) }), ["main"], "{}", engine.target());
    }
}

#[test]
fn clean_ups_run_from_the_inside_out_for_traps_errors_and_panics() {
    for engine in engines() {
        let ((record, recorded), divide) = (recorder(&engine), divide(&engine));
        let host = engine.import("host", move |x: i32| match x {
            1 => Err(Error::Host("refused".into())),
            2 => panic::resume_unwind(Box::new(())),
            _ => divide.call(x),
        });
        let inner = guarded(&engine, &host, &record, 100);
        let outer = guarded(&engine, &caller_of(&engine, "between", &inner, 1), &record, 200);
        assert_eq!(outer.call(50).unwrap(), 3);
        assert_eq!(trap_of(outer.call(0)), Some(TrapKind::DivisionByZero));
        assert_eq!(outer.call(1).unwrap_err().to_string(), "refused");
        assert!(panic::catch_unwind(AssertUnwindSafe(|| outer.call(2))).is_err());
        assert_eq!(*recorded.lock().unwrap(), [100, 200, 101, 201, 102, 202], "{}", engine.target());
    }
}

#[test]
fn a_clean_up_may_catch_a_trap_or_replace_it() {
    for engine in engines() {
        let ((record, recorded), divide) = (recorder(&engine), divide(&engine));
        let catching = define::<fn(i32) -> i32>(&engine, |b| {
            let cleanup = b.block();
            let fallback = b.block_param(cleanup, I32);
            b.ret(b.call_with_cleanup(&divide, b.param(0), cleanup.with(-1)));
            b.enter(cleanup);
            b.ret(fallback);
        });
        assert_eq!([4, 0, 0].map(|x| catching.call(x).unwrap()), [25, -1, -1]);

        let replacing = define::<fn(i32) -> i32>(&engine, |b| {
            let cleanup = b.block();
            b.ret(b.call_with_cleanup(&divide, b.param(0), cleanup));
            b.enter(cleanup);
            b.trap(TrapKind::User(9));
        });
        assert_eq!(trap_of(guarded(&engine, &replacing, &record, 7).call(0)), Some(TrapKind::User(9)));
        assert_eq!(*recorded.lock().unwrap(), [7]);
        assert_eq!(trap_of(define::<fn()>(&engine, |b| b.resume()).call()), Some(TrapKind::Unreachable));
    }
}

#[test]
fn a_stack_overflow_leaks_nothing() {
    for engine in engines() {
        let owned = engine.global("owned", 0_i64).unwrap();
        let (counted, dive) = (owned.clone(), engine.declare::<fn()>("dive"));
        let release = engine.import("release", move || counted.set(counted.get() - 1));
        redefine(&dive, |b| {
            // A large frame keeps the test short.
            let (cleanup, _) = (b.block(), b.slot(I64, 500, 8));
            b.set(&owned, b.add(b.get(&owned), 1));
            b.call_with_cleanup(&dive, (), cleanup);
            b.ret(());
            b.enter(cleanup);
            b.call(&release, ());
            b.resume();
        });
        let Err(Error::Trap(trap)) = dive.call() else { panic!() };
        assert_eq!((trap.kind(), owned.get()), (TrapKind::StackOverflow, 0), "{}", engine.target());
        assert!((2..=256).contains(&trap.backtrace().len()));
    }
}

fn endless(target: Target) -> [Func<fn()>; 2] {
    let engine = Engine::with_options(target, sedge::Options::default().budget(u64::MAX)).unwrap();
    let looping = define(&engine, |b| {
        let again = b.block();
        b.jump(again);
        b.enter(again);
        b.jump(again);
    });
    let tail_calling = engine.declare("again");
    redefine(&tail_calling, |b| b.tail_call(&tail_calling, ()));
    [looping, tail_calling]
}

#[test]
fn another_thread_or_a_deadline_interrupts_endless_code() {
    for endless in engines().flat_map(|engine| endless(engine.target())) {
        let interrupter = Interrupter::for_this_thread();
        let other = thread::spawn(move || interrupter.interrupt());
        assert_eq!(trap_of(endless.call()), Some(TrapKind::Interrupted));
        other.join().unwrap();

        let _deadline = Deadline::after(Duration::from_millis(2)).unwrap();
        assert_eq!(trap_of(endless.call()), Some(TrapKind::Interrupted));
        assert!(!Interrupter::take_pending());
    }
}

/// It has no tail calls, so only a loop is endless.
#[test]
fn a_deadline_interrupts_a_gpu() {
    let [looping, _] = endless(Target::Ptx);
    let _deadline = Deadline::after(Duration::from_millis(2)).unwrap();
    assert_eq!(trap_of(looping.call()), Some(TrapKind::Interrupted));
    assert!(!Interrupter::take_pending());
}

#[test]
fn an_interrupt_that_is_too_late_or_for_an_ended_thread_does_no_harm() {
    let deadline = Deadline::after(Duration::ZERO).unwrap();
    thread::sleep(Duration::from_millis(5));
    drop((deadline, Deadline::after(Duration::MAX).unwrap()));
    thread::spawn(Interrupter::for_this_thread).join().unwrap().interrupt();
    assert!(!Interrupter::take_pending());
}

#[test]
fn fuel_costs_the_same_everywhere_and_stops_an_endless_loop() {
    for target in crate::engines().map(|engine| engine.target()) {
        let engine = Engine::with_options(target, sedge::Options::default().fuel(1000)).unwrap();
        let count_down = define::<fn(i32)>(&engine, |b| {
            let [again, done] = b.blocks();
            let left = b.block_param(again, I32);
            b.jump(again.with(b.param(0)));
            b.enter(again);
            let rest = b.sub(left, 1);
            b.branch(b.eq(rest, 0), done, again.with(rest));
            b.enter(done);
            b.ret(());
        });
        count_down.call(100).unwrap();
        assert_eq!(engine.fuel().unwrap(), 1000 - (1 + 100 * 3 + 1), "{target}");
        assert_eq!((trap_of(count_down.call(0)), engine.fuel().unwrap()), (Some(TrapKind::OutOfFuel), 0));
        engine.set_fuel(u64::MAX).unwrap();
        count_down.call(5).unwrap();
    }
    crate::assert_fails(Engine::new(Target::Interpreter).unwrap().fuel(), "not given fuel");
}

#[test]
fn an_interrupt_waits_for_the_clean_up_of_an_error() {
    for engine in engines() {
        let (record, recorded) = recorder(&engine);
        let interrupted = engine.import("read", |_: i32| -> Result<i32, &str> {
            Interrupter::for_this_thread().interrupt();
            Err("the read was cut short")
        });
        assert!(guarded(&engine, &interrupted, &record, 7).call(0).is_err());
        Interrupter::take_pending();
        assert_eq!(*recorded.lock().unwrap(), [7], "{}", engine.target());
    }
}

#[test]
fn what_a_clean_up_has_caught_is_gone_when_its_function_returns() {
    for engine in engines() {
        let divide = divide(&engine);
        let catching = define::<fn(bool)>(&engine, |b| {
            let [call, resume, done] = b.blocks();
            b.branch(b.param(0), resume, call);
            b.enter(done);
            b.ret(());
            b.enter(call);
            b.call_with_cleanup(&divide, 0, done);
            b.jump(done);
            b.enter(resume);
            b.resume();
        });
        let traps = [false, true].map(|resumes| trap_of(catching.call(resumes)));
        assert_eq!(traps, [None, Some(TrapKind::Unreachable)], "{}", engine.target());
    }
}

#[test]
fn a_jump_to_the_block_after_a_call_makes_no_call() {
    for engine in engines() {
        let (record, recorded) = recorder(&engine);
        let skipping = define::<fn(bool)>(&engine, |b| {
            let [call, skip, cleanup] = b.blocks();
            b.branch(b.param(0), skip, call);
            b.enter(call);
            b.call_with_cleanup(&record, 1, cleanup);
            let after = b.current_block();
            b.trap(TrapKind::User(1));
            b.enter(skip);
            b.jump(after);
            b.enter(cleanup);
            b.resume();
        });
        assert_eq!(trap_of(skipping.call(true)), Some(TrapKind::User(1)));
        assert_eq!(*recorded.lock().unwrap(), []);
    }
}

#[test]
fn a_deadline_takes_back_no_interrupt_but_its_own() {
    let deadline = Deadline::after(Duration::ZERO).unwrap();
    while !Interrupter::take_pending() {
        thread::yield_now();
    }
    Interrupter::for_this_thread().interrupt();
    drop(deadline);
    assert!(Interrupter::take_pending());
}
