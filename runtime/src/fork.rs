//! Holds the process's locks across each fork, so that the child gets whole tables.
//!
//! The locks are the standard library's because the child must release them, and only those keep no
//! table of waiting threads.

use std::cell::Cell;
use std::io;
use std::sync::{MutexGuard, OnceLock};

use crate::heap::{self, Heap};
use crate::thread::{self, Threads};
use crate::{records, system};

type Locks = (MutexGuard<'static, Threads>, MutexGuard<'static, Heap>, MutexGuard<'static, ()>);

thread_local!(static HELD: Cell<Option<Locks>> = const { Cell::new(None) });

pub fn guard() -> io::Result<()> {
    static REGISTERED: OnceLock<Result<(), io::ErrorKind>> = OnceLock::new();
    let register = || system::around_fork(before, in_parent, in_child).map_err(|error| error.kind());
    Ok((*REGISTERED.get_or_init(register))?)
}

extern "C" fn before() {
    let (threads, mut heap) = (thread::all(), heap::lock());
    heap.close_chunks();
    let records = records::lock();
    // A thread that is ending has no storage left. It forks without the locks.
    let _ = HELD.try_with(|held| held.set(Some((threads, heap, records))));
}

extern "C" fn in_parent() {
    let _ = HELD.try_with(Cell::take);
}

extern "C" fn in_child() {
    if let Ok(Some((mut threads, ..))) = HELD.try_with(Cell::take) {
        threads.forget_others();
    }
}
