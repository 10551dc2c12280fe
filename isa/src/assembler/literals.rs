//! Numbers, characters, strings and names.

use super::{Cursor, Result};
use std::borrow::Cow;
use std::num::IntErrorKind;
use std::str::FromStr;

impl<'t> Cursor<'t> {
    /// Any 64 bits, in decimal, or after `0x`, `0b` or `0`.
    pub(super) fn integer(&mut self) -> Result<i64> {
        let span = self.here();
        let word = self.take(self.peek_word().len());
        let (digits, radix) = match word.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => (digits, 16),
            Some(("0b" | "0B", digits)) => (digits, 2),
            _ if word.starts_with('0') => (word, 8),
            _ => (word, 10),
        };
        u64::from_str_radix(digits, radix).map(u64::cast_signed).map_err(|error| match error.kind() {
            IntErrorKind::PosOverflow => span.error(format!("{} does not fit 64 bits", self.quote(span))),
            _ => span.error(format!("{} is not a number", self.quote(span))),
        })
    }

    pub(super) fn float<Float: FromStr>(&mut self) -> Result<Float> {
        let word = self.peek_while(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter));
        let value = word.parse().map_err(|_| self.expected("a floating-point number"))?;
        self.take(word.len());
        Ok(value)
    }

    pub(super) fn character(&mut self) -> Result<i64> {
        let start = *self;
        match self.quoted(b'\'')?[..] {
            [byte] => Ok(byte.into()),
            _ => Err(self.since(start).error("a character must be one byte")),
        }
    }

    pub(super) fn string(&mut self) -> Result<Vec<u8>> {
        if self.peek() != Some('"') {
            return Err(self.expected("a string"));
        }
        self.quoted(b'"')
    }

    /// The name of a symbol or a section, which may be in quotes.
    pub(super) fn name(&mut self) -> Result<Cow<'t, str>> {
        let start = *self;
        if self.peek() == Some('"') {
            let name = String::from_utf8(self.string()?).ok();
            let name = name.filter(|name| !name.is_empty() && !name.contains('\0')).map(Cow::Owned);
            return name.ok_or_else(|| {
                self.since(start).error("a name must be UTF-8, not empty, and without a zero byte")
            });
        }
        let name = self.peek_name();
        if name.is_empty() || name.starts_with(|first: char| first.is_ascii_digit()) {
            return Err(self.expected("a name"));
        }
        Ok(self.take(name.len()).into())
    }

    fn quoted(&mut self, quote: u8) -> Result<Vec<u8>> {
        let whole = self.rest().as_bytes();
        let (mut rest, mut bytes) = (&whole[1..], Vec::new());
        loop {
            let byte;
            (byte, rest) = match rest {
                [] | [b'\n' | b'\r', ..] => {
                    return Err(self.here().error("the quote is not closed on its line"));
                }
                [first, after @ ..] if *first == quote => {
                    self.take(whole.len() - after.len());
                    return Ok(bytes);
                }
                [b'\\', after @ ..] => escape(after).ok_or_else(|| {
                    let mut backslash = *self;
                    backslash.take(whole.len() - rest.len());
                    backslash.here().error("no such escape sequence")
                })?,
                [first, after @ ..] => (*first, after),
            };
            bytes.push(byte);
        }
    }
}

/// The byte that the text after a backslash stands for, and what is left.
fn escape(text: &[u8]) -> Option<(u8, &[u8])> {
    let (&first, rest) = text.split_first()?;
    let byte = match first {
        b'0'..=b'7' => return digits(text, 8, 3),
        b'x' | b'X' => return digits(rest, 16, usize::MAX),
        b'b' => 0x08,
        b'f' => 0x0c,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'\\' | b'"' | b'\'' => first,
        _ => return None,
    };
    Some((byte, rest))
}

fn digits(text: &[u8], radix: u32, most: usize) -> Option<(u8, &[u8])> {
    let count = text.iter().take(most).take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    let (digits, rest) = text.split_at(count);
    Some((u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()?, rest))
}
