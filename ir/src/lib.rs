//! Sedge's intermediate representation: SSA with block parameters. `docs/ir.md` defines it.

#![forbid(unsafe_code)]
// The importer and the interpreter are the only users of some of the rest.
#![cfg_attr(not(all(feature = "interpreter", feature = "llvm")), allow(dead_code))]

mod assembly;
mod cleanup;
mod data;
mod dominance;
mod error;
mod function;
mod inst;
mod intrinsic;
mod module;
mod ops;
mod signature;
mod types;

pub mod builder;
pub mod fold;
pub mod graph;
#[cfg(feature = "interpreter")]
pub mod interpreter;
#[cfg(feature = "llvm")]
pub mod llvm;
pub mod parallel;
pub mod passes;
pub mod space;
pub mod text;
pub mod va_list;
pub mod verify;

pub use assembly::*;
pub use cleanup::*;
pub use data::*;
pub use error::*;
pub use function::*;
pub use inst::*;
pub use intrinsic::*;
pub use module::*;
pub use ops::*;
pub use signature::*;
pub use types::*;
pub use va_list::VaList;
