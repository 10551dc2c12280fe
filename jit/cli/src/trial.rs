//! Compares a module with the interpreter in a child process, where even a crash of Sedge is only a finding.

use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

pub use sedge::internals::{Setting, instruction_count};
use sedge::{Error, Floats, Target, Verdict, internals};
use sedge_ir::{Module, passes, text};
use sedge_runtime::isolate::{Ending, isolate};

use crate::Failure;

const MOST_SECONDS: u32 = 300;
/// A smaller program gets so many times the time that its original took, in case it loops for ever.
const PATIENCE: u32 = 3;

/// The target that was asked for, or else all whose code this machine can run.
pub fn targets(only: Option<Target>) -> Result<Vec<Target>, Failure> {
    let has_code = |&target: &Target| target.can_run() && target != Target::Interpreter;
    match only {
        None => Ok(Target::ALL.iter().copied().filter(has_code).collect()),
        Some(target) if has_code(&target) => Ok(vec![target]),
        Some(target) => Err(Failure::Other(format!("this machine runs no compiled code for {target}"))),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Agrees,
    Undecided,
    Differs,
    Refused,
    Crashes,
    Hangs,
}

#[derive(Clone, PartialEq)]
pub struct Finding {
    pub kind: Kind,
    pub text: String,
}

impl Kind {
    const ALL: [Kind; 6] =
        [Kind::Agrees, Kind::Undecided, Kind::Differs, Kind::Refused, Kind::Crashes, Kind::Hangs];
}

impl From<Result<Verdict, Error>> for Finding {
    fn from(outcome: Result<Verdict, Error>) -> Finding {
        let verdict = outcome.unwrap_or_else(Verdict::Unfit);
        let kind = match &verdict {
            Verdict::Agrees { .. } => Kind::Agrees,
            Verdict::Differs(_) => Kind::Differs,
            Verdict::Unfit(error) if !internals::is_outgrown(error) => Kind::Refused,
            _ => Kind::Undecided,
        };
        Finding { kind, text: verdict.to_string() }
    }
}

impl Finding {
    /// The values that differ change as a program shrinks, and so may the details of a panic.
    fn is_like(&self, other: &Finding) -> bool {
        let gist = |finding: &Finding| finding.text.lines().next().map(str::to_owned);
        self.kind == other.kind && (self.kind == Kind::Differs || gist(self) == gist(other))
    }
}

pub fn check(setting: Setting, module: &Module) -> io::Result<Finding> {
    check_within(setting, module, MOST_SECONDS)
}

fn check_within(setting: Setting, module: &Module, seconds: u32) -> io::Result<Finding> {
    let outcome = isolate(|child| {
        static FIRST_PANIC: OnceLock<String> = OnceLock::new();
        panic::set_hook(Box::new(|panic| _ = FIRST_PANIC.set(panic.to_string())));
        child.limit_time(seconds);
        let verify = || internals::verify(&setting.engine()?, Arc::new(module.clone()));
        let Finding { kind, text } = match panic::catch_unwind(AssertUnwindSafe(verify)) {
            Ok(outcome) => outcome.into(),
            Err(_) => Finding { kind: Kind::Crashes, text: format!("Sedge {}", FIRST_PANIC.wait()) },
        };
        child.report(&[&[kind as u8], text.as_bytes()].concat()).expect("the child's files work");
    })?;
    Ok(match (outcome.ending, outcome.report.split_first()) {
        (Ending::Finished, Some((&kind, text))) => {
            Finding { kind: Kind::ALL[usize::from(kind)], text: String::from_utf8_lossy(text).into_owned() }
        }
        (Ending::TimedOut, _) => Finding { kind: Kind::Hangs, text: format!("Sedge takes over {seconds} s") },
        (Ending::Signalled(signal), _) => {
            Finding { kind: Kind::Crashes, text: format!("Sedge gets signal {signal}") }
        }
        _ => Finding { kind: Kind::Crashes, text: "Sedge ends the process".into() },
    })
}

/// A module that fails.
pub struct Fault {
    pub setting: Setting,
    pub module: Module,
    pub finding: Finding,
}

impl Fault {
    /// `progress` is given each smaller module that still fails. One that hangs stays as it is.
    pub fn shrunk(self, mut progress: impl FnMut(&Module)) -> io::Result<Fault> {
        let Fault { setting, module, mut finding } = self;
        if finding.kind == Kind::Hangs {
            return Ok(Fault { setting, module, finding });
        }
        let start = Instant::now();
        check(setting, &module)?;
        let seconds = (start.elapsed() * PATIENCE).as_secs() as u32 + 2;
        let module = passes::shrink(module, internals::layout(setting.target), |smaller| {
            let found = check_within(setting, smaller, seconds).ok().filter(|found| found.is_like(&finding));
            found.inspect(|_| progress(smaller)).map(|found| finding = found).is_some()
        });
        Ok(Fault { setting, module, finding })
    }

    /// A file test that fails until the fault is mended.
    pub fn to_file_test(&self) -> String {
        let Fault { setting, module, finding } = self;
        let comment = format!("On {setting}, {}", finding.text).replace(['\n', '\r'], " ");
        let floats = if setting.floats == Floats::default() {
            String::new()
        } else {
            format!("; floats: {}\n", setting.floats)
        };
        format!("; {comment}\n; targets: {}\n{floats}; verify\n{}", setting.target, text::print(module))
    }
}

#[cfg(test)]
mod tests {
    use sedge::Engine;

    use super::*;

    #[test]
    fn a_program_that_outgrows_a_target_is_undecided() {
        let squares: String =
            (0..100).map(|n| format!("%{} = mul <4 x i1024> %{n}, %{n}\n", n + 1)).collect();
        let text = format!("func @f(%0: <4 x i1024>) -> <4 x i1024> {{\n{squares}ret %100\n}}");
        let engine = Engine::new(Target::XCore).unwrap();
        let error = engine.parse(sedge::Language::Sir, "input", text).unwrap().to_assembly().unwrap_err();
        assert!(Finding::from(Err(error)).kind == Kind::Undecided);
    }

    #[test]
    fn so_is_one_that_outgrows_the_local_store_but_not_one_that_is_wrong() {
        let engine = Engine::new(Target::Spu).unwrap();
        let parse = |text| engine.parse(sedge::Language::Sir, "input", text);
        let large = parse("data @large = [zeros 300000]\nfunc @main() -> i32 { ret 0 }").unwrap();
        for error in [large.define().unwrap_err(), large.to_executable().unwrap_err()] {
            assert!(Finding::from(Err(error)).kind == Kind::Undecided);
        }
        assert!(Finding::from(Err(parse("func @main() -> i32 { ret }").unwrap_err())).kind == Kind::Refused);
    }
}
