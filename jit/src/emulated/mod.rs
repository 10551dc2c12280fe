//! Code that runs in an emulator. Nothing here knows one target from another: that is its `Platform`'s job.
//!
//! An engine has one emulator, so that its functions share memory. A whole program has one to itself.
//! Compiled code becomes an object, and from then on is linked as anyone else's would be. The guest calls
//! the host, and returns to it, by jumping to a [gate](gates).
//!
//! While an imported closure runs, nothing is borrowed, so the closure may call or define other functions.

mod archive;
mod binary;
mod blocks;
mod call;
mod cleanups;
mod executable;
mod frames;
mod gates;
mod guards;
mod interrupts;
mod leases;
mod library;
mod loader;
mod process;
mod services;
mod transfer;
mod traps;
mod variadic;

use std::cell::{OnceCell, RefCell};
use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use sedge_emulators::emulator::Caller;
use sedge_emulators::link::Request;
use sedge_emulators::linux::Console;
use sedge_emulators::memory::Permissions;
use sedge_ir::Align;
use sedge_isel::Environment;
use sedge_runtime::MOST_FRAMES;

pub use self::archive::has_routine;
use self::blocks::Purpose;
use self::call::Call;
use self::leases::Site;
use self::loader::Space;
pub use self::process::Process;
use self::transfer::Carrier;
use crate::callable::Callable;
use crate::cells::Cell;
use crate::compile::Compilers;
use crate::guest::{DEFAULT_BUDGET, Guest, Loaded, MOST_DEPTH, Unit};
use crate::locks::GuestLock;
pub use crate::machine::Image;
use crate::machine::Machine;
use crate::{Cpu, Engine, Error, Frame, Options, Target, TrapKind};

pub struct Emulated {
    compilers: Compilers,
    target: Target,
    options: Options,
    /// Made when first needed, since an engine may only write code out.
    space: GuestLock<OnceCell<RefCell<Space>>>,
}

impl Engine {
    /// Lends the machine that an emulated engine's calls run on, to trace or hook them, to map a device, or to
    /// take their output. A breakpoint, or a hook that stops the run, ends the call with a fault.
    ///
    /// # Panics
    /// If `work`, a hook or a device uses the engine, or a function or a buffer of it.
    pub fn with_machine<T>(&self, work: impl FnOnce(&mut Machine) -> T) -> Result<T, Error> {
        Ok(self.emulated()?.enter(|space| work(&mut space.borrow_mut().machine)))
    }
}

impl Emulated {
    pub fn new(target: Target, options: &Options) -> Result<Emulated, Error> {
        let machine = target.machine(Cpu::Baseline, options.floats).ok_or(Error::Unavailable(target))?;
        Ok(Emulated {
            compilers: Compilers::new(machine, Environment::Emulated),
            target,
            options: options.clone(),
            space: GuestLock::default(),
        })
    }

    pub fn as_guest(&self) -> &dyn Guest {
        self
    }

    /// Gives what the guest prints meanwhile, on standard output and on standard error.
    pub fn capture_output<T>(&self, work: impl FnOnce() -> T) -> (T, [Vec<u8>; 2]) {
        let swap = |console| {
            self.with_space(|space| mem::replace(&mut space.machine.emulator.linux.console, console))
        };
        let usual = swap(Console::default());
        let (outcome, mut captured) = (work(), swap(usual));
        (outcome, [captured.stdout.take(), captured.stderr.take()])
    }

    /// Has a trace start shortly before the machine has executed so many instructions in all.
    #[cfg(feature = "file-tests")]
    pub fn trace_near(&self, count: u64, output: Box<dyn std::io::Write + Send>) {
        self.with_space(|space| space.late_trace = Some((count, output)));
    }

    fn with_space<T>(&self, work: impl FnOnce(&mut Space) -> T) -> T {
        let _turn = self.space.lock();
        self.enter(|space| work(&mut space.borrow_mut()))
    }

    fn enter<T>(&self, work: impl FnOnce(&RefCell<Space>) -> T) -> T {
        let lock = self.space.lock_for_call();
        let new_space = || Space::new(self.target, &self.options).expect("the target has an emulator");
        let space = lock.get_or_init(|| new_space().into());
        space.borrow_mut().reclaim();
        work(space)
    }
}

impl Guest for Emulated {
    fn load(&self, unit: Unit<'_>) -> Result<Loaded, Error> {
        self.with_space(|space| space.load(unit, Space::entry)).map(|(resident, _)| resident.into())
    }

    fn redirect(&self, function: &Callable, definition: &Loaded) -> Result<(), Error> {
        self.with_space(|space| {
            let (site, body) = (Site::of(function), definition.addresses[0] as u32);
            site.entry.get().map_or(Ok(()), |&(stub, _)| space.point_stub(stub, body))?;
            site.body.store(body, Ordering::Relaxed);
            Ok(())
        })
    }

    fn address(&self, function: &Arc<Callable>) -> Result<u64, Error> {
        self.with_space(|space| space.entry(function)).map(u64::from)
    }

    fn call(&self, callable: &Callable, cells: &mut [Cell]) -> Result<(), Error> {
        self.enter(|space| {
            let (caller, start) = space.borrow_mut().begin_call(callable)?;
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| run(space, callable, start, cells)));
            let guarded = space.borrow_mut().end_call(callable, &caller);
            outcome.unwrap_or_else(|panic| panic::resume_unwind(panic)).and(guarded)
        })
    }

    /// If another thread has the lock, this one is in no closure.
    fn backtrace(&self) -> Vec<Frame> {
        let lock = self.space.try_lock();
        let Some(space) = lock.as_ref().and_then(|space| space.get()?.try_borrow().ok()) else {
            return Vec::new();
        };
        let trace = |&caller| space.services.frames.trace_waiting(&space.machine.emulator, caller);
        space.waiting.iter().rev().flat_map(trace).take(MOST_FRAMES).collect()
    }

    fn exclusively(&self, work: &mut dyn FnMut()) {
        let _turn = self.space.lock();
        work();
    }

    fn allocate(&self, size: usize, align: Align) -> Option<u64> {
        let (size, align) = (size.try_into().ok()?, align.bytes());
        let request = Request::new(size, align, Permissions::READ_WRITE);
        self.with_space(|space| space.allocate(request, Purpose::Buffer)).ok().map(u64::from)
    }

    fn free(&self, address: u64) {
        self.with_space(|space| space.free(address as u32));
    }

    /// A guest that has unmapped a buffer leaves nothing to read.
    fn read(&self, address: u64, bytes: &mut [u8]) {
        let _ = self.with_space(|space| space.machine.emulator.memory.read(address as u32, bytes));
    }

    fn write(&self, address: u64, bytes: &[u8]) {
        let _ = self.with_space(|space| space.machine.emulator.memory.write(address as u32, bytes));
    }
}

fn run(space: &RefCell<Space>, callable: &Callable, start: u32, cells: &mut [Cell]) -> Result<(), Error> {
    let carrier = space.borrow_mut().pass_arguments(callable, start, cells)?;
    Call::run(space, callable.engine.0.options.budget.unwrap_or(DEFAULT_BUDGET))?;
    carrier.read(&space.borrow().machine.emulator, &callable.signature.0.results, cells)
}

/// Calls from the host. Each leaves the registers as it found them, so a failed one harms no other.
impl Space {
    /// Gives those registers, and the address to start from.
    fn begin_call(&mut self, callable: &Callable) -> Result<(Caller, u32), Error> {
        if self.services.depth == MOST_DEPTH {
            return Err(TrapKind::StackOverflow.into());
        }
        let start = self.start_of(callable)?;
        let emulator = &mut self.machine.emulator;
        let caller = emulator.save_caller();
        if self.services.depth > 0 && emulator.platform.has_threads {
            // The caller's other threads will be put back as they are now, so they must not run meanwhile.
            let registers = emulator.registers();
            emulator.reset_processor();
            emulator.set_registers(&registers);
        }
        self.services.depth += 1;
        Ok((caller, start))
    }

    fn pass_arguments(&mut self, callable: &Callable, start: u32, cells: &[Cell]) -> Result<Carrier, Error> {
        let signature = &callable.signature.0;
        let carrier = Carrier::for_host_call(&mut self.machine.emulator, signature)?;
        carrier.write(&mut self.machine.emulator, &signature.params, cells)?;
        self.machine.emulator.enter(start);
        Ok(carrier)
    }

    /// Fails if the call has overrun a buffer unnoticed.
    fn end_call(&mut self, callable: &Callable, caller: &Caller) -> Result<(), Error> {
        self.services.depth -= 1;
        self.machine.emulator.restore_caller(caller);
        self.report_counts(&callable.engine);
        self.services.blocks.guards.check(&mut self.machine.emulator)
    }
}
