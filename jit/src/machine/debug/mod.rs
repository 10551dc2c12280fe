//! Lets GDB or LLDB control a machine, over GDB's remote protocol.

mod registers;
mod requests;

use std::convert::Infallible;
use std::io;
use std::marker::PhantomData;
use std::net::TcpStream;

use gdbstub::common::Signal;
use gdbstub::conn::ConnectionExt;
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::stub::{DisconnectReason, GdbStub, SingleThreadStopReason as Reason};

use self::requests::Points;
use super::{FaultKind, Machine, Stop};
use crate::Error;

/// How many instructions run between two looks for an interrupt from the debugger.
const SLICE: u64 = 1 << 16;
/// Linux's numbers, which are not all the protocol's.
const SIGABRT: u32 = 6;
const SIGKILL: u32 = 9;

struct Session<'m> {
    machine: &'m mut Machine,
    budget: u64,
    points: Points,
    is_stepping: bool,
    /// What ends the program, unless the debugger mends it and goes on without the signal.
    outcome: Option<Result<Stop, Error>>,
}

impl Machine {
    /// Serves a debugger that has connected, until the program ends or `budget` instructions are spent.
    ///
    /// If the debugger detaches, the program runs on as under [`run`](Machine::run). If it kills the program or
    /// hangs up, the result is the fault that the program stood at, or else [`Stop::Signalled`].
    pub fn debug(&mut self, debugger: TcpStream, budget: u64) -> Result<Stop, Error> {
        let mut session =
            Session { machine: self, budget, points: Points::default(), is_stepping: false, outcome: None };
        let parting = GdbStub::new(debugger).run_blocking::<Loop<'_>>(&mut session);
        let Session { budget, points, outcome, .. } = session;
        points.remove_from(self);
        match (parting, outcome) {
            (Err(error), _) if !error.is_connection_error() => {
                Err(Error::invalid(format!("the debugger cannot be served: {error}")))
            }
            (Ok(DisconnectReason::Disconnect), None | Some(Ok(_))) => self.run(budget),
            (_, outcome) => outcome.unwrap_or(Ok(Stop::Signalled(SIGKILL))),
        }
    }
}

impl Session<'_> {
    /// A signal that is passed to the program ends it, since it has no handlers. An error does in any case.
    fn go_on(&mut self, signal: Option<Signal>, is_stepping: bool) {
        self.is_stepping = is_stepping;
        self.outcome.take_if(|outcome| signal.is_none() && outcome.is_ok());
        self.machine.emulator.pass_breakpoint();
    }

    /// Runs for a while, and gives what to tell the debugger, if anything.
    fn advance(&mut self) -> Option<Reason<u32>> {
        if let Some(outcome) = &self.outcome {
            return Some(Reason::Terminated(signal_for(outcome)));
        }
        let slice = self.budget.min(if self.is_stepping { 1 } else { SLICE });
        let mut left = slice;
        let outcome = self.machine.spend(&mut left);
        self.budget -= slice - left;
        let reason = match outcome {
            Ok(Stop::Budget) if self.budget > 0 => return self.is_stepping.then_some(Reason::DoneStep),
            Ok(Stop::Breakpoint) => return Some(Reason::SwBreak(())),
            Ok(Stop::Hook) => {
                return Some(self.points.take_watch().unwrap_or(Reason::Signal(Signal::SIGTRAP)));
            }
            Ok(Stop::Paused(_)) => return Some(Reason::Signal(Signal::SIGTRAP)),
            Ok(Stop::Exited(status)) => Reason::Exited(status as u8),
            Ok(Stop::Returned(result)) => Reason::Exited(result as u8),
            Ok(Stop::Budget) => Reason::Terminated(Signal::SIGXCPU),
            Ok(Stop::Signalled(_) | Stop::Blocked(_) | Stop::Fault(_)) | Err(_) => {
                Reason::Signal(signal_for(&outcome))
            }
        };
        self.outcome = Some(outcome);
        Some(reason)
    }
}

fn signal_for(outcome: &Result<Stop, Error>) -> Signal {
    match outcome {
        Ok(Stop::Fault(fault)) => match fault.kind() {
            FaultKind::Unmapped | FaultKind::Protected => Signal::SIGSEGV,
            FaultKind::Misaligned | FaultKind::Dma => Signal::SIGBUS,
            // A debugger takes SIGTRAP for its own, and would run the trap again and again.
            FaultKind::Illegal | FaultKind::Trap | FaultKind::Exception(_) | FaultKind::Unsupported => {
                Signal::SIGILL
            }
            FaultKind::Arithmetic => Signal::SIGFPE,
            FaultKind::Deadlock => Signal::SIGSTOP,
        },
        Ok(Stop::Signalled(SIGABRT)) | Err(_) => Signal::SIGABRT,
        Ok(Stop::Blocked(_)) => Signal::SIGSTOP,
        Ok(_) => Signal::SIGTERM,
    }
}

struct Loop<'m>(PhantomData<Session<'m>>);

impl<'m> BlockingEventLoop for Loop<'m> {
    type Target = Session<'m>;
    type Connection = TcpStream;
    type StopReason = Reason<u32>;

    fn wait_for_stop_reason(
        session: &mut Session<'m>,
        debugger: &mut TcpStream,
    ) -> Result<Event<Reason<u32>>, WaitForStopReasonError<Infallible, io::Error>> {
        loop {
            if ConnectionExt::peek(debugger).map_err(WaitForStopReasonError::Connection)?.is_some() {
                return debugger.read().map(Event::IncomingData).map_err(WaitForStopReasonError::Connection);
            }
            if let Some(reason) = session.advance() {
                return Ok(Event::TargetStopped(reason));
            }
        }
    }

    fn on_interrupt(_: &mut Session<'m>) -> Result<Option<Reason<u32>>, Infallible> {
        Ok(Some(Reason::Signal(Signal::SIGINT)))
    }
}
