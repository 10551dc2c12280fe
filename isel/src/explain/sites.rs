//! Names a rule by the function that it is in, and quotes it from the back end's own source.

use std::panic::Location;

use include_dir::{Dir, include_dir};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src");

/// How far a quotation may reach round its site. What decides on a rule comes before it.
const MOST_BEFORE: usize = 40;
const MOST_AFTER: usize = 8;

/// A line in a rule.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site {
    file: &'static str,
    line: u32,
}

pub struct Quotation {
    /// The function that holds the rule.
    pub function: &'static str,
    /// In this crate's `src`.
    pub path: &'static str,
    pub line: usize,
    /// The lines of that function round the site, and the number of the first.
    pub lines: Vec<&'static str>,
    pub first_line: usize,
}

impl Site {
    /// The lowerer's main file only hands each node to the rules.
    pub(super) fn of_rule(location: &'static Location<'static>) -> Option<Site> {
        let is_rule = !location.file().ends_with("src/lower/mod.rs");
        is_rule.then_some(Site { file: location.file(), line: location.line() })
    }

    pub fn quote(self) -> Option<Quotation> {
        let (_, path) = self.file.rsplit_once("src/")?;
        let text = SOURCE.get_file(path)?.contents_utf8()?;
        let (lines, site) = (text.lines().collect::<Vec<_>>(), self.line as usize - 1);
        let (heading, function) =
            (0..=site).rev().find_map(|at| Some((at, function_name(lines.get(at)?)?)))?;
        let is_comment = |line: &&&str| line.trim_start().starts_with(['/', '#']);
        let start = heading - lines[..heading].iter().rev().take_while(is_comment).count();
        let indent = lines[heading].len() - lines[heading].trim_start().len();
        let end = (site..lines.len()).find(|&at| lines[at].get(indent..) == Some("}"))?;
        let (start, end) = (start.max(site.saturating_sub(MOST_BEFORE)), end.min(site + MOST_AFTER));
        let lines = lines[start..=end].iter().map(|line| line.get(indent..).unwrap_or_default()).collect();
        Some(Quotation { function, path, line: site + 1, lines, first_line: start + 1 })
    }
}

/// The name of the function that a line begins.
fn function_name(line: &str) -> Option<&str> {
    let (before, rest) = line.split_once("fn ")?;
    let is_heading =
        before.split_whitespace().next().is_none_or(|word| word.starts_with("pub") || word == "const");
    rest.split(['(', '<']).next().filter(|_| is_heading)
}
