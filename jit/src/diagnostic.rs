//! Errors that point into a text.

use std::fmt;

use sedge_ir::ErrorKind;
use unicode_width::UnicodeWidthChar;

use crate::Error;

/// How many characters of a long line are shown on each side of the fault.
const CONTEXT_CHARS: usize = 80;
const TAB: &str = "    ";

/// What is wrong with some IR or with a use of it, and where.
///
/// It displays as `file:line:column: error: cause`, above the line and a caret. A
/// [warning](crate::Module::warnings) says `warning`.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    #[cfg_attr(not(feature = "internals"), allow(dead_code))]
    kind: ErrorKind,
    is_warning: bool,
    cause: String,
    position: Option<u32>,
    location: Option<Location>,
    note: Option<(Location, String)>,
}

impl Diagnostic {
    pub(crate) fn new(kind: ErrorKind, cause: String, position: Option<u32>) -> Diagnostic {
        Diagnostic(Box::new(Details { kind, is_warning: false, cause, position, location: None, note: None }))
    }

    pub(crate) fn warning(cause: String, location: Location) -> Diagnostic {
        let mut warning = Diagnostic::new(ErrorKind::Invalid, cause, None);
        (warning.0.is_warning, warning.0.location) = (true, Some(location));
        warning
    }

    #[cfg(feature = "internals")]
    pub(crate) fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// The place, if the IR was read from text.
    pub fn location(&self) -> Option<&Location> {
        self.0.location.as_ref()
    }

    /// The [position](crate::Builder::position) of the instruction at fault, if it was given one.
    pub fn position(&self) -> Option<u32> {
        self.0.position
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { is_warning, cause, position, location, note, .. } = &*self.0;
        let severity = if *is_warning { "warning" } else { "error" };
        match (location, position) {
            (Some(location), _) => write!(f, "{location}: {severity}: {cause}\n{}", location.excerpt)?,
            (None, Some(position)) => write!(f, "{cause} (at position {position})")?,
            (None, None) => f.write_str(cause)?,
        }
        note.iter().try_for_each(|(location, note)| write!(f, "\n{location}: note: {note}"))
    }
}

/// A place in a text. It displays as `file:line:column`.
#[derive(Clone, Debug)]
pub struct Location {
    file: String,
    line: usize,
    column: usize,
    excerpt: String,
}

impl Location {
    /// The name of the text.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column, counted in characters from 1.
    pub fn column(&self) -> usize {
        self.column
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A text that IR was read from.
pub(crate) struct Text {
    pub name: String,
    pub contents: String,
}

impl Text {
    /// Where a symbol's name first stands whole.
    pub fn find_word(&self, word: &str) -> Option<u32> {
        let is_in_name = |c: char| c.is_alphanumeric() || "_.$".contains(c);
        let is_whole = |&at: &usize| {
            !self.contents[..at].ends_with(is_in_name)
                && !self.contents[at + word.len()..].starts_with(is_in_name)
        };
        self.contents.match_indices(word).map(|(at, _)| at).find(is_whole).map(|at| at as u32)
    }

    pub fn locate(&self, offset: u32) -> Location {
        const LINE_ENDS: [char; 2] = ['\n', '\r'];
        let (before, after) = self.contents.split_at(self.contents.floor_char_boundary(offset as usize));
        let left =
            before.rsplit_once(LINE_ENDS).map_or(before.trim_start_matches('\u{feff}'), |(_, left)| left);
        let right = after.split(LINE_ENDS).next().unwrap_or_default();
        Location {
            file: self.name.clone(),
            line: before.matches(LINE_ENDS).count() - before.matches("\r\n").count() + 1,
            column: left.chars().count() + 1,
            excerpt: excerpt(left, right),
        }
    }
}

/// Turns a fault of the IR into an error, with its place if there is a text.
pub(crate) fn explain(fault: sedge_ir::Error, text: Option<&Text>) -> Error {
    let mut diagnostic =
        Diagnostic::new(fault.kind, fault.cause, (fault.position != 0).then_some(fault.position));
    if let Some(text) = text {
        diagnostic.0.location = Some(text.locate(fault.text_offset));
        diagnostic.0.note = fault.note.map(|(offset, note)| (text.locate(offset), note));
    }
    Error::Invalid(diagnostic)
}

/// The line that is `left` and then `right`, with carets under the first word of `right`.
fn excerpt(left: &str, right: &str) -> String {
    let left = match left.char_indices().nth_back(CONTEXT_CHARS) {
        Some((cut, _)) => format!("...{}", printable(&left[cut..])),
        None => printable(left),
    };
    let right = match right.char_indices().nth(CONTEXT_CHARS) {
        Some((cut, _)) => format!("{} ...", printable(&right[..cut])),
        None => printable(right),
    };
    let word = right.split(|c: char| c.is_whitespace() || ",:()[]{}".contains(c)).next().unwrap_or_default();
    format!("{left}{right}\n{}{}", " ".repeat(width(&left)), "^".repeat(width(word).max(1)))
}

/// Keeps a file's control characters from reaching the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace('\t', TAB).replace(char::is_control, "\u{fffd}")
}

fn width(text: &str) -> usize {
    text.chars().filter_map(UnicodeWidthChar::width).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(contents: &str, word: &str) -> String {
        let fault = sedge_ir::Error::at(contents.find(word).unwrap() as u32, "bad");
        explain(fault, Some(&Text { name: "a.sir".into(), contents: contents.into() })).to_string()
    }

    #[test]
    fn the_caret_allows_for_tabs_and_wide_characters() {
        assert_eq!(shown("x\r\n\t漢é %p, y\r\n", "%p"), "a.sir:2:5: error: bad\n    漢é %p, y\n        ^^");
    }

    #[test]
    fn a_byte_order_mark_takes_no_column() {
        assert_eq!(shown("\u{feff}a b", "b"), "a.sir:1:3: error: bad\na b\n  ^");
    }

    #[test]
    fn a_long_line_is_cut_on_both_sides() {
        let padding = "é ".repeat(50_000);
        let shown = shown(&format!("{padding}here {padding}"), "here");
        let [heading, line, carets] = shown.lines().collect::<Vec<_>>()[..] else { panic!("{shown}") };
        assert_eq!(heading, "a.sir:1:100001: error: bad");
        assert!(line.chars().count() < 200);
        assert_eq!(line.chars().position(|c| c == 'h'), carets.find('^'));
    }
}
