//! `sedge repl`. `docs/cli.md` is its manual.

mod call;
mod command;
mod contents;
mod entries;
mod session;
mod terminal;

use std::io::{self, BufRead, IsTerminal};
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};

use clap::Args;
use sedge::{Cpu, Engine, Error, Interrupter, Options, Target};

use self::command::Command;
use self::entries::Entries;
use self::session::Session;
use self::terminal::Terminal;
use crate::files::say;
use crate::{Failure, process, stop_after_trap};

const EXAMPLES: &str = "\
Examples:
  sedge repl
  sedge repl --target xcore";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Repl {
    /// x86_64, aarch64, hexagon, xcore, spu, ptx or interpreter [default: this machine]
    #[arg(long)]
    target: Option<Target>,
}

impl Repl {
    pub fn execute(self, options: Options) -> Result<i32, Failure> {
        let target = self.target.unwrap_or(Target::HOST);
        if !target.can_run() {
            return Err(Error::Unavailable(target).into());
        }
        process::enlarge_stack();
        process::report_faults();
        process::interrupt_on_ctrl_c();
        sedge::set_fatal_handler(|error| stop_after_trap(error));
        // Naming the CPU has `:asm` show its code. Ctrl-C does the work of a budget.
        let options = options.cpu(Cpu::Host).budget(u64::MAX);
        let mut session = Session::new(Engine::with_options(target, options)?);
        if io::stdin().is_terminal() {
            say(format_args!("Sedge {} on {target}. Type :help for help.", env!("CARGO_PKG_VERSION")))?;
            converse(&mut session).map(|()| 0)
        } else {
            follow_script(&mut session, io::stdin().lock()).map(|_| 0)
        }
    }
}

fn converse(session: &mut Session) -> Result<(), Failure> {
    let mut terminal = Terminal::open()?;
    // What is pasted may be several entries.
    while let Some(text) = terminal.read(session.names())?
        && follow_script(session, text.as_bytes())?.is_continue()
    {}
    Ok(())
}

/// Breaks at `:quit`.
fn follow_script(session: &mut Session, script: impl BufRead) -> Result<ControlFlow<()>, Failure> {
    let mut entries = Entries::default();
    for line in script.split(b'\n') {
        let line = line.map_err(|cause| Failure::Other(format!("cannot read the input: {cause}")))?;
        if let Some(entry) = entries.add_line(&line)
            && enter(session, entry)?.is_break()
        {
            return Ok(ControlFlow::Break(()));
        }
    }
    enter(session, entries.finish())
}

fn enter(session: &mut Session, entry: Vec<u8>) -> Result<ControlFlow<()>, Failure> {
    // A Ctrl-C that came too late for an earlier call is not meant for this one.
    Interrupter::take_pending();
    let obey = || {
        let entry =
            String::from_utf8(entry).map_err(|_| Failure::Other("the input is not UTF-8 text".into()))?;
        session.obey(Command::parse(&entry)?)
    };
    // A panic has printed its message.
    let outcome = panic::catch_unwind(AssertUnwindSafe(obey)).unwrap_or(Ok(ControlFlow::Continue(())));
    process::flush_output();
    outcome.or_else(|failure| {
        match failure {
            Failure::Engine(Error::Trap(trap)) => eprintln!("{}", call::describe(&trap)),
            Failure::Engine(Error::Invalid(fault)) if fault.location().is_some() => eprintln!("{fault}"),
            Failure::Engine(error) => eprintln!("error: {error}"),
            Failure::Other(cause) => eprintln!("error: {cause}"),
            Failure::Output(_) => return Err(failure),
        }
        Ok(ControlFlow::Continue(()))
    })
}
