//! Runs the `sedge` command as a user does.

mod compile;
mod file_tests;
mod producers;
mod run;

use std::fs;
use std::process::Command;

use tempfile::TempDir;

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

    /// The line's words are parted by spaces.
    fn run(&self, line: &str) -> Ran {
        let mut words = line.split(' ');
        let program =
            words.next().map(|name| if name == "sedge" { env!("CARGO_BIN_EXE_sedge") } else { name });
        let output = Command::new(program.unwrap()).args(words).current_dir(&self.0).output().unwrap();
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

fn runnable_targets() -> impl Iterator<Item = sedge::Target> {
    sedge::Target::ALL.iter().copied().filter(|target| target.can_run())
}

#[test]
fn the_manual_is_true() {
    let manual = include_str!("../../../../docs/cli.md");
    let blocks = |fence| manual.split(fence).skip(1).map(|rest: &str| rest.split_once("```").unwrap().0);
    let file = blocks("```sir\n").next().unwrap();
    assert_eq!(blocks("```console\n").count(), 3);
    for session in blocks("```console\n") {
        let folder = Folder::with("hello.sir", file);
        for (line, output) in session.split("$ ").skip(1).map(|step| step.split_once('\n').unwrap()) {
            folder.run(line).prints(0, output);
        }
    }
}
