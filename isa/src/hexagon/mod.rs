//! Hexagon V67's user-mode scalar instructions: their table, packets, text and relocations.
//!
//! Extenders, duplexes and the distances to new values are only matters of encoding. An [`Instruction`] has whole
//! values and plain register numbers, a [`Packet`] has only full instructions, and the words are worked out from them.

mod assembly;
mod family;
mod forms;
mod instruction;
mod intrinsic;
mod operand;
mod packet;
mod pattern;
mod print;
mod registers;
mod relocation;
mod row;
mod table;

pub(crate) use assembly::Assembly;
pub use family::{Access, Address, Branch, Comparison, Family, Format, Target, Test, Transfer};
pub use instruction::{Instruction, MAX_OPERANDS};
pub use intrinsic::{Argument, Input, Intrinsic, IntrinsicError};
pub use operand::{Extension, Immediate, Kind, Operand};
pub use packet::{Encoded, Fixup, Illegal, MAX_INSTRUCTIONS, MAX_WORDS, Marks, Packet, WORD_BYTES};
pub use pattern::{Pattern, Source};
pub use registers::{CONTROL_NAMES, FP, LR, Register, Registers, SP, control, control_number};
pub use relocation::{Relocation, relocate};
pub use row::{Accumulation, Class, Guard, Row, Traits};
pub use table::Opcode;
