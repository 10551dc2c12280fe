//! Frees what counting references cannot: code that has been replaced, and functions in a cycle.
//!
//! Both take a search. Each event that may have made garbage earns some steps of searching, so a small
//! engine frees at once, and a large one takes time in proportion to what happens in it.
//!
//! Nothing is dropped while the lock is held, since that can run the embedder's code.

mod cycles;
mod replaced;

use std::cell::Cell;
use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use sedge_runtime::eras::Life;
use sedge_runtime::fork;

use self::cycles::{Object, Suspect};
use self::replaced::Replaced;
use crate::Engine;
use crate::callable::Callable;
use crate::instance::{Body, Instance};
use crate::locks::Mutex;

const STEPS_PER_EVENT: isize = 16;
const MOST_SAVED_STEPS: isize = 4096;

#[derive(Default)]
pub struct Lifetimes {
    /// How many functions have a handle. While none has, no thread can be in any replaced code.
    held: AtomicUsize,
    /// How many calls are under way in a guest.
    guest_calls: AtomicUsize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    replaced: Replaced,
    /// What has lost a reference, and still has others that may all be from code.
    suspects: Vec<Suspect>,
    steps: isize,
    /// Whether some thread is searching or freeing, and whether it should start again.
    is_busy: bool,
    has_news: bool,
}

/// What is to be dropped once the lock is released.
#[derive(Default)]
struct Garbage {
    bodies: Vec<Body>,
    functions: Vec<Arc<Callable>>,
    /// The search's own references, which another thread may have left as the last.
    searched: Vec<Object>,
}

impl Engine {
    /// Frees at once what would otherwise be freed in time: replaced code that no thread is in, and
    /// functions that only refer to each other.
    pub fn free_unused(&self) {
        self.lifetimes().search(true);
    }
}

impl Lifetimes {
    pub fn note_held(&self) {
        self.held.fetch_add(1, Ordering::SeqCst);
    }

    /// Takes a function whose last handle has gone.
    pub fn let_go(&self, function: Arc<Callable>) {
        if let Some(mut last) = self.release(function)
            && let Body::Shared(instance, _) = mem::take(last.body.get_mut())
        {
            self.release_shared(instance);
        }
        self.held.fetch_sub(1, Ordering::SeqCst);
        self.tidy();
    }

    /// Gives up a reference, and gives the function if that was the last.
    pub fn release(&self, function: Arc<Callable>) -> Option<Callable> {
        // Under the lock, no search can count this reference after the last handle has gone.
        let (mut state, weak, is_held) = (self.state.lock(), Arc::downgrade(&function), function.is_held());
        let last = Arc::into_inner(function);
        if last.is_none() && !is_held {
            state.suspects.push(Suspect::Function(weak));
        }
        last
    }

    pub fn release_shared(&self, instance: Arc<Instance>) {
        let weak = Arc::downgrade(&instance);
        drop(instance);
        if Weak::strong_count(&weak) > 0 {
            self.state.lock().suspects.push(Suspect::Instance(weak));
        }
    }

    /// Gives a function a new body. `switch` sends calls there and gives the old one's life, or declines.
    pub fn replace(&self, function: &Callable, body: Body, switch: impl FnOnce() -> Option<Life>) {
        let mut state = self.state.lock();
        match switch() {
            Some(life) => state.replaced.add(mem::replace(&mut *function.body.lock(), body), life),
            None => state.replaced.add(body, 0..0),
        }
    }

    /// Changes what a word of data keeps alive. A call that has read the old address may still use it.
    pub fn repoint(&self, data: &Callable, offset: u64, pointee: Option<Arc<Callable>>) {
        let (mut state, pointees) = (self.state.lock(), &data.rare().pointees);
        let old = match pointee {
            Some(pointee) => pointees.lock().insert(offset, pointee),
            None => pointees.lock().remove(&offset),
        };
        old.into_iter().for_each(|old| state.replaced.keep_for_calls(old));
    }

    /// No replaced code is freed meanwhile.
    pub fn during_guest_call<T>(&self, call: impl FnOnce() -> T) -> T {
        self.guest_calls.fetch_add(1, Ordering::SeqCst);
        let _end = OnDrop(|| {
            self.guest_calls.fetch_sub(1, Ordering::SeqCst);
            self.tidy();
        });
        call()
    }

    pub fn tidy(&self) {
        self.search(false);
    }

    fn search(&self, mut is_thorough: bool) {
        if IS_POSTPONED.get() {
            return;
        }
        // A child would never learn that the search had ended.
        let (_fork, mut state) = (fork::postpone(), self.state.lock());
        state.steps = (state.steps + STEPS_PER_EVENT).min(MOST_SAVED_STEPS);
        state.has_news = true;
        if state.replaced.is_empty() && state.suspects.is_empty() || mem::replace(&mut state.is_busy, true) {
            return;
        }
        drop(state);
        // A closure's destructor may panic.
        let unwinding = OnDrop(|| self.state.lock().is_busy = false);
        while let Some(garbage) = self.find_garbage(is_thorough) {
            self.free(garbage);
            is_thorough &= !self.state.lock().suspects.is_empty();
        }
        mem::forget(unwinding);
    }

    fn find_garbage(&self, is_thorough: bool) -> Option<Garbage> {
        let (mut state, mut garbage) = (self.state.lock(), Garbage::default());
        let is_deserted = self.held.load(Ordering::SeqCst) == 0;
        let may_search = is_thorough || is_deserted || state.steps >= 0;
        state.is_busy = may_search && (mem::take(&mut state.has_news) || !state.suspects.is_empty());
        if !state.is_busy {
            return None;
        }
        let mut steps = cycles::break_up(mem::take(&mut state.suspects), &mut garbage);
        if is_deserted {
            state.replaced.take_all(&mut garbage);
        } else if self.guest_calls.load(Ordering::SeqCst) == 0 {
            steps += state.replaced.take_unused(is_thorough, &mut garbage);
        }
        state.steps = if is_thorough || is_deserted { 0 } else { state.steps - steps as isize };
        Some(garbage)
    }

    fn free(&self, Garbage { bodies, functions, searched }: Garbage) {
        drop(searched);
        for body in bodies {
            if let Body::Shared(instance, _) = body {
                self.release_shared(instance);
            }
        }
        functions.into_iter().for_each(|function| drop(self.release(function)));
    }
}

thread_local!(static IS_POSTPONED: Cell<bool> = const { Cell::new(false) });

/// For work that holds a lock which the embedder's destructors might want. It must tidy afterwards.
pub fn without_tidying<T>(work: impl FnOnce() -> T) -> T {
    let outer = IS_POSTPONED.replace(true);
    let _end = OnDrop(|| IS_POSTPONED.set(outer));
    work()
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}
