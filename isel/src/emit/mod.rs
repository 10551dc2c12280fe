//! The part of emission that every target shares.
//!
//! A target lays out its frame with [`Locals`] and starts its [`Workspace`]. Then
//! [`write_blocks`] hands it each instruction and each of the allocator's edits, which it writes into
//! a [`Buffer`]. The buffer sizes the jumps, appends the constants and gives the finished code.

mod buffer;
mod cause;
mod chains;
mod cursor;
mod flow;
mod layout;
mod locals;
mod notes;
mod traps;
mod walk;
mod workspace;

pub use buffer::{Buffer, Encoding, Label, Place};
pub use cause::{Cause, Reason};
pub use cursor::Cursor;
pub use flow::{Exit, HasExit};
pub use layout::Layout;
pub use locals::{Area, Locals, Measures};
pub use notes::Notes;
pub use traps::{CheckStub, Stub, Traps};
pub use walk::{BlockWriter, write_blocks};
pub use workspace::Workspace;
