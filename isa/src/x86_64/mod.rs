//! x86-64: the instructions that Sedge writes, and their encoder.
//!
//! [`Op`] and [`Sse`] name the rows of the table. A row and its operands make an [`Instruction`]:
//!
//! ```
//! use sedge_isa::x86_64::{Op, Reg, Size};
//!
//! let mut bytes = Vec::new();
//! Op::Add.sized(Size::Qword).reg(Reg::RAX).rm(Reg::R9).encode(&mut bytes);
//! assert_eq!(bytes, [0x49, 0x03, 0xc1]);
//! ```

mod encode;
mod operands;
mod row;
mod table;

pub use encode::{Instruction, nops};
pub use operands::*;
pub use row::{Encodings, Form, Immediate, Kind, Row};
pub use table::{Op, Sse};
