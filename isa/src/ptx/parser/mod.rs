//! A recursive-descent parser. This file has its handling of tokens, and the directives of a module.

mod expressions;
mod functions;
mod lexer;
mod operands;
mod variables;

use self::lexer::{Lexer, Token};
use super::syntax::{Constant, Linkage, Module, Name, Span};
use super::{Error, MAX_NESTING, MAX_TEXT_BYTES, Space};

type Result<T> = std::result::Result<T, Error>;

pub fn parse(text: &str) -> Result<Module<'_>> {
    if text.len() > MAX_TEXT_BYTES {
        let start = Span { line: 1, ..Span::default() };
        return Err(start.error(format!("the text is longer than {MAX_TEXT_BYTES} bytes")));
    }
    let mut lexer = Lexer::new(text);
    let (token, span) = lexer.next();
    Parser { text, lexer, token, span, previous_end: 0, depth: 0 }.module()
}

struct Parser<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    token: Token<'a>,
    span: Span,
    previous_end: u32,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn module(mut self) -> Result<Module<'a>> {
        let mut module = Module::default();
        if self.token != Token::Dotted("version") {
            return Err(self.expected("`.version`, with which PTX starts"));
        }
        while self.token != Token::End {
            self.directive(&mut module)?;
        }
        Ok(module)
    }

    fn directive(&mut self, module: &mut Module<'a>) -> Result<()> {
        if self.eat_dotted("version") {
            let Token::Number(Constant::Double(_)) = self.token else {
                return Err(self.expected("a version"));
            };
            self.advance();
        } else if self.eat_dotted("target") {
            self.separated(Self::name)?;
        } else if self.eat_dotted("address_size") {
            let span = self.span;
            if self.count()? != 64 {
                return Err(span.error("only 64-bit addresses are supported"));
            }
        } else if self.eat_dotted("file") {
            module.files.push(self.file()?);
        } else if self.eat_dotted("section") {
            self.skip_section()?;
        } else if self.eat_dotted("pragma") {
            self.skip_statement()?;
        } else if self.eat_dotted("alias") {
            let alias = self.name()?;
            self.expect(",")?;
            module.aliases.push((alias, self.name()?));
            self.expect(";")?;
        } else if !self.eat(";") {
            self.definition(module)?;
        }
        Ok(())
    }

    fn definition(&mut self, module: &mut Module<'a>) -> Result<()> {
        let linkage = self.linkage();
        match self.token {
            Token::Dotted("entry" | "func") => module.functions.push(self.function(linkage)?),
            Token::Dotted("global" | "const" | "shared") => module.variables.extend(self.variables(linkage)?),
            // Only instructions that we cannot run have a use for these.
            Token::Dotted("tex") => self.skip_statement()?,
            _ => return Err(self.expected("a function, a variable or a directive")),
        }
        Ok(())
    }

    fn linkage(&mut self) -> Linkage {
        let linkage = match self.token {
            Token::Dotted("visible") => Linkage::Visible,
            Token::Dotted("weak" | "common") => Linkage::Weak,
            Token::Dotted("extern") => Linkage::External,
            _ => return Linkage::Internal,
        };
        self.advance();
        linkage
    }

    /// The path may come in two parts, and be followed by a time and a size.
    fn file(&mut self) -> Result<(u32, String)> {
        let (number, mut parts) = (self.count()?, Vec::new());
        while let Token::String(part) = self.token {
            parts.push(part.replace("\\\\", "\\").replace("\\\"", "\""));
            self.advance();
        }
        while self.eat(",") {
            self.integer()?;
        }
        Ok((number, parts.join("/")))
    }

    fn skip_section(&mut self) -> Result<()> {
        self.skip_past("}")
    }

    fn skip_statement(&mut self) -> Result<()> {
        self.skip_past(";")
    }

    fn skip_past(&mut self, punctuation: &str) -> Result<()> {
        while !self.eat(punctuation) {
            if self.token == Token::End {
                return Err(self.expected(&format!("`{punctuation}`")));
            }
            self.advance();
        }
        Ok(())
    }

    fn advance(&mut self) {
        self.previous_end = self.span.end;
        (self.token, self.span) = self.lexer.next();
    }

    fn peek(&self) -> Token<'a> {
        self.lexer.clone().next().0
    }

    fn eat_token(&mut self, token: Token<'_>) -> bool {
        let is_there = self.token == token;
        if is_there {
            self.advance();
        }
        is_there
    }

    fn eat(&mut self, punctuation: &str) -> bool {
        self.eat_token(Token::Punctuation(punctuation))
    }

    fn eat_dotted(&mut self, name: &str) -> bool {
        self.eat_token(Token::Dotted(name))
    }

    fn expect(&mut self, punctuation: &str) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    fn expected(&self, wanted: &str) -> Error {
        let found = match self.token {
            Token::End => "the end of the text".to_owned(),
            Token::Invalid(reason) => reason.to_owned(),
            _ => format!("`{}`", self.text[self.span.range()].escape_debug()),
        };
        self.span.error(format!("expected {wanted}, found {found}"))
    }

    fn name(&mut self) -> Result<Name<'a>> {
        let Token::Name(text) = self.token else { return Err(self.expected("a name")) };
        let name = Name { text, span: self.span };
        self.advance();
        Ok(name)
    }

    fn space(&self) -> Option<Space> {
        if let Token::Dotted(name) = self.token { Space::named(name) } else { None }
    }

    /// A plain number, where an expression would run on into what follows.
    fn count(&mut self) -> Result<u32> {
        if let Token::Number(Constant::Integer(value)) = self.token
            && let Ok(count) = u32::try_from(value)
        {
            self.advance();
            return Ok(count);
        }
        Err(self.expected("a number of at most 32 bits"))
    }

    /// One or more, with commas between.
    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number, and then the closing bracket.
    fn list<T>(&mut self, close: &str, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let items = if self.token == Token::Punctuation(close) { Vec::new() } else { self.separated(item)? };
        self.expect(close)?;
        Ok(items)
    }

    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(self.span.error(format!("this is nested more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }
}
