//! What the commands do alike on the simulated GPU.

use std::io::{self, LineWriter};

use sedge::{Engine, Error};

/// Does some work on the GPU, with a trace and then the counts on standard error if they are wanted.
pub fn watch<T>(
    engine: &Engine,
    trace: bool,
    print_stats: bool,
    work: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    if trace {
        engine.with_gpu(|gpu| gpu.start_trace(LineWriter::new(io::stderr())))?;
    }
    let outcome = work();
    if print_stats {
        eprintln!("executed-instructions: {}", engine.stats().executed_instructions);
        eprintln!("thread-instructions: {}", engine.stats().thread_instructions);
    }
    outcome
}

/// The bytes of a C struct with these numbers as its fields.
pub fn lay_out(fields: Vec<Vec<u8>>) -> Vec<u8> {
    let (mut bytes, align) = (Vec::new(), fields.iter().map(Vec::len).max().unwrap_or(1));
    for field in fields {
        bytes.resize(bytes.len().next_multiple_of(field.len()), 0);
        bytes.extend(field);
    }
    bytes.resize(bytes.len().next_multiple_of(align), 0);
    bytes
}
