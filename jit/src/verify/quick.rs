//! Verifies a module several times faster, given that it prints nothing and that no address reaches a result.

use std::sync::Arc;

use sedge_ir::{DataLayout, InstData, Module, TernaryOp};

use super::Verdict;
use super::plan::Plan;
use super::reference::{self, Reference};
use super::subject::Subject;
use crate::{Engine, Error, Source, Target, compile, diagnostic};

/// A module, and what the interpreter has made of it so far.
pub struct QuickCheck {
    module: Arc<Module>,
    /// Each for a layout, and for whether a multiply and an add are contracted.
    references: Vec<((DataLayout, bool), Result<Reference, String>)>,
}

impl QuickCheck {
    /// The module is verified for each target in turn.
    pub fn new(module: Module) -> QuickCheck {
        QuickCheck { module: Arc::new(module), references: Vec::new() }
    }

    /// Runs the module in this engine, and in this process.
    ///
    /// # Safety
    /// The process must be one that wrong code may wreck.
    pub unsafe fn on(&mut self, engine: &Engine) -> Result<Verdict, Error> {
        compile::verify(engine, &self.module).map_err(|fault| diagnostic::explain(fault, None))?;
        let plan = Plan::new(&Source::from_verified(engine, Arc::clone(&self.module), None))?;
        let key = (engine.target().layout(), engine.target() == Target::Ptx && self.may_be_contracted());
        let index = self.references.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
            self.references.push((key, reference::run_without_twin(&plan)));
            self.references.len() - 1
        });
        let subject = Subject::new(&plan, engine, None)?;
        Ok(match &self.references[index].1 {
            Ok(reference) => subject.follow(reference),
            Err(doubt) => Verdict::Undecided(doubt.clone()),
        })
    }

    fn may_be_contracted(&self) -> bool {
        let mut insts =
            self.module.definitions().flat_map(|it| it.body.all_insts().map(|inst| it.body.inst(inst)));
        insts.any(|data| matches!(data, InstData::Ternary { op: TernaryOp::FMulAdd, .. }))
    }
}
