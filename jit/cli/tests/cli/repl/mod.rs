//! `sedge repl`, with its input from a pipe.

mod terminal;

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use sedge::Target;

use crate::manual::blocks;
use crate::{Folder, runnable_targets};

const PROMPT: &str = "sedge> ";
const DOUBLE: &str = "func @double(%x: i32) -> i32 {\n    %y = add i32 %x, %x\n    ret %y\n}\n";

impl Folder {
    fn repl(&self, target: Target) -> Command {
        let mut command = crate::command_for(crate::SEDGE);
        command.args(["repl", "--target", &target.to_string()]).current_dir(&self.0);
        command.env("HOME", self.0.path()).env_remove("XDG_STATE_HOME");
        command
    }

    /// The exit status, and both streams as they interleave.
    fn pipe_to_repl(&self, target: Target, input: impl AsRef<[u8]>) -> (Option<i32>, String) {
        let (mut reader, writer) = io::pipe().unwrap();
        let started = self
            .repl(target)
            .stdin(Stdio::piped())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn();
        let (mut child, mut output) = (started.unwrap(), String::new());
        child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
        reader.read_to_string(&mut output).unwrap();
        (child.wait().unwrap().code(), output)
    }
}

#[track_caller]
fn output_of(target: Target, input: impl AsRef<[u8]>) -> String {
    let (status, output) = Folder::with("double.sir", DOUBLE).pipe_to_repl(target, input);
    assert_eq!(status, Some(0), "{target}: {output}");
    output
}

#[track_caller]
fn assert_in_order(output: &str, parts: &[&str]) {
    parts.iter().fold(output, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("expected `{part}` in its place in:\n{output}")).1
    });
}

#[test]
fn the_manuals_session_goes_as_shown() {
    let transcript = blocks(&crate::manual::read("docs/cli.md"), "```repl\n").concat();
    let (mut typed, mut shown) = (String::new(), String::new());
    for step in transcript.split(PROMPT).skip(1) {
        let (entry, answer) = step.split_at(if step.starts_with("func") {
            step.find("\n}\n").unwrap() + "\n}\n".len()
        } else {
            step.find('\n').unwrap() + 1
        });
        typed += entry;
        shown += answer;
    }
    assert_eq!(output_of(Target::HOST, typed), shown);
}

#[test]
fn every_target_defines_calls_and_survives() {
    let input = ":load double.sir
data @pair = [i16 1, -2]
import func @later(i32) -> i32
import func @sqrt(f64) -> f64
func @twice_later(%x: i32) -> i32 {
    %y = call @later(%x)
    %z = call @double(%y)
    store i16 7, @pair
    ret %z
}
@twice_later(1)
func @later(%x: i32) -> i32 {
    %y = udiv i32 60, %x
    ret %y
}
@twice_later(0)
:time @twice_later(3)
@pair
@sqrt(2.25)
func @later(%x: i32) -> i32 {
    $room = slot 4096 x i32
    store i32 %x, $room, volatile
    %y = call @twice_later(%x)
    ret %y
}
@later(1)
@double(21)";
    let parts = [
        "defined func @double(i32) -> i32\n",
        "@later was called before it was defined\n",
        "\ntrap: division by zero at position 2",
        "\n40\ntime: ",
        "\n[i16 7, -2]\n1.5\nredefined func @later",
        "\ntrap: stack overflow",
        "\n42\n",
    ];
    runnable_targets().for_each(|target| assert_in_order(&output_of(target, input), &parts));
}

#[test]
fn each_stage_shows_one_definition() {
    let file = format!(
        "{DOUBLE}local const @step = [i32 9]\nfunc @stepped() -> i32 {{\n %x = load i32 @step\n %y = call @double(%x)\n ret %y\n}}"
    );
    let folder = Folder::with("two words.sir", file);
    let shown =
        |command: &str| folder.pipe_to_repl(Target::XCore, format!(":load two words.sir\n{command}")).1;
    let ir = shown(":ir");
    assert_in_order(
        &ir,
        &["func @stepped() -> i32 {", "@step, align 4 !7", "local const @step", "import func @double"],
    );
    assert!(!ir.contains("add i32"), "{ir}");
    let assembly = shown(":asm @double");
    assert!(assembly.contains("add r0, r0, r0") && !assembly.contains("stepped:"), "{assembly}");
    let dag = shown(":dag @double");
    assert!(dag.contains("add") && !dag.contains("load"), "{dag}");
}

#[test]
fn each_mistake_is_explained_and_the_session_goes_on() {
    let mistakes: [(&[u8], &str); 14] = [
        (b":ir @absent", "error: @absent has no definition here"),
        (b":frob", "error: there is no command `:frob`"),
        (b":time", "error: expected `:time CALL`"),
        (b":quit now", "error: expected `:quit`"),
        (b":load absent.sir", "error: cannot read absent.sir"),
        (b"@absent(1)", "error: @absent is neither defined nor imported"),
        (b"@double()", "error: `call` passes too few values"),
        (b"@double(1.5)", "error: "),
        (b"@double(1", "error: this `(` is never closed"),
        (b"data @d = [i8 1]\n@d(1)\ni32 @d", "@d is data, not a function\nerror: @d has 1 bytes"),
        (b"hello", "<input>:1:1: error: expected `func`"),
        (b"func @double(%x: i32) -> i32 {\n ret (%x\n}", "<input>:2:6: error: "),
        (b"data @e = [\"\xff\"]", "error: the input is not UTF-8 text"),
        (b"import func @double()", "@double is not declared as the scope has it"),
    ];
    let steps = mistakes.iter().map(|(entry, _)| [entry, &b"\n@double(4)\n"[..]].concat());
    let input = [DOUBLE.into(), steps.flatten().collect(), b"func @cut() {".to_vec()].concat();
    let parts: Vec<_> =
        mistakes.iter().flat_map(|&(_, part)| [part, "\n8\n"]).chain(["expected `}`"]).collect();
    assert_in_order(&output_of(Target::HOST, input), &parts);
}

#[test]
fn the_form_of_the_text_does_not_matter() {
    let clean = "local data @\"a (b\" = [\n    \"{;\", ; [\n]\n\n@\"a (b\" ; {\nfunc @é() -> i8 {\n    ret 3\n}\n@é()\n";
    let expected = "defined data @\"a (b\" of 2 bytes\n[\"{;\"]\ndefined func @é() -> i8\n3\n";
    let variants = [clean.replace('\n', "\r\n"), clean.replace("    ", "\t"), format!("\u{feff}{clean}")];
    for input in variants.iter().map(String::as_str).chain([clean, clean.trim_end()]) {
        assert_eq!(output_of(Target::HOST, input), expected);
    }
}

#[test]
fn a_script_ends_at_quit_and_leaves_no_history() {
    let folder = Folder::with("double.sir", DOUBLE);
    assert_eq!(folder.pipe_to_repl(Target::HOST, ":quit\n:help\n"), (Some(0), String::new()));
    assert_in_order(&folder.pipe_to_repl(Target::HOST, ":help").1, &["@NAME(ARGS)", ":time CALL", ":quit"]);
    assert!(!folder.0.path().join(".local").exists());
}

#[test]
fn a_wild_pointer_ends_only_a_native_session() {
    let input = "func @peek(%p: ptr) -> i8 {\n %x = load i8 %p\n ret %x\n}\n@peek(8)\n:list\n";
    assert_in_order(&output_of(Target::Interpreter, input), &["trap: fault", "\nfunc @peek"]);
    if Target::HOST != Target::Interpreter {
        let (status, output) = Folder::with("unused", "").pipe_to_repl(Target::HOST, input);
        assert!(status == Some(134) && output.ends_with("sedge: fault: invalid memory access\n"), "{output}");
    }
}
