//! Constant expressions, which have C's operators and are folded as they are read.

use super::lexer::Token;
use super::{Parser, Result};
use crate::ptx::WARP_SIZE;
use crate::ptx::syntax::Constant::{self, Double, Integer, Single};

/// From the loosest to the tightest.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// A constant, and whether it is an unsigned integer, which changes what some operators do.
#[derive(Clone, Copy)]
struct Value {
    constant: Constant,
    is_unsigned: bool,
}

impl Value {
    fn integer(value: i64, is_unsigned: bool) -> Value {
        Value { constant: Integer(value), is_unsigned }
    }

    fn truth(holds: bool) -> Value {
        Value::integer(holds.into(), false)
    }
}

impl Parser<'_> {
    pub(super) fn constant(&mut self) -> Result<Constant> {
        Ok(self.conditional()?.constant)
    }

    pub(super) fn integer(&mut self) -> Result<i64> {
        let span = self.span;
        match self.constant()? {
            Integer(value) => Ok(value),
            _ => Err(span.error("expected an integer, found a floating-point number")),
        }
    }

    /// What follows a name: `+8`, `+-8`, `-8` or nothing.
    pub(super) fn offset(&mut self) -> Result<i64> {
        if matches!(self.token, Token::Punctuation("+" | "-")) { self.integer() } else { Ok(0) }
    }

    fn conditional(&mut self) -> Result<Value> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = self.nested(Self::conditional)?;
        self.expect(":")?;
        let otherwise = self.nested(Self::conditional)?;
        Ok(if condition.constant == Integer(0) { otherwise } else { then })
    }

    fn binary(&mut self, loosest: usize) -> Result<Value> {
        let mut lhs = self.unary()?;
        while let Token::Punctuation(operator) = self.token
            && !matches!(operator, "," | ";" | "]")
            && let Some(level) = PRECEDENCE.iter().position(|level| level.contains(&operator))
            && level >= loosest
        {
            let span = self.span;
            self.advance();
            let rhs = self.nested(|parser| parser.binary(level + 1))?;
            lhs = apply(operator, lhs, rhs)
                .ok_or_else(|| span.error(format!("`{operator}` has no result for these operands")))?;
        }
        Ok(lhs)
    }

    fn unary(&mut self) -> Result<Value> {
        let (token, span) = (self.token, self.span);
        let value = match token {
            Token::Number(constant) => {
                let is_huge = matches!(constant, Integer(..0));
                Value { constant, is_unsigned: is_huge || self.text[span.range()].ends_with('U') }
            }
            Token::Name("WARP_SZ") => Value::integer(WARP_SIZE as i64, false),
            Token::Punctuation(operator @ ("(" | "+" | "-" | "~" | "!")) => {
                self.advance();
                if operator == "(" {
                    return self.nested(Self::parenthesised);
                }
                let operand = self.nested(Self::unary)?;
                return prefix(operator, operand)
                    .ok_or_else(|| span.error(format!("`{operator}` needs an integer")));
            }
            _ => return Err(self.expected("a constant")),
        };
        self.advance();
        Ok(value)
    }

    /// An expression or a cast, after the opening parenthesis.
    fn parenthesised(&mut self) -> Result<Value> {
        if let Token::Dotted(ty @ ("s64" | "u64")) = self.token {
            self.advance();
            self.expect(")")?;
            return Ok(Value { is_unsigned: ty == "u64", ..self.unary()? });
        }
        let value = self.conditional()?;
        self.expect(")")?;
        Ok(value)
    }
}

fn prefix(operator: &str, operand: Value) -> Option<Value> {
    let constant = match (operator, operand.constant) {
        ("+", constant) => constant,
        ("-", Integer(value)) => Integer(value.wrapping_neg()),
        ("-", Single(value)) => Single(-value),
        ("-", Double(value)) => Double(-value),
        ("~", Integer(value)) => return Some(Value::integer(!value, true)),
        ("!", Integer(value)) => return Some(Value::truth(value == 0)),
        _ => return None,
    };
    Some(Value { constant, ..operand })
}

fn apply(operator: &str, lhs: Value, rhs: Value) -> Option<Value> {
    let (a, b) = match (lhs.constant, rhs.constant) {
        (Integer(a), Integer(b)) => (a, b),
        (Double(a), Double(b)) => return apply_to_floats(operator, a, b),
        _ => return None,
    };
    let is_unsigned = lhs.is_unsigned || rhs.is_unsigned;
    let exact = |value: i64, is_unsigned| if is_unsigned { i128::from(value as u64) } else { value.into() };
    let (x, y) = (exact(a, is_unsigned), exact(b, is_unsigned));
    let arithmetic = |value: i128| Value::integer(value as i64, is_unsigned);
    Some(match operator {
        "+" => arithmetic(x + y),
        "-" => arithmetic(x - y),
        "*" => arithmetic(x.wrapping_mul(y)),
        "/" => arithmetic(x.checked_div(y)?),
        "%" => Value::integer((a as u64).checked_rem(b as u64)? as i64, true),
        "<<" => Value::integer(a.unbounded_shl(b as u32), lhs.is_unsigned),
        ">>" => Value::integer(exact(a, lhs.is_unsigned).unbounded_shr(b as u32) as i64, lhs.is_unsigned),
        "&" => arithmetic(x & y),
        "|" => arithmetic(x | y),
        "^" => arithmetic(x ^ y),
        "&&" => Value::truth(a != 0 && b != 0),
        "||" => Value::truth(a != 0 || b != 0),
        _ => compare(operator, x, y)?,
    })
}

fn apply_to_floats(operator: &str, a: f64, b: f64) -> Option<Value> {
    let value = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        "/" => a / b,
        _ => return compare(operator, a, b),
    };
    Some(Value { constant: Double(value), is_unsigned: false })
}

fn compare<T: PartialOrd>(operator: &str, a: T, b: T) -> Option<Value> {
    Some(Value::truth(match operator {
        "==" => a == b,
        "!=" => a != b,
        "<" => a < b,
        ">" => a > b,
        "<=" => a <= b,
        ">=" => a >= b,
        _ => return None,
    }))
}
