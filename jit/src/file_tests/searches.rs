//! The directives that look for text in the assembly.

use super::directives::Search;
use crate::Target;

impl Search<'_> {
    pub fn check(&self, assembly: &str) -> Result<(), String> {
        let lines = match self.function.as_deref() {
            Some(name) => function_in(assembly, self.target, name)
                .ok_or_else(|| format!("the assembly has no @{name}"))?,
            None => assembly.lines().collect(),
        };
        // Labels are left out, or a function named for an instruction would always seem to have it.
        let appears =
            lines.iter().any(|line| line.starts_with(' ') && without_labels(line).contains(self.text));
        match (self.must_appear, appears) {
            (true, false) => Err(format!("`{}` is not in the assembly:\n{}", self.text, lines.join("\n"))),
            (false, true) => Err(format!("`{}` is in the assembly:\n{}", self.text, lines.join("\n"))),
            _ => Ok(()),
        }
    }
}

/// The lines of one function, from its label on.
pub fn function_in<'a>(assembly: &'a str, target: Target, name: &str) -> Option<Vec<&'a str>> {
    let lines: Vec<_> = assembly.lines().collect();
    // PTX has a heading in place of a label, and the last one is not a prototype.
    let is_start = |line: &&str| match target {
        Target::Ptx => line.starts_with('.') && line.contains(&format!(" {name}(")),
        _ => line.strip_suffix(':').is_some_and(|label| label.trim_matches('"') == name),
    };
    let start = lines.iter().rposition(is_start)?;
    let is_end = |line: &&str| line.starts_with(".size") || *line == "}";
    Some(lines[start..].iter().copied().take_while(|line| !is_end(line)).collect())
}

fn without_labels(line: &str) -> String {
    let mut pieces = line.split(".L");
    let first = pieces.next().unwrap_or_default();
    let is_in_label = |c: char| c.is_alphanumeric() || "_.".contains(c);
    pieces.fold(first.to_owned(), |kept, piece| kept + piece.trim_start_matches(is_in_label))
}
