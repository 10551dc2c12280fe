//! Carries out the directives of one test.

use std::sync::Arc;

use super::case::{Case, Kind};
use super::directives::{Directives, Outcome, Run, Step};
use super::history;
use super::queue::Log;
use super::values::{all_match, parse_values, show};
use crate::guest::DEFAULT_BUDGET;
use crate::internals::{self, Setting};
use crate::{Engine, Error, Module, Options, Source, Verdict};

impl Case {
    pub(super) fn check(&self, base: &Options, log: &mut Log) {
        match (Directives::read(&self.file.text), self.work) {
            (Ok(directives), Some((kind, setting))) => {
                self.carry_out(&directives, kind, setting, base, log)
                    .unwrap_or_else(|error| log.fail(1, error));
            }
            (Err((line, cause)), _) => log.fail(line, cause),
            (Ok(_), None) => unreachable!("only a malformed file has no work"),
        }
    }

    fn carry_out(
        &self,
        directives: &Directives,
        kind: Kind,
        setting: Setting,
        base: &Options,
        log: &mut Log,
    ) -> Result<(), Error> {
        let engine = |options| Engine::with_options(setting.target, options);
        // Left to itself, the interpreter would have no budget.
        let options = setting.apply_to(base.clone().budget(base.budget.unwrap_or(DEFAULT_BUDGET)));
        let source = engine(options.optimize(false))?.read(&self.file.path);
        match kind {
            Kind::Refusal => check_refusal(source.and_then(define), &directives.errors, log),
            Kind::Runs => check_steps(&source?, &directives.steps_on(setting.target), log)?,
            Kind::Searches => {
                let assembly = source?.to_assembly()?;
                for search in directives.searches.iter().filter(|search| search.target == setting.target) {
                    search.check(&assembly).unwrap_or_else(|cause| log.fail(search.line, cause));
                }
            }
            Kind::Verdict(line) => {
                let module = Arc::clone(&source?.module);
                log.begin(line, "verifying");
                match internals::verify(&engine(setting.apply_to(base.clone()))?, module) {
                    Ok(Verdict::Agrees { .. }) => {}
                    other => log.fail(line, other.unwrap_or_else(Verdict::Unfit)),
                }
            }
        }
        Ok(())
    }
}

pub fn define(mut source: Source) -> Result<Module, Error> {
    // SAFETY: this is a child process, which is there to be wrecked.
    unsafe { source.import_process().define_unchecked() }
}

fn check_refusal(outcome: Result<Module, Error>, errors: &[(usize, &str)], log: &mut Log) {
    let Err(Error::Invalid(fault)) = &outcome else {
        let found = outcome.map_or_else(|error| error.to_string(), |_| "it was accepted".into());
        return log.fail(errors[0].0, format!("the file should be refused, but {found}"));
    };
    // The quoted line is left out, since it could be the directive itself.
    let place =
        fault.location().map_or_else(String::new, |at| format!("{}:{}: error: ", at.line(), at.column()));
    let message = place + fault.cause();
    for &(line, text) in errors.iter().filter(|(_, text)| !message.contains(text)) {
        log.fail(line, format!("expected an error with `{text}`, found `{message}`"));
    }
}

/// Only the first failure gets its history, since the rest may follow from it.
fn check_steps(source: &Source, steps: &[Step], log: &mut Log) -> Result<(), Error> {
    let (engine, module) = (&source.engine, define(source.clone())?);
    let mut has_failed = false;
    for (index, step) in steps.iter().enumerate() {
        log.begin(step.line(), &step.to_string());
        let before = engine.stats().executed_instructions;
        let Err(cause) = step.check(engine, &module) else { continue };
        log.fail(step.line(), format!("{step}: {cause}"));
        let executed = before..engine.stats().executed_instructions;
        if !has_failed {
            log.explain(|| history::find(source, &steps[..=index], executed).unwrap_or_default());
        }
        has_failed = true;
    }
    log.begin(1, "freeing the module");
    Ok(())
}

impl Step<'_> {
    pub fn check(&self, engine: &Engine, module: &Module) -> Result<(), String> {
        match self {
            Step::Run(run) => check_run(module, run),
            Step::Launch(launch) => launch.check(engine, module),
        }
    }
}

fn check_run(module: &Module, run: &Run) -> Result<(), String> {
    let func = module.func_dyn(&run.function).map_err(|error| error.to_string())?;
    let args = parse_values("argument", func.signature().params(), &run.args)?;
    // SAFETY: as in `define`.
    let outcome = unsafe { func.call_unchecked(&args) };
    let (expected, holds) = match &run.outcome {
        Outcome::Trap(kind) => {
            (format!("trap: {kind}"), matches!(&outcome, Err(Error::Trap(trap)) if trap.kind() == *kind))
        }
        Outcome::Results(texts) => {
            let wanted = parse_values("result", func.signature().results(), texts)?;
            (show(&wanted), outcome.as_ref().is_ok_and(|found| all_match(&wanted, found)))
        }
    };
    if holds {
        return Ok(());
    }
    let found = outcome.map_or_else(|error| format!("{error:#}"), |results| show(&results));
    Err(format!("expected {expected}, found {found}"))
}
