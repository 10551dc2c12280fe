//! For Sedge's own command and benchmarks. Nothing here is stable.

use std::sync::Arc;

use sedge_ir::{DataLayout, ErrorKind};
pub use sedge_isel::explain;

pub use crate::compile::instruction_count;
pub use crate::explore::{Explored, Explorer, PtxPlace};
#[cfg(feature = "file-tests")]
pub use crate::file_tests::{Case, Queue, Script};
#[cfg(feature = "ptx")]
pub use crate::gpu::written::{lay_out, parse_extent};
pub use crate::read::{has_extension, read_text};
pub use crate::verify::quick::QuickCheck;
pub use crate::verify::setting::Setting;
use crate::{Cpu, Engine, Error, Floats, Module, Source, Target, Verdict, compile, diagnostic};

pub const CPUS: &[Cpu] = Cpu::ALL;
pub const FLOATS: &[Floats] = Floats::ALL;

/// Wraps a module that has passed the verifier.
///
/// # Safety
/// It must indeed have passed.
pub unsafe fn source(engine: &Engine, module: Arc<sedge_ir::Module>) -> Source {
    Source::from_verified(engine, module, None)
}

/// The host address of a function or of data that a compiled module exports.
pub fn address(module: &Module, name: &str) -> Option<*const u8> {
    module.export(name)?.address.map(std::ptr::with_exposed_provenance)
}

pub fn module(source: &Source) -> Arc<sedge_ir::Module> {
    Arc::clone(&source.module)
}

/// Whether a sound program was refused because its code is too large for the target.
pub fn is_outgrown(error: &Error) -> bool {
    matches!(error, Error::Invalid(fault) if fault.kind() == ErrorKind::Outgrown)
}

pub fn layout(target: Target) -> DataLayout {
    target.layout()
}

/// A target's CPUs above the baseline, the lowest first.
pub fn levels(target: Target) -> &'static [Cpu] {
    target.levels()
}

/// As [`Source::verify`]. If the engine optimizes, the interpreter still gets the module as it is.
pub fn verify(engine: &Engine, module: Arc<sedge_ir::Module>) -> Result<Verdict, Error> {
    compile::verify(engine, &module).map_err(|fault| diagnostic::explain(fault, None))?;
    Source::from_verified(engine, module, None).verify()
}

#[cfg(feature = "emulators")]
pub fn emulator(machine: &mut crate::machine::Machine) -> &mut sedge_emulators::Emulator {
    &mut machine.emulator
}
