//! `sedge fuzz` and `sedge reduce`. The SPU's native floats are not IEEE's, so they stand in for a fault.

use crate::Folder;

#[test]
fn every_target_agrees_on_some_programs() {
    let ran = Folder::with("unused", "").run("sedge fuzz --seeds 190-229");
    assert!(ran.status == Some(0) && ran.stdout.starts_with("seeds 190-229: "), "{ran:#?}");
    let agreed: u32 = ran.stdout.split(' ').nth(2).unwrap().parse().unwrap();
    assert!(agreed >= 38, "{ran:#?}");
}

#[test]
fn a_seed_gives_the_same_program_in_any_run() {
    let folder = Folder::with("unused", "");
    let print = |seeds| folder.run(&format!("sedge fuzz --print --seeds {seeds}")).stdout;
    assert_eq!(print("7-9"), print("7") + &print("8-9"));
    assert_ne!(print("8").replace("seed8", "seed9"), print("9"));
}

#[test]
fn a_failure_is_saved_as_a_small_file_test_that_fails() {
    let folder = Folder::with("unused", "");
    let ran = folder.run("sedge fuzz --target spu --floats native --seeds 1-199 --failures 1 --threads 1");
    let name = ran.stdout.split_once("saved as ./").unwrap().1.lines().next().unwrap();
    assert_eq!(ran.status, Some(1));
    let saved = folder.read(name);
    assert!(saved.lines().count() < 20, "{saved}");
    assert!(folder.run(&format!("sedge test {name}")).stdout.contains(".sir:4: differs"));
    folder.write(name, saved.replace("; floats: native\n", ""));
    folder.run(&format!("sedge test {name}")).prints(0, "2 passed, 0 failed\n");
}

#[test]
fn a_reduced_program_keeps_only_what_differs() {
    let program = r#"
declare i32 @printf(ptr, ...)
@format = constant [4 x i8] c"%d\0A\00"
@total = global float 1.0

define float @more(float %x) {
  %more = fadd float %x, 0x3E78000000000000
  ret float %more
}

define i32 @main(i32 %count, ptr %arguments) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  call i32 (ptr, ...) @printf(ptr @format, i32 %i)
  %old = load float, ptr @total
  %new = call float @more(float %old)
  store float %new, ptr @total
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, 4
  br i1 %again, label %loop, label %done
done:
  ret i32 0
}"#;
    let folder = Folder::with("a.ll", program);
    folder.run("sedge reduce a.ll").prints(1, "").complains("nothing to reduce");
    folder.run("sedge reduce --target spu --floats native a.ll -o small.sir").prints(0, "");
    let small = folder.read("small.sir");
    assert!(small.contains("fadd") && !small.contains("printf") && !small.contains("branch"), "{small}");
    assert_eq!(folder.run("sedge test small.sir").status, Some(1));
}

#[test]
fn a_file_that_cannot_be_compared_is_not_called_sound() {
    let folder = Folder::with("a.sir", "import func @absent()\nfunc @f() {\n call @absent()\n ret\n}");
    folder.run("sedge reduce a.sir").prints(125, "").complains("absent");
}

#[test]
fn bad_usage_is_named() {
    let folder = Folder::with("a.sir", "nonsense");
    for (command, complaint) in [
        ("fuzz --seeds 5-4", "two rising ones"),
        ("fuzz --minutes 0", "above zero"),
        ("fuzz --target interpreter", "no compiled code for interpreter"),
        ("fuzz -o absent", "absent is not a folder"),
        ("reduce a.sir", "a.sir:1:1: error"),
        ("reduce absent.sir", "cannot read absent.sir"),
    ] {
        folder.run(&format!("sedge {command}")).prints(125, "").complains(complaint);
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn translation_agrees_with_each_interpreter_on_some_guests() {
    let folder = Folder::with("unused", "");
    for target in ["hexagon", "xcore", "spu", "ptx"] {
        let ran = folder.run(&format!("sedge fuzz --guests --target {target} --seeds 1-100"));
        assert!(ran.status == Some(0) && ran.stdout.starts_with("seeds 1-100: "), "{ran:#?}");
        let agreed: u32 = ran.stdout.split(' ').nth(2).unwrap().parse().unwrap();
        assert!(agreed >= 70, "{ran:#?}");
        assert!(
            folder
                .run(&format!("sedge fuzz --guests --target {target} --seeds 5 --print"))
                .stdout
                .lines()
                .count()
                > 3
        );
    }
    folder
        .run("sedge fuzz --guests --target interpreter")
        .prints(125, "")
        .complains("needs an emulated target");
}
