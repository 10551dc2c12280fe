//! Sedge's back end: from one IR function to machine code. `docs/architecture.md` describes the passes.

#![forbid(unsafe_code)]

mod code;
pub mod emit;
pub mod mir;
pub mod regalloc;
pub mod x86_64;

pub use code::*;
