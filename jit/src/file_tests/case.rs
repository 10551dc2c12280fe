//! Finds the files, and makes named tests of each.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use super::directives::Directives;
use crate::internals::Setting;
use crate::read::read_text;
use crate::{Cpu, Error, Language, Target};

/// One test: some of a file's directives in one setting.
#[derive(Clone)]
pub struct Case {
    pub(super) file: Arc<File>,
    /// `None` if the directives are malformed, which is then the file's only test.
    pub(super) work: Option<(Kind, Setting)>,
}

pub(super) struct File {
    pub path: PathBuf,
    pub text: String,
    name: String,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Refusal,
    Runs,
    Searches,
    /// With the line of the directive.
    Verdict(usize),
}

impl Case {
    /// The tests in a file or under a folder, in order. `is_wanted` gets what the names of a file's tests start with.
    pub fn find(path: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Case>, Error> {
        let (mut paths, mut cases) = (Vec::new(), Vec::new());
        find_files(path, &mut paths)?;
        if paths.is_empty() {
            return Err(Error::invalid(format!("found no .sir or .ll file in {}", path.display())));
        }
        for (name, path) in paths.into_iter().map(|path| (name_of(&path), path)) {
            if is_wanted(&name) {
                let bytes = read_text(&path).map_err(|cause| Error::Read { path: path.clone(), cause })?;
                let file = Arc::new(File { path, text: String::from_utf8_lossy(&bytes).into_owned(), name });
                cases.extend(work_in(&file.text).into_iter().map(|work| Case { file: file.clone(), work }));
            }
        }
        Ok(cases)
    }

    /// Such as `tests/a.sir::xcore`, or `tests/a.sir::x86_64::host::verify::optimized`.
    pub fn name(&self) -> String {
        let file = &self.file.name;
        let Some((kind, setting @ Setting { target, .. })) = self.work else { return file.clone() };
        let cpu = setting.cpu.map(|cpu| format!("::{cpu}")).unwrap_or_default();
        match kind {
            Kind::Refusal | Kind::Runs => format!("{file}::{target}{cpu}"),
            Kind::Searches => format!("{file}::{target}::assembly"),
            Kind::Verdict(_) if setting.optimizes => format!("{file}::{target}{cpu}::verify::optimized"),
            Kind::Verdict(_) => format!("{file}::{target}{cpu}::verify"),
        }
    }

    /// `None` for a malformed file, which fails whatever the target.
    pub fn target(&self) -> Option<Target> {
        self.work.map(|(_, setting)| setting.target)
    }
}

fn work_in(text: &str) -> Vec<Option<(Kind, Setting)>> {
    match Directives::read(text) {
        Ok(directives) => {
            Target::ALL.iter().flat_map(|&target| work_on(target, &directives)).map(Some).collect()
        }
        Err(_) => vec![None],
    }
}

/// What this machine can check for a target.
fn work_on(target: Target, directives: &Directives) -> Vec<(Kind, Setting)> {
    let setting = |cpu| Setting { cpu, ..Setting::plain(target, directives.floats) };
    let mut work = Vec::new();
    if target.can_run() && directives.covers(target) {
        let cpus: &[_] =
            if target.levels().is_empty() { &[None] } else { &[Some(Cpu::Baseline), Some(Cpu::Host)] };
        if !directives.errors.is_empty() {
            work.extend(cpus.iter().map(|&cpu| (Kind::Refusal, setting(cpu))));
        } else if !directives.steps_on(target).is_empty() {
            work.extend(cpus.iter().map(|&cpu| (Kind::Runs, setting(cpu))));
        }
        if let Some(line) = directives.verifies {
            work.extend(
                Setting::all(target, directives.floats).into_iter().map(|it| (Kind::Verdict(line), it)),
            );
        }
    }
    if directives.searches.iter().any(|search| search.target == target) {
        work.push((Kind::Searches, setting(target.levels().last().copied())));
    }
    work
}

/// The path without the current folder, or the dots that it starts with, so that it is the same on any machine.
fn name_of(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    let components = path.strip_prefix(here).unwrap_or(path).components();
    let named =
        components.skip_while(|component| matches!(component, Component::CurDir | Component::ParentDir));
    named.collect::<PathBuf>().display().to_string()
}

/// Adds a file, or the tests under a folder in order. Links to folders inside it are not followed.
fn find_files(path: &Path, files: &mut Vec<PathBuf>) -> Result<(), Error> {
    if !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let entries = fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
    entries.sort();
    let is_test = |path: &Path| matches!(Language::of(path), Some(Language::Sir | Language::Llvm));
    let is_wanted = |path: &&PathBuf| if path.is_dir() { !path.is_symlink() } else { is_test(path) };
    entries.iter().filter(is_wanted).try_for_each(|entry| find_files(entry, files))
}
