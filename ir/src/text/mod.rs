//! The `.sir` text form. `docs/ir.md` gives its syntax.

mod cursor;
mod lexer;
mod names;
mod number;
mod parse;
mod print;
mod scan;

pub use names::{quoted, symbol_name};
#[cfg(feature = "llvm")]
pub(crate) use number::integer_words;
pub use number::parse_literal;
pub use parse::parse;
pub use print::{print, print_function, print_signature};
pub use scan::{mnemonics, parse_symbol_name, tokens};

/// The version of the format that the printer writes, and the newest that the parser reads.
const VERSION: u32 = 1;
