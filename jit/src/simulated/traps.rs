//! Puts into words why the device refused something or stopped, and where.

use std::fmt::Display;
use std::sync::Arc;

use sedge_emulators::ptx::{self, Fault, Location, Refusal, Report, Stop};
use sedge_ir::TrapCode;
use sedge_ir::text::symbol_name;

use super::run::Halt;
use super::{Known, Simulated};
use crate::diagnostic::{Text, explain, printable};
use crate::error::Detail;
use crate::{Error, Trap, TrapKind};

pub fn in_text(fault: &ptx::Error, text: &Text) -> Error {
    explain(sedge_ir::Error::at(fault.span.start as u32, fault.to_string()), Some(text))
}

/// With no text, the fault is in what we wrote.
pub fn located(fault: &ptx::Error, text: Option<&Arc<Text>>) -> Error {
    match text {
        Some(text) => in_text(fault, text),
        None => Error::invalid(format!("in line {} of the compiled PTX, {fault}", fault.line)),
    }
}

pub fn refused(kernel: &Known, refusal: Refusal) -> Error {
    match refusal {
        Refusal::Unsupported(fault) => located(&fault, kernel.text.as_ref()),
        _ => Error::invalid(refusal.to_string()),
    }
}

/// For compiled code that has called the trap handler.
pub fn raised(code: u32, position: u32, caller: &Location) -> Halt {
    let Some(code) = TrapCode::from_bits(code) else { return Halt::fault("there is no such trap") };
    let detail = Detail { text: format!("in {}", symbol_name(&caller.function)), ..Detail::default() };
    Halt::Error(Error::Trap(Trap::new(TrapKind::from_code(code), position).with(detail)))
}

impl Simulated {
    /// For a stop that the device decided on.
    pub(super) fn explain(&self, report: &Report) -> Error {
        let (kind, address) = match &report.stop {
            Stop::Budget => return self.trap_at(report, TrapKind::OutOfBudget, "stopped", None),
            Stop::Fault(Fault::StackOverflow) => {
                return self.trap_at(report, TrapKind::StackOverflow, "stopped", None);
            }
            Stop::Fault(Fault::Memory(error)) => (TrapKind::Fault, error.address()),
            &Stop::Fault(Fault::Race { address, .. } | Fault::Uninitialised { address }) => {
                (TrapKind::Fault, Some(address))
            }
            _ => (TrapKind::Fault, None),
        };
        self.trap_at(report, kind, &report.stop, address)
    }

    pub(super) fn trap_at(
        &self,
        report: &Report,
        kind: TrapKind,
        cause: impl Display,
        address: Option<u64>,
    ) -> Error {
        let mut lines = vec![cause.to_string()];
        let known = |frame: &Location| self.function_at(frame.address);
        if !report.kernel.is_empty() {
            let [block, thread] = [report.block, report.thread].map(|[x, y, z]| format!("({x},{y},{z})"));
            lines.push(format!("in kernel {}, block {block}, thread {thread}", symbol_name(&report.kernel)));
        }
        lines.extend(report.frames.iter().filter_map(|frame| Some(describe(frame, &known(frame)?))));
        Error::Trap(Trap::new(kind, 0).with(Detail { text: lines.join("\n  "), pc: None, address }))
    }
}

/// The lines of what Sedge compiled are in no file, so there the instruction has to do.
fn describe(frame: &Location, known: &Known) -> String {
    let instruction = known.module.text().get(frame.span.clone()).unwrap_or_default();
    let words: Vec<_> = instruction.split_whitespace().collect();
    let mut line = format!("at `{}` in {}", printable(&words.join(" ")), symbol_name(&frame.function));
    line.extend(known.text.iter().map(|text| format!(", {}:{}", text.name, frame.line)));
    line.extend(frame.source.iter().map(|source| format!(" ({}:{})", printable(&source.file), source.line)));
    line
}
