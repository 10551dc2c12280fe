//! Code that runs on the host's own processor.

mod calls;
mod describe;
mod link;
mod relocations;
mod resident;
#[cfg_attr(not(feature = "debug-info"), path = "tools/absent.rs")]
mod tools;

pub use calls::{Adapter, Thunk};
pub use link::{Linked, Part};
pub use resident::Resident;
pub use tools::stub;

use sedge_isel::{Environment, JitOptions, Machine};
use sedge_runtime::Hooks;

use crate::compile::Compilers;
use crate::error::report_fatal;
use crate::{Options, definition};

/// Compilers whose code suits this process's run time.
pub fn compilers(machine: Machine, options: &Options) -> Compilers {
    Hooks { fill: definition::fill, before_abort: report_fatal }.install();
    let options = JitOptions {
        stack_limit_offset: sedge_runtime::stack_limit_offset(),
        polls: !options.ignores_interrupts,
        pins_context: options.pins_context,
        describes_frames: options.tools.unwinder || options.tools.gdb,
        describes_positions: options.tools.gdb,
    };
    Compilers::new(machine, Environment::Jit(options))
}
