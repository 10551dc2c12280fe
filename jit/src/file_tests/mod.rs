//! Runs `.sir` and `.ll` files whose comments say what they must do.
//!
//! A file's [directives] make several [cases](case), each with a name. The [queue] runs each in a child process,
//! which carries out the [checks] and, for the first that fails, finds its [history]. `cargo test` and `sedge test`
//! differ only in how they choose the names and print the outcomes.

mod case;
mod checks;
mod directives;
mod history;
mod launches;
mod queue;
mod script;
mod searches;
mod values;

use std::num::NonZero;
use std::path::PathBuf;
use std::process;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use libtest_mimic::{Arguments, Trial};

pub use self::case::Case;
pub use self::queue::Queue;
pub use self::script::Script;
use crate::Options;

/// Runs a folder of `.sir` and `.ll` files under `cargo test` or nextest. It needs the feature `file-tests`.
///
/// This is the whole of a test file that has `harness = false` in `Cargo.toml`:
///
/// ```no_run
/// fn main() { sedge::FileTests::new("tests/ir").run() }
/// ```
///
/// Comments such as `; run: @half(7) == 3` say what each file must do, and `docs/testing.md` lists them. A file makes
/// a test for each target that this machine can run, with a name such as `tests/ir/half.sir::hexagon`.
///
/// Each test runs in a child process, so one that crashes or hangs fails alone. Its code is not checked for safety,
/// and on the host it may call anything in the process.
#[derive(Clone, Debug)]
#[must_use = "nothing runs until `run`"]
#[expect(clippy::needless_doctest_main, reason = "the example is a whole file")]
pub struct FileTests {
    path: PathBuf,
    options: Options,
    timeout: Duration,
}

impl FileTests {
    /// The tests under a folder, or in one file. Cargo runs tests in the folder of their package.
    pub fn new(path: impl Into<PathBuf>) -> FileTests {
        FileTests { path: path.into(), options: Options::default(), timeout: Queue::USUAL_TIMEOUT }
    }

    /// The options of every engine, except for `cpu`, `floats` and `optimize`, which each test chooses.
    pub fn options(self, options: Options) -> FileTests {
        FileTests { options, ..self }
    }

    /// How long one directive may take, or the compilation before it. It is rounded up to whole seconds.
    /// The default is two minutes.
    pub fn timeout(self, timeout: Duration) -> FileTests {
        FileTests { timeout, ..self }
    }

    /// Runs or lists the tests that this process's arguments choose, as Rust's own harness does, and exits.
    /// It is a failure if the path has no `.sir` or `.ll` file.
    pub fn run(self) -> ! {
        const FAILED: i32 = 101;
        let mut arguments = Arguments::from_args();
        // nextest starts a process for each test, which should not read every other file.
        let only = arguments.filter.as_deref().filter(|_| arguments.exact);
        let cases = Case::find(&self.path, |file| only.is_none_or(|name| name.starts_with(file)));
        let cases = cases.unwrap_or_else(|error| {
            eprintln!("error: {error}");
            process::exit(FAILED)
        });

        // The queue runs several at once. This process keeps to one thread, so that it is safe to fork.
        let width = arguments.test_threads.replace(1).and_then(NonZero::new);
        let queue = Arc::new(Mutex::new(Queue::new(self.options, self.timeout, width)));
        let trial = |case: Case| {
            let shared = Arc::clone(&queue);
            let trial = Trial::test(case.name(), move || Ok(shared.lock()?.next_outcome()??));
            if !arguments.is_filtered_out(&trial) {
                queue.lock().expect("no trial has run").push(case);
            }
            trial
        };
        let trials = cases.into_iter().map(trial).collect();
        libtest_mimic::run(&arguments, trials).exit()
    }
}
