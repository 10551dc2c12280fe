//! PTX that someone else has compiled.

use sedge_emulators::ptx::{self, Parameter};
use sedge_ir::text::symbol_name;
use sedge_ir::{DataLayout, Param, Passing};
use sedge_isa::ptx::Space;

use super::{Simulated, traps};
use crate::diagnostic::Text;
use crate::instance::Instance;
use crate::module::{Export, ExportKind};
use crate::source::Import;
use crate::{Error, Module, Signature, Source};

/// A function takes and gives a narrower integer in this many bytes. A kernel does not.
const LEAST_PROMOTED_SIZE: u32 = 4;

pub fn check_syntax(text: &Text) -> Result<(), Error> {
    ptx::imports(&text.contents).map(drop).map_err(|fault| traps::in_text(&fault, text))
}

impl Simulated {
    /// Everything that it defines can be looked up, as with NVIDIA's driver.
    pub fn define(&self, source: &Source) -> Result<Module, Error> {
        let (text, mut instance) = (source.text.as_ref().expect("PTX is text"), Instance::default());
        let explain = |fault: &_| traps::in_text(fault, text);
        let resident = self.load_text(&text.contents, Some(text), explain, |name| {
            let refuse = |cause| Error::invalid(format!("{}: {} {cause}", text.name, symbol_name(name)));
            match source.find_named(name).map_err(refuse)? {
                None => Ok(None),
                Some(Import::BuiltIn) => self.built_in(&source.engine, name),
                Some(import) => {
                    instance.callees.extend(import.callable().cloned());
                    self.import_address(&import)
                }
            }
        })?;

        let export = |(name, symbol): (&str, ptx::Symbol)| {
            let kind = match symbol.space {
                None => ExportKind::Untyped,
                Some(Space::Global | Space::Constant) => {
                    ExportKind::Data { size: symbol.bytes, is_constant: false }
                }
                Some(_) => ExportKind::PerLaunch,
            };
            (name.into(), Export { kind, address: Some(symbol.address as usize), id: 0, text_offset: None })
        };
        let exports = resident.module.symbols().map(export).collect();
        let warning =
            |problem: &ptx::Error| sedge_ir::Error::at(problem.span.start as u32, problem.to_string());
        let warnings = resident.module.problems().iter().map(warning).collect();
        instance._hold = Some(Box::new(resident));
        Ok(Module::start(source, instance, exports, Default::default())?.with_warnings(warnings))
    }

    /// Says how the function at an address differs from a signature. An error goes on from its name.
    pub fn check_call(&self, address: u64, signature: &Signature) -> Result<(), String> {
        let function = self.function_at(address).ok_or("is not loaded")?.function;
        if function.is_kernel() {
            return Err(crate::module::IS_KERNEL.into());
        }
        compare("parameter", function.parameters(), &signature.0.params, LEAST_PROMOTED_SIZE)?;
        match &signature.0.results[..] {
            // Several results travel as one struct.
            [_, _, ..] if function.results().len() == 1 => Ok(()),
            results => compare("result", function.results(), results, LEAST_PROMOTED_SIZE),
        }
    }
}

/// Says how a kernel differs from a signature. An error goes on from its name.
pub fn check_parameters(kernel: &ptx::Function, signature: &Signature) -> Result<(), String> {
    compare("parameter", kernel.parameters(), &signature.0.params, 1)
}

fn compare(noun: &str, stated: &[Parameter], wanted: &[Param], least_size: u32) -> Result<(), String> {
    if stated.len() != wanted.len() {
        let plural = if stated.len() == 1 { "" } else { "s" };
        return Err(format!("has {} {noun}{plural}, not {}", stated.len(), wanted.len()));
    }
    for (number, (stated, wanted)) in (1..).zip(stated.iter().zip(wanted)) {
        let (size, shown) = match wanted.passing {
            Passing::ByValue { size, .. } => (size, format!("a struct of {size} bytes")),
            _ => (DataLayout::LITTLE_64.size_of(wanted.ty).max(least_size), wanted.ty.to_string()),
        };
        // Any other type may hold the bits of a float.
        let needs_float =
            stated.scalar.is_some_and(|ty| ty.is_float()) && stated.bytes >= LEAST_PROMOTED_SIZE;
        if size != stated.bytes || needs_float && !wanted.ty.is_float() {
            let own = stated.scalar.map_or_else(|| format!("{} bytes", stated.bytes), |ty| format!("`{ty}`"));
            return Err(format!("has {own} as {noun} {number}, not {shown}"));
        }
    }
    Ok(())
}
