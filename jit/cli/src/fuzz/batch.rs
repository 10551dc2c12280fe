//! Runs many programs in one child process and the same engines, which is several times faster than a trial each.

use std::collections::HashMap;
use std::io;
use std::ops::RangeInclusive;

use sedge::internals::QuickCheck;
use sedge::{Floats, Target};
use sedge_runtime::isolate::{Ending, isolate};

use super::program;
use crate::trial::{Finding, Kind, Setting};

pub const SECONDS_PER_PROGRAM: u32 = 120;
/// One program in so many is optimized first.
const OPTIMIZED_SHARE: u64 = 7;

/// How far a batch got.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// Programs on which every target agreed.
    pub agreed: u32,
    /// Programs on which none differed, but some could not be compared.
    pub undecided: u32,
}

impl Progress {
    pub fn total(self) -> u64 {
        u64::from(self.agreed + self.undecided)
    }

    fn to_bytes(self) -> [u8; 8] {
        (u64::from(self.agreed) << u32::BITS | u64::from(self.undecided)).to_ne_bytes()
    }

    fn from_bytes(bytes: [u8; 8]) -> Progress {
        let word = u64::from_ne_bytes(bytes);
        Progress { agreed: (word >> u32::BITS) as u32, undecided: word as u32 }
    }
}

/// How a seed's program is compiled for a target.
pub fn setting(seed: u64, target: Target, floats: Floats) -> Setting {
    let mut settings = Setting::all(target, floats);
    settings.retain(|setting| setting.optimizes == seed.is_multiple_of(OPTIMIZED_SHARE));
    settings[(seed % settings.len() as u64) as usize]
}

/// What has become of a program that has not failed.
#[derive(Clone, Copy)]
pub enum Passed {
    Agreed,
    Undecided,
}

/// Compares compiled programs with the interpreter, each in the same engines. It must be used in a child process.
pub fn compiler_trials(targets: &[Target], floats: Floats) -> impl FnMut(u64) -> Option<Passed> {
    let mut engines = HashMap::new();
    move |seed| {
        let (mut check, mut passed) = (QuickCheck::new(program::generate(seed)), Passed::Agreed);
        for setting in targets.iter().map(|&target| setting(seed, target, floats)) {
            let engine = engines.entry(setting).or_insert_with(|| setting.engine().expect("it can be made"));
            // SAFETY: this process is there to be wrecked.
            match Finding::from(unsafe { check.on(engine) }).kind {
                Kind::Agrees => {}
                Kind::Undecided => passed = Passed::Undecided,
                _ => return None,
            }
        }
        Some(passed)
    }
}

/// Stops at the first program that fails in any way, and then also gives its seed.
pub fn run(
    seeds: RangeInclusive<u64>,
    mut trial: impl FnMut(u64) -> Option<Passed>,
) -> io::Result<(Progress, Option<u64>)> {
    let outcome = isolate(|child| {
        let mut progress = Progress::default();
        for seed in seeds.clone() {
            child.limit_time(SECONDS_PER_PROGRAM);
            match trial(seed) {
                Some(Passed::Agreed) => progress.agreed += 1,
                Some(Passed::Undecided) => progress.undecided += 1,
                None => return,
            }
            child.report(&progress.to_bytes()).expect("the child's files work");
        }
    })?;
    let progress = outcome.report.try_into().map(Progress::from_bytes).unwrap_or_default();
    let failed = seeds.clone().nth(progress.total() as usize);
    Ok((progress, failed.or(Some(*seeds.end()).filter(|_| outcome.ending != Ending::Finished))))
}
