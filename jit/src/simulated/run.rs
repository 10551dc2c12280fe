//! Calls functions and launches kernels, and answers their calls of the host.

use std::any::Any;
use std::cell::Cell as Counter;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};

use sedge_emulators::ptx::{Event, HostCall, Launch, Observer, Outcome, Stop, Transfer};
use sedge_ir::{TrapCode, parallel};
use sedge_runtime::{has_interrupt, take_interrupt};

use super::{Gate, Known, Simulated, library, traps};
use crate::callable::{Callable, Kind};
use crate::cells::{self, Cell};
use crate::gpu::Gpu;
use crate::guest::{DEFAULT_BUDGET, GATE_COST, Guest, MOST_DEPTH};
use crate::{Engine, Error, Trap, TrapKind};

thread_local! {
    /// How many calls and launches are under way on this thread.
    static DEPTH: Counter<u32> = const { Counter::new(0) };
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
}

impl Shape {
    pub const ONE_THREAD: Shape = Shape { grid: [1; 3], block: [1; 3], shared_bytes: 0 };
}

pub enum Ending {
    Finished,
    /// The code has called `exit`.
    Exited(i32),
}

/// Why the host did not let a call of it return.
pub enum Halt {
    Exit(i32),
    Error(Error),
    /// A trap that is reported with the place of the call.
    Trap(Trap),
    Panic(Box<dyn Any + Send>),
}

impl Halt {
    pub fn fault(cause: impl ToString) -> Halt {
        Halt::Trap(Trap::fault(cause.to_string(), 0))
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Halt {
        Halt::Error(error)
    }
}

impl Simulated {
    pub fn launch(
        &self,
        engine: &Engine,
        kernel: &Known,
        shape: Shape,
        arguments: &[&[u8]],
    ) -> Result<(), Error> {
        let (Shape { grid, block, shared_bytes }, options) = (shape, &engine.0.options);
        let threads = parallel::width(options.threads);
        let ending = self.run(engine, &mut options.budget.unwrap_or(DEFAULT_BUDGET), arguments, |launch| {
            let launch = Launch { grid, block, shared_bytes, threads, ..launch };
            self.device().launch(&kernel.function, launch).map_err(|refusal| traps::refused(kernel, refusal))
        });
        ending?.into_result()
    }

    /// Calls a function as one thread, with the arguments in `cells`, and leaves the results there.
    pub(super) fn call_within(
        &self,
        callable: &Callable,
        cells: &mut [Cell],
        budget: &mut u64,
    ) -> Result<Ending, Error> {
        let (adapter, mut bytes) = (self.adapter(callable)?, cells::to_bytes(cells));
        let copy = Scratch { simulated: self, address: self.copy_in(&bytes)? };
        let ending = self.run(&callable.engine, budget, &[&copy.address.to_le_bytes()], |launch| {
            let mut outcome = self.device().call(adapter, launch).expect("an adapter takes one pointer");
            // A call has no kernel, block or thread to report.
            outcome.stop.iter_mut().for_each(|report| report.kernel.clear());
            Ok(outcome)
        })?;
        self.read(copy.address, &mut bytes);
        cells::from_bytes(&bytes, cells);
        Ok(ending)
    }

    pub(super) fn copy_in(&self, bytes: &[u8]) -> Result<u64, Error> {
        let address = self.device().memory().allocate(bytes.len() as u64);
        let address = address.map_err(|cause| Error::invalid(cause.to_string()))?;
        self.write(address, bytes);
        Ok(address)
    }

    /// Gives `start` a launch of one thread, and explains how it ends.
    fn run(
        &self,
        engine: &Engine,
        budget: &mut u64,
        arguments: &[&[u8]],
        start: impl FnOnce(Launch<'_>) -> Result<Outcome, Error>,
    ) -> Result<Ending, Error> {
        let _level = Level::enter()?;
        let (has_hooks, has_trace) = self.with_controls(|gpu| (gpu.has_hooks(), gpu.trace.is_some()));
        let mut hooks = Hooks(self);
        let mut output = Stream(self, |gpu| Some(&mut gpu.console.stdout));
        let mut trace = Stream(self, |gpu| Some(gpu.trace.as_mut()?));
        let (allowed, mut halt, mut host_cost) = (*budget, None, 0);
        let mut host = |call: &mut HostCall<'_>| {
            let answer = panic::catch_unwind(AssertUnwindSafe(|| self.answer(call, &mut host_cost)));
            let reason = match answer.map_err(Halt::Panic).flatten() {
                Ok(()) if host_cost <= allowed => return ControlFlow::Continue(()),
                Ok(()) => Halt::Trap(Trap::new(TrapKind::OutOfBudget, 0)),
                Err(reason) => reason,
            };
            halt.get_or_insert(reason);
            ControlFlow::Break(())
        };
        let Outcome { counts, translated, stop, .. } = start(Launch {
            arguments,
            budget: allowed,
            is_interrupted: has_interrupt,
            check: self.is_checking,
            output: Some(&mut output),
            host: Some(&mut host),
            observer: has_hooks.then_some(&mut hooks),
            trace: has_trace.then_some(&mut trace),
            ..Launch::default()
        })?;

        *budget = allowed.saturating_sub(counts.warp_instructions).saturating_sub(host_cost);
        let mut stats = engine.0.stats.lock();
        stats.add_executed(counts.warp_instructions, counts.warp_instructions, translated);
        stats.thread_instructions += counts.thread_instructions;
        drop(stats);
        match (stop, halt) {
            (_, Some(Halt::Panic(panic))) => panic::resume_unwind(panic),
            (_, Some(Halt::Error(error))) => Err(error),
            (_, Some(Halt::Exit(status))) => Ok(Ending::Exited(status)),
            (Some(report), Some(Halt::Trap(trap))) => Err(self.place(trap, &report)),
            (Some(report), None) if matches!(report.stop, Stop::Budget) && take_interrupt() => {
                Err(self.place(Trap::new(TrapKind::Interrupted, 0), &report))
            }
            (Some(report), None) => Err(self.place(traps::of_stop(&report.stop), &report)),
            (None, _) => Ok(Ending::Finished),
        }
    }

    /// Adds to `cost` what the work is worth in instructions, which the device does not count.
    fn answer(&self, call: &mut HostCall<'_>, cost: &mut u64) -> Result<(), Halt> {
        *cost += GATE_COST;
        let gone = || Halt::fault("the callee has been dropped");
        let gate = self.shared.gates.lock().get(&call.function()).cloned();
        let argument = |index| call.arguments().get(index).map_or(0, |it: &Vec<u8>| cells::from_le_bytes(it));
        let (first, second) = (argument(0) as u64, argument(1) as u32);
        match gate.ok_or_else(gone)? {
            Gate::Trap => {
                let code =
                    TrapCode::from_bits(first as u32).ok_or_else(|| Halt::fault("there is no such trap"))?;
                Err(Halt::Trap(Trap::new(TrapKind::from_code(code), second)))
            }
            Gate::Undefined(name) => Err(Error::Undefined(name.to_string()).into()),
            Gate::Library(function) => library::call(&function, self, call, first, cost),
            Gate::Closure(callable) => {
                let callable = callable.upgrade().ok_or_else(gone)?;
                let Kind::Closure(closure) = &callable.kind else {
                    unreachable!("only a closure has such a gate")
                };
                let mut cells = library::read_cells(call, first, &callable.signature.0)?;
                (closure.run)(&mut cells)?;
                library::write_cells(call, first, &cells)
            }
        }
    }
}

/// Memory that is freed however a call ends.
struct Scratch<'s> {
    simulated: &'s Simulated,
    address: u64,
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        self.simulated.free(self.address);
    }
}

/// Counts towards [`DEPTH`] while it lives.
struct Level;

impl Level {
    fn enter() -> Result<Level, Error> {
        if DEPTH.get() == MOST_DEPTH {
            return Err(TrapKind::StackOverflow.into());
        }
        DEPTH.set(DEPTH.get() + 1);
        Ok(Level)
    }
}

impl Drop for Level {
    fn drop(&mut self) {
        DEPTH.set(DEPTH.get() - 1);
    }
}

/// One of the outputs, which is locked only for each write.
struct Stream<'s>(&'s Simulated, fn(&mut Gpu) -> Option<&mut dyn Write>);

impl Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.with_controls(|gpu| self.1(gpu).map_or(Ok(bytes.len()), |output| output.write(bytes)))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.with_controls(|gpu| self.1(gpu).map_or(Ok(()), Write::flush))
    }
}

struct Hooks<'s>(&'s Simulated);

impl Observer for Hooks<'_> {
    fn instruction(&mut self, event: &Event<'_>) -> ControlFlow<()> {
        self.0.with_controls(|gpu| gpu.before_instruction(event))
    }

    fn transfer(&mut self, event: &Event<'_>, transfer: &Transfer) -> ControlFlow<()> {
        self.0.with_controls(|gpu| gpu.after_transfer(event, transfer))
    }
}
