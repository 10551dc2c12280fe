//! Finds the last instructions that a failed call or launch executed.
//!
//! A trace is slow, so tests run without one. The emulators are deterministic: after a failure we make the same
//! steps in a new engine, and trace the end of the last. The interpreter always knows where it has been. A real
//! processor cannot tell, so there we show the function's code.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use super::checks::define;
use super::directives::Step;
use super::searches::function_in;
use crate::diagnostic::printable;
use crate::engine::Runner;
use crate::locks::Mutex;
use crate::machine::Machine;
use crate::{Engine, Error, Source};

const SHOWN_INSTRUCTIONS: usize = 16;
const SHOWN_ASSEMBLY_LINES: usize = 40;

/// For the last of these steps, which took the engine's count of instructions through the range `executed`.
pub fn find(source: &Source, steps: &[Step], executed: Range<u64>) -> Result<String, Error> {
    let (failed, earlier) = steps.split_last().expect("a step has failed");
    let lines = match &source.engine.0.runner {
        Runner::Interpreted(guest) => {
            let count = (executed.end - executed.start).min(SHOWN_INSTRUCTIONS as u64);
            quote(source, &guest.recent_offsets(count))
        }
        Runner::Native(_) => return list_function(source, failed.function()),
        _ => replay(source, earlier, failed, executed)?,
    };
    Ok(if lines.is_empty() { String::new() } else { section("the last instructions executed", lines) })
}

/// A heading, and lines under it.
pub fn section(heading: &str, lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let indented = lines.into_iter().map(|line| format!("    {}\n", printable(line.as_ref())));
    format!("  {heading}:\n{}", indented.collect::<String>())
}

/// The lines of the text that have these offsets.
fn quote(source: &Source, offsets: &[u32]) -> Vec<String> {
    let Some(text) = &source.text else { return Vec::new() };
    let quoted = |&offset: &u32| {
        let line = text.locate(offset).line();
        format!("{line}: {}", text.contents.lines().nth(line - 1).unwrap_or_default().trim())
    };
    offsets.iter().map(quoted).collect()
}

fn list_function(source: &Source, name: &str) -> Result<String, Error> {
    // Code that is written out is by default for the baseline, but every test on the host names its CPU.
    let assembly = source.to_assembly()?;
    let Some(lines) = function_in(&assembly, source.engine.target(), name) else { return Ok(String::new()) };
    let is_code = |line: &&str| line.ends_with(':') || !line.trim_start().starts_with('.');
    let code: Vec<_> = lines.into_iter().filter(is_code).collect();
    let more = (code.len() > SHOWN_ASSEMBLY_LINES).then_some("...");
    Ok(section("the code that was called", code.into_iter().take(SHOWN_ASSEMBLY_LINES).chain(more)))
}

fn replay(
    source: &Source,
    earlier: &[Step],
    failed: &Step,
    executed: Range<u64>,
) -> Result<Vec<String>, Error> {
    let engine = Engine::with_options(source.engine.target(), source.engine.0.options.clone())?;
    let mut source = source.clone();
    source.engine = engine.clone();
    silence(&engine);
    let module = define(source)?;
    earlier.iter().for_each(|step| _ = step.check(&engine, &module));
    let tail = Tail::default();
    trace_end(&engine, executed, tail.clone());
    let _ = failed.check(&engine, &module);
    // This flushes it.
    let _ = engine.with_machine(Machine::end_trace);
    Ok(tail.lines())
}

/// The first run has printed it all.
fn silence(engine: &Engine) {
    let _ = engine.with_machine(|machine| (machine.set_stdout(io::sink()), machine.set_stderr(io::sink())));
    let _ = engine.with_gpu(|gpu| (gpu.set_stdout(io::sink()), gpu.set_stderr(io::sink())));
}

fn trace_end(engine: &Engine, executed: Range<u64>, tail: Tail) {
    match &engine.0.runner {
        Runner::Emulated(emulated) => emulated.trace_near(executed.end, Box::new(tail)),
        Runner::Simulated(simulated) => {
            /// A launch can only be traced from its start.
            const LONGEST: u64 = 1_000_000;
            if executed.end - executed.start <= LONGEST {
                simulated.with_controls(|gpu| gpu.start_trace(tail));
            }
        }
        _ => {}
    }
}

/// Keeps the last lines that are written to it.
#[derive(Clone, Default)]
struct Tail(Arc<Mutex<VecDeque<Vec<u8>>>>);

impl Tail {
    fn lines(&self) -> Vec<String> {
        self.0.lock().iter().map(|line| String::from_utf8_lossy(line).trim_end().to_owned()).collect()
    }
}

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut lines = self.0.lock();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            match lines.back_mut().filter(|line| !line.ends_with(b"\n")) {
                Some(unfinished) => unfinished.extend(piece),
                None => lines.push_back(piece.to_vec()),
            }
            if lines.len() > SHOWN_INSTRUCTIONS {
                lines.pop_front();
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
