//! Gathers lines into entries. A definition goes on until its brackets close, and all else takes one line.

use std::mem;

use sedge_ir::text::tokens;

const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Default)]
pub struct Entries {
    /// The lines of the entry that is still open.
    lines: Vec<u8>,
    depth: usize,
}

impl Entries {
    /// Takes a line without its LF, and gives the entry that it ends.
    pub fn add_line(&mut self, line: &[u8]) -> Option<Vec<u8>> {
        let line = line.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let text = String::from_utf8_lossy(line);
        if self.is_open() || !text.trim_start().starts_with([':', '@']) {
            self.depth = tokens(&text).fold(self.depth, depth_after);
        }
        self.lines.extend(line);
        self.lines.push(b'\n');
        (!self.is_open()).then(|| mem::take(&mut self.lines))
    }

    pub fn is_open(&self) -> bool {
        self.depth > 0
    }

    /// What the end of the input has cut short, if anything.
    pub fn finish(self) -> Vec<u8> {
        self.lines
    }
}

/// Within a function only its brace counts, so a slip in another bracket neither ends it early nor keeps it open.
fn depth_after(depth: usize, token: &str) -> usize {
    const IN_FUNCTION: usize = usize::MAX;
    match token {
        "{" => IN_FUNCTION,
        "}" => 0,
        _ if depth == IN_FUNCTION => depth,
        "(" | "[" => depth + 1,
        ")" | "]" => depth.saturating_sub(1),
        _ => depth,
    }
}
