//! What `eras.rs` takes from the rest of its crate, over loom's threads and atomics.

use loom::sync::atomic::{AtomicU64, AtomicUsize};

pub struct Slot {
    pub target: AtomicUsize,
    pub birth: AtomicU64,
}

pub mod thread {
    use std::cell::Cell;
    use std::sync::Arc;

    use loom::sync::atomic::{AtomicBool, AtomicU64};
    use loom::sync::{Mutex, MutexGuard};

    use crate::eras::Report;

    pub const STACK_WORDS: usize = 2;

    loom::lazy_static! {
        pub static ref PRESENT_ERA: AtomicU64 = AtomicU64::new(1);
        static ref THREADS: Mutex<Threads> = Mutex::default();
    }

    loom::thread_local!(static CURRENT: &'static Thread = Box::leak(Box::default()));

    #[derive(Default)]
    pub struct Thread {
        pub shared: Arc<Shared>,
        pub floor: Cell<usize>,
        pub size: Cell<usize>,
        /// The address of the code that each frame returns to.
        pub stack: [Cell<usize>; STACK_WORDS],
    }

    #[derive(Default)]
    pub struct Shared {
        pub newest: AtomicU64,
        pub oldest: AtomicU64,
        pub is_asked: AtomicBool,
    }

    impl Thread {
        pub fn current() -> &'static Thread {
            CURRENT.with(|&thread| thread)
        }

        pub fn registered() -> &'static Thread {
            let thread = Thread::current();
            if thread.size.replace(size_of_val(&thread.stack)) == 0 {
                all().members.push(Member { shared: Arc::clone(&thread.shared), report: Report::default() });
            }
            thread
        }

        pub fn owns(&self, address: usize) -> bool {
            address < self.size.get()
        }
    }

    #[derive(Default)]
    pub struct Threads {
        pub members: Vec<Member>,
        pub elsewhere: Vec<u64>,
    }

    impl Threads {
        pub fn member(&mut self, thread: &Thread) -> &mut Member {
            self.members.iter_mut().find(|member| member.is(thread)).unwrap()
        }
    }

    pub struct Member {
        shared: Arc<Shared>,
        pub report: Report,
    }

    impl Member {
        pub fn shared(&self) -> &Shared {
            &self.shared
        }

        pub fn is(&self, thread: &Thread) -> bool {
            Arc::ptr_eq(&self.shared, &thread.shared)
        }
    }

    pub fn all() -> MutexGuard<'static, Threads> {
        THREADS.lock().unwrap()
    }

    pub fn stack_position() -> usize {
        0
    }
}

pub mod heap {
    pub fn addresses_of_code(words: impl Iterator<Item = usize>) -> Vec<usize> {
        words.filter(|&word| word != 0).collect()
    }
}

pub mod host {
    /// # Safety
    /// It is as unsafe as the real one only so that their callers can be the same.
    pub unsafe fn peek(address: usize) -> usize {
        super::thread::Thread::current().stack[address / size_of::<usize>()].get()
    }
}

/// `membarrier` promises that its caller and a compiler barrier act on each other as two full fences do.
pub mod system {
    use std::cell::Cell;

    use loom::sync::atomic::{Ordering, fence};

    // All of a model's threads run on the test's own.
    thread_local!(pub static HAS_BARRIER: Cell<bool> = const { Cell::new(true) });

    pub fn order_this_thread() {
        fence(Ordering::SeqCst);
    }

    pub fn order_all_threads() -> std::io::Result<()> {
        if HAS_BARRIER.get() {
            fence(Ordering::SeqCst);
        }
        Ok(())
    }
}
