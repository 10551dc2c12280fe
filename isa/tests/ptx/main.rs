//! The syntax of PTX, as compilers write it and as the manual allows.

mod data;
mod errors;
mod statements;

use sedge_isa::ptx::parse;
use sedge_isa::ptx::syntax::Module;

/// It takes the first line, so that the text starts on the second.
const HEADER: &str = ".version 7.8 .target sm_80, debug .address_size 64\n";

fn module(text: &str) -> Module<'static> {
    parse(format!("{HEADER}{text}").leak()).unwrap_or_else(|error| panic!("{text}: {error}"))
}
