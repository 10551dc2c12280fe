//! `sedge test`.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use sedge::internals::{Case, Queue};
use sedge::{Options, Target};

use crate::Failure;
use crate::files::say;

const EXAMPLES: &str = "\
Examples:
  sedge test tests
  sedge test tests --target spu
  sedge test tests --filter loops.sir --list";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Test {
    /// Only this target
    #[arg(long)]
    target: Option<Target>,
    /// Only the tests whose names have this text, such as loops.sir::xcore
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Print the names of the tests, and do not run them
    #[arg(long)]
    list: bool,
    /// How many tests to run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZero<usize>>,
    /// How long one directive may take
    #[arg(long, value_name = "SECONDS", default_value_t = Queue::USUAL_TIMEOUT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Folders to search for .sir and .ll files, or single files
    #[arg(required = true, value_name = "DIR")]
    paths: Vec<PathBuf>,
}

impl Test {
    /// Every engine has these options, but for what its test chooses.
    pub fn execute(self, options: Options) -> Result<i32, Failure> {
        let cases = self.choose()?;
        if self.list {
            return cases.iter().map(Case::name).try_for_each(say).map(|()| 0);
        }
        let (total, mut failed) = (cases.len(), 0);
        let style =
            ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("it is well formed");
        let bar = ProgressBar::new(total as u64).with_style(style);
        let mut queue = Queue::new(options, Duration::from_secs(self.timeout), self.threads);
        cases.iter().for_each(|case| queue.push(case.clone()));
        for case in &cases {
            bar.set_message(case.name());
            if let Err(complaints) = queue.next_outcome().map_err(Failure::no_child)? {
                failed += 1;
                bar.suspend(|| say(format_args!("FAILED {}\n{complaints}\n", case.name())))?;
            }
            bar.inc(1);
        }
        bar.finish_and_clear();
        say(format_args!("{} passed, {failed} failed", total - failed))?;
        Ok(i32::from(failed > 0))
    }

    fn choose(&self) -> Result<Vec<Case>, Failure> {
        let mut cases = Vec::new();
        for path in &self.paths {
            cases.extend(Case::find(path, |_| true)?);
        }
        cases.retain(|case| self.target.zip(case.target()).is_none_or(|(only, target)| only == target));
        if cases.is_empty() {
            let target = self.target.map_or("any target".into(), |target| target.to_string());
            return Err(Failure::Other(format!("there is no test that this machine can run for {target}")));
        }
        if let Some(text) = &self.filter {
            cases.retain(|case| case.name().contains(text));
            if cases.is_empty() {
                return Err(Failure::Other(format!("no test has `{text}` in its name")));
            }
        }
        Ok(cases)
    }
}
