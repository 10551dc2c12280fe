//! Which block a worker runs.
//!
//! Blocks start in order, and each runs to its end if it can. But a block may be waiting for one that has not
//! started, as at a barrier across the grid, which works on a GPU because many blocks are resident at once.
//! So a block that keeps polling memory is set aside for a while, and another gets its place.

use std::collections::VecDeque;
use std::mem;
use std::sync::atomic::Ordering::Relaxed;

use super::Worker;
use super::barrier::Barriers;
use super::block::Progress;
use super::warp::Warp;
use crate::ptx::Report;
use crate::ptx::check::Checker;
use crate::ptx::launch::volume;
use crate::ptx::memory::SharedVariables;
use crate::ptx::steps::{HasSteps, Width};

/// A worker starts no more blocks while those that it has set aside take this much of the host's memory.
const MAX_RESIDENT_BYTES: usize = 256 << 20;

/// All of a block's state, while it is set aside.
#[derive(Default)]
struct Resident<const W: usize> {
    block: [u32; 3],
    warps: Vec<Warp<W>>,
    barriers: Barriers,
    checker: Option<Checker>,
    shared: SharedVariables,
}

impl<const W: usize> Resident<W> {
    fn bytes(&self) -> usize {
        let warps =
            self.warps.iter().map(|warp| size_of_val(warp) + warp.registers.bytes() + warp.stacks.bytes());
        let shared = self.shared.values().map(|variable| variable.size() as usize);
        warps.chain(shared).chain(self.checker.as_ref().map(Checker::bytes)).sum()
    }
}

impl<const W: usize> Worker<'_, '_, W>
where
    Width<W>: HasSteps<W>,
{
    pub(super) fn run_blocks(&mut self) -> Result<(), Box<Report>> {
        let (mut warps, mut aside, mut bytes_aside) = (Vec::new(), VecDeque::<Resident<W>>::new(), 0);
        let mut prefers_new = true;
        while !self.grid.has_stopped.load(Relaxed) {
            if prefers_new && let Some(number) = self.take_block() {
                self.start_block(number, &mut warps);
            } else if let Some(mut resident) = aside.pop_front() {
                bytes_aside -= resident.bytes();
                self.swap_block(&mut resident, &mut warps);
            } else {
                break;
            }
            prefers_new = match self.run_block(&mut warps)? {
                Progress::Finished => aside.is_empty(),
                Progress::Polling => {
                    let mut resident = Resident::default();
                    self.swap_block(&mut resident, &mut warps);
                    bytes_aside += resident.bytes();
                    aside.push_back(resident);
                    bytes_aside < MAX_RESIDENT_BYTES
                }
            };
        }
        Ok(())
    }

    fn take_block(&self) -> Option<u64> {
        Some(self.grid.next_block.fetch_add(1, Relaxed)).filter(|&number| number < volume(self.grid.size))
    }

    fn swap_block(&mut self, other: &mut Resident<W>, warps: &mut Vec<Warp<W>>) {
        mem::swap(&mut self.block, &mut other.block);
        mem::swap(warps, &mut other.warps);
        mem::swap(&mut self.barriers, &mut other.barriers);
        mem::swap(&mut self.checker, &mut other.checker);
        self.spaces.swap_shared(&mut other.shared);
    }
}
