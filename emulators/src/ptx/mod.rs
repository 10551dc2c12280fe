//! An interpreter for PTX, which runs any compiler's kernels without a GPU.
//!
//! A [`Device`] parses a module, and `decode` turns each function once into typed instructions. When a function first
//! runs, each instruction becomes a step: a closure that applies its meaning to all the lanes of a warp, with the
//! host's vectors. The scheduler in `run` takes blocks on all cores, and gives turns to their warps and to the threads
//! within a warp that have diverged. A [`translation`] may take the place of the steps that run most.

mod check;
mod decode;
mod device;
mod driver;
mod instruction;
mod lanes;
mod launch;
mod meanings;
mod memory;
mod observe;
mod operation;
mod program;
mod report;
mod run;
mod steps;
pub mod translation;
mod vectors;

pub use sedge_isa::ptx::Error;

pub use self::device::Device;
pub use self::driver::HostCall;
pub use self::launch::{Counts, Host, Launch, Outcome, Refusal};
pub use self::memory::{Memory, MemoryError};
pub use self::observe::{Event, Observer, Transfer};
pub use self::program::{Function, Module, Parameter, Symbol, imports};
pub use self::report::{Fault, Location, Report, SourceLine, Stop, Witness};

// The limits of a launch are those of recent GPUs.
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MAX_BLOCK_THREADS: u32 = 1024;
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// For a block, and also the most that one shared or constant variable may take.
pub const MAX_SHARED_BYTES: u32 = 227 << 10;
/// For one parameter, and for a kernel's together.
pub const MAX_PARAMETER_BYTES: u32 = 1 << 20;
/// For the stacks of a block's threads together.
pub const MAX_STACK_BYTES: u32 = 512 << 20;
