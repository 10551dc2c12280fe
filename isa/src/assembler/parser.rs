//! Reads statements: labels, assignments, directives and code.

use super::expression::Term;
use super::sections::{Content, Sections};
use super::symbols::{Definition, Symbols};
use super::values::Site;
use super::{Cursor, Dialect, Encoding, Result};
use crate::object::SymbolId;

pub(crate) struct Parser<'t, D: Dialect> {
    pub cursor: Cursor<'t>,
    pub(super) sections: Sections<D::Code>,
    pub(super) symbols: Symbols<'t>,
    pub(super) terms: Vec<Term>,
    scratch: Encoding,
}

/// A text that has been read.
pub(super) struct Program<'t, D: Dialect> {
    pub sections: Sections<D::Code>,
    pub symbols: Symbols<'t>,
    pub terms: Vec<Term>,
}

impl<'t, D: Dialect> Parser<'t, D> {
    pub(super) fn new(text: &'t str) -> Parser<'t, D> {
        let (symbols, terms, scratch) = Default::default();
        Parser { cursor: Cursor::new(text, D::COMMENT), sections: Sections::new(), symbols, terms, scratch }
    }

    pub(super) fn program(mut self) -> Result<Program<'t, D>> {
        self.cursor.skip_empty_statements();
        while !self.cursor.is_at_end() {
            self.statement()?;
            self.cursor.skip_empty_statements();
        }
        if D::PADS_SECTIONS {
            self.sections.all.iter_mut().try_for_each(|section| section.pad_end(self.cursor.here()))?;
        }
        Ok(Program { sections: self.sections, symbols: self.symbols, terms: self.terms })
    }

    fn statement(&mut self) -> Result<()> {
        let mut after_name = self.cursor;
        match after_name.peek() {
            Some('"') => drop(after_name.string()?),
            _ => drop(after_name.take(after_name.peek_name().len())),
        }
        match after_name.peek() {
            _ if D::starts_code(self.cursor) => self.code(),
            Some(':') => self.label(),
            Some('=') => self.assignment("=").and_then(|()| self.end_statement()),
            _ if self.cursor.peek() == Some('.') => self.directive().and_then(|()| self.end_statement()),
            _ => self.code(),
        }
    }

    pub fn end_statement(&self) -> Result<()> {
        if self.cursor.is_at_statement_end() {
            Ok(())
        } else {
            Err(self.cursor.expected("the end of the line"))
        }
    }

    pub(super) fn symbol(&mut self) -> Result<SymbolId> {
        let start = self.cursor;
        let name = self.cursor.name()?;
        Ok(self.symbols.named(name, self.cursor.since(start)))
    }

    fn label(&mut self) -> Result<()> {
        let (start, position) = (self.cursor, self.sections.position());
        if let Ok(number) = start.peek_name().parse() {
            self.cursor.take(start.peek_name().len());
            self.symbols.define_numbered(number, position, start.here())?;
        } else {
            let symbol = self.symbol()?;
            self.symbols.define(symbol, Definition::Label(position), self.cursor.since(start))?;
        }
        self.cursor.expect(":")
    }

    pub(super) fn assignment(&mut self, separator: &str) -> Result<()> {
        let start = self.cursor;
        if start.peek_name() == "." {
            return Err(start.here().error("`.` cannot be set; use `.space` or `.balign`"));
        }
        let symbol = self.symbol()?;
        let span = self.cursor.since(start);
        self.cursor.expect(separator)?;
        let value = self.expression()?;
        self.symbols.define(symbol, Definition::Equate(value), span)
    }

    fn code(&mut self) -> Result<()> {
        let (start, known_terms) = (self.cursor, self.terms.len());
        let code = D::parse(self)?;
        let (span, section) = (self.cursor.since(start), self.sections.current());
        if section.kind.is_none() {
            return Err(span.error("this section is not loaded; give it the flags \"ax\" to hold code"));
        }
        if !section.ends_in_code {
            section.align = section.align.max(D::CODE_ALIGNMENT);
            section.add_piece(Content::CodeStart, 0, span)?;
        }
        if self.terms.len() == known_terms {
            self.scratch.clear();
            D::encode(&code, &Site::CONSTANT, &mut self.scratch)?;
            section.add_bytes(&self.scratch.bytes, span)?;
        } else {
            section.add_piece(Content::Code(code), D::CODE_ALIGNMENT, span)?;
        }
        section.ends_in_code = true;
        Ok(())
    }
}
