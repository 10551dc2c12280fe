//! All that this crate uses of the back end's driver.

use sedge_ir::Module;
use sedge_isel::Routine;
pub use sedge_isel::x86_64::Features;
pub use sedge_isel::{Compiler, DagFormat, Machine, listing};

pub fn routine_module(routine: Routine) -> Module {
    routine.module()
}
