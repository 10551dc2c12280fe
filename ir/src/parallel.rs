//! Shares out numbered tasks between threads.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, panic, thread};

/// The number of threads that was chosen, or else one for each core.
pub fn width(chosen: Option<NonZero<usize>>) -> usize {
    chosen.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get)
}

/// Does tasks `0..count` on up to `threads` threads, of which this is one, and gives their results in order.
///
/// Each thread has a context of its own. All of the others have ended by the time this returns.
pub fn map<C, T: Send>(
    threads: usize,
    count: usize,
    new_context: impl Fn() -> C + Sync,
    work: impl Fn(&mut C, usize) -> T + Sync,
) -> Vec<T> {
    let next = AtomicUsize::new(0);
    let take_share = || -> Vec<(usize, T)> {
        let mut context = new_context();
        let tasks = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        tasks.take_while(|&task| task < count).map(|task| (task, work(&mut context, task))).collect()
    };
    let shares = thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, take_share).ok();
        let helpers: Vec<_> = (1..threads.min(count)).map_while(spawn).collect();
        let mut shares = vec![take_share()];
        // The scope would not wait for them to end, and an ending thread holds a lock that no fork may copy.
        for helper in helpers {
            shares.push(helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        shares
    });
    let mut results: Vec<_> = iter::repeat_with(|| None).take(count).collect();
    shares.into_iter().flatten().for_each(|(task, result)| results[task] = Some(result));
    results.into_iter().map(|result| result.expect("every task was taken")).collect()
}
