//! Parses expressions to postfix terms, so that no length of one can exhaust the stack. Constants fold at once.

use super::symbols::Definition;
use super::{Dialect, MAX_NESTING, Parser, Result, Span};
use crate::object::SymbolId;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expression {
    pub span: Span,
    pub(super) form: Form,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
    Constant(i64),
    /// A range of the program's terms.
    Terms {
        start: usize,
        end: usize,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Term {
    Constant(i64),
    Symbol(SymbolId),
    Operator(Operator),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Or,
    And,
    Xor,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
}

/// From the loosest to the tightest. Assemblers have their own order, which is not C's.
const LEVELS: [&[(&str, Operator)]; 3] = {
    use Operator::*;
    [
        &[("+", Add), ("-", Subtract)],
        &[("|", Or), ("&", And), ("^", Xor)],
        &[("*", Multiply), ("/", Divide), ("%", Remainder), ("<<", ShiftLeft), (">>", ShiftRight)],
    ]
};

impl Expression {
    pub fn of_constant(value: i64, span: Span) -> Expression {
        Expression { span, form: Form::Constant(value) }
    }

    /// Its value, if that was known where it stands.
    pub fn constant(&self) -> Option<i64> {
        if let Form::Constant(value) = self.form { Some(value) } else { None }
    }
}

impl Operator {
    pub(super) fn apply(self, lhs: i64, rhs: i64) -> std::result::Result<i64, &'static str> {
        Ok(match self {
            Operator::Divide | Operator::Remainder if rhs == 0 => {
                return Err("the expression divides by zero");
            }
            Operator::ShiftLeft | Operator::ShiftRight if !(0..i64::BITS.into()).contains(&rhs) => {
                return Err("a shift must be by 0 to 63 bits");
            }
            Operator::Add => lhs.wrapping_add(rhs),
            Operator::Subtract => lhs.wrapping_sub(rhs),
            Operator::Or => lhs | rhs,
            Operator::And => lhs & rhs,
            Operator::Xor => lhs ^ rhs,
            Operator::Multiply => lhs.wrapping_mul(rhs),
            Operator::Divide => lhs.wrapping_div(rhs),
            Operator::Remainder => lhs.wrapping_rem(rhs),
            Operator::ShiftLeft => lhs << rhs,
            Operator::ShiftRight => lhs >> rhs,
        })
    }
}

impl<D: Dialect> Parser<'_, D> {
    pub fn expression(&mut self) -> Result<Expression> {
        let (cursor, start) = (self.cursor, self.terms.len());
        self.level(0, 0)?;
        let span = self.cursor.since(cursor);
        if let [Term::Constant(value)] = self.terms[start..] {
            self.terms.pop();
            return Ok(Expression::of_constant(value, span));
        }
        Ok(Expression { span, form: Form::Terms { start, end: self.terms.len() } })
    }

    /// A number that is known here, and within bounds. `what` says what it is for.
    pub(super) fn count(&mut self, what: &str, most: u64) -> Result<u64> {
        let expression = self.expression()?;
        let Some(value) = expression.constant() else {
            return Err(expression.span.error(format!("{what} must be a constant that is defined above")));
        };
        let count = u64::try_from(value).ok().filter(|&count| count <= most);
        count.ok_or_else(|| expression.span.error(format!("{what} must be from 0 to {most}, not {value}")))
    }

    fn level(&mut self, level: usize, depth: usize) -> Result<()> {
        let Some(operators) = LEVELS.get(level) else { return self.operand(depth) };
        let start = self.cursor;
        self.level(level + 1, depth)?;
        while let Some(operator) = self.operator(operators) {
            self.level(level + 1, depth)?;
            self.combine(operator).map_err(|cause| self.cursor.since(start).error(cause))?;
        }
        Ok(())
    }

    fn operator(&mut self, operators: &[(&str, Operator)]) -> Option<Operator> {
        let mut after = self.cursor;
        let &(_, operator) = operators.iter().find(|(sign, _)| after.eat(sign))?;
        // In `r0<<#2+##table` the plus belongs to the instruction.
        if after.peek() == Some('#') || self.cursor.rest().starts_with("/*") {
            return None;
        }
        self.cursor = after;
        Some(operator)
    }

    fn combine(&mut self, operator: Operator) -> std::result::Result<(), &'static str> {
        if let [.., Term::Constant(lhs), Term::Constant(rhs)] = &mut self.terms[..] {
            *lhs = operator.apply(*lhs, *rhs)?;
            self.terms.pop();
        } else {
            self.terms.push(Term::Operator(operator));
        }
        Ok(())
    }

    fn operand(&mut self, depth: usize) -> Result<()> {
        let start = self.cursor;
        if depth > MAX_NESTING {
            return Err(start.here().error(format!("the expression is nested more than {MAX_NESTING} deep")));
        }
        if self.cursor.eat("(") {
            self.level(0, depth + 1)?;
            return self.cursor.expect(")");
        }
        let prefixes = [("-", 0, Operator::Subtract), ("+", 0, Operator::Add), ("~", -1, Operator::Xor)];
        if let Some((_, lhs, operator)) = prefixes.into_iter().find(|(sign, ..)| self.cursor.eat(sign)) {
            self.terms.push(Term::Constant(lhs));
            self.operand(depth + 1)?;
            return self.combine(operator).map_err(|cause| self.cursor.since(start).error(cause));
        }
        let term = self.atom()?;
        self.terms.push(term);
        self.modifier()
    }

    fn atom(&mut self) -> Result<Term> {
        let (start, name) = (self.cursor, self.cursor.peek_name());
        Ok(match self.cursor.peek() {
            Some('\'') => Term::Constant(self.cursor.character()?),
            Some('0'..='9') => match name.strip_suffix(['b', 'f']).and_then(|digits| digits.parse().ok()) {
                Some(number) => {
                    self.cursor.take(name.len());
                    Term::Symbol(self.symbols.numbered(number, name.ends_with('f'), start.here())?)
                }
                None => Term::Constant(self.cursor.integer()?),
            },
            Some('.') if name == "." => {
                self.cursor.take(name.len());
                Term::Symbol(self.symbols.anonymous(self.sections.position(), start.here()))
            }
            first if name.is_empty() && first != Some('"') => return Err(self.cursor.expected("a value")),
            _ => {
                let symbol = self.symbol()?;
                match self.symbols[symbol].definition {
                    Definition::Equate(Expression { form: Form::Constant(value), .. }) => {
                        Term::Constant(value)
                    }
                    _ => Term::Symbol(symbol),
                }
            }
        })
    }

    fn modifier(&mut self) -> Result<()> {
        let mut ahead = self.cursor;
        if D::SUFFIXES.iter().any(|suffix| ahead.eat_suffix(suffix)) || !self.cursor.eat("@") {
            return Ok(());
        }
        let span = self.cursor.here();
        match &*self.cursor.name()?.to_ascii_uppercase() {
            // Linking is static, so a function is its own linkage entry.
            "PLT" => {}
            "PCREL" => {
                let here = self.symbols.anonymous(self.sections.position(), span);
                self.terms.extend([Term::Symbol(here), Term::Operator(Operator::Subtract)]);
            }
            _ => {
                let name = self.cursor.quote(span);
                return Err(span.error(format!(
                    "{name} is not supported; compile with -fno-pic and no thread-local data"
                )));
            }
        }
        Ok(())
    }
}
