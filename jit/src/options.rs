//! What an embedder can choose about an engine.

use std::num::NonZero;

use sedge_runtime::records::Tools;

use crate::{Cpu, Floats};

/// The settings of an [`Engine`](crate::Engine).
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) threads: Option<NonZero<usize>>,
    pub(crate) cpu: Option<Cpu>,
    pub(crate) floats: Floats,
    pub(crate) budget: Option<u64>,
    pub(crate) memory: Option<u64>,
    pub(crate) check: bool,
    pub(crate) translation: Translation,
    pub(crate) ignores_interrupts: bool,
    pub(crate) pins_context: bool,
    pub(crate) tools: Tools,
    pub(crate) fuel: Option<u64>,
    pub(crate) optimizes: bool,
}

impl Options {
    /// The most threads that verify and compile one module. The default is one for each core.
    /// The code is the same for any number.
    ///
    /// On PTX it is also how many blocks of a launch run at once. With one, every launch is deterministic.
    #[must_use]
    pub fn threads(self, threads: NonZero<usize>) -> Options {
        Options { threads: Some(threads), ..self }
    }

    /// Which optional instructions the code may use. The default is [`Cpu::Host`] for code that runs here, and
    /// [`Cpu::Baseline`] for code that is written out.
    #[must_use]
    pub fn cpu(self, cpu: Cpu) -> Options {
        Options { cpu: Some(cpu), ..self }
    }

    /// What float operations do on the SPU. The default is [`Floats::Ieee`].
    #[must_use]
    pub fn floats(self, floats: Floats) -> Options {
        Options { floats, ..self }
    }

    /// How many instructions one call may execute in an emulator or the interpreter, before it ends with
    /// [`TrapKind::OutOfBudget`](crate::TrapKind::OutOfBudget). `u64::MAX` is as good as no limit.
    ///
    /// The default is 100 million in an emulator. The interpreter and a [`Program`](crate::Program) have none.
    /// On PTX it is for a whole launch, in which an instruction that a warp executes counts once.
    #[must_use]
    pub fn budget(self, instructions: u64) -> Options {
        Options { budget: Some(instructions), ..self }
    }

    /// How many bytes an emulated guest may have, of which a quarter, up to 8 MiB, is its stack. An executable
    /// for XCore is linked to fill that much.
    ///
    /// The default is 16 MiB on XCore, and 1 GiB on Hexagon. On PTX it is 16 GiB, for buffers, variables and
    /// the heap. On the host it limits [`Stats::resident_bytes`](crate::Stats::resident_bytes), and by default nothing does.
    #[must_use]
    pub fn memory(self, bytes: u64) -> Options {
        Options { memory: Some(bytes), ..self }
    }

    /// Has PTX also stop at a race in shared memory, and at a read of memory that nothing has written. That makes
    /// it slower. Other targets ignore it.
    #[must_use]
    pub fn check(self, check: bool) -> Options {
        Options { check, ..self }
    }

    /// Which of an emulated target's code is compiled for the host. The default is [`Translation::Hot`].
    #[must_use]
    pub fn translation(self, translation: Translation) -> Options {
        Options { translation, ..self }
    }

    /// Whether loops on the host check for an [interrupt](crate::Interrupter), as they do by default. Without that,
    /// one is noticed only where a function that makes calls is entered.
    #[must_use]
    pub fn interruptible(self, interruptible: bool) -> Options {
        Options { ignores_interrupts: !interruptible, ..self }
    }

    /// Has the engine's functions pay one unit for each IR instruction that they execute, from so much at first.
    /// Once it is used up, they trap with [`OutOfFuel`](crate::TrapKind::OutOfFuel) at the next call or loop.
    ///
    /// The cost is the same on every target. Threads that run at once may miss some of each other's payments.
    /// A [`Program`](crate::Program) pays nothing.
    #[must_use]
    pub fn fuel(self, fuel: u64) -> Options {
        Options { fuel: Some(fuel), ..self }
    }

    /// Cleans up naive IR before it is compiled: promotes stack slots to values, inlines small functions, and
    /// removes redundant loads and dead code. The IR of small functions is then kept, for their callers.
    #[must_use]
    pub fn optimize(self, optimizes: bool) -> Options {
        Options { optimizes, ..self }
    }

    /// Sets a register of the host aside for [`Builder::context`](crate::Builder::context).
    #[must_use]
    pub fn pin_context(self, pins_context: bool) -> Options {
        Options { pins_context, ..self }
    }

    /// Tells the system's unwinder about code for the host, so that a [`Backtrace`](std::backtrace::Backtrace) or
    /// a profiler in this process passes through it. `docs/embedding.md` describes this and the next two.
    #[must_use]
    pub fn unwind_tables(self, unwinder: bool) -> Options {
        Options { tools: Tools { unwinder, ..self.tools }, ..self }
    }

    /// Tells gdb the names, frames and lines of code for the host. A [position](crate::Builder::position) is
    /// taken for a line of the [source file](crate::Builder::source_file). Each definition then takes at least a page.
    #[must_use]
    pub fn gdb(self, gdb: bool) -> Options {
        Options { tools: Tools { gdb, ..self.tools }, ..self }
    }

    /// Writes the names of code for the host to `/tmp/perf-PID.map`, where perf looks for them. Each definition then
    /// takes at least a page.
    #[must_use]
    pub fn perf(self, perf: bool) -> Options {
        Options { tools: Tools { perf, ..self.tools }, ..self }
    }
}

/// Which of an emulated target's code is compiled for the host. Only the speed depends on it.
/// A host with no back end always interprets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Translation {
    /// None, so that no result rests on the host's back end.
    Off,
    /// The code that runs often enough to repay it.
    #[default]
    Hot,
    /// All that runs a second time. That is slower, and is for testing the translator.
    Eager,
}
