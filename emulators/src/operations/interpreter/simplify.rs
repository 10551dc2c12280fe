//! Simplifies nodes as they are made, so that meanings can be general and common cases still take one step.
//!
//! Each rule gives an operand, or a node whose operands are older or constant, so rewriting ends.

use super::graph::{Graph, Node};
use crate::operations::Binary::{self, *};
use crate::operations::{Field, Handle};

impl Graph {
    pub fn constant(&mut self, value: i64) -> Handle {
        self.add(Node::Constant(value), i32::try_from(value).is_ok())
    }

    pub fn known(&self, value: Handle) -> Option<i64> {
        if let Node::Constant(value) = self[value] { Some(value) } else { None }
    }

    pub fn always_holds(&self, condition: Handle) -> bool {
        self.known(condition).is_some_and(|known| known & 1 == 1)
    }

    /// The `x` of `!x`.
    pub fn inverted(&self, value: Handle) -> Option<Handle> {
        match self[value] {
            Node::Binary(Xor, inner, ones) if self.known(ones) == Some(-1) => Some(inner),
            _ => None,
        }
    }

    pub fn binary(&mut self, operation: Binary, lhs: Handle, rhs: Handle) -> Handle {
        match (operation, self[lhs], self.known(rhs)) {
            (_, Node::Constant(lhs), Some(rhs)) => self.constant(operation.apply(lhs, rhs)),
            (Add | Multiply | And | Or | Xor | Equal | NotEqual, Node::Constant(_), None) => {
                self.binary(operation, rhs, lhs)
            }
            (Add | Or | Xor | ShiftLeft | ShiftRight | ShiftRightUnsigned, _, Some(0))
            | (And, _, Some(-1)) => lhs,
            (Subtract, _, Some(amount)) => {
                let negated = self.constant(amount.wrapping_neg());
                self.binary(Add, lhs, negated)
            }
            // (x + a) + b -> x + (a + b)
            (Add, Node::Binary(Add, x, a), Some(_)) if self.known(a).is_some() => {
                let sum = self.binary(Add, a, rhs);
                self.binary(Add, x, sum)
            }
            (And, _, Some(0)) => rhs,
            // A shift of a field is a narrower field.
            (ShiftRight | ShiftRightUnsigned, Node::Field(field, x), Some(amount))
                if (0..field.bits.into()).contains(&amount)
                    && (operation == ShiftRight || !field.is_signed) =>
            {
                let (start, bits) = (field.start + amount as u8, field.bits - amount as u8);
                self.field(Field { start, bits, ..field }, x)
            }
            _ => {
                let is_word = match operation {
                    And | Or | Xor | Minimum | Maximum => self.is_word(lhs) && self.is_word(rhs),
                    ShiftRight => self.is_word(lhs) || self.known(rhs).is_some_and(|by| by & 32 != 0),
                    _ => operation.opposite().is_some(),
                };
                self.add(Node::Binary(operation, lhs, rhs), is_word)
            }
        }
    }

    pub fn field(&mut self, field: Field, value: Handle) -> Handle {
        let end = field.start + field.bits;
        match self[value] {
            _ if field.bits == 64 || field == Field::WORD && self.is_word(value) => value,
            Node::Constant(value) => self.constant(field.apply(value)),
            Node::Binary(Join, low, _) if end <= 32 => self.field(field, low),
            Node::Binary(Join, _, high) if field.start >= 32 => {
                self.field(Field { start: field.start - 32, ..field }, high)
            }
            Node::Field(inner, x) if end <= inner.bits => {
                self.field(Field { start: inner.start + field.start, ..field }, x)
            }
            Node::Binary(operation @ (Add | Subtract | Multiply | ShiftLeft), lhs, rhs)
                if field == Field::WORD =>
            {
                self.add(Node::Word(operation, lhs, rhs), true)
            }
            _ => self.add(Node::Field(field, value), field.bits < 32 || field.bits == 32 && field.is_signed),
        }
    }

    pub fn split(&mut self, value: Handle) -> [Handle; 2] {
        match self[value] {
            Node::Constant(_) | Node::Binary(Join, ..) => {
                [0, 32].map(|start| self.field(Field { start, ..Field::WORD }, value))
            }
            _ => [self.add(Node::Split(value), true), self.add(Node::Second, true)],
        }
    }

    pub fn select(&mut self, condition: Handle, then: Handle, otherwise: Handle) -> Handle {
        match (self.known(condition), self.inverted(condition)) {
            _ if self.always_holds(condition) => then,
            (Some(_), _) => otherwise,
            (_, Some(opposite)) => self.select(opposite, otherwise, then),
            _ => {
                let is_word = self.is_word(then) && self.is_word(otherwise);
                self.add(Node::Select(condition, then, otherwise), is_word)
            }
        }
    }
}
