//! What the SPU adds: one small store for code, data, heap and stack, the other byte order, and channels.

use sedge::machine::Image;
use sedge::types::*;
use sedge::{Engine, Error, Language, Module, Ptr, Source, Target, TrapKind, Verdict};

use crate::{assert_fails, define, parse, trap_of};

fn engine() -> Engine {
    Engine::new(Target::Spu).unwrap()
}

fn assemble(engine: &Engine, text: &str) -> Source {
    engine.parse(Language::Assembly, "test.s", text).unwrap_or_else(|error| panic!("{error}"))
}

fn load(engine: &Engine, text: &str) -> Module {
    parse(engine, text).import_process().define().unwrap()
}

#[test]
fn values_cross_in_the_slots_and_the_byte_order_of_the_abi() -> Result<(), Error> {
    let engine = engine();
    let text = "
        .globl high, first, pass
        high:  bi $lr
        first: lqd $3,0($3); bi $lr
        pass:  fsmbi $3,0x4100; ilhu $4,0x3fc0; fsmbi $5,0x1000; br take";
    let take = engine.import("take", |wide: u64, float: f32, byte: i8| {
        assert_eq!((wide, float, byte), (0x00ff_0000_0000_00ff, 1.5, -1));
        wide << 8
    });
    let module = assemble(&engine, text).import(&take).define()?;
    assert_eq!(module.func::<fn(u64) -> u32>("high")?.call(0x1234_5678_9abc_def0)?, 0x1234_5678);
    let mut halves = engine.buffer(&[0x0102_u16, 0x0304])?;
    assert_eq!(module.func::<fn(Ptr<u16>) -> u32>("first")?.call(&mut halves)?, 0x0102_0304);
    assert_eq!(module.func::<fn() -> u64>("pass")?.call()?, 0xff00_0000_0000_ff00);
    Ok(())
}

/// There are 72 registers for arguments, so the last few are on the stack.
#[test]
fn printf_reads_on_from_the_registers_to_the_stack() -> Result<(), Error> {
    let arguments: String = (0..40).map(|n| format!(", i32 {n}, f64 {n}.5")).collect();
    let text = format!(
        "import func @sprintf(ptr, ptr, ...) -> i32\nconst @format = [\"{}\\0\"]
        func @f(%text: ptr) {{\n call @sprintf(%text, @format{arguments})\n ret\n}}",
        "%d %g ".repeat(40)
    );
    let (engine, expected) = (engine(), (0..40).map(|n| format!("{n} {n}.5 ")).collect::<String>() + "\0");
    let mut printed = engine.buffer(&vec![0_u8; expected.len()])?;
    load(&engine, &text).func::<fn(Ptr<u8>)>("f")?.call(&mut printed)?;
    assert_eq!(String::from_utf8_lossy(&printed.read()), expected);
    Ok(())
}

#[test]
fn modules_share_the_store_until_it_is_full() {
    let source = parse(&engine(), "data @large = [zeros 100000]");
    let kept = [(); 2].map(|()| source.define().unwrap());
    assert_fails(
        source.define(),
        "0 bytes of code and 100000 of data do not fit the local store, which has 57",
    );
    drop(kept);
    (0..4).for_each(|_| drop(source.define().unwrap()));
    let source = parse(&engine(), "data @large = [zeros 260000]\nfunc @main() {\n ret\n}");
    assert_fails(source.to_executable(), "of data do not fit the local store");
}

/// `descend(n)` has n frames of over 1000 bytes each. `grab` allocates from a frame whose size is not constant,
/// so that it has to put the stack pointer back.
const HEAP_AND_STACK: &str = "
import func @malloc(ptr) -> ptr
func @descend(%n: i32) -> i32 {
    $frame = slot 250 x i32
    store i32 %n, $frame, volatile
    %is_bottom = icmp eq i32 %n, 0
    branch %is_bottom, done, deeper
deeper:
    %less = sub i32 %n, 1
    call @descend(%less)
    jump done
done:
    %kept = load i32 $frame, volatile
    ret %kept
}
func @grab(%size: ptr, %room: i32) -> ptr {
    %extra = alloca i32 %room
    store i8 0, %extra, volatile
    %memory = call @malloc(%size)
    ret %memory
}
func @both(%size: ptr, %n: i32) -> i1 {
    %memory = call @grab(%size, %n)
    call @descend(%n)
    %has_it = icmp ne ptr %memory, null
    ret %has_it
}
func @main() {
    ret
}";

#[test]
fn the_heap_and_the_stack_take_from_each_other_and_never_meet() -> Result<(), Error> {
    let image = Image::from_bytes("test.elf", &parse(&engine(), HEAP_AND_STACK).to_executable()?)?;
    let ways: [&dyn Fn() -> Module; 2] =
        [&|| load(&engine(), HEAP_AND_STACK), &|| engine().read_image(&image).unwrap().define().unwrap()];
    for fresh_module in ways {
        let both = fresh_module().func::<fn(Ptr<u8>, u32) -> bool>("both")?;
        assert!(!both.call(Ptr::new(260_000), 200)?);
        assert_eq!(trap_of(both.call(Ptr::new(130_000), 200)), Some(TrapKind::StackOverflow));
        assert_eq!(trap_of(both.call(Ptr::new(260_000), 200)), Some(TrapKind::StackOverflow));
        assert!(!both.call(Ptr::new(130_000), 100)?);
    }
    Ok(())
}

#[test]
fn an_overflow_harms_no_buffer_and_a_dropped_one_is_stack_again() -> Result<(), Error> {
    let engine = engine();
    let descend = load(&engine, HEAP_AND_STACK).func::<fn(u32) -> u32>("descend")?;
    let buffer = engine.buffer(&vec![7_u8; 200_000])?;
    assert_eq!(trap_of(descend.call(200)), Some(TrapKind::StackOverflow));
    assert_eq!(buffer.read(), [7; 200_000]);
    assert_fails(engine.buffer(&vec![0_u8; 100_000]), "spu has no room for 100000 more bytes");
    drop(buffer);
    assert_eq!(descend.call(200)?, 200);
    Ok(())
}

#[test]
fn a_store_just_outside_a_buffer_fails_the_call() -> Result<(), Error> {
    let engine = engine();
    let poke = define::<fn(Ptr<u8>, i32)>(&engine, |b| {
        b.store(b.constant(I8, 1), b.ptr_add(b.param(0), b.param(1), 1), 0);
        b.ret(());
    });
    let mut buffer = engine.buffer(&[0; 3])?;
    assert_fails(poke.call(&mut buffer, 3), "a store went past the end of a buffer of 3 bytes");
    assert_fails(poke.call(&mut buffer, -64), "a store went before the start");
    poke.call(&mut buffer, 2)?;
    assert_eq!(buffer.read(), [0, 0, 1]);
    Ok(())
}

#[test]
fn channels_outlast_a_call_and_one_that_blocks_is_a_trap() -> Result<(), Error> {
    const IN_MAILBOX: i32 = 29;
    const OUT_MAILBOX: i32 = 28;
    let engine = engine();
    let relay = define::<fn()>(&engine, |b| {
        let word = b.intrinsic("spu.rdch", IN_MAILBOX, &[I32])[0];
        b.intrinsic("spu.wrch", (OUT_MAILBOX, b.add(word, 1)), &[]);
        b.ret(());
    });
    assert_fails(relay.call(), "SPU_RdInMbox");
    assert!(engine.with_machine(|machine| machine.spu().unwrap().write_mailbox(41))?);
    relay.call()?;
    assert_eq!(engine.with_machine(|machine| machine.spu().unwrap().read_mailbox())?, Some(42));
    assert_fails(relay.call(), "SPU_RdInMbox");
    Ok(())
}

#[test]
fn intrinsics_are_verified_unless_they_read_beyond_a_word() -> Result<(), Error> {
    let text = "
func @f(%a: <4 x i32>, %b: <4 x i32>, %n: i32) -> (<4 x i32>, i32) {
    %mask = intrinsic spu.cwd(4, %n) -> <4 x i32>
    %mixed = intrinsic spu.shufb(%a, %b, %mask) -> <4 x i32>
    %less = intrinsic spu.sfx(%a, %b, %mixed) -> <4 x i32>
    %word = intrinsic spu.sfi(%n, -5) -> i32
    ret %less, %word
}";
    let verdict = parse(&engine(), text).verify()?;
    assert!(matches!(verdict, Verdict::Agrees { skipped: 0, .. }), "{verdict}");
    let text = "func @f() -> i32 {\n %all = intrinsic spu.orx(0) -> i32\n ret %all\n}";
    let verdict = parse(&engine(), text).verify()?;
    assert!(matches!(verdict, Verdict::Undecided(_)), "{verdict}");
    Ok(())
}
