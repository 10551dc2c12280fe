//! Runs a launch. Each thread of the host is a [`Worker`], which [takes whole blocks](residents) until none is left.

mod barrier;
mod block;
mod call;
mod collective;
mod execute;
mod observed;
mod outside;
mod residents;
mod warp;

use std::io::Write;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::thread;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use sedge_isa::ptx::WARP_SIZE;

use self::barrier::Barriers;
use self::call::Resolved;
use self::observed::Probes;
use super::check::{Checker, Uses};
use super::lanes::Rows;
use super::launch::{Host, volume};
use super::meanings::warp::Words;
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
    is_interrupted: fn() -> bool,
    /// As far as the workers have reported it.
    spent: AtomicU64,
    next_block: AtomicU64,
    has_stopped: AtomicBool,
    workspace: OnceLock<Option<u64>>,
    output: Mutex<Option<&'a mut (dyn Write + Send)>>,
    host: Mutex<Option<&'a mut Host<'a>>>,
}

struct Worker<'g, 'a, const W: usize> {
    grid: &'g Grid<'a>,
    probes: Probes<'a>,
    checker: Option<Checker>,
    /// For each function in which the checker has had to ask.
    uses: FxHashMap<u32, Uses>,
    /// A read of shared memory that was never written, which may yet turn out to be one side of a race.
    early_read: Option<Box<Report>>,
    spaces: Spaces<'a, W>,
    /// Those that it has met, from the entry on. The `Rc` spares a call the cost of an atomic count.
    #[allow(clippy::redundant_allocation)]
    functions: Vec<Rc<Arc<Definition>>>,
    /// Their places in that list, by their addresses.
    numbers: FxHashMap<u64, u32>,
    callees: FxHashMap<u64, Resolved>,
    /// The device's, when the callees were found.
    generation: u64,
    block: [u32; 3],
    barriers: Barriers,
    /// The registers and stacks of warps that have finished, which are still in the host's caches.
    spare: Vec<[Rows<W>; 2]>,
    /// Room for what lanes exchange.
    inputs: Vec<Words>,
    outputs: Vec<Words>,
    counts: Counts,
    translated: u64,
    reported: u64,
}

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
        is_interrupted: launch.is_interrupted,
        spent: 0.into(),
        next_block: 0.into(),
        has_stopped: false.into(),
        workspace: OnceLock::new(),
        output: Mutex::new(launch.output.map(|it| it as _)),
        host: Mutex::new(launch.host.map(|it| it as _)),
    };
    if grid.is_alone { grid.work(probes) } else { grid.work_in_parallel(workers) }
}

fn parameters(entry: &Definition, arguments: &[&[u8]]) -> Arc<Allocation> {
    let placed = || entry.body.layout.parameter_offsets.iter().zip(arguments);
    let size = placed().next_back().map_or(0, |(&offset, bytes)| offset + bytes.len() as u32);
    let allocation =
        Allocation::new(address::PARAMETERS, size, Owner::Parameters, true).expect("they are small");
    placed().for_each(|(&offset, bytes)| allocation.write(offset, bytes));
    Arc::new(allocation)
}

impl Drop for Grid<'_> {
    fn drop(&mut self) {
        if let Some(&Some(address)) = self.workspace.get() {
            self.device.memory().release(address);
        }
    }
}

impl<'a> Grid<'a> {
    /// It is null if there is no room.
    fn workspace(&self) -> u64 {
        const BYTES: u64 = 64;
        self.workspace.get_or_init(|| self.device.memory().allocate(BYTES).ok()).unwrap_or_default()
    }

    fn work(&self, probes: Probes<'a>) -> Outcome {
        match volume(self.block_size) {
            1 => Worker::<1>::new(self, probes).run(),
            _ => Worker::<WARP_SIZE>::new(self, probes).run(),
        }
    }

    /// Of several blocks that stop, the first is reported.
    fn work_in_parallel(&self, workers: u64) -> Outcome {
        let shares = thread::scope(|scope| {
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
        let mut counts = Counts::default();
        shares.iter().for_each(|share| counts += share.counts);
        let translated = shares.iter().map(|share| share.translated).sum();
        let stops = shares.into_iter().filter_map(|share| share.stop);
        let stop = stops.min_by_key(|report| [report.block[2], report.block[1], report.block[0]]);
        Outcome { counts, translated, stop }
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
        Worker {
            grid,
            probes,
            checker: None,
            uses: FxHashMap::default(),
            early_read: None,
            spaces,
            functions: vec![Rc::new(grid.entry.clone())],
            numbers: FxHashMap::default(),
            callees: FxHashMap::default(),
            generation: grid.device.generation(),
            block: [0; 3],
            barriers: Barriers::default(),
            spare: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            counts: Counts::default(),
            translated: 0,
            reported: 0,
        }
    }

    fn run(mut self) -> Outcome {
        let stop = self.run_blocks().err();
        if stop.is_some() {
            self.grid.has_stopped.store(true, Relaxed);
        }
        Outcome { counts: self.counts, translated: self.translated, stop }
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
