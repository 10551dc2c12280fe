//! Follows a module's functions from their text to their code, for `sedge explore`.

use sedge_ir::Symbol;
use sedge_isel::explain::{CodeLine, Explanation, Item};
use sedge_isel::{Callee, Environment, Machine, listing};

use crate::compile::{Compilers, link_name};
use crate::engine::Runner;
use crate::inspect::line_ends;
use crate::output::ptx;
use crate::{Cpu, Error, Source};

/// Shows the code that the source's engine runs, or what it writes out if it can run none.
pub struct Explorer<'s> {
    source: &'s Source,
    compilers: Compilers,
    line_ends: Vec<u32>,
    /// PTX has names of its own, and its lines are counted through the whole module.
    ptx: Option<ptx::Assembly>,
}

/// One function.
pub struct Explored {
    /// Its stages up to the selected instructions.
    pub explanation: Explanation,
    /// The lines of its code.
    pub code: Vec<Item<CodeLine>>,
    /// Where the function is, if its code is text.
    pub in_ptx: Option<PtxPlace>,
}

/// A function as the simulated GPU knows it.
pub struct PtxPlace {
    /// What it is called there.
    pub name: String,
    /// In the text of the whole module, counted from 1.
    pub first_line: u32,
}

impl<'s> Explorer<'s> {
    /// Fails unless the source is IR, and its target has a back end.
    pub fn new(source: &'s Source) -> Result<Explorer<'s>, Error> {
        let (engine, module) = (&source.engine, source.ir()?);
        let compilers = match &engine.0.runner {
            Runner::Native(own) => Compilers::new(own.machine, own.environment),
            _ if engine.target().is_emulated()
                && let Some(machine) = engine.target().machine(Cpu::Baseline, engine.0.options.floats) =>
            {
                Compilers::new(machine, Environment::Emulated)
            }
            _ => source.output_compilers()?,
        };
        let ptx = (compilers.machine == Machine::Ptx).then(|| ptx::compile(engine, &compilers, module));
        let ptx = ptx.transpose().map_err(|fault| source.explain(fault))?;
        let line_ends = source.text.as_deref().map(|text| line_ends(&text.contents)).unwrap_or_default();
        Ok(Explorer { source, compilers, line_ends, ptx })
    }

    /// The functions that have a body.
    pub fn functions(&self) -> impl Iterator<Item = (Symbol, &'s str)> + use<'s> {
        self.source.module.definitions().map(|definition| (definition.symbol, definition.name))
    }

    /// Compiles one of them.
    pub fn explore(&self, function: Symbol) -> Result<Explored, Error> {
        let module = &*self.source.module;
        let definition = module.definition(function).expect("the function has a body");
        let explanation = self.compilers.run(module, definition, sedge_isel::Compiler::explain);
        let explanation = explanation.map_err(|fault| self.source.explain(fault))?;
        let name_of = |callee| match &self.ptx {
            Some(assembly) => assembly.names.of(callee).to_owned(),
            None => link_name(module, callee),
        };
        let name = name_of(Callee::Symbol(function));
        let code =
            explanation.code_items(&listing(self.compilers.machine, &explanation.code, &name, &name_of));
        let first_line = self.ptx.as_ref().map(|assembly| assembly.first_lines[&Callee::Symbol(function)]);
        Ok(Explored { explanation, code, in_ptx: first_line.map(|first_line| PtxPlace { name, first_line }) })
    }

    /// The number and the text of the line that holds an offset.
    pub fn line_at(&self, text_offset: u32) -> Option<(usize, &'s str)> {
        let text = &self.source.text.as_deref()?.contents;
        let index = self.line_ends.partition_point(|&end| end < text_offset);
        let start = self.line_ends[..index].last().map_or(0, |&end| end as usize + 1);
        let end = self.line_ends.get(index).map_or(text.len(), |&end| end as usize);
        Some((index + 1, text[start..end].trim()))
    }
}
