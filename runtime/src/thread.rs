//! What each thread that runs compiled code keeps, and the list of those threads.
//!
//! A thread's first call fills its record in, and the bounds of its stack then stay. So a call has no
//! bounds to undo, and neither `longjmp` nor a switch to another stack can leave them stale.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::cleanup::Cleanup;
use crate::eras::Report;
use crate::interrupt::Line;
use crate::outside::Exit;
use crate::{fork, host, system};

/// What is left below the limit, for the handlers and for host functions.
const MARGIN: usize = 96 << 10;
/// The margin takes at most one part in so many of a small stack.
const MARGINS_PER_STACK: usize = 2;
/// A main thread may have no bound but the machine's memory.
const LARGEST_STACK: usize = 1 << 30;

/// No era is zero, which stands for a thread that is in no compiled code.
pub static PRESENT_ERA: AtomicU64 = AtomicU64::new(1);

/// It is all zeros until the thread is [registered](Thread::register).
#[repr(C)]
pub struct Thread {
    pub shared: Shared,
    /// The lowest address of its stack, and the size. Both are zero if the system does not say.
    pub floor: Cell<usize>,
    pub size: Cell<usize>,
    /// The limit while no interrupt waits.
    pub usual_limit: Cell<usize>,
    pub innermost_cleanup: Cell<*const Cleanup>,
    pub innermost_exit: Cell<*const Exit>,
    /// How many checks clean-ups have passed while an interrupt waits.
    pub checks_spared: Cell<u32>,
    is_registered: Cell<bool>,
}

/// The part that other threads use.
#[repr(C)]
pub struct Shared {
    /// Compiled code compares its stack pointer with this, so it comes first.
    pub limit: AtomicUsize,
    /// The [eras](crate::eras) whose code it may be in. The newest is zero while it is in none.
    pub newest: AtomicU64,
    pub oldest: AtomicU64,
    /// Whether it should say which code is on its stack.
    pub is_asked: AtomicBool,
}

impl Thread {
    /// The reference cannot leave this thread, and so cannot outlive it.
    #[inline]
    pub fn current() -> &'static Thread {
        // SAFETY: the record lasts as long as the thread, and zeros are valid for it.
        unsafe { &*host::thread() }
    }

    pub fn registered() -> &'static Thread {
        let thread = Thread::current();
        if !thread.is_registered.get() {
            thread.register();
        }
        thread
    }

    /// Whether an address is on its own stack, and not on a coroutine's or a signal stack.
    #[inline]
    pub fn owns(&self, address: usize) -> bool {
        address.wrapping_sub(self.floor.get()) < self.size.get()
    }

    #[cold]
    fn register(&self) {
        self.is_registered.set(true);
        if let Some(stack) = system::thread_stack() {
            self.size.set(stack.len().min(LARGEST_STACK));
            self.floor.set(stack.end - self.size.get());
            self.usual_limit.set(self.floor.get() + MARGIN.min(self.size.get() / MARGINS_PER_STACK));
        }
        self.shared.limit.store(self.usual_limit.get(), Ordering::Relaxed);
        fork::guard().and_then(|()| system::at_thread_exit(unregister)).expect("the system has some memory");
        all().members.push(Member { line: Arc::new(Line::to(&self.shared)), report: Report::default() });
    }
}

extern "C" fn unregister(_: *mut libc::c_void) {
    let thread = Thread::current();
    for member in all().members.extract_if(.., |member| member.is(thread)) {
        member.line.cut();
    }
    // A later destructor that calls compiled code registers it again.
    thread.is_registered.set(false);
    thread.size.set(0);
    thread.shared.newest.store(0, Ordering::Relaxed);
}

pub struct Threads {
    pub members: Vec<Member>,
    /// The era in which each call that is under way on some other stack began.
    pub elsewhere: Vec<u64>,
}

pub struct Member {
    pub line: Arc<Line>,
    pub report: Report,
}

pub fn all() -> MutexGuard<'static, Threads> {
    static THREADS: Mutex<Threads> = Mutex::new(Threads { members: Vec::new(), elsewhere: Vec::new() });
    THREADS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Threads {
    pub fn member(&mut self, thread: &Thread) -> &mut Member {
        self.members.iter_mut().find(|member| member.is(thread)).expect("the thread is registered")
    }

    /// For the child of a fork, which has one thread.
    pub fn forget_others(&mut self) {
        for member in self.members.extract_if(.., |member| !member.is(Thread::current())) {
            member.line.abandon();
        }
    }
}

impl Member {
    pub fn shared(&self) -> &Shared {
        // SAFETY: a thread leaves the list before it ends, and the list is locked while this is borrowed.
        unsafe { &*self.line.far_end() }
    }

    pub fn is(&self, thread: &Thread) -> bool {
        ptr::eq(self.line.far_end(), &thread.shared)
    }
}

/// An address near the stack pointer.
#[inline(always)]
pub fn stack_position() -> usize {
    let marker = std::mem::MaybeUninit::<usize>::uninit();
    marker.as_ptr().expose_provenance()
}
