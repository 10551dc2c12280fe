//! `sedge fuzz`.

mod batch;
mod dice;
mod guests;
mod program;

use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use sedge::{Floats, Target};
use sedge_ir::parallel;

use crate::files::say;
use crate::trial::{self, Fault, Kind};
use crate::{Failure, files};

const USUAL_SEEDS: RangeInclusive<u64> = 1..=10_000;
/// Seeds that are equal but for a remainder by this share a process.
const BATCH_SIZE: u64 = 200;

const EXAMPLES: &str = "\
Examples:
  sedge fuzz --seeds 1-5
  sedge fuzz --target xcore --seeds 6-10 --threads 1
  sedge fuzz --seeds 7 --print
  sedge fuzz --guests --seeds 1-100";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fuzz {
    /// Only this target
    #[arg(long)]
    target: Option<Target>,
    /// Run random guest instructions with and without translation, on one emulated target for each seed
    #[arg(long, conflicts_with_all = ["floats", "output"])]
    guests: bool,
    /// The programs to try, or just one [default: 1-10000, or with --minutes all from 1]
    #[arg(long, value_name = "A-B", value_parser = parse_seeds)]
    seeds: Option<RangeInclusive<u64>>,
    /// Start no more batches of programs after this long
    #[arg(long, value_name = "N", value_parser = parse_minutes)]
    minutes: Option<Duration>,
    /// Start no more batches after so many programs have failed
    #[arg(long, value_name = "N", default_value = "10")]
    failures: NonZero<u64>,
    /// How many programs to try at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    /// ieee, or native for the SPU's bare float instructions, which do differ
    #[arg(long, default_value_t)]
    floats: Floats,
    /// The folder for the file tests that failures become
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    /// Print the programs, and do not run them
    #[arg(long, requires = "seeds")]
    print: bool,
}

fn parse_seeds(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        _ => Err("expected a number, or two rising ones such as 1-500"),
    }
}

fn parse_minutes(text: &str) -> Result<Duration, &'static str> {
    let minutes = text.parse().ok().filter(|&minutes: &f64| minutes > 0.0);
    minutes.and_then(|it| Duration::try_from_secs_f64(it * 60.0).ok()).ok_or("expected a number above zero")
}

struct Campaign<'c> {
    command: &'c Fuzz,
    targets: Vec<Target>,
    start: Instant,
    bar: ProgressBar,
    tally: Mutex<Tally>,
}

struct Tally {
    unclaimed: RangeInclusive<u64>,
    agreed: u64,
    undecided: u64,
    failed: u64,
}

impl Fuzz {
    pub fn execute(self) -> Result<i32, Failure> {
        let seeds =
            self.seeds.clone().unwrap_or(if self.minutes.is_some() { 1..=u64::MAX } else { USUAL_SEEDS });
        let targets = if self.guests { guests::targets(self.target)? } else { trial::targets(self.target)? };
        if self.print {
            let text = |seed| match self.guests {
                true => guests::listing(seed, &targets),
                false => sedge_ir::text::print(&program::generate(seed)),
            };
            return seeds.map(text).try_for_each(|text| say(text.trim_end())).map(|()| 0);
        }
        if !self.output.is_dir() {
            return Err(Failure::Other(format!("{} is not a folder", self.output.display())));
        }
        let campaign = Campaign {
            command: &self,
            targets,
            start: Instant::now(),
            bar: self.progress_bar(&seeds),
            tally: Mutex::new(Tally { unclaimed: seeds.clone(), agreed: 0, undecided: 0, failed: 0 }),
        };
        let threads = parallel::width(self.threads);
        parallel::map(threads, threads, || (), |(), _| campaign.work())
            .into_iter()
            .collect::<Result<(), _>>()?;
        campaign.bar.finish_and_clear();

        let Tally { agreed, undecided, failed, .. } = *campaign.tally();
        let last = seeds.start() + (agreed + undecided + failed - 1);
        say(format_args!(
            "seeds {}-{last}: {agreed} agree, {undecided} undecided, {failed} failed",
            seeds.start()
        ))?;
        Ok(i32::from(failed > 0))
    }

    fn progress_bar(&self, seeds: &RangeInclusive<u64>) -> ProgressBar {
        let template = match self.minutes {
            Some(_) => "{spinner} {human_pos} programs in {elapsed}{msg}",
            None => "{wide_bar} {human_pos} of {human_len} programs, {eta} left{msg}",
        };
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        ProgressBar::new((seeds.end() - seeds.start()).saturating_add(1)).with_style(style)
    }
}

impl Campaign<'_> {
    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().expect("nothing panics with the lock")
    }

    fn work(&self) -> Result<(), Failure> {
        let outcome = std::iter::from_fn(|| self.claim()).try_for_each(|seeds| self.run(seeds));
        outcome.inspect_err(|_| _ = self.tally().unclaimed.nth(usize::MAX))
    }

    /// The first batch is given out however late it is.
    fn claim(&self) -> Option<RangeInclusive<u64>> {
        let mut tally = self.tally();
        let is_late = self.command.minutes.is_some_and(|most| self.start.elapsed() > most);
        if tally.failed >= self.command.failures.get() || is_late && self.bar.position() > 0 {
            return None;
        }
        let first = tally.unclaimed.next()?;
        let others = tally.unclaimed.by_ref().take((BATCH_SIZE - 1 - first % BATCH_SIZE) as usize);
        Some(first..=others.last().unwrap_or(first))
    }

    fn run(&self, mut seeds: RangeInclusive<u64>) -> Result<(), Failure> {
        while !seeds.is_empty() {
            let outcome = match self.command.guests {
                true => batch::run(seeds.clone(), guests::trials(&self.targets)),
                false => {
                    batch::run(seeds.clone(), batch::compiler_trials(&self.targets, self.command.floats))
                }
            };
            let (progress, failed) = outcome.map_err(Failure::no_child)?;
            let mut tally = self.tally();
            tally.agreed += u64::from(progress.agreed);
            tally.undecided += u64::from(progress.undecided);
            tally.failed += u64::from(failed.is_some());
            let is_wanted = tally.failed <= self.command.failures.get();
            self.bar.set_position(tally.agreed + tally.undecided + tally.failed);
            if tally.failed > 0 {
                self.bar.set_message(format!(", {} failed", tally.failed));
            }
            drop(tally);
            let Some(seed) = failed else { break };
            if is_wanted {
                let report = match self.command.guests {
                    true => guests::explain(seed, &self.targets).map_err(Failure::no_child)?,
                    false => self.explain(seed)?,
                };
                let report = report.unwrap_or_else(|| {
                    format!("fails only after other programs have run: try --seeds {}-{seed}", seeds.start())
                });
                self.bar.suspend(|| say(format_args!("seed {seed}: {report}")))?;
            }
            seeds.nth((seed - seeds.start()) as usize);
        }
        Ok(())
    }

    /// Shrinks and saves a program that has failed in a batch, if it also fails alone.
    fn explain(&self, seed: u64) -> Result<Option<String>, Failure> {
        let module = program::generate(seed);
        for setting in self.targets.iter().map(|&target| batch::setting(seed, target, self.command.floats)) {
            let finding = trial::check(setting, &module).map_err(Failure::no_child)?;
            if matches!(finding.kind, Kind::Agrees | Kind::Undecided) {
                continue;
            }
            self.bar.suspend(|| eprintln!("sedge: seed {seed} fails on {setting}, and is being shrunk"));
            let fault = Fault { setting, module, finding }.shrunk(|_| ()).map_err(Failure::no_child)?;
            let path = self.command.output.join(format!("seed{seed}.sir"));
            files::write_output(&path, files::READ_WRITE_FOR_ALL, fault.to_file_test().as_bytes())?;
            return Ok(Some(format!("{setting}: {}\n  saved as {}", fault.finding.text, path.display())));
        }
        Ok(None)
    }
}
