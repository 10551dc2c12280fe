//! The instruction set of the Cell's Synergistic Processor Unit: its table, encodings, text and relocations.
//!
//! Every instruction is one big-endian word, with its opcode in as many of the top bits as its operands leave free.

mod assembly;
mod channel;
mod encoding;
mod immediate;
mod instruction;
mod relocation;
mod row;
mod table;

pub(crate) use assembly::Assembly;
pub use assembly::pad_section;
pub use channel::Channel;
pub use encoding::{BadOperand, decode};
pub use immediate::Immediate;
pub use instruction::{Instruction, Interrupts};
pub use relocation::{Relocation, relocate};
pub use row::{Operand, Row, Unit};
pub use table::Opcode;

pub const INSTRUCTION_BYTES: usize = 4;
pub const QUADWORD_BYTES: usize = 16;
pub const LOCAL_STORE_BYTES: u32 = 256 << 10;

pub const REGISTER_COUNT: usize = 128;
pub const LR: u8 = 0;
pub const SP: u8 = 1;
