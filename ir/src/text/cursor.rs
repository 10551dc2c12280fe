//! A place in the text, and the small phrases that need no context: lists, types, counts and strings.

use super::lexer::{Kind, Token, token_at};
use crate::{Align, Error, Type};

pub(super) type Parsed<T = ()> = Result<T, Error>;

/// A copy can look ahead, or come back later.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor<'t> {
    text: &'t str,
    pub token: Token<'t>,
}

impl<'t> Cursor<'t> {
    pub(super) fn new(text: &'t str) -> Parsed<Cursor<'t>> {
        crate::verify::check_text_size(text)?;
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        Ok(Cursor { text, token: token_at(text, start) })
    }

    /// Gives the current token, and moves to the next.
    pub(super) fn advance(&mut self) -> Token<'t> {
        let next = token_at(self.text, self.token.end());
        std::mem::replace(&mut self.token, next)
    }

    pub(super) fn peek(mut self, distance: usize) -> Token<'t> {
        for _ in 0..distance {
            self.advance();
        }
        self.token
    }

    pub(super) fn at(&self, text: &str) -> bool {
        self.token.text == text
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.advance();
        }
        found
    }

    pub(super) fn expect(&mut self, text: &str) -> Parsed {
        if self.eat(text) { Ok(()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub(super) fn take(&mut self, kind: Kind, wanted: &str) -> Parsed<Token<'t>> {
        if self.token.kind == kind { Ok(self.advance()) } else { Err(self.unexpected(wanted)) }
    }

    /// Takes the current token if `meaning` finds one for it.
    pub(super) fn eat_keyword<T>(&mut self, meaning: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        meaning(self.token.text).inspect(|_| _ = self.advance())
    }

    pub(super) fn keyword<T>(&mut self, wanted: &str, meaning: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
        self.eat_keyword(meaning).ok_or_else(|| self.unexpected(wanted))
    }

    pub(super) fn error(&self, cause: impl Into<String>) -> Error {
        Error::at(self.token.offset, cause)
    }

    pub(super) fn unexpected(&self, wanted: &str) -> Error {
        const SHOWN_CHARS: usize = 40;
        let found = match self.token.kind {
            Kind::End => "the end of the text".to_owned(),
            Kind::Newline => "the end of the line".to_owned(),
            Kind::Unterminated => "a string with no closing quote".to_owned(),
            _ if self.token.text.contains(char::is_control) => "a control character".to_owned(),
            _ => format!("`{:.SHOWN_CHARS$}`", self.token.text),
        };
        self.error(format!("expected {wanted}, but found {found}"))
    }

    pub(super) fn skip_newlines(&mut self) {
        while self.token.kind == Kind::Newline {
            self.advance();
        }
    }

    /// A statement ends with its line, or at the brace that closes its function.
    pub(super) fn at_statement_end(&self) -> bool {
        matches!(self.token.kind, Kind::Newline | Kind::End) || self.at("}")
    }

    pub(super) fn end_statement(&mut self) -> Parsed {
        if !self.at_statement_end() {
            return Err(self.unexpected("the end of the line"));
        }
        self.skip_newlines();
        Ok(())
    }

    /// Moves to the end of a statement, which brackets may spread over lines, and gives its last token.
    pub(super) fn skip_statement(&mut self) -> Parsed<Token<'t>> {
        let (mut last, mut outermost, mut depth) = (self.token, self.token, 0_usize);
        while depth > 0 || !self.at_statement_end() {
            match self.token.text {
                "(" | "[" | "<" if depth == 0 => (outermost, depth) = (self.token, 1),
                "(" | "[" | "<" => depth += 1,
                ")" | "]" | ">" => depth = depth.saturating_sub(1),
                "{" if depth == 0 => return Err(self.unexpected("the `}` of the function before")),
                "{" | "}" | "" => {
                    return Err(Error::at(
                        outermost.offset,
                        format!("this `{}` is never closed", outermost.text),
                    ));
                }
                _ if self.token.kind == Kind::Unterminated => {
                    return Err(self.error("this string is never closed"));
                }
                _ => {}
            }
            last = self.advance();
        }
        Ok(last)
    }

    /// Items between brackets, with commas between them and after the last if it pleases.
    pub(super) fn list(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Parsed,
    ) -> Parsed {
        self.expect(open)?;
        self.skip_newlines();
        while !self.eat(close) {
            item(self)?;
            self.skip_newlines();
            if !self.eat(",") && !self.at(close) {
                return Err(self.unexpected(&format!("`,` or `{close}`")));
            }
            self.skip_newlines();
        }
        Ok(())
    }

    pub(super) fn parenthesised<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let item = item(self)?;
        self.expect(")").map(|()| item)
    }

    /// A whole number that is no constant of the program, such as a count or an offset.
    pub(super) fn unsigned<T: TryFrom<u64>>(&mut self, wanted: &str) -> Parsed<T> {
        let Token { text, offset, .. } = self.take(Kind::Number, wanted)?;
        let digits = text.replace('_', "");
        let number =
            digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16));
        let number = number.ok().and_then(|number| T::try_from(number).ok());
        number.ok_or_else(|| Error::at(offset, format!("`{text}` is out of range for {wanted}")))
    }

    pub(super) fn align(&mut self) -> Parsed<Align> {
        let offset = self.token.offset;
        Align::new(self.unsigned("an alignment")?).ok_or_else(|| {
            Error::at(offset, format!("an alignment is a power of two, at most {}", Align::MAX.bytes()))
        })
    }

    /// Nothing, or `, align 8`.
    pub(super) fn stated_align(&mut self) -> Parsed<Option<Align>> {
        if !self.eat(",") {
            return Ok(None);
        }
        self.expect("align")?;
        self.align().map(Some)
    }

    /// Nothing, `+4` or `-4`.
    pub(super) fn symbol_offset(&mut self) -> Parsed<i32> {
        if !(self.at("+") || self.at("-")) || self.peek(1).kind != Kind::Number {
            return Ok(0);
        }
        let sign = self.advance();
        let size = i64::from(self.unsigned::<u32>("an offset")?);
        let offset = if sign.text == "-" { -size } else { size };
        offset
            .try_into()
            .map_err(|_| Error::at(sign.offset, format!("the offset {offset} does not fit in i32")))
    }

    pub(super) fn at_type(&self) -> bool {
        let text = self.token.text;
        let is_sized = |prefix| {
            text.strip_prefix(prefix).is_some_and(|size| size.starts_with(|c: char| c.is_ascii_digit()))
        };
        text == "ptr"
            || ["i", "f", "ptr"].into_iter().any(is_sized)
            || (text == "<" && self.peek(2).text == "x")
    }

    pub(super) fn stated_type(&mut self) -> Parsed<Option<Type>> {
        self.at_type().then(|| self.ty()).transpose()
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let offset = self.token.offset;
        if !self.eat("<") {
            return self.scalar_type();
        }
        let lanes = self.unsigned("a lane count")?;
        self.expect("x")?;
        let ty = self.scalar_type()?.checked_by(lanes);
        self.expect(">")?;
        ty.ok_or_else(|| Error::at(offset, format!("a vector has 1 to {} lanes", Type::MAX_LANES)))
    }

    fn scalar_type(&mut self) -> Parsed<Type> {
        let ty = self.eat_keyword(|word| match word {
            "f32" => Some(Type::F32),
            "f64" => Some(Type::F64),
            "ptr" => Some(Type::PTR),
            _ if let Some(space) = word.strip_prefix("ptr") => space.parse().ok().map(Type::pointer_in),
            _ => Type::checked_int(word.strip_prefix('i')?.parse().ok()?),
        });
        ty.ok_or_else(|| self.unexpected(&format!("a type (i1 to i{}, f32, f64 or ptr)", Type::MAX_INT_BITS)))
    }

    /// A symbol's name, without its sigil and quotes.
    pub(super) fn symbol_name(&mut self) -> Parsed<Box<str>> {
        let Token { text, offset, .. } = self.take(Kind::Symbol, "a symbol such as `@name`")?;
        let name = &text[1..];
        if !name.starts_with('"') {
            return Ok(name.into());
        }
        let name = String::from_utf8(unescape(name, offset + 1)?);
        Ok(name.map_err(|_| Error::at(offset, "this name is not UTF-8"))?.into())
    }

    pub(super) fn string(&mut self) -> Parsed<Vec<u8>> {
        let Token { text, offset, .. } = self.take(Kind::String, "a string")?;
        unescape(text, offset)
    }
}

/// The bytes of a string that starts, with its quote, at `offset`.
fn unescape(quoted: &str, offset: u32) -> Parsed<Vec<u8>> {
    let hex = |digit: u8| char::from(digit).to_digit(16).map(|digit| digit as u8);
    let mut bytes = Vec::with_capacity(quoted.len());
    let mut rest = &quoted.as_bytes()[1..quoted.len() - 1];
    while !rest.is_empty() {
        let (byte, len) = match *rest {
            [b'\\', b'0', ..] => (b'\0', 2),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte @ (b'\\' | b'\'' | b'"'), ..] => (byte, 2),
            [b'\\', b'x', high, low, ..] if let (Some(high), Some(low)) = (hex(high), hex(low)) => {
                (high << 4 | low, 4)
            }
            [byte, ..] if byte != b'\\' => (byte, 1),
            _ => {
                let place = offset + (quoted.len() - 1 - rest.len()) as u32;
                return Err(Error::at(place, r#"the escapes are \0, \n, \r, \t, \\, \', \" and \xNN"#));
            }
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
    Ok(bytes)
}
