//! Kernels and functions, with the statements of their bodies.

use super::lexer::Token;
use super::{Parser, Result};
use crate::ptx::syntax::{Function, Linkage, Name, Position, Statement, Variable};

impl<'a> Parser<'a> {
    pub(super) fn function(&mut self, linkage: Linkage) -> Result<Function<'a>> {
        let is_kernel = self.token == Token::Dotted("entry");
        self.advance();
        self.skip_attribute()?;
        let results = if is_kernel { Vec::new() } else { self.parameters()? };
        let (name, parameters) = (self.name()?, self.parameters()?);
        let (largest_block, required_block, body) = (None, None, None);
        let mut function =
            Function { name, linkage, is_kernel, results, parameters, largest_block, required_block, body };
        while self.tuning(&mut function)? {}
        if self.eat("{") {
            self.scope(function.body.insert(Vec::new()))?;
        } else if !self.eat(";") && self.token != Token::End && !matches!(self.token, Token::Dotted(_)) {
            return Err(self.expected("`{` or `;`"));
        }
        Ok(function)
    }

    fn parameters(&mut self) -> Result<Vec<Variable<'a>>> {
        if self.eat("(") { self.list(")", Self::parameter) } else { Ok(Vec::new()) }
    }

    /// Reads one of the directives that come before a body, if there is one.
    fn tuning(&mut self, function: &mut Function<'a>) -> Result<bool> {
        let Token::Dotted(directive) = self.token else { return Ok(false) };
        match directive {
            "maxntid" => function.largest_block = Some(self.shape()?),
            "reqntid" => function.required_block = Some(self.shape()?),
            "minnctapersm"
            | "maxnctapersm"
            | "maxnreg"
            | "maxclusterrank"
            | "reqnctapercluster"
            | "abi_preserve"
            | "abi_preserve_control" => _ = self.shape()?,
            "noreturn" | "explicitcluster" | "blocksareclusters" => self.advance(),
            "pragma" => self.skip_statement()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A directive and its one to three numbers.
    fn shape(&mut self) -> Result<[u32; 3]> {
        self.advance();
        let mut shape = [self.count()?, 1, 1];
        for extent in &mut shape[1..] {
            if self.eat(",") {
                *extent = self.count()?;
            }
        }
        Ok(shape)
    }

    /// What follows an opening brace.
    fn scope(&mut self, body: &mut Vec<Statement<'a>>) -> Result<()> {
        while !self.eat("}") {
            self.statement(body)?;
        }
        Ok(())
    }

    fn statement(&mut self, body: &mut Vec<Statement<'a>>) -> Result<()> {
        match self.token {
            Token::Punctuation(";") => self.advance(),
            Token::Punctuation("{") => {
                self.advance();
                body.push(Statement::OpenScope);
                self.nested(|parser| parser.scope(body))?;
                body.push(Statement::CloseScope);
            }
            Token::Dotted("pragma") => self.skip_statement()?,
            Token::Dotted("loc") => body.push(Statement::Position(self.position()?)),
            Token::Dotted(_) => {
                let linkage = self.linkage();
                body.extend(self.variables(linkage)?.into_iter().map(Box::new).map(Statement::Variable));
            }
            Token::Name(_) if self.peek() == Token::Punctuation(":") => {
                let name = self.name()?;
                self.advance();
                body.extend(self.labelled(name)?);
            }
            _ => body.push(Statement::Instruction(self.instruction()?)),
        }
        Ok(())
    }

    fn labelled(&mut self, name: Name<'a>) -> Result<Option<Statement<'a>>> {
        if self.eat_dotted("branchtargets") {
            let labels = self.list(";", Self::name)?;
            return Ok(Some(Statement::BranchTargets { name, labels }));
        }
        // A call's own arguments say all that these do.
        if self.eat_dotted("callprototype") || self.eat_dotted("calltargets") {
            self.skip_statement()?;
            return Ok(None);
        }
        Ok(Some(Statement::Label(name)))
    }

    fn position(&mut self) -> Result<Position> {
        self.advance();
        let position = self.file_line_and_column()?;
        while self.eat(",") {
            if self.name()?.text == "inlined_at" {
                self.file_line_and_column()?;
            } else {
                // The function's name is at a label or in a section.
                self.advance();
                self.offset()?;
            }
        }
        Ok(position)
    }

    fn file_line_and_column(&mut self) -> Result<Position> {
        Ok(Position { file: self.count()?, line: self.count()?, column: self.count()? })
    }
}
