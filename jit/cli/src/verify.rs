//! `sedge verify`.

use std::path::PathBuf;

use clap::Args;
use sedge::Verdict;

use crate::files::say;
use crate::{Failure, process};

const DIFFERS: i32 = 1;
const UNDECIDED: i32 = 2;

const EXAMPLES: &str = "\
Examples:
  sedge verify hello.ll";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Verify {
    /// A .sir or .ll file
    file: PathBuf,
}

impl Verify {
    pub fn execute(self) -> Result<i32, Failure> {
        process::enlarge_stack();
        let verdicts = sedge::verify(&self.file)?;
        verdicts.iter().try_for_each(|(target, verdict)| say(format_args!("{target}: {verdict}")))?;
        let any = |is_wanted: fn(&Verdict) -> bool| verdicts.iter().any(|(_, verdict)| is_wanted(verdict));
        Ok(if any(|verdict| matches!(verdict, Verdict::Differs(_))) {
            DIFFERS
        } else if any(|verdict| matches!(verdict, Verdict::Undecided(_))) {
            UNDECIDED
        } else {
            0
        })
    }
}
