//! Kernels, and the simulated GPU that runs them.
//!
//! Start from [`Module::kernel`](crate::Module::kernel) or [`Engine::declare_kernel`], in an engine for
//! [`Target::Ptx`](crate::Target::Ptx). `docs/targets/ptx.md` is the guide.

mod hooks;
mod kernel;
mod launch;
#[cfg(feature = "internals")]
pub(crate) mod written;

use std::fmt;
use std::io::Write;

use sedge_emulators::linux::{Console, Sink};

use self::hooks::Hooks;
pub use self::hooks::{Hook, Transfer, Warp};
pub use self::kernel::Kernel;
pub use self::launch::{Extent, Launch};
use crate::{Engine, Error};

/// The output, the hooks and the trace of an engine's GPU. It starts with the streams of this process.
pub struct Gpu {
    pub(crate) console: Console,
    pub(crate) trace: Option<Box<dyn Write + Send>>,
    hooks: Hooks,
}

impl Engine {
    /// Lends the GPU that the engine's kernels and calls run on. It is an error unless the target is PTX.
    ///
    /// # Panics
    /// If `work` or a hook launches or calls anything of this engine. They may use its buffers.
    pub fn with_gpu<T>(&self, work: impl FnOnce(&mut Gpu) -> T) -> Result<T, Error> {
        Ok(self.simulated()?.with_controls(work))
    }
}

impl Gpu {
    pub(crate) fn new() -> Gpu {
        Gpu { console: Console::inherited(), trace: None, hooks: Hooks::default() }
    }

    /// Sends what is printed, as by `vprintf`, somewhere else.
    pub fn set_stdout(&mut self, output: impl Write + Send + 'static) {
        self.console.stdout = Sink::Forwarded(Box::new(output));
    }

    /// The same for standard error.
    pub fn set_stderr(&mut self, output: impl Write + Send + 'static) {
        self.console.stderr = Sink::Forwarded(Box::new(output));
    }

    /// Writes a line for each instruction that a warp executes, from the next launch or call on.
    /// Blocks then run one at a time.
    pub fn start_trace(&mut self, output: impl Write + Send + 'static) {
        self.trace = Some(Box::new(output));
    }

    /// Ends the trace, and drops its output.
    pub fn end_trace(&mut self) {
        self.trace = None;
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gpu").finish_non_exhaustive()
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/targets/ptx.md")]
struct Guide;
