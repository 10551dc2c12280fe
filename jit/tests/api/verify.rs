//! `verify` raises no false alarm. Its unit tests plant the faults that it must find.

use sedge::{Engine, Target, Verdict};

use crate::{assert_fails, engines, parse};

#[track_caller]
fn assert_verdict(text: &str, expected: &str) {
    for engine in engines().filter(|engine| engine.target() != Target::Interpreter) {
        let verdict = parse(&engine, text).verify().unwrap().to_string();
        assert!(verdict.contains(expected), "{}: {verdict}", engine.target());
    }
}

#[test]
fn addresses_and_unspecified_values_are_not_compared() {
    let text = r#"
import func @printf(ptr, ...) -> i32
import func @malloc(ptr) -> ptr
import func @erff(f32) -> f32
local const @format = ["%p\n\0"]
local const @number = ["%.20f\n\0"]
data @kept align 16 = [zeros 64]
data @other = [i8 0]

func @main() -> i32 {
    $unset = slot i32
    %memory = call @malloc(8)
    call @printf(@format, ptr %memory)
    store ptr %memory, @kept
    store ptr $unset, @kept+8
    store ptr @main, @kept+17, align 1
    %garbage = load i32 $unset
    store i32 %garbage, @kept+32
    %is_before = icmp ult ptr @kept, @other
    store i1 %is_before, @kept+40
    %nan = fdiv f64 0.0, 0.0
    store f64 %nan, @kept+48
    call @printf(@number, f64 %nan)
    %rounded = call @erff(0.3)
    store f32 %rounded, @kept+56
    %status = ptrtoint ptr @other to i32
    ret %status
}"#;
    assert_verdict(text, "agrees in 1 call");
}

#[test]
fn what_the_ir_leaves_open_is_undecided() {
    let main = |body| format!("func @main() -> i32 {{\n $a = slot i32\n $b = slot i32\n{body}\n ret 0\n}}");
    let branch = " %x = load i1 $a\n trap.if %x, 1";
    assert_verdict(
        &main(branch),
        "undecided: in @main(), a branch depends on an unspecified value at test.sir:5:2",
    );
    assert_verdict(&main(" %p = ptradd $a, 4\n store i32 1, %p"), "is out of bounds at test.sir:5:2");
    assert_verdict("", "undecided: the module has no function to call");
}

#[test]
fn a_sample_that_misuses_memory_is_left_out_with_all_that_it_did() {
    let text = "
data @calls = [i32 0]
func @count_and_read(%table: ptr, %index: i32) -> i8 {
    %old = load i32 @calls
    %new = add i32 %old, 1
    store i32 %new, @calls
    %entry = ptradd %table, %index
    %value = load i8 %entry
    ret %value
}";
    for engine in engines().filter(|engine| engine.target() != Target::Interpreter) {
        let verdict = parse(&engine, text).verify().unwrap();
        assert!(matches!(verdict, Verdict::Agrees { calls: 8.., skipped: 1.., .. }), "{verdict}");
    }
}

#[test]
fn exits_traps_and_hooks_are_followed() {
    let hooks = "func @hook() {\n call @putchar(65)\n ret\n}\nconstructor @hook\ndestructor @hook";
    let imports = "import func @putchar(i32) -> i32\nimport func @exit(i32)\nimport func @abort()";
    for (ending, calls) in [("call @exit(3)\n ret", 3), ("call @abort()\n ret", 2), ("trap 1", 2), ("ret", 3)]
    {
        assert_verdict(
            &format!("{imports}\n{hooks}\nfunc @main() {{\n {ending}\n}}"),
            &format!("agrees in {calls} calls"),
        );
    }
}

#[test]
fn the_interpreter_stands_in_for_hexagons_intrinsics() {
    let text = "
func @f(%a: i32, %b: i32, %wide: i64, %flag: i1) -> (i32, i64, i1) {
    %sum = intrinsic hexagon.A2_addsat(%a, %b) -> i32
    %same = intrinsic hexagon.C2_cmpgt(%a, %b) -> i1
    %chosen = intrinsic hexagon.C2_muxri(%same, -7, %sum) -> i32
    %product = intrinsic hexagon.M2_dpmpyss_acc_s0(%wide, %a, %b) -> i64
    %bytes = intrinsic hexagon.C2_vmux(%flag, %product, %wide) -> i64
    ret %chosen, %bytes, %same
}";
    let verdict = parse(&Engine::new(Target::Hexagon).unwrap(), text).verify().unwrap();
    assert_eq!(verdict.to_string(), "agrees in 16 calls");
}

#[test]
fn the_interpreter_is_not_verified_against_itself() {
    assert_fails(parse(&Engine::new(Target::Interpreter).unwrap(), "").verify(), "a target that compiles it");
}
