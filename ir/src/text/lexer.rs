//! Splits text into tokens. Lexing never fails: what is not a token is left for the parser to refuse.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, a type or a label.
    Word,
    /// Anything that starts with a digit. A sign is a token of its own.
    Number,
    /// `%name`
    Value,
    /// `$name`
    Slot,
    /// `@name` or `@"name"`
    Symbol,
    String,
    /// `->`, `...` or any other single character.
    Punctuation,
    /// A string that its line does not close.
    Unterminated,
    Newline,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub kind: Kind,
    /// As written, with any sigil and quotes.
    pub text: &'t str,
    pub offset: u32,
}

impl Token<'_> {
    pub(super) fn end(self) -> usize {
        self.offset as usize + self.text.len()
    }
}

/// The first token at or after byte `from`.
pub(super) fn token_at(text: &str, from: usize) -> Token<'_> {
    let mut rest = text[from..].trim_start_matches(|c: char| c.is_whitespace() && !is_line_end(c));
    if rest.starts_with(';') {
        rest = rest.trim_start_matches(|c| !is_line_end(c));
    }
    let (kind, len) = match rest.chars().next() {
        None => (Kind::End, 0),
        Some('\n' | '\r') => (Kind::Newline, 1),
        Some('"') => string(rest, 1, Kind::String),
        Some('@') if rest.starts_with("@\"") => string(rest, 2, Kind::Symbol),
        Some('@') => sigil_name(rest, Kind::Symbol),
        Some('%') => sigil_name(rest, Kind::Value),
        Some('$') => sigil_name(rest, Kind::Slot),
        Some('0'..='9') => (Kind::Number, number_len(rest)),
        Some('-') if rest.starts_with("->") => (Kind::Punctuation, "->".len()),
        Some('.') if rest.starts_with("...") => (Kind::Punctuation, "...".len()),
        Some(c) if is_name_char(c) => (Kind::Word, name_len(rest)),
        Some(c) => (Kind::Punctuation, c.len_utf8()),
    };
    Token { kind, text: &rest[..len], offset: (text.len() - rest.len()) as u32 }
}

fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

pub(super) fn is_name_char(c: char) -> bool {
    match c.is_ascii() {
        true => c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$'),
        false => !c.is_whitespace() && !c.is_control(),
    }
}

fn name_len(text: &str) -> usize {
    text.find(|c| !is_name_char(c)).unwrap_or(text.len())
}

fn sigil_name(text: &str, kind: Kind) -> (Kind, usize) {
    match name_len(&text[1..]) {
        0 => (Kind::Punctuation, 1),
        len => (kind, 1 + len),
    }
}

fn number_len(text: &str) -> usize {
    let (digits, rest) = text.split_at(name_len(text));
    let has_signed_exponent =
        digits.ends_with(['e', 'E']) && !digits.starts_with("0x") && rest.starts_with(['+', '-']);
    digits.len() + if has_signed_exponent { 1 + name_len(&rest[1..]) } else { 0 }
}

/// A string whose contents start at byte `start`.
fn string(text: &str, start: usize, kind: Kind) -> (Kind, usize) {
    let mut is_escaped = false;
    for (index, byte) in text.bytes().enumerate().skip(start) {
        match byte {
            b'\n' | b'\r' => return (Kind::Unterminated, index),
            b'"' if !is_escaped => return (kind, index + 1),
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    (Kind::Unterminated, text.len())
}
