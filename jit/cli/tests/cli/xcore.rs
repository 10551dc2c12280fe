//! What the command adds for XCore: the size of memory, the quantum, and LLVM's assembly.

use crate::Folder;

/// Exits with 1 if it can have 100,000 bytes.
const HUNGRY: &str = "
import func @malloc(ptr) -> ptr
func @main() -> i32 {
    %memory = call @malloc(100000)
    %has_it = icmp ne ptr %memory, null
    %status = zext i1 %has_it to i32
    ret %status
}";

#[test]
fn memory_has_the_size_that_is_asked_for() {
    let folder = Folder::with("a.sir", HUNGRY);
    for (size, status) in [("64K", 0), ("1M", 1)] {
        folder.run(&format!("sedge run --target xcore --memory {size} a.sir")).prints(status, "");
        folder
            .run(&format!("sedge compile --target xcore --memory {size} --emit exe a.sir -o a"))
            .prints(0, "");
        folder.run(&format!("sedge run --memory {size} a")).prints(status, "");
    }
    for (arguments, complaint) in [
        ("run --memory 65536 a", "do not fit the memory, which is 65536 bytes"),
        (
            "compile --target xcore --memory 100 --emit exe a.sir -o b",
            "do not fit the memory, which is 100 bytes",
        ),
        ("run --target xcore --memory 0 a.sir", "no more than 0 bytes"),
        ("run --memory 1G a", "expected a number of bytes"),
    ] {
        folder.run(&format!("sedge {arguments}")).prints(125, "").complains(complaint);
    }
}

#[test]
fn an_executables_stack_overflow_is_an_exception() {
    let folder = Folder::with("a.s", ".globl main\nmain: entsp 100\n bl main");
    folder.run("sedge compile --target xcore --emit exe a.s -o a").prints(0, "");
    folder
        .run("sedge run a")
        .prints(134, "")
        .complains("exception 5 (load/store)")
        .complains("<main> entsp 100");
}

/// The second thread sets a word, which the first reads after 40 instructions of its own.
#[test]
fn the_quantum_decides_a_race() {
    let text = "
        .globl main
        main:   getr r0, 3; getst r1, res[r0]
                ldap r11, other; init t[r1]:pc, r11
                ldaw r11, dp[0]; init t[r1]:dp, r11
                msync res[r0]
                ldc r2, 20
        1:      sub r2, r2, 1; bt r2, 1b
                ldw r0, dp[word]; retsp 0
        other:  ldc r0, 9; stw r0, dp[word]; ssync
        .section .dp.data
        word:   .long 3";
    let folder = Folder::with("a.s", text);
    folder.run("sedge run --target xcore a.s").prints(3, "");
    folder.run("sedge run --target xcore --quantum 10 a.s").prints(9, "");
}

#[test]
fn an_xe_file_is_known_by_its_contents() {
    let ran = Folder::with("firmware", b"XMOS\x02\0\0\0\x02").run("sedge run firmware");
    ran.prints(125, "").complains("firmware: in the sector at 0x8: the file ends after 0x9 bytes");
}

#[test]
#[ignore = "needs clang-19"]
fn llvms_assembly_finds_its_library() {
    let text = r#"
int fprintf(void *, const char *, ...);
extern void *stdout;
_Atomic int count = 4;
int printf(const char *, ...), sprintf(char *, const char *, ...);
int main(int argc, char **argv) {
    char text[8];
    sprintf(text, "%d", count += argc);
    printf("%s ", text);
    fprintf(stdout, "%lld ", 9000000000LL / (argc + 6));
    fprintf(stdout, "%.2f\n", 1.5 * argc);
}
"#;
    let folder = Folder::with("a.c", text);
    folder.run("clang-19 --target=xcore -w -O2 -S a.c").prints(0, "");
    folder.run("sedge compile --target xcore --emit exe a.s -o a").prints(0, "");
    for arguments in ["--target xcore a.s", "a"] {
        folder.run(&format!("sedge run {arguments}")).prints(0, "5 1285714285 1.50\n");
    }
}
