//! Instructions and their operands.

use super::lexer::Token;
use super::{Parser, Result};
use crate::ptx::syntax::{Instruction, Operand, Span};

impl<'a> Parser<'a> {
    pub(super) fn instruction(&mut self) -> Result<Instruction<'a>> {
        let start = self.span;
        let guard = if self.eat("@") { Some(self.guard()?) } else { None };
        let Token::Name(mnemonic) = self.token else { return Err(self.expected("an instruction")) };
        self.advance();
        let mut modifiers = Vec::new();
        while let Token::Dotted(modifier) = self.token {
            modifiers.push(modifier);
            self.advance();
        }
        let operands = self.list(";", |parser| parser.operand(mnemonic == "call"));
        if let Err(error) = &operands {
            self.skip_statement().map_err(|_| error.clone())?;
        }
        Ok(Instruction {
            span: Span { end: self.previous_end, ..start },
            guard,
            mnemonic,
            modifiers,
            operands,
        })
    }

    fn guard(&mut self) -> Result<Operand<'a>> {
        Ok(if self.eat("!") { Operand::Not(self.name()?) } else { Operand::Name(self.name()?) })
    }

    fn operand(&mut self, is_in_call: bool) -> Result<Operand<'a>> {
        let operand = if self.eat("[") {
            self.address()?
        } else if self.eat("{") {
            Operand::Vector(self.list("}", Self::scalar)?)
        } else if is_in_call && self.eat("(") {
            Operand::List(self.list(")", Self::scalar)?)
        } else {
            self.scalar()?
        };
        Ok(if self.eat("|") { Operand::Pair(Box::new([operand, self.scalar()?])) } else { operand })
    }

    fn address(&mut self) -> Result<Operand<'a>> {
        let address = match self.token {
            Token::Name(_) => Operand::Address(Some(self.name()?), self.offset()?),
            _ => Operand::Address(None, self.integer()?),
        };
        self.expect("]")?;
        Ok(address)
    }

    fn scalar(&mut self) -> Result<Operand<'a>> {
        match self.token {
            Token::Name("_") => {
                self.advance();
                Ok(Operand::Sink)
            }
            Token::Name(name) if name != "WARP_SZ" => self.named(),
            Token::Punctuation("!") if matches!(self.peek(), Token::Name(_)) => self.guard(),
            _ => Ok(Operand::Constant(self.constant()?)),
        }
    }

    fn named(&mut self) -> Result<Operand<'a>> {
        let name = self.name()?;
        Ok(match self.token {
            Token::Dotted(component) => {
                self.advance();
                Operand::Component(name, component)
            }
            Token::Punctuation("+" | "-") => Operand::Offset(name, self.offset()?),
            Token::Punctuation("[") => {
                self.advance();
                let index = self.integer()?;
                self.expect("]")?;
                Operand::Element(name, index)
            }
            _ => Operand::Name(name),
        })
    }
}
