//! Turns the nodes of a packet's graph into IR, each when it is first needed.
//!
//! A node stands for 64 bits, but most users want only its low word or its lowest bit. Those are worked out in their
//! own types where that is possible.

use sedge_emulators::operations::graph::{Graph, Node};
use sedge_emulators::operations::{Binary, Field, Handle, Routine, Unary};
use sedge_ir::{BinaryOp, IntCond, Type, UnaryOp, Value};

use crate::translate::cpu::path::Path;

pub struct Values<'a> {
    pub path: Path<'a>,
    graph: &'a Graph,
    /// By handle.
    made: Vec<Forms>,
}

#[derive(Clone, Copy, Default)]
struct Forms {
    truth: Option<Value>,
    word: Option<Value>,
    whole: Option<Value>,
}

impl<'a> Values<'a> {
    pub fn new(path: Path<'a>, graph: &'a Graph) -> Values<'a> {
        Values { path, graph, made: vec![Forms::default(); graph.nodes.len()] }
    }

    pub fn set_word(&mut self, node: Handle, word: Value) {
        self.forms(node).word = Some(word);
    }

    /// The truth of a condition, unless it always holds.
    pub fn guard(&mut self, node: Handle) -> Option<Value> {
        (!self.graph.always_holds(node)).then(|| self.truth(node))
    }

    /// Bit 0, as an `i1`.
    pub fn truth(&mut self, node: Handle) -> Value {
        if let Some(truth) = self.forms(node).truth {
            return truth;
        }
        let truth = match self.graph[node] {
            Node::Constant(value) => self.path.draft.int(Type::I1, value.into()),
            Node::Binary(operation, lhs, rhs) if let Some(cond) = comparison(operation) => {
                let are_words = self.graph.is_word(lhs) && self.graph.is_word(rhs);
                let [lhs, rhs] = [lhs, rhs].map(|it| if are_words { self.word(it) } else { self.whole(it) });
                self.path.draft.int_compare(cond, lhs, rhs)
            }
            Node::Binary(operation @ (Binary::And | Binary::Or | Binary::Xor), lhs, rhs) => {
                let (lhs, rhs) = (self.truth(lhs), self.truth(rhs));
                self.path.draft.binary(arithmetic(operation), lhs, rhs)
            }
            _ => {
                let word = self.word(node);
                self.path.draft.resize(word, Type::I1, false)
            }
        };
        *self.forms(node).truth.insert(truth)
    }

    /// The low 32 bits.
    pub fn word(&mut self, node: Handle) -> Value {
        self.word_alone(node).unwrap_or_else(|| {
            let whole = self.whole(node);
            let word = self.path.draft.resize(whole, Type::I32, false);
            *self.forms(node).word.insert(word)
        })
    }

    /// The same, if it can be had without the high bits.
    fn word_alone(&mut self, node: Handle) -> Option<Value> {
        if let Some(word) = self.forms(node).word {
            return Some(word);
        }
        let word = match self.graph[node] {
            Node::Constant(value) => self.path.draft.int(Type::I32, value.into()),
            Node::Register(register) => self.path.read(register),
            Node::Binary(operation, ..) if comparison(operation).is_some() => {
                let truth = self.truth(node);
                self.path.draft.resize(truth, Type::I32, true)
            }
            Node::Binary(Binary::Join, low, _) | Node::Split(low) => self.word(low),
            Node::Binary(operation, lhs, rhs) | Node::Word(operation, lhs, rhs) => {
                self.is_within_words(operation, lhs, rhs).then(|| {
                    let (lhs, rhs) = (self.word(lhs), self.word(rhs));
                    self.path.draft.binary(arithmetic(operation), lhs, rhs)
                })?
            }
            Node::Field(field, value) if u32::from(field.start + field.bits) <= u32::BITS => {
                let word = self.word(value);
                self.extract(field, word)
            }
            Node::Select(condition, then, otherwise) => {
                let (condition, then, otherwise) =
                    (self.truth(condition), self.word(then), self.word(otherwise));
                self.path.draft.select(condition, then, otherwise)
            }
            Node::Second => self.second(Handle(node.0 - 1)),
            Node::Field(..) | Node::Unary(..) | Node::Call(..) => return None,
            Node::Loaded => unreachable!("a load comes before the uses of its words"),
        };
        Some(*self.forms(node).word.insert(word))
    }

    /// Whether the low word of a result is that of the same operation on the low words.
    fn is_within_words(&self, operation: Binary, lhs: Handle, rhs: Handle) -> bool {
        use Binary::*;
        let is_short_shift =
            self.graph.known(rhs).is_some_and(|count| (0..i32::BITS.into()).contains(&count));
        match operation {
            Add | Subtract | Multiply | And | Or | Xor => true,
            ShiftLeft => is_short_shift,
            ShiftRight => is_short_shift && self.graph.is_word(lhs),
            Minimum | Maximum => self.graph.is_word(lhs) && self.graph.is_word(rhs),
            _ => false,
        }
    }

    fn second(&mut self, first: Handle) -> Value {
        if let Node::Split(value) = self.graph[first] {
            let (whole, draft) = (self.whole(value), &mut *self.path.draft);
            let high = draft.binary_with(BinaryOp::LShr, whole, u32::BITS);
            return draft.resize(high, Type::I32, false);
        }
        self.whole(first);
        self.forms(Handle(first.0 + 1)).word.expect("a call makes both its results")
    }

    /// All 64 bits.
    fn whole(&mut self, node: Handle) -> Value {
        if let Some(whole) = self.forms(node).whole {
            return whole;
        }
        let is_word = self.graph.is_word(node);
        let whole = match self.graph[node] {
            Node::Constant(value) => self.path.draft.int(Type::I64, value.into()),
            _ if is_word && let Some(word) = self.word_alone(node) => {
                self.path.draft.resize(word, Type::I64, true)
            }
            Node::Loaded => self.unsigned_word(node),
            Node::Field(Field { start: 0, bits: 32, is_signed: false }, value) => self.unsigned_word(value),
            Node::Field(field, value) => {
                let whole = self.whole(value);
                self.extract(field, whole)
            }
            Node::Unary(operation, value) => {
                let whole = self.whole(value);
                self.path.draft.unary(unary(operation), whole)
            }
            Node::Binary(Binary::Join, low, high) => {
                let (low, high, draft) =
                    (self.unsigned_word(low), self.unsigned_word(high), &mut *self.path.draft);
                let high = draft.binary_with(BinaryOp::Shl, high, u32::BITS);
                draft.binary(BinaryOp::Or, low, high)
            }
            Node::Binary(operation, lhs, rhs) => self.binary(operation, lhs, rhs),
            Node::Word(operation, lhs, rhs) => {
                let unwrapped = self.binary(operation, lhs, rhs);
                self.extract(Field::WORD, unwrapped)
            }
            Node::Select(condition, then, otherwise) => {
                let (condition, then, otherwise) =
                    (self.truth(condition), self.whole(then), self.whole(otherwise));
                self.path.draft.select(condition, then, otherwise)
            }
            Node::Call(routine, arguments) => self.call(routine, arguments, Handle(node.0 + 1)),
            Node::Register(_) | Node::Split(_) | Node::Second => unreachable!("these are words"),
        };
        *self.forms(node).whole.insert(whole)
    }

    fn binary(&mut self, operation: Binary, lhs: Handle, rhs: Handle) -> Value {
        let (lhs, rhs) = (self.whole(lhs), self.whole(rhs));
        self.path.draft.binary(arithmetic(operation), lhs, rhs)
    }

    fn unsigned_word(&mut self, node: Handle) -> Value {
        let word = self.word(node);
        self.path.draft.resize(word, Type::I64, false)
    }

    /// The field lies within the value.
    fn extract(&mut self, field: Field, value: Value) -> Value {
        let draft = &mut *self.path.draft;
        let (ty, bits) = (draft.ty(value), Type::int(field.bits.into()));
        let lowered =
            if field.start == 0 { value } else { draft.binary_with(BinaryOp::LShr, value, field.start) };
        let cut = draft.resize(lowered, bits, false);
        draft.resize(cut, ty, field.is_signed)
    }

    fn call(&mut self, routine: Routine, arguments: [Handle; 4], second: Handle) -> Value {
        let ([a, b, c, d], draft) = (arguments.map(|it| self.whole(it)), &mut *self.path.draft);
        let (callee, routine) = (draft.address(call_routine as *const ()), draft.keep(routine));
        let results = draft.call_address(callee, &[a, b, c, d, routine], &[Type::I64; 2]);
        let flags = draft.resize(results[1], Type::I32, false);
        self.set_word(second, flags);
        results[0]
    }

    fn forms(&mut self, node: Handle) -> &mut Forms {
        &mut self.made[node.0 as usize]
    }
}

#[repr(C)]
struct Results(i64, i64);

extern "C" fn call_routine(a: i64, b: i64, c: i64, d: i64, routine: &Routine) -> Results {
    let (first, second) = routine(a, b, c, d);
    Results(first, second)
}

fn unary(operation: Unary) -> UnaryOp {
    match operation {
        Unary::LeadingZeros => UnaryOp::LeadingZeros,
        Unary::TrailingZeros => UnaryOp::TrailingZeros,
        Unary::CountOnes => UnaryOp::CountOnes,
        Unary::ReverseBits => UnaryOp::ReverseBits,
        Unary::SwapBytes => UnaryOp::SwapBytes,
    }
}

fn arithmetic(operation: Binary) -> BinaryOp {
    match operation {
        Binary::Add => BinaryOp::Add,
        Binary::Subtract => BinaryOp::Sub,
        Binary::Multiply => BinaryOp::Mul,
        Binary::And => BinaryOp::And,
        Binary::Or => BinaryOp::Or,
        Binary::Xor => BinaryOp::Xor,
        Binary::ShiftLeft => BinaryOp::Shl,
        Binary::ShiftRight => BinaryOp::AShr,
        Binary::ShiftRightUnsigned => BinaryOp::LShr,
        Binary::Minimum => BinaryOp::SMin,
        Binary::Maximum => BinaryOp::SMax,
        _ => unreachable!("{operation:?} is a comparison or a join"),
    }
}

fn comparison(operation: Binary) -> Option<IntCond> {
    Some(match operation {
        Binary::Equal => IntCond::Eq,
        Binary::NotEqual => IntCond::Ne,
        Binary::Greater => IntCond::SGt,
        Binary::NotGreater => IntCond::SLe,
        Binary::Above => IntCond::UGt,
        Binary::NotAbove => IntCond::ULe,
        _ => return None,
    })
}
