//! A program with a real C library.

use std::fs;

use crate::Folder;

#[test]
#[ignore = "needs Zig, from `pip install ziglang`"]
fn a_musl_program_has_its_console_memory_and_files() {
    let folder = Folder::with("musl.c", include_str!("../../programs/musl.c"));
    folder.run("python3 -m ziglang cc -target hexagon-linux-musl -mcpu=hexagonv67 -static -O2 musl.c -o musl.elf").prints(0, "");
    fs::create_dir(folder.0.path().join("root")).unwrap();

    let start = "thread-local 42, root 1.41421, sum 2097151\n";
    folder.run("sedge run musl.elf").prints(1, start).complains("draft: Permission denied");
    folder.run("sedge run --grant root musl.elf").prints(0, &format!("{start}last word, 11 bytes\n"));
    assert_eq!(folder.read("root/final"), "first word\n");
    folder.run("sedge run musl.elf -- abort").prints(134, "").complains("signal 6");
}
