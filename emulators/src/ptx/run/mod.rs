//! Runs a launch. Each thread of the host is a [`Worker`], which takes whole blocks, in order, until none is left.

mod barrier;
mod block;
mod call;
mod collective;
mod execute;
mod observed;
mod outside;
mod warp;

use std::io::Write;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sedge_isa::ptx::WARP_SIZE;

use self::barrier::Barriers;
use self::call::Resolved;
use self::observed::Probes;
use super::check::Checker;
use super::lanes::Rows;
use super::launch::{Host, volume};
use super::memory::{Allocation, Owner, Spaces, address};
use super::program::Definition;
use super::steps::{HasSteps, Width};
use super::{Counts, Device, Launch, MAX_STACK_BYTES, Outcome, Report};

/// What the workers of a launch share.
struct Grid<'a> {
    device: &'a Device,
    entry: &'a Arc<Definition>,
    size: [u32; 3],
    block_size: [u32; 3],
    shared_bytes: u32,
    stack_bytes: u32,
    is_checked: bool,
    is_alone: bool,
    arguments: &'a [&'a [u8]],
    parameters: Arc<Allocation>,
    budget: u64,
    /// As far as the workers have reported it.
    spent: AtomicU64,
    next_block: AtomicU64,
    has_stopped: AtomicBool,
    output: Mutex<Option<&'a mut (dyn Write + Send)>>,
    host: Mutex<Option<&'a mut Host<'a>>>,
}

struct Worker<'g, 'a, const W: usize> {
    grid: &'g Grid<'a>,
    probes: Probes<'a>,
    checker: Option<Checker>,
    spaces: Spaces<'a, W>,
    /// Those that it has met, from the entry on. The `Rc` spares a call the cost of an atomic count.
    #[allow(clippy::redundant_allocation)]
    functions: Vec<Rc<Arc<Definition>>>,
    callees: FxHashMap<u64, Resolved>,
    /// The device's, when the callees were found.
    generation: u64,
    block: [u32; 3],
    barriers: Barriers,
    /// The registers and stacks of warps that have finished, which are still in the host's caches.
    spare: Vec<[Rows<W>; 2]>,
    counts: Counts,
    reported: u64,
    result: Vec<u8>,
}

/// A worker's outcome, and the last block that it took.
type Share = (Outcome, u64);

pub fn launch(device: &Device, entry: &Arc<Definition>, launch: Launch<'_>) -> Outcome {
    let (block_threads, parameters) = (launch.block_threads() as u32, parameters(entry, launch.arguments));
    // The casts shorten the lifetimes of what was borrowed, to that of the launch.
    let probes =
        Probes { observer: launch.observer.map(|it| it as _), trace: launch.trace.map(|it| it as _) };
    let workers = if probes.is_empty() { volume(launch.grid).min(launch.threads as u64).max(1) } else { 1 };
    let lanes = if block_threads == 1 { 1 } else { block_threads.next_multiple_of(WARP_SIZE as u32) };
    let grid = Grid {
        device,
        entry,
        size: launch.grid,
        block_size: launch.block,
        shared_bytes: launch.shared_bytes,
        stack_bytes: launch.stack_bytes.min(MAX_STACK_BYTES / lanes),
        is_checked: launch.check,
        is_alone: workers == 1,
        arguments: launch.arguments,
        parameters,
        budget: launch.budget,
        spent: 0.into(),
        next_block: 0.into(),
        has_stopped: false.into(),
        output: Mutex::new(launch.output.map(|it| it as _)),
        host: Mutex::new(launch.host.map(|it| it as _)),
    };
    if grid.is_alone { grid.work(probes).0 } else { grid.work_in_parallel(workers) }
}

fn parameters(entry: &Definition, arguments: &[&[u8]]) -> Arc<Allocation> {
    let placed = || entry.body.layout.parameter_offsets.iter().zip(arguments);
    let size = placed().next_back().map_or(0, |(&offset, bytes)| offset + bytes.len() as u32);
    let allocation =
        Allocation::new(address::PARAMETERS, size, Owner::Parameters, true).expect("they are small");
    placed().for_each(|(&offset, bytes)| allocation.write(offset, bytes));
    Arc::new(allocation)
}

impl<'a> Grid<'a> {
    fn work(&self, probes: Probes<'a>) -> Share {
        match volume(self.block_size) {
            1 => Worker::<1>::new(self, probes).run(),
            _ => Worker::<WARP_SIZE>::new(self, probes).run(),
        }
    }

    /// Of several blocks that stop, the first is reported.
    fn work_in_parallel(&self, workers: u64) -> Outcome {
        let mut shares = thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, || self.work(Probes::default())).ok();
            let helpers: Vec<_> = (1..workers).map_while(spawn).collect();
            let mut shares = vec![self.work(Probes::default())];
            shares.extend(
                helpers
                    .into_iter()
                    .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            );
            shares
        });
        shares.sort_by_key(|&(_, block)| block);
        let mut whole = Outcome { counts: Counts::default(), stop: None, result: Vec::new() };
        for (share, _) in shares {
            whole.counts += share.counts;
            whole.stop = whole.stop.or(share.stop);
        }
        whole
    }
}

impl<'g, 'a, const W: usize> Worker<'g, 'a, W>
where
    Width<W>: HasSteps<W>,
{
    fn new(grid: &'g Grid<'a>, probes: Probes<'a>) -> Self {
        let mut spaces = Spaces::new(grid.device.memory(), grid.parameters.clone(), grid.shared_bytes);
        (spaces.is_alone, spaces.is_checked) = (grid.is_alone, grid.is_checked);
        spaces.log = (grid.is_checked || !probes.is_empty()).then(Vec::new);
        let (checker, callees, block, barriers, spare, counts, reported, result) = Default::default();
        let (functions, generation) = (vec![Rc::new(grid.entry.clone())], grid.device.generation());
        Worker {
            grid,
            probes,
            checker,
            spaces,
            functions,
            callees,
            generation,
            block,
            barriers,
            spare,
            counts,
            reported,
            result,
        }
    }

    fn run(mut self) -> Share {
        let (blocks, mut warps) = (volume(self.grid.size), self.new_warps());
        let (stop, number): (Option<Box<Report>>, u64) = loop {
            let number = self.grid.next_block.fetch_add(1, Relaxed);
            if number >= blocks || self.grid.has_stopped.load(Relaxed) {
                break (None, number);
            }
            if let Err(report) = self.run_block(number, &mut warps) {
                self.grid.has_stopped.store(true, Relaxed);
                break (Some(report), number);
            }
        };
        (Outcome { counts: self.counts, stop, result: self.result }, number)
    }

    /// How much of the budget is left. Workers tell each other of their spending only now and then.
    fn allowance(&mut self) -> u64 {
        const REPORTING_INTERVAL: u64 = 1 << 12;
        if self.counts.warp_instructions - self.reported >= REPORTING_INTERVAL {
            self.grid.spent.fetch_add(self.counts.warp_instructions - self.reported, Relaxed);
            self.reported = self.counts.warp_instructions;
        }
        self.grid
            .budget
            .saturating_sub(self.grid.spent.load(Relaxed) + self.counts.warp_instructions - self.reported)
    }
}
