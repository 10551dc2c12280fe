//! Code that runs on the host's own processor.

mod calls;
mod link;

pub use calls::{Adapter, Thunk};
pub use link::Linked;

use sedge_isel::{Environment, JitOptions, Machine};

use crate::compile::Compilers;
use crate::error::report_fatal;

/// Compilers whose code suits this process's run time.
pub fn compilers(machine: Machine) -> Compilers {
    sedge_runtime::set_fatal_handler(report_fatal);
    Compilers::new(
        machine,
        Environment::Jit(JitOptions {
            stack_limit_offset: sedge_runtime::stack_limit_offset(),
            ..JitOptions::default()
        }),
    )
}
