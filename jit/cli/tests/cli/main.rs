//! Runs the `sedge` command as a user does.

mod aarch64;
mod binutils;
mod compile;
mod cuda;
mod emulators;
mod explore;
mod faults;
mod file_tests;
mod fuzz;
mod help;
mod launch;
mod manual;
mod outputs;
mod repl;
mod run;
mod rustc;
mod saving;
mod spu;
mod verify;
mod xcore;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

/// When the tests are built for another kind of machine, its emulator and its C compiler.
const RUNNER: Option<&str> = option_env!("SEDGE_TEST_RUNNER");
const CC: Option<&str> = option_env!("SEDGE_TEST_CC");
const SEDGE: &str = env!("CARGO_BIN_EXE_sedge");

/// For a program that was built for the same machine as the tests.
fn command_for(program: &str) -> Command {
    let mut command = Command::new(RUNNER.unwrap_or(program));
    command.args(RUNNER.and(Some(program)));
    command
}

/// A scratch folder in which commands run.
struct Folder(TempDir);

#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(name: &str, contents: impl AsRef<[u8]>) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write(name, contents);
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn read_bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// The line's words are parted by spaces.
    fn run(&self, line: &str) -> Ran {
        let mut words = line.split(' ');
        let mut command = match words.next().unwrap() {
            "sedge" => command_for(SEDGE),
            "cc" => Command::new(CC.unwrap_or("cc")),
            built if built.starts_with("./") => command_for(self.0.path().join(built).to_str().unwrap()),
            tool => Command::new(tool),
        };
        self.run_command(command.args(words))
    }

    fn run_command(&self, command: &mut Command) -> Ran {
        let output = command.current_dir(&self.0).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran { status: output.status.code(), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    fn prints(&self, status: i32, stdout: &str) -> &Ran {
        assert_eq!((self.status, self.stdout.as_str()), (Some(status), stdout), "{}", self.stderr);
        self
    }

    #[track_caller]
    fn complains(&self, text: &str) -> &Ran {
        assert!(self.stderr.contains(text), "expected `{text}` in {self:#?}");
        self
    }
}

/// What is printed here in place of a text from an x86-64 host, which may have a verdict for that target.
fn on_this_host(text: &str) -> String {
    let line_here = |line: &str| match sedge::Target::HOST {
        _ if !line.starts_with("x86_64: ") => line.to_owned(),
        sedge::Target::Interpreter => String::new(),
        host => line.replace("x86_64", &host.to_string()),
    };
    text.split_inclusive('\n').map(line_here).collect()
}

fn emulated_processors() -> impl Iterator<Item = sedge::Target> {
    runnable_targets().filter(|&target| target.is_emulated() && target != sedge::Target::Ptx)
}

fn runnable_targets() -> impl Iterator<Item = sedge::Target> {
    sedge::Target::ALL.iter().copied().filter(|target| target.can_run())
}
