//! A place in the text. It always rests on a token or a line's end, past any spaces and comments.
//!
//! There is no separate lexer, since dialects disagree on what a token is: `r1:0` is one, but `r1:` is a label.

use super::{Error, Result, Span};

const LINE_ENDS: [char; 2] = ['\n', '\r'];
const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'t> {
    text: &'t str,
    comment: &'static str,
    at: usize,
    /// Where the last token ended.
    last_end: usize,
}

impl<'t> Cursor<'t> {
    pub(super) fn new(text: &'t str, comment: &'static str) -> Cursor<'t> {
        let mut cursor = Cursor { text, comment, at: 0, last_end: 0 };
        cursor.take(0);
        cursor
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    /// Takes a token of so many bytes.
    pub fn take(&mut self, length: usize) -> &'t str {
        let token = &self.rest()[..length];
        self.at += length;
        self.last_end = self.at;
        while let Some(blank) = self.blank_length() {
            self.at += blank;
        }
        token
    }

    fn blank_length(&self) -> Option<usize> {
        let rest = self.rest();
        match self.peek()? {
            '\n' | '\r' => None,
            first if first.is_whitespace() || first == BYTE_ORDER_MARK => Some(first.len_utf8()),
            _ if rest.starts_with(self.comment) => Some(self.line_length()),
            // Nothing is skipped after a comment that never ends, so it is reported as a bad token.
            _ => Some(rest.strip_prefix("/*")?.find("*/")? + "/**/".len()),
        }
    }

    fn line_length(&self) -> usize {
        self.rest().find(LINE_ENDS).unwrap_or(self.rest().len())
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_there = self.rest().starts_with(token);
        if is_there {
            self.take(token.len());
        }
        is_there
    }

    /// Takes `@` and a name, in either case.
    pub fn eat_suffix(&mut self, name: &str) -> bool {
        let mut after = *self;
        let is_there = after.eat("@") && after.peek_name().eq_ignore_ascii_case(name);
        if is_there {
            after.take(name.len());
            *self = after;
        }
        is_there
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// The letters, digits and underscores that come next.
    pub fn peek_word(&self) -> &'t str {
        self.peek_while(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    }

    /// The same, with all else that a name may have without quotes.
    pub fn peek_name(&self) -> &'t str {
        self.peek_while(|letter| match letter {
            '_' | '.' | '$' => true,
            _ if letter.is_ascii() => letter.is_ascii_alphanumeric(),
            _ => !letter.is_whitespace(),
        })
    }

    pub fn peek_while(&self, is_inside: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        &rest[..rest.find(|letter| !is_inside(letter)).unwrap_or(rest.len())]
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    pub fn is_at_statement_end(&self) -> bool {
        matches!(self.peek(), None | Some('\n' | '\r' | ';'))
    }

    /// Moves to the start of the next statement. One that starts with `#` is a comment, as a preprocessor leaves.
    pub fn skip_empty_statements(&mut self) {
        loop {
            match self.peek() {
                Some('\n' | '\r' | ';') => self.take(1),
                Some('#') => self.take(self.line_length()),
                _ => return,
            };
        }
    }

    /// Moves to the end of this statement.
    pub(super) fn skip_statement(&mut self) -> Result<()> {
        while let Some(next) = self.peek().filter(|_| !self.is_at_statement_end()) {
            match next {
                '"' => drop(self.string()?),
                '/' if self.rest().starts_with("/*") => return Err(self.expected("the end of the statement")),
                _ => drop(self.take(next.len_utf8())),
            }
        }
        Ok(())
    }

    /// The next token, roughly.
    pub fn here(&self) -> Span {
        let sign = self.peek().filter(|_| !self.is_at_statement_end()).map_or(0, char::len_utf8);
        Span { start: self.at as u32, end: (self.at + self.peek_name().len().max(sign)) as u32 }
    }

    /// All that was taken since the cursor was at `start`.
    pub fn since(&self, start: Cursor<'_>) -> Span {
        Span { start: start.at as u32, end: self.last_end.max(start.at) as u32 }
    }

    pub fn expected(&self, wanted: &str) -> Error {
        let here = self.here();
        match self.peek() {
            None => here.error(format!("expected {wanted}, but the text ends")),
            Some('\n' | '\r') => here.error(format!("expected {wanted}, but the line ends")),
            _ if self.rest().starts_with("/*") => here.error("the comment has no end"),
            _ => here.error(format!("expected {wanted}, but found {}", self.quote(here))),
        }
    }

    /// Some of the text, fit for a message.
    pub fn quote(&self, span: Span) -> String {
        quote(&self.text[span.range()])
    }
}

/// Puts text in backquotes, cut short, on one line and with control characters escaped.
pub(super) fn quote(text: &str) -> String {
    const MAX_LETTERS: usize = 60;
    let visible = |letter: char| match letter {
        _ if !letter.is_control() => letter.to_string(),
        _ if letter.is_whitespace() => " ".into(),
        _ => letter.escape_debug().to_string(),
    };
    let shown: String = text.chars().take(MAX_LETTERS).map(visible).collect();
    let ellipsis = if text.chars().nth(MAX_LETTERS).is_some() { "..." } else { "" };
    format!("`{shown}{ellipsis}`")
}
