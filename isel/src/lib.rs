//! Sedge's back end: from one IR function to machine code. `docs/architecture.md` describes the passes.

#![forbid(unsafe_code)]

pub mod aarch64;
pub mod assembly;
mod build;
mod cfg;
mod code;
mod compiler;
mod dag;
pub mod emit;
#[cfg(feature = "explain")]
pub mod explain;
mod hexagon;
mod lower;
mod machine;
pub mod mir;
pub mod ptx;
pub mod regalloc;
mod routines;
mod select;
pub mod spu;
mod target;
mod vector;
pub mod x86_64;
pub mod xcore;

pub use code::*;
pub use compiler::Compiler;
pub use dag::DagFormat;
pub use machine::{Machine, listing};
pub use routines::Routine;
