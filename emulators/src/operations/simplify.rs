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

#[cfg(test)]
mod tests {
    use super::*;

    const WORDS: [i32; 6] = [0, 1, -1, i32::MIN, i32::MAX, 0x9abc_def5_u32 as i32];
    const CONSTANTS: [i64; 9] = [0, 1, -1, 3, 7, 31, 32, 63, i64::MIN];
    const BINARIES: [Binary; 13] = [
        Add,
        Subtract,
        Multiply,
        And,
        Or,
        Xor,
        ShiftLeft,
        ShiftRight,
        ShiftRightUnsigned,
        Minimum,
        Maximum,
        Join,
        Equal,
    ];

    #[derive(Clone, Copy, Debug)]
    enum Operation {
        With(Binary, i64),
        Take(Field),
    }

    fn operations() -> Vec<Operation> {
        let binaries = BINARIES.into_iter().flat_map(|it| CONSTANTS.map(|by| Operation::With(it, by)));
        let fields = [(0, 8), (4, 8), (0, 32), (1, 32), (16, 16), (32, 32), (40, 8), (0, 64)]
            .into_iter()
            .flat_map(|(start, bits)| [false, true].map(|is_signed| Field { start, bits, is_signed }));
        binaries.chain(fields.map(Operation::Take)).collect()
    }

    fn evaluate(graph: &Graph, value: Handle, register: i64) -> i64 {
        let of = |operand| evaluate(graph, operand, register);
        match graph[value] {
            Node::Constant(value) => value,
            Node::Register(_) => register,
            Node::Binary(operation, lhs, rhs) => operation.apply(of(lhs), of(rhs)),
            Node::Word(operation, lhs, rhs) => Field::WORD.apply(operation.apply(of(lhs), of(rhs))),
            Node::Field(field, value) => field.apply(of(value)),
            node => panic!("no rule here makes {node:?}"),
        }
    }

    #[test]
    fn two_operations_in_a_row_keep_their_value() {
        let (operations, mut graph) = (operations(), Graph::default());
        for pair in operations.iter().flat_map(|&first| operations.iter().map(move |&second| [first, second]))
        {
            graph.clear();
            let register = graph.add(Node::Register(0), true);
            let simplified = pair.iter().fold(register, |value, operation| match *operation {
                Operation::With(binary, by) => {
                    let by = graph.constant(by);
                    graph.binary(binary, value, by)
                }
                Operation::Take(field) => graph.field(field, value),
            });
            for word in WORDS.map(i64::from) {
                let expected = pair.iter().fold(word, |value, operation| match *operation {
                    Operation::With(binary, by) => binary.apply(value, by),
                    Operation::Take(field) => field.apply(value),
                });
                assert_eq!(evaluate(&graph, simplified, word), expected, "{pair:?} of {word}");
                assert!(!graph.is_word(simplified) || i32::try_from(expected).is_ok(), "{pair:?} of {word}");
            }
        }
    }
}
