//! Code that runs on a simulated GPU.
//!
//! An engine has one device, so that its functions and kernels share memory. Compiled code becomes text, and from
//! then on is loaded as anyone else's would be. Calls between the host and the device go through
//! [bridges](crate::bridge), so nothing here knows how a function's parameters are passed.
//!
//! No lock is held while code runs, since an imported closure may use the engine from any of a launch's threads.

mod foreign;
mod library;
mod loader;
mod process;
mod run;
mod traps;

use std::cell::RefCell;
use std::mem;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use rustc_hash::FxHashMap;
use sedge_emulators::linux::Console;
use sedge_emulators::ptx::{self, Device, Function};
use sedge_ir::Align;
use sedge_isel::{Environment, Machine};

pub use self::foreign::{check_parameters, check_syntax};
pub use self::library::is_from_driver;
pub use self::process::Process;
use self::run::Ending;
pub use self::run::Shape;
use crate::callable::Callable;
use crate::cells::Cell;
use crate::compile::Compilers;
use crate::diagnostic::Text;
use crate::gpu::Gpu;
use crate::guest::{DEFAULT_BUDGET, Guest, Hold, Loaded, Unit};
use crate::library_function::LibraryFunction;
use crate::locks::{GuestLock, Mutex};
use crate::{Error, Options, Trap, translate};

pub struct Simulated {
    compilers: Compilers,
    shared: Arc<Shared>,
    /// The address of each routine, and of each part of the C library, that has been asked for.
    built_in: Mutex<FxHashMap<Box<str>, Entry>>,
    controls: GuestLock<RefCell<Gpu>>,
    is_checking: bool,
}

/// What modules and gates take themselves out of when they are dropped.
#[derive(Default)]
struct Shared {
    device: Device,
    functions: Mutex<FxHashMap<u64, Known>>,
    gates: Mutex<FxHashMap<u64, Gate>>,
}

/// A function or a kernel that is loaded. Bridges are left out, which keeps them out of reports.
#[derive(Clone)]
pub struct Known {
    pub function: Function,
    module: ptx::Module,
    /// Its module's file, if someone else compiled that.
    text: Option<Arc<Text>>,
}

/// What the device's call of a host function means.
#[derive(Clone)]
enum Gate {
    Trap,
    /// A declared function that has no definition yet.
    Undefined(Arc<str>),
    Closure(Weak<Callable>),
    Library(Arc<LibraryFunction>),
}

/// An address on the device, with what keeps it in use.
type Entry = (u64, Hold);

/// What is kept for one function. Each part is made when it is first needed.
#[derive(Default)]
struct Site {
    /// The latest definition of a declared function or kernel, or zero.
    body: AtomicU64,
    /// Where the device calls a declared function or a closure.
    entry: OnceLock<Entry>,
    /// Where the host calls it.
    adapter: OnceLock<Entry>,
}

impl Simulated {
    pub fn new(options: &Options) -> Result<Simulated, Error> {
        let device = Device::with_translator(translate::gpu::translator(options.translation));
        let shared = Arc::new(Shared { device, ..Shared::default() });
        options.memory.into_iter().for_each(|bytes| shared.device.memory().set_limit(bytes));
        Ok(Simulated {
            compilers: Compilers::new(Machine::Ptx, Environment::Emulated),
            shared,
            built_in: Mutex::default(),
            controls: GuestLock::new(Gpu::new().into()),
            is_checking: options.check,
        })
    }

    pub fn as_guest(&self) -> &dyn Guest {
        self
    }

    pub fn with_controls<T>(&self, work: impl FnOnce(&mut Gpu) -> T) -> T {
        work(&mut self.controls.lock_for_call().borrow_mut())
    }

    /// Gives what the device prints meanwhile, on standard output and on standard error.
    pub fn capture_output<T>(&self, work: impl FnOnce() -> T) -> (T, [Vec<u8>; 2]) {
        let swap = |console| self.with_controls(|gpu| mem::replace(&mut gpu.console, console));
        let usual = swap(Console::default());
        let (outcome, mut captured) = (work(), swap(usual));
        (outcome, [captured.stdout.take(), captured.stderr.take()])
    }

    pub fn function_at(&self, address: u64) -> Option<Known> {
        self.shared.functions.lock().get(&address).cloned()
    }

    fn device(&self) -> &Device {
        &self.shared.device
    }
}

impl Guest for Simulated {
    fn load(&self, unit: Unit<'_>) -> Result<Loaded, Error> {
        let address = |symbol| self.import_address(&(unit.import)(symbol));
        let (addresses, hold) = self.load_module(unit.engine, &unit.module, unit.text, address)?;
        Ok(Loaded { addresses, hold: Some(hold) })
    }

    fn redirect(&self, function: &Callable, definition: &Loaded) -> Result<(), Error> {
        let body = definition.addresses[0];
        function.site::<Site>().body.store(body, Ordering::Relaxed);
        self.device().redirect(self.slot(function), body);
        Ok(())
    }

    fn address(&self, function: &Arc<Callable>) -> Result<u64, Error> {
        self.entry(function)
    }

    fn call(&self, callable: &Callable, cells: &mut [Cell]) -> Result<(), Error> {
        let mut budget = callable.engine.0.options.budget.unwrap_or(DEFAULT_BUDGET);
        self.call_within(callable, cells, &mut budget)?.into_result()
    }

    fn exclusively(&self, work: &mut dyn FnMut()) {
        let _turn = self.controls.lock();
        work();
    }

    fn allocate(&self, size: usize, align: Align) -> Option<u64> {
        self.device().memory().allocate_aligned(size as u64, align.bytes(), !self.is_checking).ok()
    }

    fn free(&self, address: u64) {
        self.device().memory().free(address).expect("a kernel cannot free a buffer");
    }

    fn read(&self, address: u64, bytes: &mut [u8]) {
        self.device().memory().read(address, bytes).expect("the bytes are allocated");
    }

    fn write(&self, address: u64, bytes: &[u8]) {
        self.device().memory().write(address, bytes).expect("the bytes are allocated");
    }
}

impl Ending {
    /// Only a whole program may exit.
    fn into_result(self) -> Result<(), Error> {
        match self {
            Ending::Finished => Ok(()),
            Ending::Exited(status) => Err(Error::Trap(Trap::exited(status))),
        }
    }
}
