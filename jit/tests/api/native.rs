//! What only code on the host can do, and what it must be kept from.

use sedge::types::*;
use sedge::{Builder, Engine, Mut, Ptr, Signature, Target, TrapKind, Val};

use crate::{assert_fails, define, parse, trap_of};

fn host() -> Engine {
    Engine::new(Target::HOST).unwrap()
}

#[test]
fn safe_definitions_cannot_reach_memory() {
    let engine = host();
    let writer = engine.declare::<fn(Mut<u8>)>("writer");
    let refuses = |cause, build: &dyn Fn(&Builder)| {
        let builder = engine.declare::<fn(Mut<u8>)>("f").builder();
        build(&builder);
        builder.ret(());
        assert_fails(builder.define(), cause);
    };
    refuses("accesses raw memory", &|b| b.store(b.constant(I8, 0), b.param(0), 0));
    refuses("passes a raw pointer", &|b| drop(b.call(&writer, 1)));
    refuses("calls a raw address", &|b| drop(b.call_indirect(&Signature::new([], []), b.param(0), ())));
    refuses("does not match", &|b| {
        drop(b.call_indirect(&Signature::new([I64], []), b.func_address(&writer), 1))
    });

    assert_fails(parse(&engine, "func @f() {\n store i8 0, 1\n ret\n}").define(), "test.sir:2:2");
    let mut source = parse(&engine, "import func @abort()\nfunc @f() {\n call @abort()\n ret\n}");
    assert_fails(source.import_process().define(), "@abort is unsafe");
}

#[test]
fn a_bare_pointer_needs_an_unchecked_call() {
    let read = host().declare::<fn(Ptr<u32>) -> u32>("read");
    let b = read.builder();
    b.ret(b.load(I32, b.param(0), 0));
    // SAFETY: it only reads through its bare pointer.
    unsafe { b.define_unchecked().unwrap() };
    assert_fails(read.call(Ptr::new(1)), "needs `call_unchecked`");
    assert_fails(read.to_dyn().call(&[Val::Ptr(1)]), "needs `call_unchecked`");
    let number = 7;
    // SAFETY: the pointer is to a `u32`.
    assert_eq!(unsafe { read.call_unchecked(Ptr::from(&raw const number)) }.unwrap(), 7);
}

#[test]
fn c_functions_are_imported_by_name_and_by_address() {
    extern "C" fn double(x: f64) -> f64 {
        x * 2.0
    }
    let (engine, signature) = (host(), Signature::new([F64], [F64]));
    // SAFETY: both take and give a double, and are sound for any.
    let (exp2, double) = unsafe {
        assert_fails(
            engine.import_symbol("no_such_symbol", signature.clone()),
            "unknown symbol @no_such_symbol",
        );
        let exp2 = engine.import_symbol("exp2", signature.clone());
        (exp2.unwrap(), engine.import_address("double", signature, double as *const ()).unwrap())
    };
    let f = define::<fn(f64) -> f64>(&engine, |b| b.ret(b.call(&exp2, b.call(&double, b.param(0)))));
    assert_eq!(f.call(1.5).unwrap(), 8.0);
    // SAFETY: this is the signature of `f`, which outlives the pointer.
    let pointer: extern "C" fn(f64) -> f64 = unsafe { std::mem::transmute(f.as_ptr().unwrap()) };
    assert_eq!(pointer(2.0), 16.0);
}

#[test]
fn a_variadic_call_lists_its_extra_arguments() {
    let engine = host();
    // SAFETY: this is the signature of `snprintf`.
    let snprintf =
        unsafe { engine.import_symbol("snprintf", Signature::new([PTR, I64, PTR], [I32]).variadic()) };
    let f = engine.declare::<fn(Mut<[u8; 8]>)>("f");
    let b = f.builder();
    let format = c"%d %.1f".as_ptr() as u64;
    b.call(&snprintf.unwrap(), (b.param(0), 8, format, b.constant(I32, -12), b.constant(F64, 0.5)));
    b.ret(());
    // SAFETY: the format is static and matches its arguments, and the size is the array's.
    unsafe { b.define_unchecked().unwrap() };
    let mut text = [1; 8];
    f.call(&mut text).unwrap();
    assert_eq!(&text, b"-12 0.5\0");
}

#[test]
fn a_trap_finds_its_call_after_a_longjmp_out_of_a_callback() {
    let text = "
import func @_setjmp(ptr) -> i32
import func @longjmp(ptr, i32)
import func @qsort(ptr, i64, i64, ptr)
local data @landing align 16 = [zeros 512]

local func @compare(%a: ptr, %b: ptr) -> i32 {
    call @longjmp(@landing, 1)
    ret 0
}

func @sort_then_trap() {
    $items = slot 2 x i64
    %again = call returns_twice @_setjmp(@landing)
    %landed = icmp ne i32 %again, 0
    trap.if %landed, 5
    call @qsort($items, 2, 8, @compare)
    ret
}";
    // SAFETY: only this thread runs it, and its accesses are in bounds.
    let module = unsafe { parse(&host(), text).import_process().define_unchecked().unwrap() };
    let f = module.func::<fn()>("sort_then_trap").unwrap();
    assert_eq!([f.call(), f.call()].map(trap_of), [Some(TrapKind::User(5)); 2]);
}

/// Between the two returns, the code reuses every register and spills values of its own.
#[test]
fn a_second_return_finds_each_value_as_it_was() {
    let lines = |line: &dyn Fn(u64) -> String| (1..=20).map(line).collect::<String>();
    let make = |name: &str| {
        lines(&|n| format!(" %{name}{n} = load i64 $cell, volatile\n store i64 {n}, $cell, volatile\n"))
    };
    let add =
        |name: &str| lines(&|n| format!(" %{name}_sum{n} = add i64 %{name}_sum{}, %{name}{n}\n", n - 1));
    let (kept, others, add_kept, add_others) = (make("kept"), make("other"), add("kept"), add("other"));
    let text = format!(
        "import func @_setjmp(ptr) -> i32
        import func @longjmp(ptr, i32)
        import func @abs(i32) -> i32
        func @f(%n: i64) -> i64 {{
        entry:
            $landing = slot 64 x i64
            $cell = slot i64
            store i64 1000, $cell, volatile
            {kept}
            %again = call returns_twice @_setjmp($landing)
            %is_first = icmp eq i32 %again, 0
            branch %is_first, leap, landed
        leap:
            {others}
            call @abs(0)
            %other_sum0 = add i64 %n, 0
            {add_others}
            store i64 %other_sum20, $cell, volatile
            call @longjmp($landing, 1)
            trap unreachable
        landed:
            %kept_sum0 = add i64 %n, 0
            {add_kept}
            ret %kept_sum20
        }}"
    );
    // SAFETY: its accesses are in bounds, and it jumps only within its own frame.
    let module = unsafe { parse(&host(), &text).import_process().define_unchecked().unwrap() };
    assert_eq!(module.func::<fn(u64) -> u64>("f").unwrap().call(5).unwrap(), 5 + 1000 + (1..20).sum::<u64>());
}

#[test]
fn a_trap_passes_frames_of_every_shape() {
    let frames = ["$s = slot i8", "$s = slot i8, align 256", "$s = slot 20000 x i8", "%s = alloca %n"];
    let mut text = String::from("func @f0(%n: i64) -> i64 {\n %q = udiv i64 100, %n\n ret %q\n}\n");
    let shapes = frames.iter().flat_map(|outer| frames.iter().flat_map(move |inner| [inner, outer]));
    for (index, frame) in shapes.enumerate() {
        let (name, memory) = (index + 1, &frame[..2]);
        // Values that live across the call make the function save registers.
        let loads: String =
            (0..index % 7).map(|n| format!(" %v{n} = load i8 {memory}, volatile\n")).collect();
        let stores: String =
            (0..index % 7).map(|n| format!(" store i8 %v{n}, {memory}, volatile\n")).collect();
        let frame = frame.replace("alloca %n", "alloca %size");
        text += &format!("func @f{name}(%n: i64) -> i64 {{\n %size = add i64 %n, 1\n {frame}\n{loads}");
        text += &format!(" %r = call @f{index}(%n)\n{stores} %sum = add i64 %r, 1\n ret %sum\n}}\n");
    }
    // SAFETY: every access is to the first byte of the function's own memory, for the arguments below.
    let module = unsafe { parse(&host(), &text).define_unchecked().unwrap() };
    let f = module.func::<fn(u64) -> u64>("f32").unwrap();
    assert_eq!(trap_of(f.call(0)), Some(TrapKind::DivisionByZero));
    assert_eq!(f.call(10).unwrap(), 10 + 32);
}

#[test]
fn a_thread_with_a_small_stack_can_call_and_overflow() {
    let engine = host();
    let text = "func @down(%n: i64) {\n %last = icmp eq i64 %n, 0\n branch %last, done, more\nmore:
        %next = sub i64 %n, 1\n call @down(%next)\n jump done\ndone:\n ret\n}";
    let down = parse(&engine, text).define().unwrap().func::<fn(u64)>("down").unwrap();
    let thread = std::thread::Builder::new().stack_size(64 << 10);
    let traps = thread.spawn(move || [down.call(3), down.call(u64::MAX)].map(trap_of)).unwrap();
    assert_eq!(traps.join().unwrap(), [None, Some(TrapKind::StackOverflow)]);
}
