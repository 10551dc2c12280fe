//! Each text format, as editors and compilers really save it.

use crate::Folder;

const SOURCE: &str = r#"
int printf(const char *, ...);
struct größe { int a; long long b; } zähler = {1, 2};
static int 加(int x) { return x * 3 + zähler.a; }
int main(void) {
    int sum = 0;
    for (volatile int i = 0; i < 5; i++) sum += 加(i);
    printf("é %d\n", sum);
    return 0;
}"#;

const SIR: &str = r#"; Größe
import func @printf(ptr, ...) -> i32
local const @"a format" = ["é %d\n\0"]
data @zähler = [i32 35]
func @main() -> i32 {
    %größe = load i32 @zähler
    call @printf(@"a format", i32 %größe)
    ret 0
}
"#;

const LLVM: &str = r#"; Größe
declare i32 @printf(ptr, ...)
@"a format" = private constant [7 x i8] c"\C3\A9 %d\0A\00"
@"zähler" = global i32 35
define i32 @main() {
    %"gr\C3\B6\C3\9Fe" = load i32, ptr @"z\C3\A4hler"
    call i32 (ptr, ...) @printf(ptr @"a format", i32 %"größe")
    ret i32 0
}
"#;

const PRINTED: &str = "é 35\n";

fn assert_runs_however_saved(target: &str, extension: &str, text: &str) {
    let forms = [
        text.to_owned(),
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.replace("\n    ", "\n\t").replace(", ", ",\t"),
        text.replace('\n', " \t\n\n"),
        text.trim_end().to_owned(),
    ];
    for form in forms {
        let name = format!("größe.{extension}");
        Folder::with(&name, form).run(&format!("sedge run --target {target} {name}")).prints(0, PRINTED);
    }
}

#[test]
fn ir_runs_however_it_is_saved() {
    assert_runs_however_saved("hexagon", "sir", SIR);
    assert_runs_however_saved("hexagon", "ll", LLVM);
}

#[test]
fn a_directive_spells_a_name_as_its_file_does() {
    let llvm =
        "; expect hexagon: #7\ndefine i32 @\"gr\\C3\\B6\"() {\n ret i32 7\n}\n; run: @\"gr\\C3\\B6\"() == 7";
    let sir = "func @\"a\\\"b\"() -> i32 {\n ret 7\n}\n; run: @\"a\\\"b\"() == 7";
    for (name, text) in [("a.ll", llvm), ("a.sir", sir)] {
        let tested = Folder::with(name, text).run(&format!("sedge test --target hexagon {name}"));
        assert!(tested.stdout.ends_with(" passed, 0 failed\n"), "{tested:?}");
    }
}

#[test]
fn assembly_runs_however_it_is_saved() {
    for (target, extension) in [("hexagon", "s"), ("xcore", "s"), ("spu", "s"), ("ptx", "ptx")] {
        let written =
            Folder::with("a.sir", SIR).run(&format!("sedge compile --target {target} --emit asm a.sir"));
        assert_runs_however_saved(target, extension, &written.stdout);
    }
}

#[test]
#[ignore = "needs clang-19"]
fn debug_information_changes_nothing() {
    let folder = Folder::with("a.c", SOURCE);
    for (target, flags, file) in [
        ("spu", "--target=powerpc-unknown-elf -S -emit-llvm", "a.ll"),
        ("ptx", "--target=nvptx64 -march=sm_70 -S -emit-llvm", "a.ll"),
        ("xcore", "--target=xcore -S", "a.s"),
        ("hexagon", "--target=hexagon-unknown-elf -mcpu=hexagonv67 -G0 -fno-pic -S", "a.s"),
        ("hexagon", "--target=hexagon-unknown-elf -mcpu=hexagonv67 -G0 -fno-pic -c", "a.o"),
    ] {
        for level in ["-O0 -g", "-O2 -g3 -gdwarf-4"] {
            folder.run(&format!("clang-19 -ffreestanding {flags} {level} a.c -o {file}")).prints(0, "");
            folder.run(&format!("sedge run --target {target} {file}")).prints(0, PRINTED);
        }
    }
}
