//! What the command adds for the SPU, and what GNU binutils make of its output.

use std::fs;

use crate::compile::{OUTPUT, PROGRAM};
use crate::manual::blocks;
use crate::{Folder, Ran};

fn run_assembly(main: &str) -> Ran {
    Folder::with("a.s", format!(".globl main\nmain: {main}")).run("sedge run --target spu a.s")
}

#[test]
fn a_program_that_cannot_go_on_says_why_and_where() {
    for (main, complaint) in [
        ("rdch $3,$ch29", "the program waits for ever on SPU_RdInMbox at 0x00000080 <main> rdch"),
        ("stop 0x12; lnop", "the program stopped with the code 0x12 at 0x00000084 <main+0x4>"),
        ("il $3,0; bisl $lr,$3", "at 0x00000000 stop"),
    ] {
        run_assembly(main).prints(134, "").complains(complaint);
    }
}

#[test]
fn a_program_that_does_not_fit_is_refused_with_its_sizes() {
    let folder = Folder::with("a.sir", "data @large = [zeros 300000]\nfunc @main() {\n ret\n}");
    for command in ["run", "compile --emit exe -o a"] {
        let ran = folder.run(&format!("sedge {command} --target spu a.sir"));
        ran.prints(125, "").complains(" bytes of code and 300").complains("which has 257920 bytes free");
    }
}

#[test]
fn endless_recursion_is_a_stack_overflow() {
    let folder = Folder::with("a.sir", "func @main() {\n call @main()\n call @main()\n ret\n}");
    folder.run("sedge compile --target spu --emit exe a.sir -o a").prints(0, "");
    for arguments in ["--target spu a.sir", "a"] {
        folder.run(&format!("sedge run {arguments}")).prints(134, "").complains("stack overflow");
    }
}

#[test]
fn an_executable_holds_only_the_routines_that_it_needs() {
    let folder = Folder::with("a.sir", "func @main(%n: i32) -> i32 {\n %q = udiv i32 91, %n\n ret %q\n}");
    folder.run("sedge compile --target spu --emit exe a.sir -o a").prints(0, "");
    folder.run("sedge run a -- 2 3 4 5 6 7").prints(13, "");
    let file = fs::read(folder.0.path().join("a")).unwrap();
    let names = String::from_utf8_lossy(&file);
    assert_eq!(
        ["udiv32", "udiv64", "malloc", "printf"].map(|name| names.contains(name)),
        [true, false, false, false]
    );
}

#[test]
#[ignore = "needs clang-19"]
fn the_manuals_c_program_runs() {
    let page = include_str!("../../../../docs/spu.md");
    let [source, console] = ["```c\n", "```console\n"].map(|fence| blocks(page, fence).concat());
    let folder = Folder::with("dot.c", source);
    assert_eq!(console.matches("$ ").count(), 4);
    for (line, output) in console.split("$ ").skip(1).map(|step| step.split_once('\n').unwrap()) {
        folder.run(line).prints(0, output);
    }
}

/// Data of every kind, a jump table, constants and a routine.
const MIXED: &str = r#"
import func @outside(ptr) -> i32
data @bytes = [i8 1, i16 2, i32 3, i64 4]
const @"odd name" = ["text\0", ptr @bytes+4]
data @cleared = [zeros 20]
func @pick(%n: i32, %x: f64) -> f64 {
    switch i32 %n, other, [0: zero, 1: one, 2: two, 3: three, 4: zero, 5: two]
zero:
    %sum = fadd f64 %x, 1.23456789
    ret %sum
one:
    %third = fdiv f64 %x, 3.0
    ret %third
two:
    %given = call @outside(@"odd name")
    store i32 %given, @cleared+4
    ret 2.0
three:
    ret 0.1
other:
    trap unreachable
}
constructor @start
func @start() {
    ret
}"#;

#[test]
#[ignore = "needs GNU binutils for spu-elf"]
fn gnu_as_makes_the_same_bytes_of_our_assembly() {
    for text in [PROGRAM, MIXED] {
        let folder = Folder::with("a.sir", text);
        folder.run("sedge compile --target spu --emit asm a.sir -o a.s").prints(0, "");
        folder.run("sedge compile --target spu --emit obj a.sir -o direct.o").prints(0, "");
        folder.run("sedge compile --target spu --emit obj a.s -o assembled.o").prints(0, "");
        folder.run("spu-elf-as a.s -o gnu.o").prints(0, "");
        // Linking fills the fields that one object leaves to a relocation and another does not.
        let [gnu, direct, assembled] = ["gnu.o", "direct.o", "assembled.o"].map(|object| {
            folder
                .run(&format!("spu-elf-ld --unresolved-symbols=ignore-all -e 0 {object} -o a"))
                .prints(0, "");
            folder
                .run("spu-elf-objdump -s -j .text -j .rodata -j .data -j .data.rel.ro -j .init_array a")
                .stdout
        });
        assert!(gnu.contains("section .text"));
        assert_eq!([&direct, &assembled], [&gnu; 2]);
    }
}

#[test]
#[ignore = "needs GNU binutils for spu-elf"]
fn gnus_objects_and_executables_run() {
    let folder = Folder::with("a.sir", PROGRAM);
    folder.run("sedge compile --target spu --emit asm a.sir -o a.s").prints(0, "");
    folder.run("spu-elf-as a.s -o a.o").prints(0, "");
    folder.run("sedge run a.o").prints(42, OUTPUT);

    folder.write("divide.sir", "func @divide(%a: i32, %b: i32) -> i32 {\n %q = udiv i32 %a, %b\n ret %q\n}");
    let start = "
        .globl _start
        _start: ila $sp,__stack-32; lqa $3,dividend; il $4,7; brsl $lr,divide
                iohl $3,0x2000; stqa $3,leave; sync; bra leave
        .data; .balign 16
        dividend: .long 91,0,0,0
        leave: .zero 16
    ";
    folder.write("start.s", start);
    folder.run("sedge compile --target spu --emit obj divide.sir -o divide.o").prints(0, "");
    folder.run("spu-elf-as start.s -o start.o").prints(0, "");
    folder.run("spu-elf-ld start.o divide.o -o a").prints(0, "");
    folder.run("sedge run a").prints(13, "");
}
