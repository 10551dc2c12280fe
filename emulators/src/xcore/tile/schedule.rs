//! Chooses the thread that runs.
//!
//! Threads take turns in the order of their numbers. A turn ends when its thread waits, or a quantum after
//! another thread became able to run. Every choice depends on the tile's time alone, so a program does the
//! same however the host divides it into runs.

use std::num::NonZeroU32;

use super::{Status, THREADS, Tile};

impl Tile {
    /// How many instructions may run before [`Tile::schedule`] is due.
    pub fn turn_left(&self) -> u64 {
        let until = |time: Option<u64>| time.map_or(u64::MAX, |time| time - self.time);
        until(self.turn_ends).min(until(self.alarm))
    }

    pub fn shorten_turn(&mut self, quantum: NonZeroU32) {
        self.turn_ends = self.turn_ends.map(|time| time.min(self.time + u64::from(quantum.get())));
    }

    pub fn is_deadlocked(&self) -> bool {
        !self.is_running(self.current)
    }

    /// Lets the current thread run, whatever it was doing.
    pub fn resume(&mut self) {
        self.threads[self.current].status = Status::Running;
    }

    pub fn schedule(&mut self, quantum: NonZeroU32) {
        self.wake();
        if let Some(alarm) = self.alarm.filter(|_| !(0..THREADS).any(|thread| self.is_running(thread))) {
            self.time = alarm;
            self.wake();
        }
        if !self.is_running(self.current) || self.turn_ends.is_some_and(|time| time <= self.time) {
            self.turn_ends = None;
            self.current = self.next_running().unwrap_or_else(|| self.thread_to_show());
        }
        let has_rival = self.next_running().is_some();
        self.turn_ends = has_rival.then(|| self.turn_ends.unwrap_or(self.time + u64::from(quantum.get())));
    }

    fn wake(&mut self) {
        self.synchronise();
        self.fire_triggers();
        for thread in 0..THREADS {
            if matches!(self.threads[thread].status, Status::Waiting(wait) if self.is_over(wait)) {
                self.threads[thread].status = Status::Running;
            }
        }
        self.alarm = self.next_alarm();
    }

    fn is_running(&self, thread: usize) -> bool {
        matches!(self.threads[thread].status, Status::Running)
    }

    /// Of the other threads.
    fn next_running(&self) -> Option<usize> {
        (1..THREADS).map(|step| (self.current + step) % THREADS).find(|&thread| self.is_running(thread))
    }

    /// When no other can run. A deadlock shows the first thread that waits.
    fn thread_to_show(&self) -> usize {
        let first_waiting = self.waits().next().filter(|_| !self.is_running(self.current));
        first_waiting.map_or(self.current, |(thread, _)| thread)
    }
}
