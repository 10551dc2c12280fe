//! Plants faults, by compiling a module that differs from the one that the interpreter runs.

use super::{Plan, check};
use crate::{Engine, Language, Target};

const PROGRAM: &str = r#"
import func @printf(ptr, ...) -> i32
import func @exit(i32)
local const @format = ["first\n%d\n\0"]
local data @total align 8 = [i32 0, i32 0, ptr null]

func @main() -> i32 {
    store i32 0x12121212, @total+4
    store ptr @format, @total+8
    call @printf(@format, i32 10)
    ret 7
}
"#;

#[test]
fn each_kind_of_difference_is_found_and_named() {
    let faults = [
        ("ret 7", "ret 7", "agrees in 1 call"),
        ("ret 7", "ret 8", "differs: in @main(), the result is 8 on TARGET, and 7 in the interpreter"),
        (
            "i32 10",
            "i32 11",
            r#"line 2 of standard output is "11\n" on TARGET, and "10\n" in the interpreter"#,
        ),
        ("\\n%d\\n", "\\n", r#"line 2 of standard output is missing on TARGET, and "10\n" in"#),
        ("0x12121212", "0x13131313", "the bytes at @total+4 are [13, 13, 13, 13, "),
        ("ret 7", "trap 3", "it traps with user code 3 on TARGET, and returns 7 in the interpreter"),
        ("ret 7", "call @exit(7)\n ret 7", "it exits with status 7 on TARGET, and returns 7"),
        ("ret 7", "store i8 0, 16, volatile\n ret 7", "differs: in @main(), it "),
    ];
    for &target in Target::ALL.iter().filter(|&&it| it.can_run() && it != Target::Interpreter) {
        let plan = |text| {
            Plan::new(&Engine::new(target).unwrap().parse(Language::Sir, "a.sir", text).unwrap()).unwrap()
        };
        // Every address is valid on the SPU.
        for (right, wrong, expected) in
            faults.into_iter().filter(|it| target != Target::Spu || !it.1.contains("volatile"))
        {
            let verdict =
                check(&plan(PROGRAM.into()), &plan(PROGRAM.replace(right, wrong))).unwrap().to_string();
            assert!(
                verdict.contains(&expected.replace("TARGET", &target.to_string())),
                "{target}, {wrong}: {verdict}"
            );
        }
    }
}

#[test]
fn samples_reach_an_edge_case() {
    let text = "func @half(%x: i16) -> i16 {\n %y = sdiv i16 %x, 2\n ret %y\n}";
    for &target in Target::ALL.iter().filter(|&&it| it.can_run() && it != Target::Interpreter) {
        let plan = |text| {
            Plan::new(&Engine::new(target).unwrap().parse(Language::Sir, "a.sir", text).unwrap()).unwrap()
        };
        let verdict =
            check(&plan(text.into()), &plan(text.replace("sdiv i16 %x, 2", "ashr i16 %x, 1"))).unwrap();
        assert!(verdict.to_string().starts_with("differs: in @half(-"), "{verdict}");
    }
}
