//! Runs one block, by giving its warps turns, and says where it stopped.

use std::mem;
use std::sync::atomic::Ordering::Relaxed;

use super::Worker;
use super::warp::{Path, Wait, Warp};
use crate::ptx::check::Checker;
use crate::ptx::instruction::header;
use crate::ptx::lanes::{first_lanes, from_fn, lowest};
use crate::ptx::launch::{coordinates, volume};
use crate::ptx::steps::{HasSteps, Width};
use crate::ptx::{Fault, Report, Stop, Witness};

const MAX_REPORTED_FRAMES: usize = 32;
/// How many instructions a block may spend in rounds that poll memory before it lets another run.
const PATIENCE: u64 = 1 << 14;

pub enum Progress {
    /// Or the launch has stopped.
    Finished,
    Polling,
}

/// Why a lane cannot go on.
pub struct Halt {
    pub stop: Stop,
    /// The lowest of its lanes is blamed.
    pub path: Path,
}

pub type Ran<T = ()> = Result<T, Box<Halt>>;

#[cold]
pub fn halt(path: Path, stop: impl Into<Stop>) -> Box<Halt> {
    Box::new(Halt { stop: stop.into(), path })
}

impl<const W: usize> Worker<'_, '_, W>
where
    Width<W>: HasSteps<W>,
{
    fn new_warps(&self) -> Vec<Warp<W>> {
        let threads = volume(self.grid.block_size) as usize;
        let warp = |first: usize| {
            let places: [_; W] = from_fn(|lane| coordinates((first + lane) as u64, self.grid.block_size));
            let mut warp = Warp::default();
            (warp.number, warp.all) = ((first / W) as u32, first_lanes(W.min(threads - first)));
            warp.threads.extend((0..3).map(|axis| places.map(|place| place[axis])));
            warp
        };
        (0..threads).step_by(W).map(warp).collect()
    }

    /// The warps are those of a block that has finished, if there is one.
    pub(super) fn start_block(&mut self, number: u64, warps: &mut Vec<Warp<W>>) {
        if warps.is_empty() {
            *warps = self.new_warps();
        }
        self.block = coordinates(number, self.grid.size);
        self.barriers.reset(warps.len() as u32);
        self.spaces.clear_shared();
        self.checker = self.grid.is_checked.then(|| Checker::new(volume(self.grid.block_size) as usize));
        warps.iter_mut().for_each(Warp::reset);
    }

    pub(super) fn run_block(&mut self, warps: &mut [Warp<W>]) -> Result<Progress, Box<Report>> {
        let mut polling = 0;
        while self.barriers.live_warps > 0 && !self.grid.has_stopped.load(Relaxed) {
            if polling >= PATIENCE {
                return Ok(Progress::Polling);
            }
            let before = self.counts.warp_instructions;
            // By the end of a round, each warp has had its chance to make the write that a read came too early for.
            match (self.run_round(warps), self.early_read.take()) {
                (Err(report), _) if matches!(report.stop, Stop::Fault(Fault::Race { .. })) => {
                    return Err(report);
                }
                (_, Some(report)) | (Err(report), None) => return Err(report),
                (Ok(has_polled), None) => {
                    polling += u64::from(has_polled) * (self.counts.warp_instructions - before)
                }
            }
        }
        Ok(Progress::Finished)
    }

    /// Gives a turn to each warp that can run. Returns whether any of them polled memory.
    fn run_round(&mut self, warps: &mut [Warp<W>]) -> Result<bool, Box<Report>> {
        let (mut has_run, mut has_polled) = (false, false);
        for index in 0..warps.len() {
            let warp = &mut warps[index];
            if !warp.has_started || !warp.ready.is_empty() {
                self.give_turn(warp).map_err(|halt| self.report(warp, *halt))?;
                self.release_barriers(warps);
                (has_run, has_polled) = (true, has_polled | self.spaces.has_polled);
            }
        }
        if has_run { Ok(has_polled) } else { Err(self.deadlock(warps)) }
    }

    fn give_turn(&mut self, warp: &mut Warp<W>) -> Ran {
        let is_new = !mem::replace(&mut warp.has_started, true);
        if is_new {
            [warp.registers, warp.stacks] = self.spare.pop().unwrap_or_default();
        }
        mem::swap(&mut warp.stacks, &mut self.spaces.local);
        if is_new {
            self.start(warp)?;
        }
        self.run_turn(warp)?;
        mem::swap(&mut warp.stacks, &mut self.spaces.local);
        if warp.live == 0 {
            self.barriers.live_warps -= 1;
            self.spare.push([mem::take(&mut warp.registers), mem::take(&mut warp.stacks)]);
        }
        Ok(())
    }

    fn deadlock(&self, warps: &[Warp<W>]) -> Box<Report> {
        let mut waiting =
            warps.iter().flat_map(|warp| warp.waiting.iter().map(move |&(path, wait)| (warp, path, wait)));
        let (warp, path, wait) = waiting.next().expect("a live warp that cannot run is waiting");
        let other =
            waiting.find(|&(_, other, _)| (other.function, other.index) != (path.function, path.index));
        let other = other.map(|(warp, path, _)| {
            self.witness(thread_number(warp, lowest(path.lanes)), path.function, path.index)
        });
        let awaited = match wait {
            Wait::Members(members) => format!("the lanes {members:#010x} of its warp"),
            Wait::Warp(number) => format!("the rest of its warp at barrier {number}"),
            Wait::Block(number) => format!("other warps at barrier {number}"),
        };
        self.report(warp, Halt { stop: Fault::Deadlock { awaited, other }.into(), path })
    }

    pub(super) fn witness(&self, thread: usize, function: u32, index: u32) -> Box<Witness> {
        let location = self.functions[function as usize].location(index);
        Box::new(Witness { thread: coordinates(thread as u64, self.grid.block_size), location })
    }

    pub(super) fn report(&self, warp: &Warp<W>, Halt { stop, mut path }: Halt) -> Box<Report> {
        let (lane, mut frames) = (lowest(path.lanes), Vec::new());
        while frames.len() < MAX_REPORTED_FRAMES {
            frames.push(self.functions[path.function as usize].location(path.index));
            let link = |row: u32| warp.registers[(path.base + row) as usize][lane];
            if path.base == 0 {
                break;
            }
            path = self.caller_of(path, link(header::CALLER), link(header::CALL_SITE));
        }
        let thread = coordinates(thread_number(warp, lane) as u64, self.grid.block_size);
        Box::new(Report { stop, kernel: self.grid.entry.name.clone(), block: self.block, thread, frames })
    }
}

/// Within the block.
pub fn thread_number<const W: usize>(warp: &Warp<W>, lane: usize) -> usize {
    warp.number as usize * W + lane
}
