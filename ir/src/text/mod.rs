//! The `.sir` text form. `docs/ir.md` gives its syntax.

mod names;

pub use names::symbol_name;
