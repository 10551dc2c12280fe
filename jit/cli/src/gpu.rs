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
        eprintln!("translated-instructions: {}", engine.stats().translated_instructions);
    }
    outcome
}
