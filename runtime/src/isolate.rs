//! Runs code that may crash, hang or print, in a child process.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use crate::system::{checked, memory_file};

/// The signals that end the child, whatever this process would do with them.
const FATAL_SIGNALS: [i32; 7] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGALRM, libc::SIGXFSZ];
const MOST_OUTPUT: libc::rlim_t = 1 << 30;
/// How much of the end of each stream an outcome has.
const LAST_OUTPUT: u64 = 4 << 10;

/// The child's side.
pub struct Child {
    report: File,
    /// Its standard output and standard error.
    streams: [File; 2],
}

/// The parent's side.
pub struct Running {
    id: libc::pid_t,
    files: Child,
}

/// What the child reported last, and how it ended.
pub struct Outcome {
    pub report: Vec<u8>,
    pub ending: Ending,
    /// What it exited with, unless a signal ended it.
    pub status: i32,
    /// The end of what it left on standard output and on standard error.
    pub last_output: [Vec<u8>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Finished,
    TimedOut,
    Signalled(i32),
    /// The work panicked, or exited by itself.
    Abandoned,
}

/// The child has only the calling thread, so `work` must need no lock that another thread might hold.
pub fn isolate(work: impl FnOnce(&mut Child)) -> io::Result<Outcome> {
    Ok(start(work)?.wait(0)?.expect("the wait ends only when the child has"))
}

/// As [`isolate`], but this does not wait.
pub fn start(work: impl FnOnce(&mut Child)) -> io::Result<Running> {
    const USUAL_OUTPUT: usize = 64 << 10;
    let file = || memory_file(USUAL_OUTPUT);
    let mut child = Child { report: file()?, streams: [file()?, file()?] };
    // Or the child would print again what C has buffered here.
    flush_c_streams();
    // SAFETY: the child works on its own copy of memory, and ends without returning to our caller.
    let id = checked(unsafe { libc::fork() })?;
    if id == 0 {
        child.settle_in();
        let has_panicked = panic::catch_unwind(AssertUnwindSafe(|| work(&mut child))).is_err();
        flush_c_streams();
        // SAFETY: this may be called at any time.
        unsafe { libc::_exit(has_panicked.into()) }
    }
    Ok(Running { id, files: child })
}

impl Running {
    /// Gives the outcome, once, if the child has ended.
    pub fn try_wait(&mut self) -> io::Result<Option<Outcome>> {
        self.wait(libc::WNOHANG)
    }

    fn wait(&mut self, flags: libc::c_int) -> io::Result<Option<Outcome>> {
        let Some(status) = wait_for(self.id, flags)? else { return Ok(None) };
        let Child { report, streams: [output, errors] } = &mut self.files;
        let (report, last_output) = (take(report)?, [end_of(output)?, end_of(errors)?]);
        Ok(Some(Outcome { report, ending: ending(status), status: libc::WEXITSTATUS(status), last_output }))
    }
}

impl Child {
    /// Replaces the report, which reaches the parent even after a crash.
    pub fn report(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.report.set_len(0)?;
        self.report.write_all_at(bytes, 0)
    }

    /// What has been written to standard output and to standard error since the last time.
    pub fn take_output(&mut self) -> io::Result<[Vec<u8>; 2]> {
        flush_c_streams();
        Ok([take(&mut self.streams[0])?, take(&mut self.streams[1])?])
    }

    /// Ends the child after so many seconds from now.
    pub fn limit_time(&mut self, seconds: u32) {
        // SAFETY: this only sets a timer.
        unsafe { libc::alarm(seconds) };
    }

    fn settle_in(&self) {
        let limit = libc::rlimit { rlim_cur: MOST_OUTPUT, rlim_max: MOST_OUTPUT };
        // SAFETY: these calls get valid descriptors and records, and change only the child.
        unsafe {
            libc::dup2(self.streams[0].as_raw_fd(), libc::STDOUT_FILENO);
            libc::dup2(self.streams[1].as_raw_fd(), libc::STDERR_FILENO);
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            for signal in FATAL_SIGNALS {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
    }
}

/// Leaves the file empty, and its position at the start.
fn take(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    file.set_len(0)?;
    file.rewind().map(|()| bytes)
}

fn end_of(file: &File) -> io::Result<Vec<u8>> {
    let size = file.metadata()?.len();
    let mut bytes = vec![0; size.min(LAST_OUTPUT) as usize];
    file.read_exact_at(&mut bytes, size.saturating_sub(LAST_OUTPUT)).map(|()| bytes)
}

fn flush_c_streams() {
    // SAFETY: null stands for every stream.
    unsafe { libc::fflush(ptr::null_mut()) };
}

/// Gives the child's wait status, or `None` if it still runs.
fn wait_for(id: libc::pid_t, flags: libc::c_int) -> io::Result<Option<libc::c_int>> {
    let mut status = 0;
    loop {
        // SAFETY: the status is written to a live integer.
        match checked(unsafe { libc::waitpid(id, &mut status, flags) }) {
            Ok(0) => return Ok(None),
            Ok(_) => return Ok(Some(status)),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

fn ending(status: libc::c_int) -> Ending {
    match libc::WIFSIGNALED(status).then(|| libc::WTERMSIG(status)) {
        Some(libc::SIGALRM) => Ending::TimedOut,
        Some(signal) => Ending::Signalled(signal),
        None if libc::WEXITSTATUS(status) == 0 => Ending::Finished,
        None => Ending::Abandoned,
    }
}
