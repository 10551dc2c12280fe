//! The engine, from which everything else is made.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustc_hash::FxHashSet;
use sedge_ir::text::symbol_name;
use sedge_ir::verify::Verifier;
use sedge_runtime::fork;

use crate::callable::{Callable, Kind};
use crate::compile::Compilers;
use crate::definition::Queue;
use crate::emulated::Emulated;
use crate::fuel::Tank;
use crate::guest::Guest;
use crate::interpreted::Interpreted;
use crate::lifetimes::Lifetimes;
use crate::locks::{Mutex, RwLock};
use crate::simulated::Simulated;
use crate::typed::signature_of;
use crate::{Cpu, Error, FnType, Func, Options, Signature, Target, native};

/// Compiles and runs code for one target. A clone is the same engine, and what it makes may outlive it.
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub target: Target,
    pub options: Options,
    pub runner: Runner,
    pub stats: Mutex<Stats>,
    /// Kept for its buffers. A thread that finds it taken makes another.
    pub verifier: Mutex<Verifier>,
    /// See [`definition::turn`](crate::definition).
    pub turn: RwLock<()>,
    pub queue: Mutex<Queue>,
    pub tank: Tank,
    /// Of code and data on the host.
    pub resident_bytes: Arc<AtomicU64>,
    lifetimes: Lifetimes,
    signatures: Mutex<FxHashSet<Arc<Signature>>>,
    next_id: AtomicU64,
}

/// How an engine's code runs.
pub(crate) enum Runner {
    Native(Compilers),
    Interpreted(Box<Interpreted>),
    Emulated(Box<Emulated>),
    Simulated(Box<Simulated>),
    /// It can only be written out.
    Unavailable,
}

impl Engine {
    /// An engine with the default [`Options`].
    pub fn new(target: Target) -> Result<Engine, Error> {
        Engine::with_options(target, Options::default())
    }

    /// An engine with these options. It is an error if the target's Cargo feature is off.
    ///
    /// An engine for code that this machine cannot run still reads a [`Source`](crate::Source) and writes it
    /// out. To define anything in it is an error.
    pub fn with_options(target: Target, options: Options) -> Result<Engine, Error> {
        if !target.is_built() {
            return Err(Error::Unavailable(target));
        }
        if options.tools.any() && !cfg!(feature = "debug-info") {
            return Err(Error::needs_feature("telling the unwinder, gdb or perf of code", "debug-info"));
        }
        fork::guard().map_err(Error::Memory)?;
        let runner = match target.runnable_machine(options.cpu.unwrap_or(Cpu::Host)) {
            Some(machine) => Runner::Native(native::compilers(machine, &options)),
            None if target == Target::Interpreter => Runner::Interpreted(Box::new(Interpreted::new()?)),
            None if target == Target::Ptx => Runner::Simulated(Box::new(Simulated::new(&options)?)),
            None if target.is_emulated() => Runner::Emulated(Box::new(Emulated::new(target, &options)?)),
            None => Runner::Unavailable,
        };
        Ok(Engine(Arc::new(Shared {
            target,
            tank: Tank::new(options.fuel),
            options,
            runner,
            stats: Mutex::default(),
            verifier: Mutex::default(),
            turn: RwLock::default(),
            queue: Mutex::default(),
            resident_bytes: Arc::default(),
            lifetimes: Lifetimes::default(),
            signatures: Mutex::default(),
            next_id: AtomicU64::default(),
        })))
    }

    /// The target that it was made for.
    pub fn target(&self) -> Target {
        self.0.target
    }

    /// The work that it has done so far.
    pub fn stats(&self) -> Stats {
        Stats { resident_bytes: self.0.resident_bytes.load(Ordering::Relaxed), ..*self.0.stats.lock() }
    }

    /// A function with the signature `S`, to be defined with its [builder](Func::builder).
    /// Other functions can refer to it at once. Its name is only a label.
    pub fn declare<S: FnType>(&self, name: &str) -> Func<S> {
        Func::typed(Callable::new(self, name, signature_of::<S>(), Kind::Declared))
    }

    /// The same for a signature that is known only at run time.
    pub fn declare_dyn(&self, name: &str, signature: Signature) -> Func {
        Func::dynamic(Callable::new(self, name, signature, Kind::Declared))
    }

    pub(crate) fn is(&self, other: &Engine) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Fails unless the owner of something is this engine.
    pub(crate) fn require_own(&self, owner: &Engine, name: &str) -> Result<(), Error> {
        if owner.is(self) {
            return Ok(());
        }
        Err(Error::invalid(format!("{} belongs to another engine", symbol_name(name))))
    }

    /// A number that this engine gives out once.
    pub(crate) fn new_id(&self) -> u64 {
        self.0.next_id.fetch_add(1, Ordering::Relaxed)
    }

    /// Cleans up a verified module, if the options ask for that.
    pub(crate) fn optimize(&self, module: &mut sedge_ir::Module) {
        if self.0.options.optimizes {
            sedge_ir::passes::optimize(module, self.target().layout(), |_| false);
        }
    }

    pub(crate) fn lifetimes(&self) -> &Lifetimes {
        &self.0.lifetimes
    }

    /// Functions share their signatures, since most have one of a few.
    pub(crate) fn intern(&self, signature: Signature) -> Arc<Signature> {
        let signature = signature.lowered(self.target());
        let mut known = self.0.signatures.lock();
        if let Some(same) = known.get(&signature) {
            return Arc::clone(same);
        }
        if known.len() == known.capacity() {
            known.retain(|signature| Arc::strong_count(signature) > 1);
            let room = known.len();
            known.reserve(room);
        }
        let signature = Arc::new(signature);
        known.insert(Arc::clone(&signature));
        signature
    }

    /// Keeps other threads from forking meanwhile, and out of the guest if there is one.
    pub(crate) fn exclusively<T>(&self, work: impl FnOnce() -> T) -> T {
        let Some(guest) = self.guest() else {
            let _fork = fork::postpone();
            return work();
        };
        let (mut work, mut outcome) = (Some(work), None);
        guest.exclusively(&mut || outcome = work.take().map(|work| work()));
        outcome.expect("a guest does the work once")
    }

    /// Fails unless the code runs on the host's own processor.
    pub(crate) fn compilers(&self) -> Result<&Compilers, Error> {
        match &self.0.runner {
            Runner::Native(compilers) => Ok(compilers),
            Runner::Interpreted(_) | Runner::Emulated(_) | Runner::Simulated(_) => {
                Err(Error::invalid(format!("the target {} and the host share no addresses", self.target())))
            }
            Runner::Unavailable => Err(Error::Unavailable(self.target())),
        }
    }

    pub(crate) fn guest(&self) -> Option<&dyn Guest> {
        match &self.0.runner {
            Runner::Interpreted(interpreted) => Some(interpreted.as_guest()),
            Runner::Emulated(emulated) => Some(emulated.as_guest()),
            Runner::Simulated(simulated) => Some(simulated.as_guest()),
            Runner::Native(_) | Runner::Unavailable => None,
        }
    }

    /// Fails unless the code runs in an emulator.
    pub(crate) fn emulated(&self) -> Result<&Emulated, Error> {
        match &self.0.runner {
            Runner::Emulated(emulated) => Ok(emulated),
            _ => Err(self.target().not_emulated()),
        }
    }

    /// Fails unless the code runs on the simulated GPU.
    pub(crate) fn simulated(&self) -> Result<&Simulated, Error> {
        match &self.0.runner {
            Runner::Simulated(simulated) => Ok(simulated),
            _ => Err(Error::invalid(format!("the target {} is not a GPU", self.target()))),
        }
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Engine").field("target", &self.target()).finish_non_exhaustive()
    }
}

/// Running totals of an engine's work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The IR instructions that were compiled, or given to the interpreter.
    pub ir_instructions: u64,
    /// The time from verified IR to machine code.
    pub compile_time: Duration,
    /// The machine code that was made, with its constants and jump tables.
    pub code_bytes: u64,
    /// On the host, the code and the modules' data that have not been freed.
    pub resident_bytes: u64,
    /// The instructions that an emulator or the interpreter ran. Code on the host is not counted.
    /// On PTX, one that the threads of a warp execute together counts once.
    pub executed_instructions: u64,
    /// The packets that an emulator ran. Where a target has none, each instruction counts as one.
    pub executed_packets: u64,
    /// On PTX, the instructions that ran, each counted once for every thread that executed it.
    pub thread_instructions: u64,
    /// How many of the executed instructions ran as [translated](crate::Translation) code.
    pub translated_instructions: u64,
}

impl Stats {
    pub(crate) fn add_executed(&mut self, instructions: u64, packets: u64, translated: u64) {
        self.translated_instructions += translated;
        self.executed_instructions += instructions;
        self.executed_packets += packets;
    }
}
