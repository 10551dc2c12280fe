//! Real gdb and real perf, on the example of `docs/embedding.md`.

#[expect(dead_code, reason = "its `main` is not called")]
#[path = "../../examples/collatz.rs"]
mod collatz;

use std::env;
use std::fs;
use std::process::Command;

use sedge::Options;

use crate::engine;

const PAGE: &str = include_str!("../../../docs/embedding.md");
const WANTS_PERF: &str = "SEDGE_TEST_WANTS_PERF";

/// What the tools run. The test of perf removes the file that it leaves.
#[test]
fn the_example_runs() {
    println!("process {}", std::process::id());
    collatz::run(Options::default().gdb(true).perf(env::var_os(WANTS_PERF).is_some())).unwrap();
}

fn on_the_example(tool: &mut Command) -> String {
    output(tool.arg(env::current_exe().unwrap()).args([
        "--exact",
        "outside::the_example_runs",
        "--nocapture",
    ]))
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{text}");
    text
}

/// Whether some line has all the parts of a pattern that lie between its gaps.
fn shows(text: &str, pattern: &str) -> bool {
    text.lines().any(|line| pattern.split("...").all(|part| line.contains(part.trim())))
}

fn session(start: &str) -> impl Iterator<Item = &'static str> {
    PAGE.split_once(start).unwrap().1.split_once("```").unwrap().0.lines().skip(1)
}

#[test]
#[ignore = "needs gdb"]
fn gdb_does_what_the_manual_shows() {
    let (commands, shown): (Vec<_>, Vec<_>) = session("$ gdb").partition(|line| line.starts_with("(gdb) "));
    let mut gdb = Command::new("gdb");
    gdb.args(["-batch", "-nx", "-iex", "set debuginfod enabled off"]);
    for command in commands {
        gdb.args(["-ex", command.trim_start_matches("(gdb) ")]);
    }
    let text = on_the_example(gdb.args(["-ex", "bt", "-ex", "delete", "-ex", "continue", "--args"]));
    for pattern in shown.into_iter().chain(["# ... collatz::run", "131434424 steps", "exited normally"]) {
        assert!(shows(&text, pattern), "no `{pattern}` in\n{text}");
    }
}

#[test]
#[ignore = "needs perf"]
fn perf_does_what_the_manual_shows() {
    let folder = tempfile::tempdir().unwrap();
    let perf = || {
        let mut perf = Command::new("perf");
        perf.current_dir(folder.path()).env(WANTS_PERF, "1");
        perf
    };
    let recorded =
        on_the_example(perf().args(["record", "-o", "perf.data", "--no-buildid-cache", "-e", "cpu-clock:u"]));
    let report = output(perf().args(["report", "-i", "perf.data", "--stdio", "--sort", "symbol"]));
    let process = recorded.split_once("process ").unwrap().1.lines().next().unwrap();
    fs::remove_file(format!("/tmp/perf-{process}.map")).unwrap();
    for pattern in session("$ perf report") {
        assert!(shows(&report, pattern), "no `{pattern}` in\n{report}");
    }
}

#[test]
fn any_name_stays_one_name() {
    let engine = engine(Options::default().unwind_tables(true).gdb(true).perf(true));
    for name in ["two\n0 1 lines", "tab\t", "", "größe x"] {
        let func = engine.declare::<fn()>(name);
        let b = func.builder();
        b.source_file("nul\0");
        b.position(u32::MAX);
        b.ret(());
        b.define().unwrap();
    }
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let map = fs::read_to_string(&path).unwrap();
    fs::remove_file(path).unwrap();
    let names: Vec<_> = map.lines().map(|line| line.splitn(3, ' ').nth(2).unwrap()).collect();
    assert_eq!(names, [r"two\n0 1 lines", r"tab\t", "<unnamed>", "größe x"]);
}
