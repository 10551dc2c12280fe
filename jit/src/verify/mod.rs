//! Checks a target's code against the interpreter.
//!
//! A [plan] lists calls. The interpreter makes them first, with the target's data layout, and gives for each
//! what any correct target must do: its [reference]. The target is the [subject], which makes the same calls,
//! and after each we [compare] the ending, the output and every variable.

mod compare;
mod plan;
#[cfg(feature = "internals")]
pub mod quick;
mod reference;
#[cfg(feature = "internals")]
pub mod setting;
mod subject;

use std::fmt;
use std::path::Path;

use self::plan::Plan;
use self::subject::Subject;
use crate::{Engine, Error, Source, Target};

/// How a target's code compares with the interpreter.
#[derive(Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// They did the same.
    #[non_exhaustive]
    Agrees {
        /// How many calls were compared.
        calls: usize,
        /// How many sample calls were left out, since the IR does not say what they do or they ran too long.
        skipped: usize,
    },
    /// This names the call, the target and the first value that differs.
    Differs(String),
    /// This says why nothing can be concluded, such as a branch on an unspecified value.
    Undecided(String),
    /// The target refuses the module.
    Unfit(Error),
}

/// [Verifies](Source::verify) a `.sir` or `.ll` file on each target that this machine can run.
/// It is an error if none of them takes the file.
pub fn verify(path: impl AsRef<Path>) -> Result<Vec<(Target, Verdict)>, Error> {
    let mut verdicts = Vec::new();
    for &target in Target::ALL.iter().filter(|&&target| target.can_run() && target != Target::Interpreter) {
        let verdict = match Engine::new(target)?.read(&path).and_then(|source| source.verify()) {
            Err(refusal @ Error::Invalid(_)) => Verdict::Unfit(refusal),
            other => other?,
        };
        verdicts.push((target, verdict));
    }
    if verdicts.iter().any(|(_, verdict)| !matches!(verdict, Verdict::Unfit(_))) {
        return Ok(verdicts);
    }
    match verdicts.into_iter().next() {
        Some((_, Verdict::Unfit(refusal))) => Err(refusal),
        _ => Err(Error::invalid("this machine can run no target's machine code")),
    }
}

impl Source {
    /// Runs the module on its engine's target and in the interpreter, and compares results, output and variables.
    ///
    /// If it defines `main`, that is run as a program with no arguments. Otherwise each exported function is
    /// called with sample arguments. Unspecified values and addresses are not compared.
    ///
    /// Imports stand for the C library, whatever they were given. Code for the host runs in a child process.
    pub fn verify(&self) -> Result<Verdict, Error> {
        if self.engine.target() == Target::Interpreter || !self.is_ir() {
            return Err(Error::invalid("only IR can be verified, and only on a target that compiles it"));
        }
        let plan = Plan::new(self)?;
        check(&plan, &plan)
    }
}

/// The two plans differ only in tests, which plant faults that way.
fn check(plan: &Plan, compiled: &Plan) -> Result<Verdict, Error> {
    let reference = reference::run(plan);
    // A refusal by the target says more than whatever the interpreter made of the module.
    let subject = Subject::isolated(compiled, reference.as_ref().map_or(0, |it| it.longest_call))?;
    Ok(reference.map_or_else(Verdict::Undecided, |reference| subject.follow(&reference)))
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Verdict::Agrees { calls, skipped } => {
                write!(f, "agrees in {calls} call{}", if *calls == 1 { "" } else { "s" })?;
                if *skipped > 0 { write!(f, ", {skipped} skipped") } else { Ok(()) }
            }
            Verdict::Differs(difference) => write!(f, "differs: {difference}"),
            Verdict::Undecided(doubt) => write!(f, "undecided: {doubt}"),
            Verdict::Unfit(Error::Invalid(fault)) => write!(f, "does not fit: {}", fault.cause()),
            Verdict::Unfit(error) => write!(f, "does not fit: {error}"),
        }
    }
}

#[cfg(test)]
mod tests;
