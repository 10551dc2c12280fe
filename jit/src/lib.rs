//! A JIT engine. It compiles functions that a program builds, or reads from `.sir` or `.ll` text, and
//! runs them in the same process.
//!
//! ```
#![doc = include_str!("../examples/gcd.rs")]
//! ```
//!
//! Start from [`Engine`]. `docs/tutorial.md` is the first steps, and `docs/embedding.md` the guide.

#![warn(missing_docs, unnameable_types)]
#![expect(private_bounds, reason = "a private supertrait seals a public one")]
// Much has parts that only some feature uses.
#![cfg_attr(not(feature = "default"), allow(dead_code))]

mod abi;
mod bridge;
mod buffer;
mod builder;
mod callable;
mod cells;
mod compile;
mod data;
mod define;
mod definition;
mod diagnostic;
#[cfg_attr(not(feature = "emulators"), path = "emulated/absent.rs")]
mod emulated;
mod engine;
mod error;
#[cfg(feature = "internals")]
mod explore;
#[cfg(feature = "file-tests")]
mod file_tests;
mod fuel;
mod func;
mod global;
mod guest;
mod handle;
mod import;
mod inspect;
mod instance;
mod int;
#[cfg_attr(not(feature = "interpreter"), path = "interpreted/absent.rs")]
mod interpreted;
mod interrupt;
mod intrinsics;
#[cfg(feature = "emulators")]
mod library_function;
mod lifetimes;
mod locks;
mod module;
mod native;
mod options;
#[cfg_attr(not(feature = "output"), path = "output/absent.rs")]
mod output;
mod program;
mod read;
mod scope;
mod signature;
#[cfg_attr(not(feature = "ptx"), path = "simulated/absent.rs")]
mod simulated;
mod source;
mod stack;
mod storage;
mod target;
#[cfg(feature = "emulators")]
mod translate;
mod trap;
mod typed;
mod val;
#[cfg(feature = "interpreter")]
mod verify;

#[cfg(feature = "ptx")]
pub mod gpu;
#[cfg(feature = "emulators")]
pub mod machine;
pub mod types;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

pub use abi::{CType, CValue};
pub use buffer::Buffer;
pub use builder::{Access, Axis, Block, Builder, Edge, Operand, Operands, SideExit, Value, Var, Variable};
pub use data::Data;
pub use definition::{Definition, Pending};
pub use diagnostic::{Diagnostic, Location};
pub use engine::{Engine, Stats};
pub use error::{Error, set_fatal_handler};
#[cfg(feature = "file-tests")]
pub use file_tests::FileTests;
pub use func::{Dyn, Func};
pub use global::Global;
pub use import::{HostFn, HostResult};
pub use int::Int;
pub use interrupt::{Deadline, Interrupter};
pub use module::Module;
pub use options::{Options, Translation};
pub use program::Program;
pub use read::Language;
pub use scope::{Item, Scope};
pub use signature::{Param, Signature};
pub use source::Source;
pub use stack::Frame;
pub use target::{Cpu, Floats, Target};
pub use trap::{Trap, TrapKind};
pub use typed::{Argument, ByValue, FnType, Mut, ParamType, Plain, Ptr, Ref, Results, Scalar};
pub use types::Type;
pub use val::Val;
#[cfg(feature = "interpreter")]
pub use verify::{Verdict, verify};

#[cfg(doctest)]
#[doc = include_str!("../../docs/embedding.md")]
struct Guide;

#[cfg(all(doctest, feature = "file-tests"))]
#[doc = include_str!("../../docs/tutorial.md")]
#[doc = include_str!("../../docs/testing.md")]
struct Tutorial;
