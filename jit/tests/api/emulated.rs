//! What the emulated targets add: budgets, counts, exact faults, and a library on the host's side.

use std::panic::{self, AssertUnwindSafe};

use sedge::types::*;
use sedge::{Engine, Error, Func, Options, Ptr, Target, TrapKind};

use crate::{
    assert_fails, define, emulated_engines, engines, guest_engines, parse, processor_engines, redefine,
    trap_of,
};

const SPIN: &str = "
func @spin(%n: i32) -> i32 {
    $seen = slot i32
    jump loop(0)
loop(%i: i32):
    store i32 %i, $seen, volatile
    %next = add i32 %i, 1
    %is_done = icmp eq i32 %next, %n
    branch %is_done, done, loop(%next)
done:
    ret %next
}";

fn spin(engine: &Engine) -> Func<fn(u32) -> u32> {
    parse(engine, SPIN).define().unwrap().func("spin").unwrap()
}

#[test]
fn each_call_has_the_budget_anew() {
    for engine in guest_engines() {
        let spin = spin(&Engine::with_options(engine.target(), Options::default().budget(1_000)).unwrap());
        assert_eq!(trap_of(spin.call(2_000)), Some(TrapKind::OutOfBudget));
        (0..20).for_each(|_| assert_eq!(spin.call(100).unwrap(), 100));
    }
}

/// Each byte that the library reads costs as much as an instruction, which keeps this test short.
#[test]
fn an_endless_loop_ends_by_default() {
    let text = "
import func @calloc(ptr, ptr) -> ptr
import func @free(ptr)
func @churn() {
    jump again
again:
    %memory = call @calloc(1, 4000000)
    call @free(%memory)
    jump again
}";
    for engine in emulated_engines().filter(|engine| engine.target() != Target::Spu) {
        let churn = parse(&engine, text).import_process().define().unwrap().func::<fn()>("churn").unwrap();
        assert_eq!(trap_of(churn.call()), Some(TrapKind::OutOfBudget));
    }
}

#[test]
fn text_that_the_library_makes_is_charged_for() {
    let text = r#"
import func @snprintf(ptr, ptr, ptr, ...) -> i32
local const @format = ["%*d\0"]
func @pad(%width: i32) -> i32 {
    %length = call @snprintf(null, null, @format, i32 %width, i32 1)
    ret %length
}"#;
    for engine in emulated_engines() {
        let engine = Engine::with_options(engine.target(), Options::default().budget(1_000)).unwrap();
        let pad =
            parse(&engine, text).import_process().define().unwrap().func::<fn(u32) -> u32>("pad").unwrap();
        assert_eq!(trap_of(pad.call(2_000)), Some(TrapKind::OutOfBudget));
        assert_eq!(pad.call(200).unwrap(), 200);
    }
}

#[test]
fn counts_grow_with_the_work() {
    for engine in emulated_engines() {
        let spin = spin(&engine);
        assert_eq!(engine.stats().executed_instructions, 0);
        spin.call(1_000).unwrap();
        let stats = engine.stats();
        assert!((1_000..=stats.executed_instructions).contains(&stats.executed_packets), "{stats:?}");
        assert!(stats.executed_instructions < 10_000, "{stats:?}");
        spin.call(1_000).unwrap();
        assert_eq!(engine.stats().executed_instructions, 2 * stats.executed_instructions);
    }
}

#[test]
fn a_fault_names_its_address_function_and_buffer() {
    for engine in processor_engines().filter(|engine| engine.target() != Target::Spu) {
        let peek = engine.declare::<fn(Ptr<u32>, u32) -> u32>("peek");
        redefine(&peek, |b| b.ret(b.load(I32, b.ptr_add(b.param(0), b.param(1), 1), 0)));
        let mut buffer = engine.buffer(&[5, 6]).unwrap();
        let Err(Error::Trap(trap)) = peek.call(&mut buffer, 8) else { panic!() };
        let address = buffer.ptr().address() + 8;
        assert_eq!((trap.kind(), trap.address()), (TrapKind::Fault, Some(address)));
        let pc = trap.pc().unwrap();
        let start = format!(
            "load from unmapped address {address:#010x} (offset 8 in a buffer of 8 bytes) at {pc:#010x} <peek"
        );
        assert!(trap.to_string().contains(&start), "{trap}");
        assert_eq!(peek.call(&mut buffer, 4).unwrap(), 6);
    }
}

#[test]
fn closures_and_the_guest_nest_to_a_limit() {
    for engine in guest_engines() {
        let sum = engine.declare::<fn(u64) -> u64>("sum");
        let handle = sum.clone();
        let rest = engine.import("rest", move |n: u64| if n == 0 { Ok(0) } else { handle.call(n - 1) });
        redefine(&sum, |b| b.ret(b.add(b.call(&rest, b.param(0))[0], b.param(0))));
        assert_eq!(trap_of(sum.call(1_000)), Some(TrapKind::StackOverflow));
        assert_eq!(sum.call(20).unwrap(), 210);
    }
}

#[test]
fn dropped_code_and_data_make_room() {
    let text = "data @large = [zeros 220000]\nfunc @f() -> ptr {\n ret @large\n}";
    for engine in emulated_engines().filter(|engine| engine.target() != Target::Spu) {
        // A processor's stack takes a quarter.
        let memory = if engine.target() == Target::Ptx { 750_000 } else { 1_000_000 };
        let engine = Engine::with_options(engine.target(), Options::default().memory(memory)).unwrap();
        let source = parse(&engine, text);
        let kept = [(); 3].map(|()| source.define().unwrap());
        assert_fails(source.define(), "no room");
        drop(kept);
        (0..8).for_each(|_| drop(source.define().unwrap()));
    }
}

#[test]
fn the_library_formats_allocates_and_jumps() {
    let text = r#"
import func @snprintf(ptr, ptr, ptr, ...) -> i32
import func @malloc(ptr) -> ptr
import func @strcpy(ptr, ptr) -> ptr
import func @free(ptr)
import func @powf(f32, f32) -> f32
import func @setjmp(ptr) -> i32
import func @longjmp(ptr, i32)
local const @format = ["%d %lld %s %.2f\0"]
local const @word = ["word\0"]
local data @landing align 16 = [zeros 512]

func @report(%text: ptr, %size: ptr) {
    %number = call returns_twice @setjmp(@landing)
    %is_first = icmp eq i32 %number, 0
    branch %is_first, leap, print
leap:
    call @longjmp(@landing, -3)
    trap unreachable
print:
    %copy = call @malloc(%size)
    call @strcpy(%copy, @word)
    %power = call @powf(1.5, 2.0)
    %wide = fpext f32 %power to f64
    call @snprintf(%text, 32, @format, i32 %number, i64 5000000000, ptr %copy, f64 %wide)
    call @free(%copy)
    ret
}"#;
    for engine in guest_engines() {
        let module = parse(&engine, text).import_process().define();
        if engine.target() == Target::Ptx {
            assert_fails(module, "unknown symbol @setjmp");
            continue;
        }
        let module = module.unwrap();
        let report = module.func::<fn(Ptr<u8>, Ptr<u8>)>("report").unwrap();
        let mut text = engine.buffer(&[0; 32]).unwrap();
        let overrun = (engine.target() != Target::Spu).then_some(TrapKind::Fault);
        assert_eq!(trap_of(report.call(&mut text, Ptr::new(4))), overrun);
        report.call(&mut text, Ptr::new(5)).unwrap();
        assert!(text.read().starts_with(b"-3 5000000000 word 2.25\0"));
    }
}

#[test]
fn a_guest_cannot_free_a_buffer() {
    let text = "import func @free(ptr)\nfunc @f(%p: ptr) {\n call @free(%p)\n ret\n}";
    for engine in guest_engines() {
        let f = parse(&engine, text).import_process().define().unwrap().func::<fn(Ptr<u8>)>("f").unwrap();
        let mut buffer = engine.buffer(&[9]).unwrap();
        assert_fails(f.call(&mut buffer), "is not the start of a live allocation");
        assert_eq!(buffer.read(), [9]);
    }
}

#[test]
fn the_machine_under_an_engine_takes_hooks_and_output() {
    let text = "
import func @putchar(i32) -> i32
func @say(%byte: i8) {
    %character = zext i8 %byte to i32
    call @putchar(%character)
    ret
}";
    for engine in processor_engines() {
        let say = parse(&engine, text).import_process().define().unwrap().func::<fn(u8)>("say").unwrap();
        let printed = tempfile::NamedTempFile::new().unwrap();
        engine.with_machine(|machine| machine.set_stdout(printed.reopen().unwrap())).unwrap();
        say.call(b'a').unwrap();

        let hook = engine
            .with_machine(|machine| machine.hook_instructions(|_| panic::resume_unwind(Box::new(()))))
            .unwrap();
        assert!(panic::catch_unwind(AssertUnwindSafe(|| say.call(b'b'))).is_err());
        engine.with_machine(|machine| machine.remove_hook(hook)).unwrap();
        say.call(b'c').unwrap();
        assert_eq!(std::fs::read(printed).unwrap(), b"ac");
    }
    assert_fails(Engine::new(Target::Interpreter).unwrap().with_machine(|_| ()), "no emulator");
}

#[test]
fn a_program_runs_its_hooks_and_calls_closures() {
    let hook = |name, event| format!("func @{name}() {{\n call @log({event})\n ret\n}}\n");
    let main = "
func @main(%argc: i32) -> i32 {
    %count = zext i32 %argc to i64
    call @log(%count)
    call @exit(5)
    ret 0
}";
    let imports = "import func @log(i64)\nimport func @exit(i32)";
    let text = format!(
        "{imports}\n{}{}{main}\nconstructor @start\ndestructor @stop",
        hook("start", 1),
        hook("stop", 3)
    );
    for engine in guest_engines() {
        let (sender, events) = std::sync::mpsc::channel();
        let log = engine.import("log", move |event: i64| sender.send(event));
        let program = parse(&engine, &text).import(&log).import_process().program().unwrap();
        // SAFETY: it does not run on the host.
        assert_eq!(unsafe { program.run(["name", "argument"]) }.unwrap(), 5);
        assert_eq!(events.try_iter().collect::<Vec<_>>(), [1, 2, 3]);
        assert!(engine.stats().executed_instructions > 0);
    }
}

#[test]
fn an_intrinsic_runs_on_its_own_target_alone() {
    for engine in engines() {
        let f = engine.declare::<fn(i32) -> (i32, bool)>("f");
        let b = f.builder();
        b.position(9);
        let sum = b.intrinsic("hexagon.A2_addsat", (b.param(0), 100), &[I32])[0];
        b.ret((sum, b.intrinsic("hexagon.C2_cmpgti", (sum, 101), &[I1])[0]));
        if engine.target() != Target::Hexagon {
            let cause =
                format!("an intrinsic of hexagon, and the target is {} (at position 9)", engine.target());
            assert_fails(b.define(), &cause);
            continue;
        }
        b.define().unwrap();
        assert_eq!([1, i32::MAX - 1].map(|x| f.call(x).unwrap()), [(101, false), (i32::MAX, true)]);
        for (name, cause) in
            [("hexagon.nothing", "`hexagon.nothing` is not"), ("add sat", "`add sat` is not a target")]
        {
            let b = f.builder();
            b.ret((b.intrinsic(name, b.param(0), &[I32])[0], true));
            assert_fails(b.define(), cause);
        }
    }
}

#[test]
fn a_guest_has_no_address_on_the_host() {
    for engine in guest_engines() {
        assert_fails(define::<fn()>(&engine, |b| b.ret(())).as_ptr(), "share no addresses");
    }
}
