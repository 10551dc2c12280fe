//! The time from `.ll` text in memory to a module that is not yet verified.

use sedge_benches::LAYOUT;

use crate::harness::{Harness, Table, time};
use crate::programs::Programs;

const TIMES: Table = &["Parsing", "LLVM instructions", "ns each"];

pub fn benchmark(harness: &mut Harness, programs: &Programs) {
    for name in ["lua", "sqlite", "zlib", "bzip2"] {
        let Some(text) = programs.text(name) else { continue };
        let parse = || sedge_ir::llvm::import(&text, LAYOUT).expect("the module parses");
        if let Some(median) = harness.measure("parse", name, |iterations| time(iterations, parse)) {
            let count = text.lines().filter(|line| starts_instruction(line)).count();
            let each = median.as_nanos() / count as u128;
            harness.add_row(TIMES, [name.to_owned(), count.to_string(), each.to_string()]);
        }
    }
}

/// LLVM indents an instruction by two spaces. A switch's cases have more, and its last line is a bracket.
fn starts_instruction(line: &str) -> bool {
    line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ']']))
}
