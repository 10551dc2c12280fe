//! A block's barriers. The live lanes of a warp first wait for each other, and then the warp arrives as a whole.

use sedge_isa::ptx::WARP_SIZE;

use super::Worker;
use super::block::{Ran, halt, thread_number};
use super::warp::{Path, Wait, Warp};
use crate::ptx::Fault;
use crate::ptx::instruction::{Action, Barrier, Reduction};
use crate::ptx::lanes::{blend, each, lowest, mask_of, read, read_lane, take_alike};
use crate::ptx::steps::{HasSteps, Width};

const BARRIERS: u64 = 16;

#[derive(Default)]
pub struct Barriers {
    /// Those that some warp has arrived at.
    pending: Vec<Arrivals>,
    /// Those that are complete, and whose warps have yet to be woken.
    complete: Vec<Arrivals>,
    pub live_warps: u32,
}

#[derive(Default)]
struct Arrivals {
    number: u32,
    warps: u32,
    /// Zero stands for all that are live.
    expected_warps: u32,
    /// A bit for each warp that waits.
    waiting: u32,
    threads: u32,
    true_threads: u32,
    /// Only a checker needs to know.
    participants: Vec<usize>,
}

impl Barriers {
    pub fn reset(&mut self, warps: u32) {
        self.pending.clear();
        self.live_warps = warps;
    }

    #[inline]
    fn at(&mut self, number: u32) -> &mut Arrivals {
        let position =
            self.pending.iter().position(|arrivals| arrivals.number == number).unwrap_or_else(|| {
                self.pending.push(Arrivals { number, ..Arrivals::default() });
                self.pending.len() - 1
            });
        &mut self.pending[position]
    }

    #[inline]
    fn settle(&mut self) {
        let expected = |arrivals: &Arrivals| {
            if arrivals.expected_warps == 0 { self.live_warps } else { arrivals.expected_warps }
        };
        while let Some(position) = self.pending.iter().position(|it| it.warps >= expected(it)) {
            self.complete.push(self.pending.remove(position));
        }
    }
}

impl<const W: usize> Worker<'_, '_, W>
where
    Width<W>: HasSteps<W>,
{
    pub(super) fn reach_barrier(&mut self, warp: &mut Warp<W>, path: Path, barrier: &Barrier) -> Ran {
        let mut lanes = path.lanes;
        while let Some((alike, number)) = take_alike(&mut lanes, warp.frame(path), barrier.number) {
            if number >= BARRIERS {
                return Err(halt(path.with(alike), Fault::Operand(format!("there is no barrier {number}"))));
            }
            // Most warps come whole, and have no lanes to wait for.
            if alike == warp.live {
                self.barriers.at(number as u32).warps += 1;
                self.arrive(warp, path, barrier, number as u32)?;
                self.barriers.settle();
                return Ok(());
            }
            warp.waiting.push((path.with(alike), Wait::Warp(number as u32)));
        }
        self.gather_at_barrier(warp)
    }

    /// Lets the warp arrive, if all its live lanes are at one barrier.
    pub(super) fn gather_at_barrier(&mut self, warp: &mut Warp<W>) -> Ran {
        let Some(&(_, wait @ Wait::Warp(number))) = warp.waiting.first() else { return Ok(()) };
        if !warp.ready.is_empty() || warp.waiting.iter().any(|&(_, other)| other != wait) {
            return Ok(());
        }
        self.barriers.at(number).warps += 1;
        for _ in 0..warp.waiting.len() {
            let (path, _) = warp.waiting.remove(0);
            self.arrive(warp, path, &self.barrier_of(path), number)?;
        }
        self.barriers.settle();
        Ok(())
    }

    #[inline(always)]
    fn arrive(&mut self, warp: &mut Warp<W>, path: Path, barrier: &Barrier, number: u32) -> Ran {
        let frame = warp.frame(path);
        let threads = read_lane(frame, barrier.threads, lowest(path.lanes)) as u32;
        if !threads.is_multiple_of(WARP_SIZE as u32) {
            let reason = format!("a barrier is for {threads} threads, which is not a whole number of warps");
            return Err(halt(path, Fault::Operand(reason)));
        }
        let arrivals = self.barriers.at(number);
        arrivals.expected_warps = threads / WARP_SIZE as u32;
        if barrier.reduction.is_some() {
            let predicates = read(frame, barrier.predicate);
            arrivals.threads += path.lanes.count_ones();
            arrivals.true_threads +=
                (path.lanes & mask_of::<W>(|lane| predicates[lane] & 1 != 0)).count_ones();
        }
        if self.checker.is_some() {
            arrivals.participants.extend(each(path.lanes).map(|lane| thread_number(warp, lane)));
        }
        if barrier.waits {
            arrivals.waiting |= 1 << warp.number;
            warp.waiting.push((path, Wait::Block(number)));
        } else {
            self.resume(warp, path.next());
        }
        Ok(())
    }

    /// Runs after each turn.
    pub(super) fn release_barriers(&mut self, warps: &mut [Warp<W>]) {
        self.barriers.settle();
        while let Some(arrivals) = self.barriers.complete.pop() {
            if let Some(checker) = &mut self.checker {
                checker.order.synchronise(&arrivals.participants);
            }
            for number in each(arrivals.waiting) {
                let warp = &mut warps[number];
                while let Some(position) =
                    warp.waiting.iter().position(|&(_, wait)| wait == Wait::Block(arrivals.number))
                {
                    let (path, _) = warp.waiting.swap_remove(position);
                    self.pass(warp, path, &arrivals);
                }
            }
        }
    }

    fn pass(&mut self, warp: &mut Warp<W>, path: Path, arrivals: &Arrivals) {
        let barrier = self.barrier_of(path);
        if let Some(reduction) = barrier.reduction {
            let value = match reduction {
                Reduction::Count => arrivals.true_threads,
                Reduction::All => (arrivals.true_threads == arrivals.threads).into(),
                Reduction::Any => (arrivals.true_threads > 0).into(),
            };
            blend(&mut warp.frame(path)[barrier.result.row as usize], path.lanes, &[value; W]);
        }
        self.resume(warp, path.next());
    }

    fn barrier_of(&self, path: Path) -> Barrier {
        match self.functions[path.function as usize].body.instructions[path.index as usize].action {
            Action::Barrier(barrier) => barrier,
            _ => unreachable!("the path waits at a barrier"),
        }
    }
}
