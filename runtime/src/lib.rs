//! What compiled code needs in order to run in this process: memory, linking, a way in, and a way out
//! when it traps. This crate knows nothing of the IR or of the back end.

// Much of it serves only a host's machine code.
#![cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(dead_code))]

mod cleanup;
mod frames;
mod free_list;
mod handlers;
mod heap;
mod host;
mod interrupt;
mod link;
mod outside;
mod slot;
mod stop;
mod system;
mod thread;

pub mod eras;
pub mod fork;
pub mod isolate;
#[cfg_attr(not(feature = "debug-info"), path = "records/absent.rs")]
pub mod records;
pub mod symbols;

pub use cleanup::Cleanup;
pub use frames::{Base, CallSite, Description, Frame, FrameRule, Root};
pub use handlers::Handlers;
pub use host::{Field, stack_limit_offset};
pub use interrupt::{Interrupter, has_interrupt, take_interrupt};
pub use link::{Contents, Image, LinkError, Linker, Place, Reach, Reference, Referent, Section};
pub use outside::{HostFunction, backtrace, roots};
pub use slot::{Arguments, Results, Slot, Stub};
pub use stop::{Hooks, MOST_FRAMES, Stop, Stopped};
pub use system::{at_exit, environment};
