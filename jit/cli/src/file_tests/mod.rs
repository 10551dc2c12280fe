//! `sedge test`.

mod checks;
mod directives;
mod launches;

use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use clap::Args;
use sedge::Target;

use crate::files::say;
use crate::{Failure, process};
use checks::Complaint;
use directives::Directives;

#[derive(Args)]
pub struct Test {
    /// Only this target
    #[arg(long)]
    target: Option<Target>,
    /// Folders to search for .sir and .ll files, or single files
    #[arg(required = true, value_name = "DIR")]
    paths: Vec<PathBuf>,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

impl Test {
    pub fn execute(self) -> Result<i32, Failure> {
        let mut files = Vec::new();
        self.paths.iter().try_for_each(|path| find_files(path, &mut files))?;
        if files.is_empty() {
            return Err(Failure::Other("found no .sir or .ll file".into()));
        }
        process::enlarge_stack();
        process::report_faults();
        let mut tally = Tally::default();
        for path in &files {
            process::blame_faults_on(path);
            let bytes =
                sedge::internals::read_text(path).map_err(|cause| Failure::io("read", path, cause))?;
            self.check_file(path, &String::from_utf8_lossy(&bytes), &mut tally)?;
        }
        process::flush_output();
        say(format_args!("{} passed, {} failed", tally.passed, tally.failed))?;
        Ok(i32::from(tally.failed > 0))
    }

    fn check_file(&self, path: &Path, text: &str, tally: &mut Tally) -> Result<(), Failure> {
        let directives = match Directives::read(text) {
            Ok(directives) => directives,
            Err(complaint) => return tally.add(path, "directive", &[complaint]),
        };
        let targets = Target::ALL.iter().filter(|&&target| self.target.is_none_or(|only| only == target));
        for case in targets.flat_map(|&target| checks::cases(&directives, target)) {
            let complaints = panic::catch_unwind(AssertUnwindSafe(|| case.check(path, &directives)));
            tally.add(
                path,
                case.setting,
                &complaints.unwrap_or_else(|_| vec![(1, "Sedge panicked".into())]),
            )?;
        }
        Ok(())
    }
}

impl Tally {
    fn add(
        &mut self,
        path: &Path,
        setting: impl std::fmt::Display,
        complaints: &[Complaint],
    ) -> Result<(), Failure> {
        *if complaints.is_empty() { &mut self.passed } else { &mut self.failed } += 1;
        let mut lines = complaints
            .iter()
            .map(|(line, cause)| format!("{}:{line}: failed ({setting}): {cause}", path.display()));
        lines.try_for_each(say)
    }
}

/// Adds a file, or the tests under a folder in order. Links to folders inside it are not followed.
fn find_files(path: &Path, files: &mut Vec<PathBuf>) -> Result<(), Failure> {
    if !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(|cause| Failure::io("read", path, cause))?;
    entries.sort();
    let is_test =
        |path: &Path| path.extension().is_some_and(|extension| extension == "sir" || extension == "ll");
    let is_wanted = |path: &&PathBuf| if path.is_dir() { !path.is_symlink() } else { is_test(path) };
    entries.iter().filter(is_wanted).try_for_each(|entry| find_files(entry, files))
}
