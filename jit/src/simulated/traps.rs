//! Puts into words why the device refused something or stopped, and where.

use std::sync::Arc;

use sedge_emulators::ptx::{self, Fault, Location, Refusal, Report, Stop};
use sedge_ir::TrapCode;
use sedge_ir::text::symbol_name;

use super::run::Halt;
use super::{Known, Simulated};
use crate::diagnostic::{Text, explain};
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
        _ => Error::invalid(format!("{} cannot be launched: {refusal}", symbol_name(kernel.function.name()))),
    }
}

/// For compiled code that has called the trap handler.
pub fn raised(code: u32, position: u32, caller: &Location) -> Halt {
    let Some(code) = TrapCode::from_bits(code) else { return Halt::fault("there is no such trap") };
    let detail = Detail { text: format!("in {}", symbol_name(&caller.function)), ..Detail::default() };
    Halt::Error(Error::Trap(Trap::new(TrapKind::from_code(code), position).with(detail)))
}

impl Simulated {
    /// `cause` is why the host stopped it, if it did.
    pub(super) fn explain(&self, report: &Report, cause: Option<String>) -> Error {
        todo!()
    }
}
