//! Sedge's back end: from one IR function to machine code. `docs/architecture.md` describes the passes.

#![forbid(unsafe_code)]
// The shared passes have parts that only some targets use.
#![cfg_attr(not(feature = "default"), allow(unused))]

#[cfg(feature = "aarch64")]
pub mod aarch64;
#[cfg(feature = "listing")]
pub mod assembly;
mod build;
mod cfg;
mod code;
mod compiler;
mod dag;
mod emit;
#[cfg(feature = "explain")]
pub mod explain;
#[cfg(feature = "hexagon")]
mod hexagon;
mod lower;
mod machine;
mod mir;
#[cfg(feature = "ptx")]
pub mod ptx;
mod regalloc;
mod routines;
mod select;
#[cfg(feature = "spu")]
pub mod spu;
mod target;
mod target_node;
pub mod unwind;
mod vector;
#[cfg(feature = "x86_64")]
pub mod x86_64;
#[cfg(feature = "xcore")]
pub mod xcore;

pub use code::*;
pub use compiler::Compiler;
pub use dag::DagFormat;
pub use machine::Machine;
#[cfg(feature = "listing")]
pub use machine::listing;
pub use routines::Routine;
