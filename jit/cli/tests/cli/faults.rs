//! A full disk, a closed pipe, too little memory, and input past the limits.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::compile::PROGRAM;
use crate::{Folder, RUNNER, Ran, SEDGE, command_for};

/// In KiB, as `ulimit -v` takes it.
const GIGABYTE: u32 = 1_000_000_000 / 1024;

impl Folder {
    /// In the script, `$0` is the command.
    fn shell(&self, script: &str) -> Ran {
        let sedge = format!("{} {SEDGE}", RUNNER.unwrap_or_default());
        self.run_command(Command::new("sh").args(["-c", script, &sedge]))
    }

    fn names(&self) -> Vec<String> {
        let entries =
            fs::read_dir(&self.0).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = entries.collect();
        names.sort();
        names
    }
}

#[test]
#[cfg_attr(under_qemu, ignore = "the limit would apply to QEMU too")]
fn a_write_that_fails_half_way_leaves_the_old_file_and_no_other() {
    let folder = Folder::with("a.sir", PROGRAM);
    folder.write("old", "old");
    let ran = folder.shell("ulimit -f 1; exec $0 compile --target hexagon --emit exe a.sir -o old");
    ran.prints(125, "").complains("cannot write old: File too large");
    assert_eq!((folder.read("old"), folder.names()), ("old".into(), vec!["a.sir".into(), "old".into()]));
}

#[test]
fn output_goes_through_a_link_whether_or_not_its_file_exists() {
    let folder = Folder::with("a.sir", PROGRAM);
    let link = folder.0.path().join("link");
    symlink("file", &link).unwrap();
    for (format, word) in [("ir", "func"), ("asm", ".text")] {
        folder.shell(&format!("exec $0 compile --emit {format} a.sir -o link")).prints(0, "");
        assert!(link.is_symlink() && folder.read("file").contains(word));
    }
}

#[test]
fn a_full_disk_is_an_error_of_every_command() {
    let folder = Folder::with("a.sir", "func @f() {\n ret\n}\n; run: @f()");
    for command in [
        "compile --emit ir a.sir",
        "test a.sir",
        "verify a.sir",
        "fuzz --seeds 1",
        "fuzz --seeds 1 --print",
        "repl <a.sir",
    ] {
        let ran = folder.shell(&format!("exec $0 {command} >/dev/full"));
        ran.prints(125, "").complains("sedge: error: cannot write");
        assert!(!ran.stderr.contains("panicked"), "{ran:?}");
    }
    folder.shell("exec $0 run absent.sir 2>/dev/full").prints(125, "");
}

#[test]
#[cfg_attr(under_qemu, ignore = "the limit would apply to QEMU too")]
fn a_limit_on_the_size_of_files_stops_only_what_writes_them() {
    let folder = Folder::with("a.sir", "func @main() -> i32 {\n ret 7\n}\n; run: @main() == 7");
    folder.shell("ulimit -f 0; exec $0 run a.sir").prints(7, "");
    folder.shell("ulimit -f 8; exec $0 test a.sir").prints(125, "").complains("file too large");
    folder.shell("ulimit -f 8; exec $0 fuzz --seeds 1").prints(125, "").complains("file too large");
    folder.shell("ulimit -f 0; exec $0 compile --emit ir a.sir >out").prints(125, "").complains("too large");
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let folder = Folder::with("a.sir", PROGRAM);
    for command in
        ["compile --emit asm --target spu a.sir", "run --target xcore a.sir", "run a.sir", "verify a.sir"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut sedge = command_for(SEDGE);
        let output = sedge
            .args(command.split(' '))
            .current_dir(&folder.0)
            .stdout(Stdio::from(writer))
            .output()
            .unwrap();
        assert_eq!((output.status.signal(), &output.stderr[..]), (Some(libc::SIGPIPE), &[][..]), "{command}");
    }
}

#[test]
#[cfg_attr(under_qemu, ignore = "the limit would apply to QEMU too")]
fn running_out_of_memory_is_an_error() {
    let folder = Folder::with("a.sir", "const @large = [i8 1, zeros 1000000000]");
    folder.write("old", "old");
    let ran = folder.shell(&format!(
        "ulimit -v {}; exec $0 compile --target x86_64 --emit obj a.sir -o old",
        GIGABYTE / 2
    ));
    ran.prints(125, "").complains("sedge: error: out of memory");
    assert_eq!(folder.read("old"), "old");
}

#[test]
#[cfg_attr(under_qemu, ignore = "the limit would apply to QEMU too")]
fn input_past_a_limit_is_refused_within_a_gigabyte() {
    let function = |line: &str| format!("func @main() {{\n{line}\nret\n}}");
    let folder = Folder::with("long.sir", function(&"fence\n".repeat(2_000_000)));
    folder.write("lanes.sir", function("splat <1025 x i8> 0"));
    folder.write("bits.sir", function("splat <1024 x i128> 0"));
    folder.write("frame.sir", function("$slot = slot 1073741825 x i8"));
    folder.write("data.sir", function("") + "\ndata @large = [zeros 1073741825]");
    folder.write("guest.sir", function("store i8 0, @large") + "\ndata @large = [zeros 17000000]");
    folder.write("kernel.sir", "func @k() kernel {\n ret\n}");
    for name in ["huge.sir", "huge.ll", "huge.s", "huge.ptx"] {
        File::create(folder.0.path().join(name)).unwrap().set_len(1 << 32).unwrap();
    }
    symlink("/dev/zero", folder.0.path().join("endless.sir")).unwrap();
    for (command, complaint) in [
        ("run huge.sir", "longer than 256 MiB"),
        ("run huge.ll", "longer than 256 MiB"),
        ("run --target spu huge.s", "longer than 256 MiB"),
        ("run huge.ptx", "longer than 256 MiB"),
        ("run endless.sir", "longer than 256 MiB"),
        ("run long.sir", "long.sir:2000003:1: error: the function has more than 2000000 instructions"),
        ("run lanes.sir", "1024"),
        ("run bits.sir", "more than 65536 bits"),
        ("run frame.sir", "more than 1073741824 bytes of slots"),
        ("run data.sir", "past 1073741824 bytes of data"),
        ("run --target xcore guest.sir", "no room"),
        ("launch kernel.sir k --grid 1 --block 1025", "1024"),
        ("launch kernel.sir k --grid 1,65536 --block 1", "65535"),
    ] {
        folder
            .shell(&format!("ulimit -v {GIGABYTE}; exec $0 {command}"))
            .prints(125, "")
            .complains(complaint);
    }
}
