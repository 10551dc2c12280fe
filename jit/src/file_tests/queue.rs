//! Runs each test in a child process, several at once, and gives their outcomes in order.
//!
//! It starts no thread. A child has only the thread that forked it, and would wait for ever for a lock that another
//! had held, such as that of standard output.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::num::NonZero;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::thread;
use std::time::Duration;

use sedge_ir::parallel;
use sedge_runtime::isolate::{self, Child, Ending, Outcome, Running};

use super::Case;
use crate::Options;

/// The usual 8 MiB, and as much again for our frames and the stack limit's margin.
const STACK_BYTES: usize = 16 << 20;
const PAUSE: Duration = Duration::from_millis(1);

/// The first byte of a child's report. After this one, the text stops where the cause of a crash would go.
const UNDER_WAY: u8 = 0;
/// After this one, the text has all that failed.
const FINISHED: u8 = 1;

/// Tests that are yet to be reported.
pub struct Queue {
    options: Options,
    seconds: u32,
    width: usize,
    waiting: VecDeque<Case>,
    started: VecDeque<State>,
}

enum State {
    Running(Running),
    Ended(io::Result<Result<(), String>>),
}

impl Queue {
    /// Enough for an unoptimised emulator to spend its budget.
    pub const USUAL_TIMEOUT: Duration = Duration::from_secs(120);

    /// `width` tests run at once, and by default one for each core.
    pub fn new(options: Options, timeout: Duration, width: Option<NonZero<usize>>) -> Queue {
        let seconds = (timeout.as_secs_f64().ceil() as u32).max(1);
        let width = parallel::width(width);
        Queue { options, seconds, width, waiting: VecDeque::new(), started: VecDeque::new() }
    }

    /// Nothing starts until an outcome is asked for.
    pub fn push(&mut self, case: Case) {
        self.waiting.push_back(case);
    }

    /// Waits for the next test, and gives what failed in it. An error means that no child process could run it.
    ///
    /// # Panics
    /// If there is none.
    pub fn next_outcome(&mut self) -> io::Result<Result<(), String>> {
        loop {
            self.advance();
            match self.started.pop_front().expect("a test is queued") {
                State::Ended(outcome) => return outcome,
                running => self.started.push_front(running),
            }
            thread::sleep(PAUSE);
        }
    }

    /// Notes which children have ended, and starts others in their place.
    fn advance(&mut self) {
        let mut running = 0;
        for state in &mut self.started {
            let State::Running(child) = state else { continue };
            match child.try_wait().transpose() {
                Some(outcome) => *state = State::Ended(outcome.map(|it| judge(&it, self.seconds))),
                None => running += 1,
            }
        }
        for _ in running..self.width {
            let Some(case) = self.waiting.pop_front() else { break };
            let state = self.start(&case).map_or_else(|cause| State::Ended(Err(cause)), State::Running);
            self.started.push_back(state);
        }
    }

    fn start(&self, case: &Case) -> io::Result<Running> {
        // Or the child would print it again. Whoever prints next will meet any error.
        let _ = io::stdout().flush();
        isolate::start(|child| {
            let mut log = Log { child, case, seconds: self.seconds, text: String::new() };
            log.begin(1, "compiling");
            thread::scope(|scope| {
                let thread = thread::Builder::new().name(case.name()).stack_size(STACK_BYTES);
                thread
                    .spawn_scoped(scope, || case.check(&self.options, &mut log))
                    .expect("a thread can start");
            });
            let _ = io::stdout().flush();
            log.finish();
        })
    }
}

/// How a child tells its parent what it has found so far.
pub(super) struct Log<'c> {
    child: &'c mut Child,
    case: &'c Case,
    seconds: u32,
    text: String,
}

impl Log<'_> {
    /// Names the work that starts now, in case it never ends.
    pub fn begin(&mut self, line: usize, work: &str) {
        self.child.limit_time(self.seconds);
        self.report(UNDER_WAY, &format!("{}{}: {work}: ", self.text, self.place(line)));
    }

    pub fn fail(&mut self, line: usize, cause: impl std::fmt::Display) {
        self.text += &format!("{}: {cause}\n", self.place(line));
    }

    /// Adds lines that explain the failures so far. If they cannot be found, the failures stand without them.
    pub fn explain(&mut self, find: impl FnOnce() -> String) {
        self.finish();
        self.child.limit_time(self.seconds);
        self.text += &find();
    }

    fn finish(&mut self) {
        self.report(FINISHED, &self.text.clone());
    }

    fn place(&self, line: usize) -> String {
        let path = &self.case.file.path;
        format!("{}:{line}", path.strip_prefix(".").unwrap_or(path).display())
    }

    fn report(&mut self, tag: u8, text: &str) {
        self.child.report(&[&[tag], text.as_bytes()].concat()).expect("the child's files work");
    }
}

fn judge(outcome: &Outcome, seconds: u32) -> Result<(), String> {
    let (&tag, text) = outcome.report.split_first().unwrap_or((&UNDER_WAY, &[]));
    let mut text = String::from_utf8_lossy(text).into_owned();
    text += &match (tag, outcome.ending) {
        (FINISHED, _) if text.is_empty() => return Ok(()),
        (FINISHED, _) => String::new(),
        (_, Ending::TimedOut) => format!("did not finish in {seconds} s\n"),
        (_, Ending::Signalled(signal)) => format!("crashed with {}\n", ExitStatus::from_raw(signal)),
        (_, Ending::Finished | Ending::Abandoned) => "ended the process\n".into(),
    };
    for (stream, bytes) in ["standard output", "standard error"].iter().zip(&outcome.last_output) {
        if !bytes.is_empty() {
            text +=
                &super::history::section(stream, String::from_utf8_lossy(bytes).trim_matches('\n').lines());
        }
    }
    Err(text.trim_end().to_owned())
}
