//! Calls that are typed at the prompt. Each is compiled as a function, so its arguments are what IR allows.

use std::time::Instant;

use sedge::{Engine, Error, Func, Signature, Trap, Val};

use super::contents;
use crate::files::say;
use crate::{Failure, process};

/// The name of that function.
pub const CALLER: &str = "repl$call";

/// The function makes the call only if its argument is set, so that a first run can pay all the costs of starting.
pub fn caller_text(call: &str, callee: &Signature) -> String {
    let types: Vec<_> = callee.results().map(|ty| ty.to_string()).collect();
    let names: Vec<_> = (0..types.len()).map(|index| format!("%r{index}")).collect();
    let (arrow, equals) =
        if types.is_empty() { (String::new(), "") } else { (format!("-> ({})", types.join(", ")), "=") };
    let (names, zeros) = (names.join(", "), vec!["0"; types.len()].join(", "));
    format!(
        "func @{CALLER}(%is_real: i1) {arrow} {{
            branch %is_real, real, trial
        real:
            {names} {equals} call {call}
            ret {names}
        trial:
            ret {zeros}
        }}"
    )
}

/// A place in that text would mean nothing to the user.
pub fn without_place(error: Error) -> Failure {
    let Error::Invalid(fault) = &error else { return error.into() };
    Failure::Other(fault.cause().trim_start_matches(&format!("in @{CALLER}, ")).into())
}

pub fn run(engine: &Engine, caller: &Func, is_timed: bool) -> Result<(), Failure> {
    let measure = |is_real| {
        let (before, start) = (engine.stats().executed_instructions, Instant::now());
        let results = caller.call(&[Val::I1(is_real)])?;
        Ok::<_, Error>((results, start.elapsed(), engine.stats().executed_instructions - before))
    };
    let (_, _, overhead) = measure(false)?;
    let (results, time, instructions) = measure(true)?;
    process::flush_output();
    if !results.is_empty() {
        say(contents::list(&results))?;
    }
    match instructions {
        _ if !is_timed => Ok(()),
        0 => say(format_args!("time: {time:.1?}")),
        _ => say(format_args!("time: {time:.1?}, instructions: {}", instructions.saturating_sub(overhead))),
    }
}

/// The trap with its backtrace, in which a line that repeats stands once.
pub fn describe(trap: &Trap) -> String {
    let whole = format!("{trap:#}");
    let lines: Vec<_> =
        whole.lines().filter(|line| !(line.starts_with(' ') && line.contains(CALLER))).collect();
    let describe_run = |run: &[&str]| match run {
        [only] => (*only).to_owned(),
        _ => format!("{} ({} times)", run[0], run.len()),
    };
    lines.chunk_by(PartialEq::eq).map(describe_run).collect::<Vec<_>>().join("\n")
}
