//! Twig's functions, as code for a stack machine. A frame holds the closure, the arguments, and then the rest.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use sedge::{Func, Global};

use crate::heap::Value;

pub struct Prototype {
    pub func: Func,
    pub code: Vec<Instruction>,
}

pub struct Instruction {
    pub op: Op,
    pub line: u32,
    /// How many values the frame holds before it.
    pub depth: usize,
    /// Whether it has met anything but small integers.
    pub is_generic: AtomicBool,
}

pub enum Op {
    Push(Value),
    Float(f64),
    Text(String),
    /// Takes so many captured values.
    Closure(Arc<Prototype>, usize),
    Get(Place),
    /// Leaves the value where it is.
    Set(Place),
    Binary(Operator),
    Print,
    /// Takes the callee, and so many arguments.
    Call(usize),
    /// Drops so many values from beneath the top one.
    Slide(usize),
    Jump(usize),
    JumpUnless(usize),
    Return,
}

#[derive(Clone)]
pub enum Place {
    Local(usize),
    Captured(usize),
    Global(Global<u64>),
}

#[derive(Clone, Copy, Debug)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Less,
    Equal,
}

impl Op {
    /// How many values it takes from the stack, and how many it leaves.
    pub fn effect(&self) -> (usize, usize) {
        match *self {
            Op::Push(_) | Op::Float(_) | Op::Text(_) | Op::Get(_) => (0, 1),
            Op::Closure(_, count) => (count, 1),
            Op::Set(_) | Op::Print => (1, 1),
            Op::Binary(_) => (2, 1),
            Op::Call(count) | Op::Slide(count) => (count + 1, 1),
            Op::Jump(_) => (0, 0),
            Op::JumpUnless(_) | Op::Return => (1, 0),
        }
    }
}
