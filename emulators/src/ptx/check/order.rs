//! Which accesses of a block's threads happen before which, by vector clocks.
//!
//! Time advances at each synchronisation, and each thread knows up to what time it has seen every other's accesses.
//! Threads that have just met share one clock, so a barrier costs little more than its number of threads.
//!
//! Locks and flags order accesses too. A fence or a releasing access publishes what a thread has seen, and a strong
//! read acquires all that has been published. That ignores which flag was read, so it errs towards silence.

use std::rc::Rc;

type Clock = Rc<[u32]>;

pub struct Order {
    pub now: u32,
    seen: Vec<Clock>,
    published: Clock,
    /// For each thread, the publication that it last acquired.
    acquired: Vec<Clock>,
}

impl Order {
    pub fn new(threads: usize) -> Order {
        let start: Clock = vec![0; threads].into();
        Order {
            now: 1,
            seen: vec![start.clone(); threads],
            acquired: vec![start.clone(); threads],
            published: start,
        }
    }

    /// Whether what `other` did at some time is ordered before what `thread` does now.
    pub fn has_seen(&self, thread: usize, other: usize, time: u32) -> bool {
        thread == other || time <= self.seen[thread][other]
    }

    pub fn synchronise(&mut self, threads: &[usize]) {
        let joined = self.join(vec![0; self.seen.len()], threads.iter().copied());
        threads.iter().for_each(|&thread| self.seen[thread] = joined.clone());
    }

    pub fn publish(&mut self, threads: impl Iterator<Item = usize>) {
        self.published = self.join(self.published.to_vec(), threads);
    }

    pub fn acquire(&mut self, thread: usize) {
        if !Rc::ptr_eq(&self.acquired[thread], &self.published) {
            self.acquired[thread] = self.published.clone();
            self.seen[thread] =
                self.seen[thread].iter().zip(&*self.published).map(|(&a, &b)| a.max(b)).collect();
        }
    }

    /// Adds all that some threads have done or seen to a clock.
    fn join(&mut self, mut clock: Vec<u32>, threads: impl Iterator<Item = usize>) -> Clock {
        let mut last: Option<&Clock> = None;
        for thread in threads {
            let seen = &self.seen[thread];
            if !last.replace(seen).is_some_and(|last| Rc::ptr_eq(last, seen)) {
                clock.iter_mut().zip(&**seen).for_each(|(time, &other)| *time = other.max(*time));
            }
            clock[thread] = self.now;
        }
        self.now = self.now.saturating_add(1);
        clock.into()
    }
}
