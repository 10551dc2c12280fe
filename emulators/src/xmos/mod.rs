//! What XMOS's programs expect around an XCore: one block of memory, `.xe` files, and a simulator's system calls.

mod board;
mod calls;
pub mod xe;

pub(crate) use self::board::Board;
