//! `sedge run` on emulated targets.

mod debug;
mod foreign;

use std::fs;

use crate::Folder;

/// Copies the file that its first argument names to standard output. Exits with 0, or with the error's number.
const CAT: &str = "
            .globl _start
    _start: { r0 = #-100; r1 = memw(r29+#8); r2 = #0; r6 = #56 }
            { trap0(#1) }
            { p0 = cmp.gt(r0,#0); if (!p0.new) jump:t exit }
            { r1 = add(r29,#-64); r2 = #64; r6 = #63 }
            { trap0(#1) }
            { r0 = #1; r2 = r0; r6 = #64 }
            { trap0(#1) }
            { r0 = #0 }
    exit:   { r0 = neg(r0); r6 = #94 }
            { trap0(#1) }
";

/// Prints 42 and exits with it.
const TWICE: &str = r#"
    import func @printf(ptr, ...) -> i32
    local const @format = ["%d\n\0"]
    func @twice(%n: i32) -> i32 {
        %sum = add i32 %n, %n
        ret %sum
    }
    func @main(%argc: i32, %argv: ptr) -> i32 {
        %n = add i32 %argc, 20
        %result = call @twice(%n)
        call @printf(@format, i32 %result)
        ret %result
    }
"#;

/// Has `twice.sir`, and `twice.elf` made from it.
fn twice() -> Folder {
    let folder = Folder::with("twice.sir", TWICE);
    folder.run("sedge compile --target hexagon --emit exe twice.sir -o twice.elf").prints(0, "");
    folder
}

#[test]
fn an_elf_file_names_its_own_target() {
    let folder = twice();
    folder.run("sedge run twice.elf -- more").prints(44, "44\n");
    folder.run("sedge run --target x86_64 twice.elf").prints(125, "").complains("twice.elf");
}

#[test]
fn a_damaged_elf_file_is_bad_input() {
    let folder = twice();
    let mut file = fs::read(folder.0.path().join("twice.elf")).unwrap();
    folder.write("short.elf", &file[..60]);
    folder.run("sedge run short.elf").prints(125, "").complains("short.elf: in the program headers at 0x34");
    file[18] = 40;
    folder.write("arm.elf", file);
    folder.run("sedge run arm.elf").prints(125, "").complains("no emulator runs machine 40");
}

#[test]
fn files_are_in_reach_only_in_the_granted_folder() {
    const EACCES: i32 = 13;
    let folder = Folder::with("cat.s", CAT);
    fs::create_dir(folder.0.path().join("open")).unwrap();
    folder.write("open/note", "a note");
    folder.run("sedge run --target hexagon cat.s -- open/note").prints(EACCES, "");
    folder.run("sedge run --target hexagon --grant open cat.s -- note").prints(0, "a note");
    folder.run("sedge run --target hexagon --grant open cat.s -- ../cat.s").prints(EACCES, "");
    folder
        .run("sedge run --target hexagon --grant missing cat.s -- note")
        .prints(125, "")
        .complains("missing");
}

#[test]
fn a_fault_shows_the_packet() {
    let folder = Folder::with("bad.s", ".globl main\nmain: { r0 = #2 }\n{ r1 = memw(r0+#0) }");
    let ran = folder.run("sedge run --target hexagon --stats bad.s");
    ran.prints(134, "").complains("load from misaligned address 0x00000002 at 0x");
    ran.complains("<main+0x4> { r1 = memw(r0+#0) }").complains("executed-packets: 1\n");
}

#[test]
fn the_budget_ends_a_loop() {
    let folder = Folder::with("spin.s", ".globl main\nmain: { r0 = add(r0,#1); jump main }");
    let ran = folder.run("sedge run --target hexagon --stats --budget 1000 spin.s");
    ran.prints(134, "").complains("budget of 1000").complains("<main>");
    ran.complains("executed-instructions: 1000\nexecuted-packets: 500\n");
}

#[test]
fn compiled_code_is_traced_a_packet_to_a_line() {
    let ran = twice().run("sedge run --target hexagon --trace --stats twice.sir");
    ran.prints(42, "42\n").complains("<twice> {").complains(" r0=0x2a");
    let lines = ran.stderr.lines().filter(|line| line.starts_with("0x")).count();
    ran.complains(&format!("executed-packets: {lines}\n"));
}

#[test]
fn the_options_need_an_emulator() {
    let folder = Folder::with("twice.sir", TWICE);
    for option in ["--trace", "--gdb 0", "--grant .", "--budget 5", "--quantum 1", "--memory 1M"] {
        let ran = folder.run(&format!("sedge run --target interpreter {option} twice.sir"));
        ran.prints(125, "").complains("emulated target");
    }
}
