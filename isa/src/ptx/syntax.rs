//! A module as it is written. Names are not resolved, and instructions are not yet given a meaning.

use std::ops::Range;

use super::{Error, Space, Type};

/// Some bytes of the text, and the line on which they start, from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    pub line: u32,
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        Error { span: self.range(), line: self.line, message: message.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Module<'a> {
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
    /// Each `.alias`, and the function that it stands for.
    pub aliases: Vec<(Name<'a>, Name<'a>)>,
    /// The number and the path of each `.file`.
    pub files: Vec<(u32, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    Visible,
    Weak,
    External,
}

#[derive(Debug)]
pub struct Variable<'a> {
    pub name: Name<'a>,
    pub linkage: Linkage,
    pub space: Space,
    pub ty: Type,
    /// 1, or the length that `.v2`, `.v4` or `.v8` gives.
    pub vector: u32,
    pub is_array: bool,
    /// Zero for an array whose length is left open.
    pub bytes: u32,
    pub align: u32,
    /// The 9 of `%r<9>`, which declares `%r0` to `%r8`.
    pub count: Option<u32>,
    /// The elements that are given, each with its index. The others are zero.
    pub initialiser: Vec<(u32, Initial<'a>)>,
}

#[derive(Debug, PartialEq)]
pub enum Initial<'a> {
    Constant(Constant),
    /// The mask picks out one byte of the address.
    Address {
        name: Name<'a>,
        is_generic: bool,
        offset: i64,
        mask: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Integer(i64),
    Single(f32),
    Double(f64),
}

#[derive(Debug)]
pub struct Function<'a> {
    pub name: Name<'a>,
    pub linkage: Linkage,
    pub is_kernel: bool,
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    /// From `.maxntid`, which limits the product.
    pub largest_block: Option<[u32; 3]>,
    /// From `.reqntid`.
    pub required_block: Option<[u32; 3]>,
    /// A prototype has none.
    pub body: Option<Vec<Statement<'a>>>,
}

#[derive(Debug)]
pub enum Statement<'a> {
    OpenScope,
    CloseScope,
    Variable(Box<Variable<'a>>),
    Label(Name<'a>),
    BranchTargets { name: Name<'a>, labels: Vec<Name<'a>> },
    Position(Position),
    Instruction(Instruction<'a>),
}

/// Where in the source the instructions after a `.loc` came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug)]
pub struct Instruction<'a> {
    pub span: Span,
    /// An [`Operand::Name`] or an [`Operand::Not`].
    pub guard: Option<Operand<'a>>,
    pub mnemonic: &'a str,
    /// Types among them, and without their dots.
    pub modifiers: Vec<&'a str>,
    /// An instruction from a later version may have operands of a new form, which spoil nothing else.
    pub operands: Result<Vec<Operand<'a>>, Error>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand<'a> {
    /// `_`
    Sink,
    Constant(Constant),
    Name(Name<'a>),
    /// `!p`
    Not(Name<'a>),
    /// `%tid.x`
    Component(Name<'a>, &'a str),
    /// `table+8`, in bytes.
    Offset(Name<'a>, i64),
    /// `table[2]`, in elements.
    Element(Name<'a>, i64),
    /// `[base+8]`
    Address(Option<Name<'a>>, i64),
    /// `{a, b}`
    Vector(Vec<Operand<'a>>),
    /// `(a, b)`, in a call.
    List(Vec<Operand<'a>>),
    /// `a|b`
    Pair(Box<[Operand<'a>; 2]>),
}
