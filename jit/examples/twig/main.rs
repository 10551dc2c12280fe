//! Twig, a small dynamic language, and its REPL. `docs/twig.md` walks through it.

mod bytecode;
mod compile;
mod heap;
mod interpret;
mod parse;
mod runtime;
#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests;

use std::io::{self, BufRead, IsTerminal, Write};
use std::sync::OnceLock;

use sedge::{Error, Interrupter};

use crate::heap::Value;
use crate::runtime::RUNTIME;

fn main() -> io::Result<()> {
    interrupt_on_ctrl_c();
    let prompt = if io::stdin().is_terminal() { "> " } else { "" };
    repl(io::stdin().lock(), &mut io::stdout(), prompt)
}

fn interrupt_on_ctrl_c() {
    static INTERRUPTER: OnceLock<Interrupter> = OnceLock::new();
    extern "C" fn handler(_: i32) {
        INTERRUPTER.get().inspect(|interrupter| interrupter.interrupt());
    }
    INTERRUPTER.get_or_init(Interrupter::for_this_thread);
    // SAFETY: the handler neither locks nor allocates.
    unsafe { libc::signal(libc::SIGINT, handler as *const () as usize) };
}

/// An input ends with the first line on which its braces are closed.
fn repl(input: impl BufRead, out: &mut impl Write, prompt: &str) -> io::Result<()> {
    let mut text = String::new();
    write!(out, "{prompt}").and_then(|()| out.flush())?;
    for (line, number) in input.lines().zip(1..) {
        text += &(line? + "\n");
        if text.matches('{').count() <= text.matches('}').count() {
            let first_line = number + 1 - text.lines().count() as u32;
            write!(out, "{}{prompt}", answer(std::mem::take(&mut text).trim_end(), first_line))?;
            out.flush()?;
        }
    }
    Ok(())
}

fn answer(text: &str, line: u32) -> String {
    Interrupter::take_pending();
    RUNTIME.with(|runtime| {
        let outcome = runtime.evaluate(text, line);
        let printed = runtime.output.take();
        match outcome {
            Ok(value) if value == Value::NIL || text.starts_with("let ") => printed,
            Ok(value) => format!("{printed}{value}\n"),
            Err(ref error) if let Some(Error::Trap(trap)) = error.downcast_ref() => {
                format!("{printed}error: {}\n", trap.kind())
            }
            Err(error) => format!("{printed}error: {error}\n"),
        }
    })
}
