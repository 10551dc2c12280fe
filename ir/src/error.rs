//! What is wrong with some IR, and where.

use std::fmt;

use crate::Origin;

/// A fault in a module or in the text of one. Whoever holds the text turns offsets into lines and columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub cause: String,
    /// The byte offset of the fault in the text. It is 0 for IR that was built in memory.
    pub text_offset: u32,
    /// The embedder's position for the instruction at fault. Zero means none.
    pub position: u32,
    /// Another place that explains this one, such as an operand's definition.
    pub note: Option<(u32, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Invalid,
    /// The IR is sound, but its code has outgrown a local store or what lowering allows. A small program can.
    Outgrown,
}

impl Error {
    pub fn at(text_offset: u32, cause: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Invalid, cause: cause.into(), text_offset, position: 0, note: None }
    }

    /// A fault of the instruction that came from there.
    pub(crate) fn at_origin(origin: Origin, cause: impl Into<String>) -> Error {
        Error { position: origin.position, ..Error::at(origin.text_offset, cause) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}
