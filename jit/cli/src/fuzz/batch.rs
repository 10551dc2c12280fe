//! Runs many programs in one child process and the same engines, which is several times faster than a trial each.

use std::collections::HashMap;
use std::io;
use std::ops::RangeInclusive;

use sedge::internals::QuickCheck;
use sedge::{Floats, Target};
use sedge_runtime::isolate::{Ending, isolate};

use super::program;
use crate::trial::{Finding, Kind, Setting};

const SECONDS_PER_PROGRAM: u32 = 120;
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

/// Stops at the first program that fails in any way, and then also gives its seed.
pub fn run(
    seeds: RangeInclusive<u64>,
    targets: &[Target],
    floats: Floats,
) -> io::Result<(Progress, Option<u64>)> {
    let outcome = isolate(|child| {
        let (mut engines, mut progress) = (HashMap::new(), Progress::default());
        for seed in seeds.clone() {
            child.limit_time(SECONDS_PER_PROGRAM);
            let (mut check, mut is_decided) = (QuickCheck::new(program::generate(seed)), true);
            for setting in targets.iter().map(|&target| setting(seed, target, floats)) {
                let engine =
                    engines.entry(setting).or_insert_with(|| setting.engine().expect("it can be made"));
                // SAFETY: this process is there to be wrecked.
                match Finding::from(unsafe { check.on(engine) }).kind {
                    Kind::Agrees => {}
                    Kind::Undecided => is_decided = false,
                    _ => return,
                }
            }
            *if is_decided { &mut progress.agreed } else { &mut progress.undecided } += 1;
            child.report(&progress.to_bytes()).expect("the child's files work");
        }
    })?;
    let progress = outcome.report.try_into().map(Progress::from_bytes).unwrap_or_default();
    let failed = seeds.clone().nth(progress.total() as usize);
    Ok((progress, failed.or(Some(*seeds.end()).filter(|_| outcome.ending != Ending::Finished))))
}
