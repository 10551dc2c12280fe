//! Timers, which all show the low 32 bits of the tile's time.

use super::events::Trigger;
use super::{Halt, Outcome, Tile, Wait};

#[derive(Clone, Default)]
pub struct Timer {
    pub trigger: Trigger,
    pub data: u32,
    /// Whether it is ready only after the time in its data.
    pub has_condition: bool,
}

impl Timer {
    /// Time wraps, so half of all times are after a given one.
    pub fn ticks_until_ready(&self, time: u64) -> u32 {
        let is_after = (time as u32).wrapping_sub(self.data) as i32 > 0;
        if self.has_condition && !is_after { self.data.wrapping_sub(time as u32).wrapping_add(1) } else { 0 }
    }
}

impl Tile {
    pub(super) fn read_timer(&self, timer: usize) -> Outcome<u32> {
        match self.timers[timer].ticks_until_ready(self.time) {
            0 => Ok(self.time as u32),
            _ => Err(Halt::Wait(Wait::Timer(timer))),
        }
    }

    /// When a timer that some thread heeds will next become ready.
    pub(super) fn next_alarm(&self) -> Option<u64> {
        let heeded = self.timers.iter().filter(|&(number, timer)| {
            self.is_armed(&timer.trigger) || self.waits().any(|(_, wait)| wait == Wait::Timer(number))
        });
        let ticks = heeded.map(|(_, timer)| timer.ticks_until_ready(self.time)).filter(|&ticks| ticks > 0);
        ticks.min().map(|ticks| self.time + u64::from(ticks))
    }
}
