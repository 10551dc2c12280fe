//! `sedge run`.

use sedge::Target;

use crate::{Folder, runnable_targets};

/// A program that prints a line, then runs these statements.
fn program(declarations: &str, statements: &str) -> Folder {
    let start = "import func @puts(ptr) -> i32\nlocal const @text = [\"before\\0\"]";
    let main = "func @main(%argc: i32, %argv: ptr) -> i32 {\n call @puts(@text)";
    Folder::with("a.sir", format!("{start}\n{declarations}\n{main}\n{statements}\n}}\n"))
}

#[test]
fn each_ending_has_its_status_and_keeps_the_output() {
    let endings = [
        ("ret 7", 7, ""),
        ("call @exit(9)\n ret 0", 9, ""),
        ("%zero = sub i32 %argc, 1\n %q = udiv i32 1, %zero\n ret %q", 134, "trap: division by zero"),
        ("call @forever()\n ret 0", 134, "stack overflow"),
    ];
    let declarations = "import func @exit(i32)\nfunc @forever() {\n call @forever()\n trap unreachable\n}";
    for target in runnable_targets() {
        for (statements, status, complaint) in endings {
            let ran = program(declarations, statements).run(&format!("sedge run --target {target} a.sir"));
            ran.prints(status, "before\n").complains(complaint);
        }
    }
}

#[test]
fn a_fault_or_an_abort_ends_as_a_trap_does() {
    for target in runnable_targets() {
        // Every address of the SPU is valid.
        let stray_store = (target != Target::Spu).then_some("store i8 0, 1, volatile\n ret 0");
        for statements in stray_store.into_iter().chain(["call @abort()\n ret 0"]) {
            let ran = program("import func @abort()", statements)
                .run(&format!("sedge run --target {target} a.sir"));
            assert_eq!(ran.complains("fault").status, Some(134));
        }
    }
}

#[test]
fn arguments_reach_main() {
    let folder = program(
        "",
        "%offset = mul i32 sizeof(ptr), 2\n %p = ptradd %argv, %offset\n %arg = load ptr %p\n call @puts(%arg)\n ret %argc",
    );
    for target in runnable_targets() {
        folder
            .run(&format!("sedge run --target {target} a.sir -- --first zwölf"))
            .prints(3, "before\nzwölf\n");
    }
}

#[test]
fn stats_go_to_standard_error() {
    let ran = program("", "ret 0").run("sedge run --stats --target interpreter a.sir");
    ran.prints(0, "before\n").complains("ir-instructions: 2\n").complains("executed-instructions: 2\n");
}

#[test]
fn our_own_errors_come_before_anything_runs() {
    let folder = program("import func @missing()", "call @missing()\n ret 0");
    folder.write("empty.sir", "");
    folder.write("a.txt", "text");
    folder.write("odd.sir", "func @main(%x: f64) {\n ret\n}");
    folder.write("binary.ll", b"; \xff");
    for (arguments, complaint) in [
        ("a.sir", "a.sir:3:13: error: unknown symbol @missing\nimport func @missing()\n            ^^^^^^^^"),
        ("--target interpreter a.sir", "a.sir:3:13: error: unknown symbol @missing"),
        ("empty.sir", "does not define @main"),
        ("odd.sir", "odd.sir:1:6: error: @main must take"),
        ("binary.ll", "binary.ll:1:3: error: the file is not UTF-8"),
        ("absent.ll", "cannot read absent.ll"),
        ("a.txt", "a.txt: at its start: this is not an ELF file"),
        ("--target vax a.sir", "there is no target `vax`"),
        ("--threads 0 a.sir", "--threads"),
    ] {
        folder.run(&format!("sedge run {arguments}")).prints(125, "").complains(complaint);
    }
}

#[test]
fn a_host_target_does_not_run_on_another_host() {
    for target in [Target::X86_64, Target::AArch64].into_iter().filter(|&target| target != Target::HOST) {
        let ran = program("", "ret 0").run(&format!("sedge run --target {target} a.sir"));
        ran.prints(125, "")
            .complains(&format!("this machine cannot run code for {target}, which has no emulator"));
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn exit_handlers_run_before_destructors() {
    let say = |name| {
        format!(
            "local const @{name}.text = [\"{name}\\0\"]\nfunc @{name}() {{\n call @puts(@{name}.text)\n ret\n}}\n"
        )
    };
    let hooks = ["start", "handler", "stop"].map(say).concat();
    let declarations =
        format!("import func @atexit(ptr) -> i32\n{hooks}constructor @start\ndestructor @stop");
    let folder = program(&declarations, "call @atexit(@handler)\n ret 3");
    folder.run("sedge run a.sir").prints(3, "start\nbefore\nhandler\nstop\n");
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn a_trap_in_a_callback_from_c_ends_the_program() {
    let declarations =
        "import func @qsort(ptr, i64, i64, ptr)\nfunc @compare(%a: ptr, %b: ptr) -> i32 {\n trap 4\n}";
    let folder = program(declarations, "call @qsort(%argv, 2, 8, @compare)\n ret 0");
    folder.run("sedge run a.sir").prints(134, "before\n").complains("trap: user code 4");

    // Here a trap that skipped the frames of `qsort` would come back to the test, and pass it.
    let sort = "func @sort() {\n $items = slot 2 x i64\n call @qsort($items, 2, 8, @compare)\n ret\n}";
    folder.write("b.sir", format!("{declarations}\n{sort}\n; run: @sort() traps user 4\n"));
    let tested = folder.run(&format!("sedge test --target {} b.sir", Target::HOST));
    assert!(tested.status == Some(1) && tested.stdout.contains("(SIGABRT)"), "{tested:?}");
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn a_program_may_run_on_another_stack() {
    // On Linux, 10 is `SIGUSR1`, and the flag is `SA_ONSTACK`, at offset 136 of a `sigaction`.
    let declarations = "
import func @sigaltstack(ptr, ptr) -> i32
import func @sigaction(i32, ptr, ptr) -> i32
import func @raise(i32) -> i32
local data @stack align 16 = [zeros 200000]
local const @bounds = [ptr @stack, i64 0, 200000]
local const @action = [ptr @small_frame, zeros 128, i64 0x08000000, ptr null]

func @small_frame(%signal: i32) {
    call @large_frame(%signal)
    call @puts(@text)
    ret
}
func @large_frame(%bytes: i32) {
    $large = slot 20000 x i8
    store i8 0, $large, volatile
    call @growing_frame(%bytes)
    ret
}
func @growing_frame(%bytes: i32) {
    %memory = alloca i32 %bytes
    store i8 0, %memory, volatile
    ret
}";
    let statements =
        "call @sigaltstack(@bounds, null)\n call @sigaction(10, @action, null)\n call @raise(10)\n ret 0";
    program(declarations, statements).run("sedge run a.sir").prints(0, "before\nbefore\n");
}
