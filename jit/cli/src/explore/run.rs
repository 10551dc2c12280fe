//! Runs a file's tests, or else its `main`, in a child process that may crash, hang or print.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::iter;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use sedge::internals::{self, Script};
use sedge::machine::Stop;
use sedge::{Engine, Error, Source, Target};
use sedge_runtime::isolate::{Child, Ending, isolate};
use serde::{Deserialize, Serialize};

use super::counts::{Counter, Counts};
use super::model::{Run, RunResult};
use crate::{Failure, process};

/// An emulator has its budget, so there this only guards against a fault of our own.
const SECONDS_ON_HOST: u32 = 10;
const SECONDS_EMULATED: u32 = 600;
/// Stands for the call while the module is being defined.
const LOADING: &str = "the module";

pub struct Work<'a> {
    pub engine: &'a Engine,
    pub source: &'a Source,
    pub script: Option<&'a Script<'a>>,
    pub file: &'a Path,
    pub args: &'a [OsString],
    pub budget: u64,
}

#[derive(Default)]
pub struct Ran {
    /// `None` if there is nothing that this machine can run.
    pub run: Option<Run>,
    pub counts: Option<Counts>,
}

/// What the child has told its parent so far.
#[derive(Default, Deserialize, Serialize)]
struct Report {
    results: Vec<RunResult>,
    /// The call that has begun and has no result yet.
    pending: Option<String>,
    counts: Option<Counts>,
}

/// The child's side.
struct Runner<'a> {
    work: &'a Work<'a>,
    child: &'a mut Child,
    report: Report,
    counter: Option<Counter>,
}

impl Work<'_> {
    pub fn run(&self) -> Result<Ran, Failure> {
        let target = self.engine.target();
        let tests = self.script.filter(|script| script.checks(target).next().is_some());
        let has_main = self.source.exports().any(|(name, signature)| name == "main" && signature.is_some());
        if !target.can_run() || tests.is_none() && !has_main {
            return Ok(Ran::default());
        }

        let seconds = if target.is_emulated() { SECONDS_EMULATED } else { SECONDS_ON_HOST };
        let outcome = isolate(|child| {
            child.limit_time(seconds);
            read_nothing();
            process::enlarge_stack();
            Runner { work: self, child, report: Report::default(), counter: None }.run(tests);
        });
        let outcome = outcome.map_err(Failure::no_child)?;
        let Report { mut results, pending, counts } =
            serde_json::from_slice(&outcome.report).unwrap_or_default();
        results.extend(pending.map(|call| match outcome.ending {
            Ending::TimedOut => failure(call, format!("was stopped after {seconds} s")),
            Ending::Signalled(signal) => {
                failure(call, format!("crashed with {}", ExitStatus::from_raw(signal)))
            }
            Ending::Finished | Ending::Abandoned => {
                RunResult { failed: tests.is_some(), ..exit(call, outcome.status) }
            }
        }));
        let reached = results.iter().filter(|result| result.call != LOADING).count();
        let unreached = tests.into_iter().flat_map(|script| script.checks(target)).skip(reached);
        results.extend(unreached.map(|(call, _)| failure(call.into(), "was not run".into())));
        let output = String::from_utf8_lossy(&outcome.last_output.concat()).into_owned();
        Ok(Ran { run: Some(Run { results, output, executed: counts.as_ref().map(Counts::total) }), counts })
    }
}

impl Runner<'_> {
    fn run(mut self, tests: Option<&Script>) {
        let mut source = self.work.source.clone();
        source.import_process();
        let outcome = match tests {
            Some(script) => self.run_tests(&source, script),
            None => self.run_main(&source),
        };
        if let Err(error) = outcome {
            self.end(|call| failure(call, error.to_string()));
        }
        self.report.counts = self.counter.as_ref().map(|counter| counter.counts().clone());
        self.send();
    }

    fn run_tests(&mut self, source: &Source, script: &Script) -> Result<(), Error> {
        let engine = self.work.engine;
        self.begin(LOADING.into());
        // SAFETY: the user has asked us to run this file, and this is a child process.
        let module = unsafe { source.define_unchecked() }?;
        self.watch_engine()?;
        for (written, check) in script.checks(engine.target()) {
            self.begin(written.into());
            match check(engine, &module) {
                Ok(()) => self.end(|call| RunResult { call, outcome: "holds".into(), failed: false }),
                Err(cause) => self.end(|call| failure(call, cause)),
            }
        }
        Ok(())
    }

    fn run_main(&mut self, source: &Source) -> Result<(), Error> {
        let Work { engine, file, args, budget, .. } = *self.work;
        self.begin("@main".into());
        let (program, target) = (source.program()?, engine.target());
        let argv = iter::once(file.as_os_str()).chain(args.iter().map(OsStr::new));
        if target == Target::Ptx || !target.is_emulated() {
            self.watch_engine()?;
            // SAFETY: as in `run_tests`.
            let status = unsafe { program.run(argv) }?;
            if !target.is_emulated() {
                // Its destructors run only now. The parent sees the status, as it does if the program exits by itself.
                std::process::exit(status);
            }
            self.end(|call| exit(call, status));
            return Ok(());
        }
        let mut machine = program.into_machine(argv)?;
        let module = internals::module(source);
        self.counter
            .insert(Counter::default())
            .watch_machine(&mut machine, module.definitions().map(|it| it.name));
        let stop = machine.run(budget)?;
        self.end(|call| match stop {
            Stop::Exited(status) => exit(call, status),
            other => failure(call, crate::emulate::describe_stop(&other, &machine, budget)),
        });
        Ok(())
    }

    /// Code on the host is not counted.
    fn watch_engine(&mut self) -> Result<(), Error> {
        let (engine, module) = (self.work.engine, internals::module(self.work.source));
        if !engine.target().is_emulated() {
            return Ok(());
        }
        let counter = self.counter.insert(Counter::default());
        match engine.target() {
            Target::Ptx => engine.with_gpu(|gpu| counter.watch_gpu(gpu)),
            _ => engine.with_machine(|machine| {
                counter.watch_machine(machine, module.definitions().map(|it| it.name))
            }),
        }
    }

    fn begin(&mut self, call: String) {
        self.report.pending = Some(call);
        self.send();
    }

    fn end(&mut self, result: impl FnOnce(String) -> RunResult) {
        self.report.results.extend(self.report.pending.take().map(result));
    }

    fn send(&mut self) {
        let json = serde_json::to_vec(&self.report).expect("a report has only strings and numbers for keys");
        self.child.report(&json).expect("the child's files work");
    }
}

fn exit(call: String, status: i32) -> RunResult {
    RunResult { call, outcome: format!("exited with status {}", status as u8), failed: false }
}

fn failure(call: String, outcome: String) -> RunResult {
    RunResult { call, outcome, failed: true }
}

/// A program that reads its input finds the end at once, and does not wait for the terminal.
fn read_nothing() {
    if let Ok(nothing) = File::open("/dev/null") {
        // SAFETY: both descriptors are open.
        unsafe { libc::dup2(nothing.as_raw_fd(), libc::STDIN_FILENO) };
    }
}
