//! Runs random guest instructions with and without translation, and compares all that can be observed.

mod hexagon;
mod processors;
mod ptx;
mod spu;
mod xcore;

use std::collections::HashMap;
use std::io;

use sedge::Target;
use sedge_runtime::isolate::{Ending, isolate};

use self::processors::Pair;
use super::batch::{Passed, SECONDS_PER_PROGRAM};
use super::dice::Dice;
use crate::Failure;

/// How two runs differ.
type Difference = String;

/// Two guests of one kind, of which the first interprets and the second translates.
trait Twins {
    fn listing(&mut self, dice: &mut Dice) -> String;

    /// Gives whether any of the program ran as translated code.
    fn compare(&mut self, dice: &mut Dice) -> Result<bool, Difference>;
}

/// The target that was asked for, or else all that are emulated.
pub fn targets(only: Option<Target>) -> Result<Vec<Target>, Failure> {
    match only {
        None => Ok(Target::ALL.iter().copied().filter(|target| target.is_emulated()).collect()),
        Some(target) if target.is_emulated() => Ok(vec![target]),
        Some(target) => {
            Err(Failure::Other(format!("--guests needs an emulated target, and {target} is not one")))
        }
    }
}

pub fn listing(seed: u64, targets: &[Target]) -> String {
    twins(target_of(seed, targets)).listing(&mut Dice::new(seed))
}

/// A program is undecided if none of it ran as translated code.
pub fn trials(targets: &[Target]) -> impl FnMut(u64) -> Option<Passed> {
    let mut kept = HashMap::new();
    move |seed| {
        let twins = kept.entry(target_of(seed, targets)).or_insert_with_key(|&target| twins(target));
        let has_translated = twins.compare(&mut Dice::new(seed)).ok()?;
        Some(if has_translated { Passed::Agreed } else { Passed::Undecided })
    }
}

/// Says how a program fails, if it does so alone.
pub fn explain(seed: u64, targets: &[Target]) -> io::Result<Option<String>> {
    let target = target_of(seed, targets);
    let outcome = isolate(|child| {
        child.limit_time(SECONDS_PER_PROGRAM);
        if let Err(difference) = twins(target).compare(&mut Dice::new(seed)) {
            child.report(difference.as_bytes()).expect("the child's files work");
        }
    })?;
    let cause = match outcome.ending {
        Ending::Finished if outcome.report.is_empty() => return Ok(None),
        Ending::Finished => String::from_utf8_lossy(&outcome.report),
        Ending::TimedOut => "Sedge hangs".into(),
        _ => "Sedge crashes".into(),
    };
    Ok(Some(format!("{target}: {cause}\n  see it with --guests --target {target} --seeds {seed} --print")))
}

fn target_of(seed: u64, targets: &[Target]) -> Target {
    targets[(seed % targets.len() as u64) as usize]
}

fn twins(target: Target) -> Box<dyn Twins> {
    match target {
        Target::Hexagon => Box::new(Pair::new(target, &hexagon::DIALECT)),
        Target::XCore => Box::new(Pair::new(target, &xcore::DIALECT)),
        Target::Spu => Box::new(Pair::new(target, &spu::DIALECT)),
        Target::Ptx => Box::new(ptx::Devices::new()),
        _ => unreachable!("{target} is not emulated"),
    }
}
