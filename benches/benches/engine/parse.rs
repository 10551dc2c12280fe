//! The time from `.ll` text to a module that is not yet verified, beside LLVM's own parser.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use sedge_benches::LAYOUT;

use crate::harness::{Harness, Pair, Table, time};
use crate::programs::Programs;

const TIMES: Table = &["Parsing", "LLVM instructions", "Sedge, ns each", "LLVM, ns each", "Sedge / LLVM"];
const LLVM_PARSER: &str = "llvm-as-19";

pub fn benchmark(harness: &mut Harness, programs: &Programs) {
    for name in ["lua", "sqlite", "zlib", "bzip2"] {
        let (Some(path), Some(text)) = (programs.path(name), programs.text(name)) else { continue };
        let routine = |side, iterations| match side {
            0 => time(iterations, || sedge_ir::llvm::import(&text, LAYOUT).expect("the module parses")),
            _ => (0..iterations).map(|_| run_llvm(&path).abs_diff(run_llvm(Path::new("/dev/null")))).sum(),
        };
        let group = format!("parse/{name}");
        if let Some(Pair { medians, ratio }) = harness.measure_pair(&group, ["Sedge", "LLVM"], routine) {
            let count = text.lines().filter(|line| starts_instruction(line)).count();
            let [sedge, llvm] = medians.map(|median| (median.as_nanos() / count as u128).to_string());
            harness.add_row(TIMES, [name.to_owned(), count.to_string(), sedge, llvm, format!("{ratio:.2}")]);
        }
    }
}

/// This includes the start of a process, which a run on an empty file takes away again.
fn run_llvm(path: &Path) -> Duration {
    let start = Instant::now();
    let status = Command::new(LLVM_PARSER).args(["--disable-verify", "--disable-output"]).arg(path).status();
    assert!(status.is_ok_and(|status| status.success()), "{LLVM_PARSER} reads {}", path.display());
    start.elapsed()
}

/// LLVM indents an instruction by two spaces. A switch's cases have more, and its last line is a bracket.
fn starts_instruction(line: &str) -> bool {
    line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ']']))
}
