//! What surrounds an SPU when Linux runs it: the uses of its local store, and the calls that it makes by `stop`.
//!
//! Every address of the store is valid, so nothing can be fenced off by unmapped memory. Code, data and the heap
//! fill it from the bottom. The stack has all the rest, and compiled code checks a count of the bytes that are left.

mod calls;
mod stack;
mod store;

pub use self::calls::STACK_OVERFLOW;
pub use self::store::LocalStore;
pub(crate) use self::store::whole_quadwords;

/// The size of a register, and of all that moves between registers and memory.
pub const QUADWORD_SIZE: u32 = sedge_isa::spu::QUADWORD_BYTES as u32;
