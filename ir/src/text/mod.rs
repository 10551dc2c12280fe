//! The `.sir` text form. `docs/ir.md` gives its syntax.

mod cursor;
mod lexer;
mod names;
mod number;
mod parse;
mod print;

pub use names::symbol_name;
pub use number::parse_literal;
pub use parse::parse;
pub use print::{print, print_function, print_signature};

/// The version of the format that the printer writes, and the newest that the parser reads.
const VERSION: u32 = 1;
