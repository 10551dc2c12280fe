//! Stopping a call from outside it.

use std::marker::PhantomData;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;
use std::{fmt, io};

/// Interrupts one thread's calls, in any engine. It can be cloned and sent to other threads.
///
/// Each interrupt ends one call with [`TrapKind::Interrupted`](crate::TrapKind::Interrupted). It waits while
/// the thread is in no compiled code, in a host function, or in a callback from foreign code. It also gives
/// clean-ups some time to finish.
#[derive(Clone)]
pub struct Interrupter(sedge_runtime::Interrupter);

impl Interrupter {
    /// One for the calls that this thread makes.
    pub fn for_this_thread() -> Interrupter {
        Interrupter(sedge_runtime::Interrupter::for_this_thread())
    }

    /// Asks the thread to stop. This neither locks nor allocates, so the handler of a signal such as Ctrl-C may
    /// call it. It does nothing once the thread has ended.
    pub fn interrupt(&self) {
        self.0.interrupt();
    }

    /// Takes back any interrupt that waits for the calling thread, and says whether there was one.
    /// A host function that takes long can ask this, and a REPL can before each input.
    pub fn take_pending() -> bool {
        sedge_runtime::take_interrupt()
    }
}

impl fmt::Debug for Interrupter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interrupter").finish_non_exhaustive()
    }
}

/// Interrupts the thread that made it after some time, unless it has been dropped.
#[must_use = "a deadline that is dropped interrupts nothing"]
#[derive(Debug)]
pub struct Deadline {
    /// Once the channel is closed, the timer gives the number of its interrupt, if it made one.
    timer: Option<(Sender<()>, JoinHandle<Option<u64>>)>,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Deadline {
    /// One that passes after so much time from now. Fails if the system gives no thread to keep the time.
    pub fn after(time: Duration) -> io::Result<Deadline> {
        let ((cancel, cancelled), interrupter) = (mpsc::channel(), Interrupter::for_this_thread());
        let wait = move || {
            let has_passed = cancelled.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            has_passed.then(|| interrupter.0.interrupt())?
        };
        let timer = sedge_runtime::fork::spawn("sedge deadline", wait)?;
        Ok(Deadline { timer: Some((cancel, timer)), stays_on_its_thread: PhantomData })
    }
}

/// An interrupt that came too late for its call is taken back.
impl Drop for Deadline {
    fn drop(&mut self) {
        let (cancel, timer) = self.timer.take().expect("it is dropped once");
        drop(cancel);
        if let Ok(Some(number)) = timer.join() {
            Interrupter::for_this_thread().0.withdraw(number);
        }
    }
}
