//! What compiled code needs in order to run in this process: memory, linking, a way in, and a way out
//! when it traps. This crate knows nothing of the IR or of the back end.

mod call;
mod frames;
mod free_list;
mod heap;
mod host;
mod link;
mod slot;
mod stack;
mod system;

pub mod isolate;
pub mod symbols;

pub use call::{
    Arguments, Results, Stop, poll_handler_address, raise_address, set_fatal_handler, trap_handler_address,
};
pub use frames::FrameRule;
pub use link::{Contents, Image, LinkError, Linker, Place, Reach, Referent, Section};
pub use slot::Slot;
pub use stack::stack_limit_offset;
pub use system::{at_exit, environment};
