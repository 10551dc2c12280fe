//! The tools that can be told of compiled code.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Who is told.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tools {
    pub unwinder: bool,
    pub gdb: bool,
    pub perf: bool,
}

impl Tools {
    pub fn any(self) -> bool {
        self.unwinder || self.gdb || self.perf
    }

    /// gdb cannot write a breakpoint to shared pages, and perf looks for no names in a file's.
    pub fn need_private_pages(self) -> bool {
        self.gdb || self.perf
    }
}

/// Held while either of the process's lists changes, and across each fork. No other lock is taken under it.
pub(crate) fn lock() -> MutexGuard<'static, ()> {
    static LOCK: Mutex<()> = Mutex::new(());
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}
