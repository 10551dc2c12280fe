//! A warp, and the order in which its lanes run once they have diverged.
//!
//! Lanes at the same instruction of the same frame form a [`Path`]. A frame's rows are shared by all the lanes, each
//! in its own column, and hold each lane's way back to its caller, so paths are small and cheap to split and join.
//!
//! The path in the deepest frame and at the lowest [rank](crate::ptx::steps) runs, until it catches up with another.
//! That alone would let a lane spin for ever on a lock that a lane further on holds. So if some lanes seem to be
//! spinning while others wait for a turn, they yield until the others have had one.

use std::cmp::Reverse;

use smallvec::SmallVec;

use crate::ptx::lanes::{Mask, Row, Rows};

/// So many idle trips round a loop, or whole turns, make lanes yield. Fewer would break up warps that only diverge.
const SPINS_BEFORE_YIELDING: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    pub lanes: Mask,
    /// Among the worker's.
    pub function: u32,
    /// The frame's first row.
    pub base: u32,
    pub index: u32,
    pub rank: u32,
}

impl Path {
    pub fn with(self, lanes: Mask) -> Path {
        Path { lanes, ..self }
    }

    pub fn next(self) -> Path {
        Path { index: self.index + 1, ..self }
    }

    fn is_in_frame_of(self, other: Path) -> bool {
        (self.function, self.base) == (other.function, other.base)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// For these lanes to reach an instruction of the same kind.
    Members(Mask),
    /// For the rest of the warp to reach this barrier.
    Warp(u32),
    /// For other warps to reach this barrier.
    Block(u32),
}

#[derive(Default)]
pub struct Warp<const W: usize> {
    pub number: u32,
    /// The coordinates of its threads, by axis.
    pub threads: SmallVec<[Row<W>; 3]>,
    pub all: Mask,
    /// The lanes that have not exited.
    pub live: Mask,
    pub has_started: bool,
    pub registers: Rows<W>,
    /// They are lent to the worker's spaces during its turn.
    pub stacks: Rows<W>,
    pub ready: SmallVec<[Path; 2]>,
    /// These are still at their instructions.
    pub waiting: Vec<(Path, Wait)>,
    yielded: Mask,
    /// The lanes that have run since spins were last counted from zero.
    have_run: Mask,
    spins: u32,
}

impl<const W: usize> Warp<W> {
    pub fn reset(&mut self) {
        (self.live, self.has_started, self.yielded, self.have_run, self.spins) = (self.all, false, 0, 0, 0);
    }

    #[inline]
    pub fn frame(&mut self, path: Path) -> &mut [Row<W>] {
        &mut self.registers[path.base as usize..]
    }

    #[inline]
    pub fn add(&mut self, path: Path) {
        match self.ready.iter_mut().find(|other| other.is_in_frame_of(path) && other.index == path.index) {
            Some(other) => other.lanes |= path.lanes,
            None => self.ready.push(path),
        }
    }

    /// Removes the path that should run. Also gives the rank at which it would meet or pass another.
    #[inline]
    pub fn take(&mut self) -> Option<(Path, u32)> {
        if self.ready.len() <= 1 {
            (self.yielded, self.have_run, self.spins) = (0, 0, 0);
            return self.ready.pop().map(|path| (path, u32::MAX));
        }
        if self.ready_lanes() & !self.yielded == 0 {
            self.yielded = 0;
        }
        let eligible = self.ready.iter().enumerate().filter(|(_, path)| path.lanes & !self.yielded != 0);
        let (position, _) = eligible.min_by_key(|(_, path)| (Reverse(path.base), path.rank))?;
        let path = self.ready.swap_remove(position);
        self.have_run |= path.lanes;
        let ahead = self.ready.iter().filter(|other| other.is_in_frame_of(path) && other.rank > path.rank);
        Some((path, ahead.map(|other| other.rank).min().unwrap_or(u32::MAX)))
    }

    /// Notes that lanes have gone round a loop in which they may be waiting, or have used up a turn.
    pub fn spin(&mut self) {
        self.spins += 1;
        if self.spins >= SPINS_BEFORE_YIELDING {
            if self.ready_lanes() & !self.have_run != 0 {
                self.yielded |= self.have_run;
            }
            (self.have_run, self.spins) = (0, 0);
        }
    }

    fn ready_lanes(&self) -> Mask {
        self.ready.iter().fold(0, |lanes, path| lanes | path.lanes)
    }
}
