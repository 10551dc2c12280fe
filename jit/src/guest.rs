//! What the interpreter, the emulators and the GPU have in common: their code cannot reach the host.

use std::any::Any;
use std::borrow::Cow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use sedge_ir::{Align, CleanupStep, Module, Symbol};

use crate::callable::Callable;
use crate::cells::Cell;
use crate::diagnostic::Text;
use crate::source::Import;
use crate::{Engine, Error, Frame};

/// How many instructions one call of machine code may take, unless the options say otherwise.
pub const DEFAULT_BUDGET: u64 = 100_000_000;
/// What a call of the host takes from the budget, so that a loop of nothing but such calls ends too.
pub const GATE_COST: u64 = 16;
/// How deeply closures and machine code may call each other. Each level takes the host's own stack.
pub const MOST_DEPTH: u32 = 64;

/// The names by which a guest's code imports the steps of a clean-up.
pub const CLEANUP_STEPS: [(&str, CleanupStep); 3] = [
    ("__sedge_enter_cleanup", CleanupStep::Enter),
    ("__sedge_leave_cleanup", CleanupStep::Leave),
    ("__sedge_resume", CleanupStep::Resume),
];

pub fn cleanup_step(name: &str) -> Option<CleanupStep> {
    CLEANUP_STEPS.into_iter().find_map(|(known, step)| (known == name).then_some(step))
}

/// Where an engine's code runs, if not on the host. An imported closure may come in again.
pub trait Guest: Send + Sync {
    fn load(&self, unit: Unit<'_>) -> Result<Loaded, Error>;

    /// Sends later calls of a declared function to the definition that is first in what was loaded.
    fn redirect(&self, function: &Callable, definition: &Loaded) -> Result<(), Error>;

    /// What a pointer to a function holds.
    fn address(&self, function: &Arc<Callable>) -> Result<u64, Error>;

    /// Calls with the arguments in `cells`, and leaves the results there.
    fn call(&self, callable: &Callable, cells: &mut [Cell]) -> Result<(), Error>;

    /// The functions that wait for this thread's closures, innermost first.
    fn backtrace(&self) -> Vec<Frame> {
        Vec::new()
    }

    /// Does some work once, while no other thread loads anything or is halfway through a step of its own.
    fn exclusively(&self, work: &mut dyn FnMut());

    /// Memory for a buffer. An access that strays just outside it is a fault.
    fn allocate(&self, size: usize, align: Align) -> Option<u64>;

    fn free(&self, address: u64);

    fn read(&self, address: u64, bytes: &mut [u8]);

    fn write(&self, address: u64, bytes: &[u8]);
}

/// A verified module, on its way into a guest.
pub struct Unit<'a> {
    pub engine: &'a Engine,
    pub module: Cow<'a, Module>,
    pub text: Option<&'a Text>,
    /// That of the functions which it defines.
    pub id: u64,
    /// Whether backtraces leave them out.
    pub is_hidden: bool,
    pub import: &'a dyn Fn(Symbol) -> Import,
}

/// The interpreter has no hold, since it frees nothing.
pub struct Loaded {
    /// Of each symbol that the module defines.
    pub addresses: Vec<u64>,
    pub hold: Option<Hold>,
}

/// Keeps a guest from freeing code and data, until it is dropped.
pub type Hold = Box<dyn Send + Sync>;

/// Why a call is ending early. It waits while clean-ups run.
pub enum Failure {
    Error(Error),
    Panic(Box<dyn Any + Send>),
}

impl Failure {
    pub fn catch(closure: impl FnOnce() -> Result<(), Error>) -> Result<(), Failure> {
        Ok(panic::catch_unwind(AssertUnwindSafe(closure)).map_err(Failure::Panic)??)
    }

    /// Adds frames to the outer end of a trap's backtrace.
    pub fn through(self, frames: impl IntoIterator<Item = Frame>) -> Failure {
        if let Failure::Error(error) = self { error.through(frames).into() } else { self }
    }

    /// Resumes a panic.
    pub fn into_error(self) -> Error {
        match self {
            Failure::Error(error) => error,
            Failure::Panic(panic) => panic::resume_unwind(panic),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Error(error)
    }
}
