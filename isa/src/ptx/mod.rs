//! NVIDIA's PTX, which is text: its syntax, and a parser that reads what today's compilers write.

mod intrinsics;
mod parser;
pub mod syntax;
mod types;

use std::ops::Range;

pub use self::intrinsics::{Intrinsic, IntrinsicType, intrinsic};
pub use self::parser::parse;
pub use self::types::{Class, Space, Type};

pub const WARP_SIZE: usize = 32;

/// The longest text.
pub const MAX_TEXT_BYTES: usize = 256 << 20;
/// How deep scopes, expressions and initialisers may be.
pub const MAX_NESTING: usize = 64;
pub const MAX_VARIABLE_BYTES: u32 = 3 << 30;
pub const MAX_ALIGNMENT: u32 = 1 << 24;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The bytes of the text that are at fault.
    pub span: Range<usize>,
    pub line: u32,
    pub message: String,
}
