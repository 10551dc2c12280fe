//! Lets a forked child get whole tables.
//!
//! A fork first waits for the work that other threads have [postponed](postpone) it for, and then holds the
//! process's own locks. Those are the standard library's because the child must release them, and only those
//! keep no table of waiting threads.

use std::cell::Cell;
use std::io;
use std::marker::PhantomData;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{MutexGuard, OnceLock, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::heap::{self, Heap};
use crate::thread::{self, Threads};
use crate::{records, system};

/// The work may be the embedder's own, and be waiting for the thread that forks.
const PATIENCE: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_micros(50);

/// How many threads have postponed forks, below the two flags.
static GATE: AtomicUsize = AtomicUsize::new(0);
/// A fork waits, so new work does too.
const WANTED: usize = 1 << (usize::BITS - 1);
/// It is under way.
const CLOSED: usize = WANTED >> 1;

type Locks = (MutexGuard<'static, Threads>, MutexGuard<'static, Heap>, MutexGuard<'static, ()>);

thread_local! {
    static HELD: Cell<Option<Locks>> = const { Cell::new(None) };
    static UNTIL_THE_END: Cell<Option<Postponement>> = const { Cell::new(None) };
    static POSTPONEMENTS: Cell<usize> = const { Cell::new(0) };
}

/// While one lives, a fork on another thread waits.
pub struct Postponement(PhantomData<*const ()>);

#[inline]
pub fn postpone() -> Postponement {
    Postponement::unless(WANTED)
}

/// For a thread that one with a postponement waits for, and that must therefore not wait for the fork.
pub fn postpone_as_helper() -> Postponement {
    Postponement::unless(CLOSED)
}

/// No fork comes while this thread starts or ends. The standard library then holds a lock that every new thread needs.
pub fn spawn<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    let (_fork, (starting, start)) = (postpone(), mpsc::channel::<()>());
    let handle = std::thread::Builder::new().name(name.into()).spawn(move || {
        drop(starting);
        let result = work();
        UNTIL_THE_END.set(Some(postpone_as_helper()));
        result
    })?;
    let _ = start.recv();
    Ok(handle)
}

impl Postponement {
    #[inline]
    fn unless(flag: usize) -> Postponement {
        if POSTPONEMENTS.replace(POSTPONEMENTS.get() + 1) == 0 {
            while GATE.fetch_update(Acquire, Relaxed, |gate| (gate & flag == 0).then_some(gate + 1)).is_err()
            {
                std::thread::sleep(PAUSE);
            }
        }
        Postponement(PhantomData)
    }
}

impl Drop for Postponement {
    #[inline]
    fn drop(&mut self) {
        if POSTPONEMENTS.replace(POSTPONEMENTS.get() - 1) == 1 {
            GATE.fetch_sub(1, Release);
        }
    }
}

/// Has each later fork go through this module.
pub fn guard() -> io::Result<()> {
    static REGISTERED: OnceLock<Result<(), io::ErrorKind>> = OnceLock::new();
    let register = || system::around_fork(before, in_parent, in_child).map_err(|error| error.kind());
    Ok((*REGISTERED.get_or_init(register))?)
}

fn own_share() -> usize {
    usize::from(POSTPONEMENTS.get() > 0)
}

fn close_gate() {
    while GATE.fetch_or(WANTED, Acquire) & WANTED != 0 {
        std::thread::sleep(PAUSE);
    }
    let (start, idle) = (Instant::now(), WANTED | own_share());
    while GATE.compare_exchange(idle, idle | CLOSED, Acquire, Relaxed).is_err() && start.elapsed() < PATIENCE
    {
        std::thread::sleep(PAUSE);
    }
}

extern "C" fn before() {
    close_gate();
    let (threads, mut heap) = (thread::all(), heap::lock());
    heap.close_chunks();
    let records = records::lock();
    // A thread that is ending has no storage left. It forks without the locks.
    let _ = HELD.try_with(|held| held.set(Some((threads, heap, records))));
}

extern "C" fn in_parent() {
    let _ = HELD.try_with(Cell::take);
    GATE.fetch_and(!(WANTED | CLOSED), Release);
}

extern "C" fn in_child() {
    if let Ok(Some((mut threads, ..))) = HELD.try_with(Cell::take) {
        threads.forget_others();
    }
    GATE.store(own_share(), Relaxed);
}
