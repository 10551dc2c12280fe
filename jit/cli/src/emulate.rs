//! `sedge run` on an emulated target.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::num::NonZero;
use std::path::PathBuf;

use clap::Args;
use sedge::machine::{Machine, Stop};

use crate::Failure;
use crate::process::TRAPPED;

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Emulated targets")]
pub struct Emulation {
    /// Stop the program after this many instructions [default: never]
    #[arg(long, value_name = "N")]
    pub budget: Option<u64>,
    /// Let the program read and write files in this folder, which is its root
    #[arg(long, value_name = "FOLDER")]
    grant: Option<PathBuf>,
    /// Let each hardware thread run this many instructions in its turn [default: 1000]
    #[arg(long, value_name = "N")]
    quantum: Option<NonZero<u32>>,
    /// Print each instruction and what it changed on standard error
    #[arg(long)]
    pub trace: bool,
    /// Wait for GDB or LLDB on this port of 127.0.0.1, or on any free one if it is 0
    #[arg(long, value_name = "PORT")]
    gdb: Option<u16>,
}

impl Emulation {
    /// Whether it asks for something that a GPU does not have.
    pub fn needs_processor(&self) -> bool {
        *self != Emulation { budget: self.budget, trace: self.trace, ..Emulation::default() }
    }

    /// Runs a program that stands at its start, and gives the exit status.
    pub fn run(&self, mut machine: Machine, print_stats: bool) -> Result<i32, Failure> {
        machine.set_stdin(io::stdin());
        machine.set_stdout(io::stdout());
        machine.set_stderr(io::stderr());
        if let Some(folder) = &self.grant {
            machine.grant(folder)?;
        }
        if let Some(quantum) = self.quantum {
            machine.set_quantum(quantum);
        }
        if self.trace {
            machine.start_trace(io::stderr());
        }
        let budget = self.budget.unwrap_or(u64::MAX);
        let stop = match self.gdb {
            Some(port) => machine.debug(accept_debugger(port)?, budget),
            None => machine.run(budget),
        };
        if print_stats {
            eprintln!("executed-instructions: {}", machine.counts().instructions);
            eprintln!("executed-packets: {}", machine.counts().packets);
            eprintln!("translated-instructions: {}", machine.translated_instructions());
        }
        match stop? {
            Stop::Exited(status) => Ok(status),
            Stop::Returned(status) => Ok(status as i32),
            other => {
                eprintln!("sedge: {}", describe_stop(&other, &machine, budget));
                Ok(TRAPPED)
            }
        }
    }
}

/// Why a program has stopped before its end.
pub fn describe_stop(stop: &Stop, machine: &Machine, budget: u64) -> String {
    let place = machine.describe_place();
    match stop {
        Stop::Fault(fault) => format!("fault: {fault}"),
        Stop::Signalled(signal) => format!("the program got signal {signal} {place}"),
        Stop::Blocked(channel) => format!("the program waits for ever on {channel} {place}"),
        Stop::Paused(code) => format!("the program stopped with the code {code:#x} {place}"),
        _ => format!("the budget of {budget} instructions is spent {place}"),
    }
}

/// Only loopback is offered, since whoever connects controls the program, and so the granted folder.
fn accept_debugger(port: u16) -> Result<TcpStream, Failure> {
    let accepted = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|listener| {
        eprintln!("sedge: waiting for a debugger on {}", listener.local_addr()?);
        listener.accept()
    });
    let failure = |cause| Failure::Other(format!("cannot wait for a debugger on port {port}: {cause}"));
    accepted.map(|(stream, _)| stream).map_err(failure)
}
