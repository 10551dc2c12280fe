//! The calls and launches of a file test, for a tool that makes them on an engine of its own.

use super::directives::Directives;
use crate::{Engine, Floats, Module, Target};

/// What a file asks to be run.
pub struct Script<'t> {
    directives: Directives<'t>,
    lines: Vec<&'t str>,
}

impl<'t> Script<'t> {
    /// A malformed directive is an error, which has its line.
    pub fn read(text: &'t str) -> Result<Script<'t>, (usize, String)> {
        Ok(Script { directives: Directives::read_any(text)?, lines: text.lines().collect() })
    }

    /// Those that its results assume.
    pub fn floats(&self) -> Floats {
        self.directives.floats
    }

    /// Each as it is written, with a closure that carries it out and says how the outcome differs.
    pub fn checks(
        &self,
        target: Target,
    ) -> impl Iterator<Item = (&'t str, impl Fn(&Engine, &Module) -> Result<(), String>)> {
        let steps = self.directives.covers(target).then(|| self.directives.steps_on(target));
        steps.into_iter().flatten().map(|step| {
            let (_, written) = self.lines[step.line() - 1].split_once(':').expect("a directive has a colon");
            (written.trim(), move |engine: &Engine, module: &Module| step.check(engine, module))
        })
    }
}
