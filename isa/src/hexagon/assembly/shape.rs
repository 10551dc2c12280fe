//! Reduces the text of an instruction to its shape and its arguments.

use super::Assembly;
use super::registers::{self, Named};
use crate::assembler::{Expression, Half, Parser, Result, Span};
use crate::hexagon::control;

/// Longer than the shape of any instruction.
const MAX_LENGTH: usize = 80;

/// What a branch's target follows. It needs no `#`.
const BEFORE_TARGET: [&str; 6] = ["jump", "jump:t", "jump:nt", "call", "loop0(", "loop1("];

pub struct Shape {
    /// In lower case without spaces, and with a placeholder for each argument: `R` for a register, `D` a pair,
    /// `P` a predicate, `C` a control register, `E` a pair of those, `M` a modifier, and `#` an immediate.
    pub text: String,
    pub arguments: Vec<Argument>,
    pub span: Span,
}

/// A register's number, or an immediate.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub value: Expression,
    /// It is written with `##`.
    pub is_extended: bool,
    /// It is written in `HI()` or `LO()`.
    pub half: Option<Half>,
}

impl Argument {
    pub fn constant(value: i64, span: Span) -> Argument {
        Argument { value: Expression::of_constant(value, span), is_extended: false, half: None }
    }
}

impl Shape {
    pub fn read(parser: &mut Parser<'_, Assembly>) -> Result<Shape> {
        let start = parser.cursor;
        let mut shape = Shape { text: String::new(), arguments: Vec::new(), span: Span::default() };
        while !parser.cursor.is_at_statement_end() && parser.cursor.peek() != Some('}') {
            if shape.text.len() > MAX_LENGTH {
                break;
            }
            shape.read_token(parser)?;
        }
        if shape.text.is_empty() {
            return Err(parser.cursor.expected("an instruction"));
        }
        shape.span = parser.cursor.since(start);
        Ok(shape)
    }

    fn read_token(&mut self, parser: &mut Parser<'_, Assembly>) -> Result<()> {
        let cursor = &mut parser.cursor;
        let wants_target = BEFORE_TARGET.iter().any(|before| self.text.ends_with(before));
        let word = cursor.peek_word();
        match cursor.peek() {
            Some(next) if next == '#' || wants_target && next != ':' => self.read_immediate(parser)?,
            _ if let Some((register, length)) = registers::leading(cursor.rest()) => {
                let start = *cursor;
                cursor.take(length);
                self.add_register(register, cursor.since(start));
            }
            _ if !word.is_empty() => {
                if self.text.ends_with(|last: char| last.is_ascii_alphanumeric()) {
                    self.text.push(' ');
                }
                self.text += &cursor.take(word.len()).to_ascii_lowercase();
            }
            Some(sign) if sign.is_ascii_punctuation() && !"/{".contains(sign) => self.text += cursor.take(1),
            _ => return Err(cursor.expected("an instruction or its end")),
        }
        Ok(())
    }

    fn add_register(&mut self, register: Named, span: Span) {
        let is_in_parentheses = self.text.contains('(');
        let (placeholder, number) = match register {
            Named::Control(control::GP) if is_in_parentheses => return self.text += "gp",
            Named::Control(control::PC) if is_in_parentheses => return self.text += "pc",
            Named::Control(number) if is_in_parentheses && number & !1 == control::M0 => ('M', number & 1),
            Named::General(number) => ('R', number),
            Named::Pair(number) => ('D', number),
            Named::Predicate(number) => ('P', number),
            Named::Control(number) => ('C', number),
            Named::ControlPair(number) => ('E', number),
        };
        self.text.push(placeholder);
        self.arguments.push(Argument::constant(number.into(), span));
    }

    fn read_immediate(&mut self, parser: &mut Parser<'_, Assembly>) -> Result<()> {
        let is_extended = parser.cursor.eat("##");
        parser.cursor.eat("#");
        let mut after_word = parser.cursor;
        let word = after_word.take(after_word.peek_name().len()).to_ascii_lowercase();
        let half = match (word.as_str(), after_word.peek()) {
            ("hi", Some('(')) => Some(Half::High),
            ("lo", Some('(')) => Some(Half::Low),
            _ => None,
        };
        if half.is_some() {
            parser.cursor = after_word;
        }
        self.text.push('#');
        self.arguments.push(Argument { value: parser.expression()?, is_extended, half });
        Ok(())
    }
}
