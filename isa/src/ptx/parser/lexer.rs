//! Splits the text into tokens, one at a time.

use crate::ptx::syntax::{Constant, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Name(&'a str),
    /// A directive, a modifier or a component, without its dot.
    Dotted(&'a str),
    Number(Constant),
    /// What is between the quotes.
    String(&'a str),
    Punctuation(&'a str),
    /// Text that is no token, and why. It is an error only if the parser wants a token there.
    Invalid(&'static str),
    End,
}

const PAIRS: [&str; 8] = ["<<", ">>", "<=", ">=", "==", "!=", "&&", "||"];
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        let at = if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        Lexer { text, at, line: 1 }
    }

    pub fn next(&mut self) -> (Token<'a>, Span) {
        self.skip_blanks();
        let (start, line) = (self.at, self.line);
        let token = self.token();
        (token, Span { start: start as u32, end: self.at as u32, line })
    }

    fn token(&mut self) -> Token<'a> {
        match self.rest().as_bytes() {
            [] => Token::End,
            [b'/', b'*', ..] => {
                self.at = self.text.len();
                Token::Invalid("a comment that never ends")
            }
            [b'"', ..] => self.string(),
            [b'0'..=b'9', ..] => self.number(),
            [b'.', next, ..] if is_in_name(*next) => self.dotted(),
            [b'%', next, ..] if is_in_name(*next) => Token::Name(self.word()),
            [first, ..] if is_in_name(*first) => Token::Name(self.word()),
            _ => {
                let is_pair = PAIRS.iter().any(|pair| self.rest().starts_with(pair));
                Token::Punctuation(self.take(if is_pair { 2 } else { 1 }))
            }
        }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        self.at += bytes;
        &self.text[self.at - bytes..self.at]
    }

    fn skip_blanks(&mut self) {
        loop {
            let rest = self.rest();
            let length = match rest.as_bytes() {
                [blank, ..] if blank.is_ascii_whitespace() => 1,
                // A `#` starts a line marker that the C preprocessor left.
                [b'/', b'/', ..] | [b'#', ..] => rest.find(['\n', '\r']).unwrap_or(rest.len()),
                [b'/', b'*', ..] if let Some(inside) = rest[2..].find("*/") => inside + "/**/".len(),
                // Drivers are handed C strings, and files of them keep the terminator.
                [0] => 1,
                _ => return,
            };
            let ends_line = |&at: &usize| match rest.as_bytes()[at..] {
                [b'\r', b'\n', ..] => false,
                [b'\r' | b'\n', ..] => true,
                _ => false,
            };
            self.line += (0..length).filter(ends_line).count() as u32;
            self.take(length);
        }
    }

    /// Any first byte, and the rest of a name.
    fn word(&mut self) -> &'a str {
        let tail = self.rest().bytes().skip(1).take_while(|&byte| is_in_name(byte)).count();
        self.take(1 + tail)
    }

    fn dotted(&mut self) -> Token<'a> {
        let start = self.at + 1;
        self.word();
        while self.rest().starts_with("::") {
            self.take(1);
            self.word();
        }
        Token::Dotted(&self.text[start..self.at])
    }

    fn string(&mut self) -> Token<'a> {
        let (bytes, mut length) = (self.rest().as_bytes(), 1);
        loop {
            match bytes[length..] {
                [b'"', ..] => return Token::String(&self.take(length + 1)[1..length]),
                [b'\\', b'"' | b'\\', ..] => length += 2,
                [] | [b'\n' | b'\r', ..] => break,
                _ => length += 1,
            }
        }
        self.take(length);
        Token::Invalid("a string that never ends")
    }

    fn number(&mut self) -> Token<'a> {
        let start = self.at;
        let mut last = self.word();
        if last.bytes().all(|byte| byte.is_ascii_digit()) && self.rest().starts_with('.') {
            last = self.word();
        }
        let is_decimal =
            !matches!(self.text.as_bytes().get(start + 1), Some(b'x' | b'X' | b'f' | b'F' | b'd' | b'D'));
        if is_decimal && last.ends_with(['e', 'E']) && self.rest().starts_with(['+', '-']) {
            self.word();
        }
        constant(&self.text[start..self.at]).map_or(Token::Invalid("a malformed number"), Token::Number)
    }
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$') || !byte.is_ascii()
}

fn constant(text: &str) -> Option<Constant> {
    let integer = |digits: &str, radix| {
        let value = u64::from_str_radix(digits.strip_suffix('U').unwrap_or(digits), radix);
        Some(Constant::Integer(value.ok()? as i64))
    };
    match text.split_at_checked(2).unwrap_or(("", text)) {
        ("0x" | "0X", digits) => integer(digits, 16),
        ("0b" | "0B", digits) => integer(digits, 2),
        ("0f" | "0F", digits) if digits.len() == 8 => {
            Some(Constant::Single(f32::from_bits(u32::from_str_radix(digits, 16).ok()?)))
        }
        ("0d" | "0D", digits) if digits.len() == 16 => {
            Some(Constant::Double(f64::from_bits(u64::from_str_radix(digits, 16).ok()?)))
        }
        _ if text.contains(['.', 'e', 'E']) => text.parse().ok().map(Constant::Double),
        _ => integer(text, if text.starts_with('0') { 8 } else { 10 }),
    }
}
