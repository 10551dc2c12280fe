//! Machine code for Hexagon that comes from elsewhere: assembly, objects and executables.

use sedge::machine::Image;
use sedge::{Engine, Error, Language, Mut, Options, Source, Target, TrapKind};

use crate::{assert_fails, parse, trap_of};

const ROUTINES: &str = "
    .globl average, wide, swap, scaled, fourth, total
average:
    { allocframe(#0); r0 = add(r0,r1); r1 = #2 }
    { call __hexagon_divsi3 }
    { dealloc_return }
wide:
    { r1:0 = sxtw(r0) }
    { r1:0 = add(r1:0,r3:2); jumpr r31 }
swap:
    { r1 = memh(r0+#0); r2 = memh(r0+#2) }
    { memh(r0+#0) = r2; memh(r0+#2) = r1 }
    { jumpr r31 }
scaled:
    { r1 = memw(##total) }
    { r0 = add(r0,r1); jump scale }
fourth:
    { r0 = memw(r29+#0); jumpr r31 }
start:
    { r0 = #40 }
    { memw(##total) = r0; jumpr r31 }
    .data
total:
    .word 0
    .section .init_array, \"aw\"
    .word start
";

fn hexagon() -> Engine {
    Engine::new(Target::Hexagon).unwrap()
}

fn assemble(engine: &Engine, text: &str) -> Source {
    engine.parse(Language::Assembly, "a.s", text).unwrap_or_else(|error| panic!("{error}"))
}

fn from_elf(engine: &Engine, bytes: &[u8]) -> Source {
    engine.read_image(&Image::from_bytes("a.elf", bytes).unwrap()).unwrap()
}

#[test]
fn routines_are_called_by_name_with_the_types_asked_for() {
    let engine = hexagon();
    let text = assemble(&engine, ROUTINES);
    let object = from_elf(&engine, &text.to_object().unwrap());
    for mut source in [text, object] {
        let module = source.import(&engine.import("scale", |x: i32| x * 3)).define().unwrap();
        assert_eq!(module.func::<fn(i32, i32) -> i32>("average").unwrap().call(-20, 6).unwrap(), -7);
        assert_eq!(
            module.func::<fn(i32, i64) -> i64>("wide").unwrap().call(-1, 1 << 40).unwrap(),
            (1 << 40) - 1
        );
        assert_eq!(module.func::<fn(i8) -> i32>("scaled").unwrap().call(-2).unwrap(), 114);
        // The last of these is on the stack, so the call takes an adapter.
        let spilled = module.func::<fn(i32, i64, i64, i32) -> i32>("fourth").unwrap();
        assert_eq!(spilled.call(1, 2, 3, 4).unwrap(), 4);
        let mut pair = [1, -2];
        module.func::<fn(Mut<[i16; 2]>)>("swap").unwrap().call(&mut pair).unwrap();
        assert_eq!(pair, [-2, 1]);

        assert_fails(module.func::<fn()>("start"), "@start is not exported");
        assert_fails(module.func::<fn()>("total"), "@total is not a function");
        assert_fails(module.func_dyn("wide"), "states no signature");
    }
}

#[test]
fn llvms_helpers_save_registers_and_multiply() {
    let text = "
    .globl outer
outer:
    { allocframe(#48) }
    { call __save_r16_through_r27 }
    { r16 = #5; r19 = #7; call inner }
    { r4 = add(r16,r19) }
    { r3:2 = convert_w2df(r4); call __restore_r16_through_r27_and_deallocframe_before_tailcall }
    { jump __hexagon_muldf3 }
inner:
    { allocframe(#16) }
    { call __save_r16_through_r19 }
    { r16 = #0; r19 = #0 }
    { jump __restore_r16_through_r19_and_deallocframe }";
    let module = assemble(&hexagon(), text).define().unwrap();
    assert_eq!(module.func::<fn(f64) -> f64>("outer").unwrap().call(0.1).unwrap(), 0.1 * 12.0);
}

#[test]
fn a_word_call_executes_nothing_but_the_routine() {
    let engine = hexagon();
    let text = ".globl f\nf: { r0 = add(r0,#1); r1 = #0 }\n{ jumpr r31 }";
    assert_eq!(
        assemble(&engine, text).define().unwrap().func::<fn(u32) -> u32>("f").unwrap().call(4).unwrap(),
        5
    );
    let stats = engine.stats();
    assert_eq!((stats.executed_instructions, stats.executed_packets, stats.code_bytes), (3, 2, 0));
}

#[test]
fn an_executable_lends_its_functions_and_gives_back_its_addresses() {
    let engine = hexagon();
    let text =
        "func @square(%x: i64) -> i64 {\n %y = mul i64 %x, %x\n ret %y\n}\nfunc @main() -> i32 {\n ret 9\n}";
    let source = from_elf(&engine, &parse(&engine, text).to_executable().unwrap());
    let square = source.define().unwrap().func::<fn(i64) -> i64>("square").unwrap();
    assert_eq!(square.call(-3_000_000).unwrap(), 9_000_000_000_000);
    assert_fails(source.define(), "a.elf: the segment at");
    drop(square);
    source.define().unwrap();
    // SAFETY: it does not run on the host.
    assert_eq!(unsafe { source.program().unwrap().run(["a"]) }.unwrap(), 9);
}

#[test]
fn an_error_names_its_place() {
    let engine = hexagon();
    assert_fails(assemble(&engine, ROUTINES).define(), "a.s:16:29: error: unknown symbol @scale");
    assert_fails(assemble(&engine, "jump puts").define(), "unknown symbol @puts");
    assert_fails(engine.parse(Language::Assembly, "a.s", "nop\nr0 = nonsense(r1)"), "a.s:2:");
    assert_fails(assemble(&engine, "nop").program(), "a.s: it defines neither `main` nor `_start`");
    assert_fails(assemble(&engine, "nop").to_assembly(), "a.s: it is machine code already");

    let image = Image::assemble(Target::Hexagon, "a.s", "nop").unwrap();
    let other = Engine::new(Target::Interpreter).unwrap();
    assert_fails(other.read_image(&image), "a.s: it is for hexagon, and not for interpreter");
    assert_fails(other.parse(Language::Assembly, "a.s", "nop"), "needs an emulated target");
}

#[test]
fn wild_code_is_an_error_and_harms_no_later_call() {
    let text = "
    .globl misaligned, illegal, astray, endless, wreck, fine
misaligned:
    { r0 = add(r29,#-7) }
    { r0 = memw(r0+#0); jumpr r31 }
illegal:
    .word 0xffffffff
astray:
    { r0 = #64 }
    { jumpr r0 }
endless:
    { r31 = ##labs }
    { jumpr r31 }
wreck:
    { r29 = #0; jumpr r31 }
fine:
    { allocframe(#8); r0 = #1 }
    { dealloc_return }";
    let engine = Engine::with_options(Target::Hexagon, Options::default().budget(10_000)).unwrap();
    let module = assemble(&engine, text).import_process().define().unwrap();
    let call = |name| module.func::<fn() -> u32>(name).unwrap().call();
    let Err(Error::Trap(trap)) = call("misaligned") else { panic!() };
    let shown = trap.to_string();
    assert!(
        shown.contains("misaligned address") && shown.contains("<misaligned+0x4> { r0 = memw(r0+#"),
        "{shown}"
    );
    assert_fails(call("illegal"), "illegal instruction");
    assert_fails(call("astray"), "jump to unmapped address 0x00000040");
    assert_eq!(trap_of(call("endless")), Some(TrapKind::OutOfBudget));
    call("wreck").unwrap();
    assert_eq!(call("fine").unwrap(), 1);
}
