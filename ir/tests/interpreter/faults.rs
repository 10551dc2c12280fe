//! What is undefined on a real target stops the run with a cause and a place, and does no harm.

use sedge_ir::TrapCode;
use sedge_ir::interpreter::{Config, Datum, Reason};

use crate::{BIG_32, LITTLE_64, Machine, int};

const PRELUDE: &str = "
import func @malloc(ptr) -> ptr
import func @free(ptr)
import func @missing()
import data @nowhere
data @variable = [i32 1, 2]
const @constant = [i32 3]
func @fine() -> i32 { ret 7 }
func @escape() -> ptr {
    $local = slot i32
    ret $local
}
";

/// The instruction at fault is marked with position 9.
#[track_caller]
fn check(body: &str, cause: &str) {
    for config in [LITTLE_64, BIG_32] {
        let mut machine = Machine::new(config, &format!("{PRELUDE}func @bad() {{\n{body}\nret\n}}"));
        let place = machine.assert_stops("bad", cause).place.unwrap();
        assert_eq!((&*place.function, place.origin.position), ("bad", 9));
        assert_eq!(machine.results("fine"), [7]);
    }
}

#[test]
fn accesses_stay_inside_one_object() {
    check("%x = load i8 null !9", "a read of 1 bytes at 0x0 is out of bounds");
    check("%x = load i32 @variable+6, align 1 !9", "out of bounds");
    check("store i8 0, @variable-1 !9", "a write of 1 bytes");
    check("%x = load i8 @fine !9", "out of bounds");
    check("%p = inttoptr i64 -1 to ptr\n%x = load i64 %p, align 1 !9", "out of bounds");
    check("memset @variable, 0, i128 -1 !9", "out of bounds");
    check("%p = call @escape()\n%x = load i32 %p !9", "out of bounds");
}

#[test]
fn promises_are_checked() {
    check("store i32 0, @constant !9", "changes constant data");
    check("%x = load i16 @variable+1, align 2 !9", "not aligned to 2 bytes");
    check("%x = atomic add i32 @variable+2, 1, seq_cst !9", "not aligned to 4 bytes");
    check("memcpy @variable, @variable+1, 2 !9", "overlaps");
    check("stack.restore @variable !9", "not a stack pointer");
}

#[test]
fn the_heap_is_checked() {
    check("%p = call @malloc(4)\ncall @free(%p)\nstore i8 0, %p !9", "out of bounds");
    check("%p = call @malloc(4)\ncall @free(%p)\ncall @free(%p) !9", "not the start of a live allocation");
    check("call @free(@variable) !9", "not the start of a live allocation");
}

#[test]
fn control_goes_only_to_code() {
    check("call () @variable() !9", "there is no function");
    check("call () @fine+1() !9", "there is no function");
    check(
        "%p = select ptr true, @fine, null\n%x = call () -> f64 %p() !9",
        "a signature that is not its own",
    );
    check("call @missing() !9", "@missing is called but not defined");
    check("%x = load i8 @nowhere !9", "@nowhere is not defined");
    check("entry:\njump.indirect @fine, [next] !9\nnext:", "not one of its targets");
}

#[test]
fn arguments_from_the_embedder_are_checked() {
    let mut machine = Machine::new(LITTLE_64, "func @same(%a: i32) -> i32 { ret %a }");
    for args in [vec![], vec![int(1), int(2)], vec![Datum::scalar(64, 1)]] {
        let stop = machine.call("same", &args).unwrap_err();
        assert_eq!(stop.to_string(), "the arguments do not match the parameters of @same");
    }
    assert_eq!(machine.call("same", &[int(5)]).unwrap(), [int(5)]);
}

#[test]
fn recursion_without_slots_overflows_the_guest_stack() {
    let source = "func @forever() {\ncall @forever()\nret\n}\nfunc @fine() -> i32 { ret 7 }";
    let mut machine = Machine::new(LITTLE_64, source);
    let stop = machine.call("forever", &[]).unwrap_err();
    assert!(matches!(stop.reason, Reason::Trap(TrapCode::StackOverflow)));
    assert_eq!(machine.results("fine"), [7]);
}

#[test]
fn the_budget_counts_instructions() {
    let source = "
func @spin() { tailcall @spin() }
func @two() -> i32 {
    %r = add i32 1, 1
    ret %r
}";
    let mut machine = Machine::new(Config { stack_bytes: 256, ..LITTLE_64 }, source);
    machine.interpreter.set_budget(Some(1000));
    machine.assert_stops("spin", "budget");
    assert_eq!(machine.interpreter.executed_instructions(), 1000);
    machine.interpreter.set_budget(Some(1));
    machine.assert_stops("two", "budget");
    machine.interpreter.set_budget(Some(2));
    assert_eq!(machine.results("two"), [2]);
}

#[test]
fn a_module_that_does_not_fit_leaves_nothing_behind() {
    let mut machine = Machine::empty(Config { heap_bytes: 10_000, ..LITTLE_64 });
    let module = machine.parse("data @small = [zeros 6000]\ndata @large = [zeros 6000]");
    let error = machine.interpreter.load(module, &mut machine.host).unwrap_err();
    assert!(error.cause.starts_with("@large needs 6000 bytes"), "{error}");
    assert_eq!(machine.interpreter.address_of("small"), None);
    machine.load("data @other = [zeros 9000]");
}

#[test]
fn a_zero_divisor_traps_before_an_overflow_in_an_earlier_lane() {
    check("%q = sdiv <2 x i8> <-128, 1>, <-1, 0> !9", "DivisionByZero");
}

#[test]
fn scattered_memory_keeps_each_access_inside_its_slot() {
    let source = "func @f() {\n $a = slot i32\n $b = slot i32\n %p = ptradd $a, 4\n store i32 0, %p\n ret\n}";
    for config in [LITTLE_64, BIG_32] {
        Machine::new(Config { is_scattered: true, ..config }, source).assert_stops("f", "out of bounds");
    }
}

#[test]
fn an_intrinsic_needs_its_targets_meaning() {
    check("%x = intrinsic chip.double(4) -> i32 !9", "the interpreter cannot run `chip.double`");
    let source = "func @f() -> i32 {\n %x = intrinsic chip.double(4) -> i32\n ret %x\n}";
    let config = Config { intrinsics: Some(|_, operands, _| Some(vec![2 * operands[0].bits])), ..BIG_32 };
    assert_eq!(Machine::new(config, source).results("f"), [8]);
}

#[test]
fn there_are_no_frames_to_unwind_and_no_code_to_write() {
    check("frame.address !9", "the interpreter cannot run `frame.address`");
    check("trampoline.init @variable, @fine, null !9", "cannot run `trampoline.init`");
    check("eh.return 0, @fine !9\nafter:", "cannot run `eh.return`");
}
