//! The XS1 instruction set of XMOS's XCore: its table, encodings, text and relocations.
//!
//! A prefix and the direction of a branch are only matters of encoding. An [`Instruction`] has whole,
//! signed values, and its halfwords are worked out from them.

mod assembly;
mod encoding;
mod instruction;
mod relocation;
mod row;
mod table;

pub(crate) use assembly::Assembly;
pub use encoding::{Encoded, Illegal};
pub use instruction::{Instruction, MAX_OPERANDS, REGISTER_NAMES};
pub use relocation::{Relocation, relocate};
pub use row::{BIT_POSITIONS, Format, Kind, Operand, Row};
pub use table::Opcode;

pub const HALFWORD_BYTES: usize = 2;

/// The fixed destination of `ldap`, `get` and some others.
pub const R11: u8 = 11;
pub const CP: u8 = 12;
pub const DP: u8 = 13;
pub const SP: u8 = 14;
pub const LR: u8 = 15;
