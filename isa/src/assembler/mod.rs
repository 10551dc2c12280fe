//! The assembler: text in the manner of the GNU and LLVM assemblers becomes an [`Object`].
//!
//! Parsing fills each section with the bytes that are known at once, and with pieces that wait for the addresses of
//! labels. Layout sizes those pieces, and emission writes them. A `Dialect` supplies only the instructions.

mod cursor;
mod data;
mod dialect;
mod directives;
mod emit;
mod expression;
mod layout;
mod literals;
mod parser;
mod sections;
mod symbols;
mod values;
mod word;

pub(crate) use cursor::Cursor;
pub(crate) use dialect::{Dialect, Encoding};
pub(crate) use expression::Expression;
pub(crate) use parser::Parser;
pub(crate) use values::{Site, Value};
pub(crate) use word::{Half, word};

use crate::object::{Architecture, Object};
use std::ops::Range;

/// The longest text.
pub const MAX_TEXT_BYTES: usize = 256 << 20;
/// The most that the sections may hold together, those of zeros apart.
pub const MAX_STORED_BYTES: u64 = 256 << 20;
/// The most that the sections of zeros may take together.
pub const MAX_ZEROED_BYTES: u64 = 2 << 30;
pub const MAX_ALIGNMENT: u64 = 1 << 24;
/// How deep an expression may be, and a chain of symbols that are each defined by a later one.
pub const MAX_NESTING: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The bytes of the text that are at fault.
    pub span: Range<usize>,
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub fn assemble(architecture: Architecture, text: &str) -> Result<Object> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Span::default().error(format!("the text is longer than {MAX_TEXT_BYTES} bytes")));
    }
    match architecture {
        #[cfg(feature = "hexagon")]
        Architecture::Hexagon => assemble_as::<crate::hexagon::Assembly>(text),
        #[cfg(feature = "xcore")]
        Architecture::XCore => assemble_as::<crate::xcore::Assembly>(text),
        #[cfg(feature = "spu")]
        Architecture::Spu => assemble_as::<crate::spu::Assembly>(text),
        _ => Err(Span::default().error(format!("there is no assembler for {architecture}"))),
    }
}

fn assemble_as<D: Dialect>(text: &str) -> Result<Object> {
    let mut program = Parser::<D>::new(text).program()?;
    let values = layout::settle(&mut program)?;
    emit::object(&program, &values)
}

/// Some bytes of the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { span: self.range(), message: message.into() }
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}
