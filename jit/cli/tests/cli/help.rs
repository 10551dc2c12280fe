//! `--help`, and the completions for shells.

use std::fs;
use std::process::Command;

use sedge::Target;

use crate::Folder;

const MAIN_IN_SIR: &str = "func @main() -> i32 {\n ret 0\n}\n; run: @main() == 0";
const MAIN_IN_LLVM: &str = "define i32 @main() {\n ret i32 0\n}";
/// The SPU's own instruction rounds this towards zero.
const THIRD: &str = "func @third(%x: f32) -> f32 {\n %y = fmul f32 %x, 0.33333334\n ret %y\n}";

/// It has each file that an example names.
fn folder() -> Folder {
    let folder = Folder::with("hello.sir", MAIN_IN_SIR);
    folder.write("hello.ll", MAIN_IN_LLVM);
    folder.write("load.sir", MAIN_IN_SIR);
    folder.write("lua.ll", MAIN_IN_LLVM.replace("main", "luaV_execute"));
    folder.write("third.sir", THIRD);
    folder.write("reverse.ptx", crate::manual::read("jit/examples/reverse.ptx"));
    folder.write("word", "stressed");
    fs::create_dir(folder.0.path().join("tests")).unwrap();
    folder.write("tests/loops.sir", MAIN_IN_SIR);
    folder
}

/// The lines under a heading of some help.
fn section(help: &str, heading: &str) -> Vec<String> {
    let lines = help.lines().skip_while(|&line| line != heading).skip(1);
    lines.map_while(|line| Some(line.strip_prefix("  ")?.to_owned())).collect()
}

fn commands(folder: &Folder) -> Vec<String> {
    let lines = section(&folder.run("sedge --help").stdout, "Commands:");
    let names = lines.iter().map(|line| line.split(' ').next().unwrap().to_owned());
    let names: Vec<_> = names.filter(|name| name != "help").collect();
    assert!(names.contains(&"run".to_owned()), "{names:?}");
    names
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn each_command_has_examples_that_work() {
    let folder = folder();
    let commands = commands(&folder).into_iter().map(|name| format!("sedge {name}"));
    for command in commands.chain(["sedge".to_owned()]) {
        let examples = section(&folder.run(&format!("{command} --help")).stdout, "Examples:");
        assert!(!examples.is_empty(), "{command} has no examples");
        for example in examples {
            let ran = folder.run(example.split(" > ").next().unwrap());
            assert!(example.starts_with(&command) && ran.status == Some(0), "{example}: {ran:#?}");
        }
    }
}

#[test]
fn each_shell_is_told_of_each_command() {
    let folder = folder();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = folder.run(&format!("sedge completions {shell}")).stdout;
        assert!(commands(&folder).iter().all(|command| script.contains(command)), "{script}");
    }
    folder.run("sedge completions csh").prints(125, "").complains("bash");
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_commands_options_and_names() {
    let folder = folder();
    folder.write("sedge.bash", folder.run("sedge completions bash").stdout);
    let complete = |line: &str| {
        let script = format!(
            r#". ./sedge.bash; COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _sedge sedge "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[*]}}""#
        );
        folder.run_command(Command::new("bash").args(["-c", &script]))
    };
    complete("sedge la").prints(0, "launch\n");
    complete("sedge run --tar").prints(0, "--target\n");
    complete("sedge run --cpu x").prints(0, "x86-64-v2 x86-64-v3\n");
    complete("sedge compile --emit a").prints(0, "asm\n");
    complete("sedge reduce --floats n").prints(0, "native\n");
    let targets: Vec<_> = Target::ALL.iter().map(Target::to_string).collect();
    for command in ["run", "compile", "repl", "test", "fuzz", "reduce"] {
        complete(&format!("sedge {command} --target ''")).prints(0, &(targets.join(" ") + "\n"));
    }
}
