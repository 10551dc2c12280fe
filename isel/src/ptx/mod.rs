//! The PTX back end.

use sedge_ir::Signature;

/// A function's heading, from `.func` or `.entry` to the end of its parameters.
pub fn declaration(name: &str, _signature: &Signature) -> String {
    format!(".func {name}()")
}
