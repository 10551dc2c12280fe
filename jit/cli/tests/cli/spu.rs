//! What the command adds for the SPU.

use std::fs;

use crate::{Folder, Ran};

fn run_assembly(main: &str) -> Ran {
    Folder::with("a.s", format!(".globl main\nmain: {main}")).run("sedge run --target spu a.s")
}

#[test]
fn a_program_that_cannot_go_on_says_why_and_where() {
    for (main, complaint) in [
        ("rdch $3,$ch29", "the program waits for ever on SPU_RdInMbox at 0x00000080 <main> rdch"),
        ("stop 0x12; lnop", "the program stopped with the code 0x12 at 0x00000084 <main+0x4>"),
        ("ai $sp,$sp,-32; br main", "the stack would run into the code and data (a stack overflow) at"),
        ("bra 0x3f100", "there is no function at 0x0003f100"),
        ("il $3,0; bisl $lr,$3", "at 0x00000000 stop"),
    ] {
        run_assembly(main).prints(134, "").complains(complaint);
    }
}

#[test]
fn code_runs_off_the_end_of_the_store_into_its_start() {
    let main = "
        lqr $4,last; stqa $4,-16; lqr $4,first; stqa $4,0; sync; bra -16
        .balign 16
        last: il $3,40; nop; nop; ai $3,$3,1
        first: ai $3,$3,1; bi $lr";
    run_assembly(main).prints(42, "");
}

#[test]
fn a_program_that_does_not_fit_is_refused_with_its_sizes() {
    let folder = Folder::with("a.sir", "data @large = [zeros 300000]\nfunc @main() {\n ret\n}");
    for command in ["run", "compile --emit exe -o a"] {
        let ran = folder.run(&format!("sedge {command} --target spu a.sir"));
        ran.prints(125, "").complains(" bytes of code and 300").complains("the local store, which has 257");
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
