//! Definitions that are compiled on another thread, while calls go on.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, mem, process, slice};

use sedge_runtime::fork;

use super::{Definition, install, lazy};
use crate::instance::Body;
use crate::locks::Mutex;
use crate::{Engine, Error};

/// An engine's jobs. It has a thread only while there are some.
#[derive(Default)]
pub struct Queue {
    jobs: VecDeque<Arc<Job>>,
    /// The process that has the thread. A forked child does not.
    worker: Option<u32>,
}

struct Job {
    ticket: u64,
    progress: Mutex<Progress>,
    is_finished: AtomicBool,
}

enum Progress {
    Waiting(Definition),
    Finished(Result<(), Error>),
}

/// A definition that is being compiled in the background. To drop this does not stop it.
pub struct Pending(Arc<Job>, Engine);

impl Definition {
    /// Defines the function as [`define`](Definition::define) does, but on a thread of the engine's.
    ///
    /// Until then calls reach the earlier definition. If there is none, the first call compiles this one itself.
    /// Of several definitions, the one that was asked for last stays, whichever is ready first.
    /// An emulator could run no call meanwhile, so there it is defined at once.
    pub fn define_in_background(self) -> Pending {
        let (engine, ticket) = (self.engine().clone(), self.function.new_ticket());
        if engine.guest().is_none() && matches!(*self.function.body.lock(), Body::None) {
            // The job meets the same error, and reports it.
            let _ = self.defer(ticket);
        }
        let is_at_once = engine.guest().is_some();
        let progress = Mutex::new(Progress::Waiting(self));
        let job = Arc::new(Job { ticket, progress, is_finished: AtomicBool::new(false) });
        if is_at_once {
            job.run();
            return Pending(job, engine);
        }
        engine.0.queue.lock().jobs.push_back(Arc::clone(&job));
        ensure_worker(&engine);
        Pending(job, engine)
    }
}

fn ensure_worker(engine: &Engine) {
    if engine.0.queue.lock().worker.replace(process::id()) != Some(process::id()) {
        let own = engine.clone();
        if fork::spawn("sedge compiler", move || work(&own)).is_err() {
            work(engine);
        }
    }
}

fn work(engine: &Engine) {
    loop {
        // So that a child finds each job either queued or finished.
        let (_fork, mut queue) = (fork::postpone(), engine.0.queue.lock());
        let Some(job) = queue.jobs.pop_front() else { return queue.worker = None };
        drop(queue);
        // The job then still waits, and whoever waits for it meets the panic too.
        let _ = panic::catch_unwind(AssertUnwindSafe(|| job.run()));
    }
}

impl Job {
    fn run(&self) {
        let mut progress = self.progress.lock();
        if let Progress::Waiting(definition) = &*progress {
            let outcome = install::define(slice::from_ref(definition), self.ticket);
            if outcome.is_err() {
                lazy::withdraw(&definition.function, self.ticket);
            }
            *progress = Progress::Finished(outcome);
            self.is_finished.store(true, Ordering::Release);
        }
    }
}

impl Pending {
    /// Whether [`wait`](Pending::wait) would return at once.
    pub fn is_finished(&self) -> bool {
        let is_finished = self.0.is_finished.load(Ordering::Acquire);
        if !is_finished {
            ensure_worker(&self.1);
        }
        is_finished
    }

    /// Waits for the definition to go in or to fail. If its turn has not come, this thread compiles it.
    pub fn wait(self) -> Result<(), Error> {
        self.0.run();
        match mem::replace(&mut *self.0.progress.lock(), Progress::Finished(Ok(()))) {
            Progress::Finished(outcome) => outcome,
            Progress::Waiting(_) => unreachable!("the job has run"),
        }
    }
}

impl fmt::Debug for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").field("is_finished", &self.is_finished()).finish()
    }
}
