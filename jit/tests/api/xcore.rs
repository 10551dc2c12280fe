//! What XCore adds: the windows above dp and cp, threads, and code that a guest writes.

use sedge::types::*;
use sedge::{Engine, Error, Language, Module, Param, Signature, Target, Val};

use crate::{assert_fails, define, parse, redefine};

fn engine() -> Engine {
    Engine::new(Target::XCore).unwrap()
}

fn assemble(engine: &Engine, text: &str) -> Result<Module, Error> {
    engine.parse(Language::Assembly, "test.s", text)?.define()
}

fn call(module: &Module, name: &str) -> Result<u32, Error> {
    module.func::<fn() -> u32>(name)?.call()
}

/// `last` gives a word that follows 100,000 bytes, so a window has room for two such modules.
fn filler(section: &str, base: &str, value: u32) -> String {
    format!(
        ".globl last\nlast: ldw r0, {base}[word]\n retsp 0\n.section {section}\n.space 100000\nword: .long {value}"
    )
}

#[test]
fn modules_share_each_window_until_it_is_full() {
    for (section, base) in [(".dp.data", "dp"), (".cp.rodata", "cp")] {
        let engine = engine();
        let load = |value| assemble(&engine, &filler(section, base, value));
        let (first, second) = (load(1).unwrap(), load(2).unwrap());
        assert_fails(
            load(3),
            &format!("`word` is not in the 262144 bytes above `_{base}`: that window is full"),
        );
        assert_eq!(call(&first, "last").unwrap(), 1);
        drop(first);
        assert_eq!([&load(4).unwrap(), &second].map(|module| call(module, "last").unwrap()), [4, 2]);
    }
}

#[test]
fn large_data_takes_no_room_in_a_window() {
    let text = "
data @large = [zeros 1000000]
data @small = [i32 5]
func @swap() -> i32 {
    %end = ptradd @large, 999996
    %old = load i32 %end
    %new = load i32 @small
    store i32 %new, %end
    ret %old
}";
    let source = parse(&engine(), text);
    for module in [(); 3].map(|()| source.define().unwrap()) {
        assert_eq!([(); 2].map(|()| call(&module, "swap").unwrap()), [0, 5]);
    }
}

#[test]
fn a_section_is_whole_words_and_the_linker_defines_the_bases() {
    let text = "
        .globl tail, offset
        tail:   ldw r0, dp[odd]; retsp 0
        offset: ldw r0, cp[base]; ldaw r1, dp[0]; sub r0, r0, r1; retsp 0
        .section .dp.rodata
                .byte 1
        .section .dp.data
        odd:    .byte 2, 3
        .section .cp.rodata
        base:   .long _dp + 12";
    let module = assemble(&engine(), text).unwrap();
    assert_eq!(["tail", "offset"].map(|name| call(&module, name).unwrap()), [0x0302, 12]);
}

#[test]
fn a_missing_weak_function_is_never_given_an_address() {
    let guarded = ".weak absent\n.globl f\nf: ldc r0, 0\n bf r0, 1f\n bl absent\n1: retsp 0";
    assert_eq!(call(&assemble(&engine(), guarded).unwrap(), "f").unwrap(), 0);
    assert_fails(assemble(&engine(), ".weak absent\nldap r11, absent"), "`absent`: the value does not fit");
}

#[test]
fn an_executable_keeps_its_own_windows_beside_the_engines() {
    let engine = engine();
    let text = format!(".globl _start\n_start:\n{}", filler(".dp.data", "dp", 7));
    let bytes = engine.parse(Language::Assembly, "test.s", text).unwrap().to_executable().unwrap();
    let image = sedge::machine::Image::from_bytes("test.elf", &bytes).unwrap();
    let neighbour = assemble(&engine, &filler(".dp.data", "dp", 8)).unwrap();
    for _ in 0..2 {
        let executable = engine.read_image(&image).unwrap().define().unwrap();
        assert_eq!([&executable, &neighbour].map(|module| call(module, "last").unwrap()), [7, 8]);
    }
}

#[test]
fn a_failed_call_leaves_no_resource_taken() {
    let text = ".globl hang\nhang: getr r0, 5\n ecallf r0\n getr r1, 2\n in r0, res[r1]";
    let module = assemble(&engine(), text).unwrap();
    // There are four locks.
    (0..5).for_each(|_| assert_fails(call(&module, "hang"), "deadlock: thread 0 waits"));
}

/// The second thread counts in a register and stores each count. If it ran during the nested call, and were then
/// put back, the word would be ahead of it.
#[test]
fn other_threads_stand_still_while_a_closure_calls_the_guest() {
    let engine = engine();
    let spin = ".globl spin\nspin: ldc r0, 5000\n1: sub r0, r0, 1\n bt r0, 1b\n retsp 0";
    let spin = assemble(&engine, spin).unwrap().func::<fn() -> u32>("spin").unwrap();
    let nested = engine.import("nested", move || spin.call());
    let text = "
        .globl outer
        outer:  entsp 1
                getr r0, 3; getst r1, res[r0]
                ldap r11, count; init t[r1]:pc, r11
                ldaw r11, dp[0]; init t[r1]:dp, r11
                msync res[r0]
                bl nested
                ldw r0, dp[counted]
                retsp 1
        count:  ldc r0, 0
        1:      add r0, r0, 1; stw r0, dp[counted]; bu 1b
        .section .dp.data
        counted: .long 0";
    let module = engine.parse(Language::Assembly, "test.s", text).unwrap().import(&nested).define().unwrap();
    assert_eq!(call(&module, "outer").unwrap(), 0);
}

#[test]
fn a_trampoline_on_the_stack_is_written_anew_by_each_call() {
    let engine = engine();
    let signature = Signature::from_params([Param::static_chain(), Param::new(I32)], [Param::new(I32)]);
    let nested = engine.declare_dyn("nested", signature);
    redefine(&nested, |b| b.ret(b.sub(b.load(I32, b.param(0), 0), b.param(1))));
    let outer = define::<fn(i32) -> i32>(&engine, |b| {
        let (code, context) = (b.slot(I32, 5, 4), b.slot(I32, 1, 4));
        b.store(b.param(0), context, 0);
        b.init_trampoline(code, b.func_address(&nested), context);
        b.ret(b.call_indirect(&Signature::new([I32], [I32]), code, 2)[0]);
    });
    assert_eq!([10, 20].map(|x| outer.call(x).unwrap()), [8, 18]);

    let buffer = engine.buffer(&[50]).unwrap();
    assert_eq!(nested.call(&[Val::Ptr(buffer.ptr().address()), Val::I32(1)]).unwrap(), [Val::I32(49)]);
}

#[test]
fn a_frame_lies_below_its_entry_and_eh_return_can_return() {
    let engine = engine();
    let is_below = engine.declare::<fn() -> bool>("is_below");
    redefine(&is_below, |b| {
        b.save_all_registers();
        b.ret(b.ult(b.frame_address(), b.entry_stack()));
    });
    assert!(is_below.call().unwrap());

    let leave = engine.declare::<fn()>("leave");
    redefine(&leave, |b| b.eh_return(0, b.return_address()));
    let caller = define::<fn(u32) -> u32>(&engine, |b| {
        b.call(&leave, ());
        b.ret(b.add(b.param(0), 1));
    });
    assert_eq!(caller.call(6).unwrap(), 7);
}
