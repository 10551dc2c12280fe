//! Puts into words why the device refused something or stopped, and where.

use sedge_emulators::ptx::{self, Fault, Location, Refusal, Report, Stop};
use sedge_ir::text::symbol_name;
use sedge_ir::{AssemblyPiece, InstData, Module, Origin, assembly_pieces};

use super::{Known, Simulated};
use crate::diagnostic::{Text, explain, printable};
use crate::trap::Detail;
use crate::{Error, Trap, TrapKind};

pub fn in_text(fault: &ptx::Error, text: &Text) -> Error {
    explain(sedge_ir::Error::at(fault.span.start as u32, fault.to_string()), Some(text))
}

/// For a fault in the PTX that a module was compiled to, which its inline assembly must have brought there.
pub fn in_compiled(fault: &ptx::Error, compiled: &str, module: &Module, text: Option<&Text>) -> Error {
    let line = compiled.lines().nth(fault.line.saturating_sub(1) as usize).unwrap_or_default().trim();
    let cause = format!("in the compiled PTX, at `{}`: {fault}", printable(line));
    let source =
        assembly_in(module).find(|(assembly, _)| assembly.lines().any(|own| could_become(own, line)));
    match source.or_else(|| assembly_in(module).next()) {
        Some((_, Origin { position, text_offset })) => {
            explain(sedge_ir::Error { position, ..sedge_ir::Error::at(text_offset, cause) }, text)
        }
        None => Error::invalid(cause),
    }
}

fn assembly_in(module: &Module) -> impl Iterator<Item = (&str, Origin)> {
    module.definitions().map(|definition| definition.body).flat_map(|body| {
        body.blocks().flat_map(|block| body.insts(block)).filter_map(|&inst| match *body.inst(inst) {
            InstData::Assembly { text, .. } => Some((&*body.assembly_texts[text], body.origin(inst))),
            _ => None,
        })
    })
}

/// Whether filling in the operands of a line of assembly may give this line.
fn could_become(assembly: &str, line: &str) -> bool {
    let is_in_register = |c: char| c == '%' || c.is_ascii_alphanumeric();
    let rest = assembly_pieces(assembly.trim()).try_fold(line, |rest, piece| match piece {
        AssemblyPiece::Text(text) => rest.strip_prefix(text),
        _ => Some(rest.trim_start_matches(is_in_register)),
    });
    rest == Some("")
}

pub fn refused(kernel: &Known, refusal: Refusal) -> Error {
    match (refusal, &kernel.text) {
        (Refusal::Unsupported(fault), Some(text)) => in_text(&fault, text),
        (refusal, _) => Error::invalid(refusal.to_string()),
    }
}

/// The trap for a stop that the device decided on, with no place yet.
pub fn of_stop(stop: &Stop) -> Trap {
    let address = match stop {
        Stop::Budget => return Trap::new(TrapKind::OutOfBudget, 0),
        Stop::Fault(Fault::StackOverflow) => return Trap::new(TrapKind::StackOverflow, 0),
        Stop::Fault(Fault::Memory(error)) => error.address(),
        &Stop::Fault(Fault::Race { address, .. } | Fault::Uninitialised { address }) => Some(address),
        _ => None,
    };
    Trap::new(TrapKind::Fault, 0).with(Detail { text: printable(&stop.to_string()), pc: None, address })
}

impl Simulated {
    /// Adds to a trap the kernel, the block, the thread and its calls.
    pub(super) fn place(&self, trap: Trap, report: &Report) -> Error {
        let [block, thread] = [report.block, report.thread].map(|[x, y, z]| format!("({x},{y},{z})"));
        let launch = format!("in kernel {}, block {block}, thread {thread}", symbol_name(&report.kernel));
        let frames = report.frames.chunk_by(Location::eq).filter_map(|alike| {
            let line = describe(&alike[0], &self.function_at(alike[0].address)?);
            Some(if alike.len() > 1 { line + ", repeatedly" } else { line })
        });
        let lines = (!report.kernel.is_empty()).then_some(launch).into_iter().chain(frames);
        Error::Trap(lines.fold(trap, Trap::with_line))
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
