//! AArch64's objects and assembly, with other people's tools. QEMU runs them, on any host.

use std::fmt::Write;

use crate::compile::{OUTPUT, PROGRAM};
use crate::{Folder, Ran};

impl Folder {
    fn link_and_run(&self, inputs: &str) -> Ran {
        assert_eq!(
            self.run(&format!("aarch64-linux-gnu-gcc -pie {inputs} -o linked")).prints(0, "").stderr,
            ""
        );
        self.run("qemu-aarch64 -L /usr/aarch64-linux-gnu linked")
    }

    /// Runs `a.sir` as our object, and as each assembler's.
    #[track_caller]
    fn each_output_prints(&self, status: i32, output: &str) {
        for (stage, file) in [("obj", "a.o"), ("asm", "a.s")] {
            let compile =
                format!("sedge compile --target aarch64 --cpu armv8.1-a --emit {stage} a.sir -o {file}");
            self.run(&compile).prints(0, "");
        }
        self.run("llvm-mc-19 -triple=aarch64 -filetype=obj a.s -o llvm.o").prints(0, "");
        for file in ["a.o", "a.s", "llvm.o"] {
            self.link_and_run(file).prints(status, output);
        }
    }
}

#[test]
fn the_cpu_decides_the_atomics() {
    let folder = Folder::with("a.sir", "func @f(%p: ptr) {\n atomic add i64 %p, 1, relaxed\n ret\n}");
    let uses = |options| {
        let assembly = folder.run(&format!("sedge compile --target aarch64 {options} a.sir")).stdout;
        ["ldadd ", "ldxr "].map(|mnemonic| assembly.contains(mnemonic))
    };
    assert_eq!(["--emit asm", "--emit asm --cpu armv8.1-a"].map(uses), [[false, true], [true, false]]);
}

#[test]
#[ignore = "needs aarch64-linux-gnu-gcc, llvm-mc-19 and qemu-aarch64"]
fn every_kind_of_symbol_links() {
    Folder::with("a.sir", PROGRAM).each_output_prints(42, OUTPUT);
}

#[test]
#[ignore = "needs aarch64-linux-gnu-gcc, llvm-mc-19 and qemu-aarch64"]
fn a_symbol_may_have_the_name_of_an_operand() {
    let names = ["x0", "SP", "v1.4s", "lsl", "uxtw", "eq", "za0.d"];
    let (mut text, mut calls) = ("data @w1 = [i32 0]\n".to_owned(), String::new());
    for name in names {
        writeln!(text, "func @{name}() {{\n atomic add i32 @w1, 1, relaxed\n ret\n}}").unwrap();
        writeln!(calls, "call @{name}()").unwrap();
    }
    writeln!(text, "func @main() -> i32 {{\n {calls} %count = load i32 @w1\n ret %count\n}}").unwrap();
    Folder::with("a.sir", text).each_output_prints(names.len() as i32, "");
}

/// Each kind of jump passes over more than a mebibyte, and the constants and the table lie beyond that.
#[test]
#[ignore = "needs aarch64-linux-gnu-gcc, llvm-mc-19 and qemu-aarch64"]
fn a_long_function_reaches_all_of_itself() {
    // Each update takes five instructions.
    let filler = "atomic nand i32 %cell, %key, relaxed\n".repeat(54_000);
    let text = format!(
        "
func @long(%cell: ptr, %key: i32) -> i32 {{
    store ptr blockaddress(done), %cell, volatile
    %label = load ptr %cell, volatile
    %float = sitofp i32 %key to f64
    %scaled = fmul f64 %float, 1.1
    %start = fptosi f64 %scaled to i32
    switch i32 %key, wrong, [10: turn(%start, 4), 11: turn(0, 1), 12: turn(0, 2), 13: turn(0, 3), 14: turn(1, 1)]
turn(%sum: i32, %left: i32):
    %more = add i32 %sum, %left
    %fewer = sub i32 %left, 1
    {filler}
    %bit = and i32 %fewer, 1
    %is_odd = icmp ne i32 %bit, 0
    branch %is_odd, turn(%more, %fewer), even
even:
    %is_large = icmp sgt i32 %fewer, 100
    branch %is_large, turn(0, 0), small
small:
    %goes_on = icmp ne i32 %fewer, 0
    branch %goes_on, turn(%more, %fewer), leave
leave:
    jump.indirect %label, [wrong, done]
wrong:
    ret 1
done:
    ret %more
}}
func @main() -> i32 {{
    $cell = slot i64
    %result = call @long($cell, 10)
    ret %result
}}"
    );
    let folder = Folder::with("a.sir", text);
    folder.each_output_prints(11 + 4 + 3 + 2 + 1, "");
    assert!(folder.read("a.s").contains("w17, sxtw"), "no address is far");
}

/// One side of each call is gcc's and the other ours, and then the other way round.
#[test]
#[ignore = "needs aarch64-linux-gnu-gcc, clang-19 and qemu-aarch64"]
fn calls_agree_with_gcc() {
    let folder = Folder::with("calls.c", include_str!("../programs/aapcs64.c"));
    for (ours, theirs) in [("CALLER", "CALLEE"), ("CALLEE", "CALLER")] {
        folder
            .run(&format!("clang-19 --target=aarch64-linux-gnu -O1 -S -emit-llvm -D{ours} calls.c"))
            .prints(0, "");
        folder.run("sedge compile --target aarch64 --emit obj calls.ll -o ours.o").prints(0, "");
        folder.link_and_run(&format!("-D{theirs} calls.c ours.o")).prints(0, "");
    }
}
