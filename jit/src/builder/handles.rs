//! What a builder gives out and takes in.

use std::fmt;

use sedge_ir as ir;
use smallvec::{SmallVec, smallvec};

use crate::typed::for_each_arity;

pub(super) type List<T> = SmallVec<[T; 4]>;

/// The result of an instruction, a parameter or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub(super) builder: u64,
    pub(super) value: ir::Value,
}

/// A run of instructions that ends in a jump, a return or a trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    pub(super) builder: u64,
    pub(super) block: ir::Block,
}

impl Block {
    /// The edge that passes these arguments to the block's [parameters](crate::Builder::block_param).
    pub fn with(self, args: impl Operands) -> Edge {
        Edge { block: self, args: args.into_list() }
    }
}

/// A way to a block. A bare [`Block`] stands for one with no arguments.
#[derive(Clone, Debug)]
pub struct Edge {
    pub(super) block: Block,
    pub(super) args: List<Operand>,
}

impl From<Block> for Edge {
    fn from(block: Block) -> Edge {
        block.with(())
    }
}

/// A [`Value`], or a literal: an integer, a float or a `bool`.
#[derive(Clone, Copy, Debug)]
pub struct Operand(pub(super) OperandKind);

#[derive(Clone, Copy, Debug)]
pub(super) enum OperandKind {
    Value(Value),
    Bool(bool),
    Int(i128),
    Float(f64),
}

impl Operand {
    pub(super) fn as_value(self) -> Option<Value> {
        if let OperandKind::Value(value) = self.0 { Some(value) } else { None }
    }
}

impl fmt::Display for OperandKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            OperandKind::Value(value) => value.value.fmt(f),
            OperandKind::Bool(value) => value.fmt(f),
            OperandKind::Int(value) => value.fmt(f),
            OperandKind::Float(value) => write!(f, "{value:?}"),
        }
    }
}

macro_rules! operands_from {
    ($($kind:ident: $($type:ty),*;)*) => {$($(
        impl From<$type> for Operand {
            fn from(value: $type) -> Operand {
                Operand(OperandKind::$kind(value.into()))
            }
        }
    )*)*};
}

operands_from! {
    Value: Value;
    Bool: bool;
    Int: i8, u8, i16, u16, i32, u32, i64, u64, i128;
    Float: f32, f64;
}

pub(super) mod sealed {
    pub(crate) trait Operands {
        fn into_list(self) -> super::List<super::Operand>;
    }
}

/// A list of operands: an array, a slice or a `Vec` of [`Value`]s, a tuple of values and literals, or one alone.
pub trait Operands: sealed::Operands {}

impl<T: sealed::Operands> Operands for T {}

impl<T: Into<Operand>> sealed::Operands for T {
    fn into_list(self) -> List<Operand> {
        smallvec![self.into()]
    }
}

impl sealed::Operands for &[Value] {
    fn into_list(self) -> List<Operand> {
        self.iter().copied().map(Operand::from).collect()
    }
}

impl<const N: usize> sealed::Operands for [Value; N] {
    fn into_list(self) -> List<Operand> {
        self.as_slice().into_list()
    }
}

impl sealed::Operands for Vec<Value> {
    fn into_list(self) -> List<Operand> {
        self.as_slice().into_list()
    }
}

macro_rules! tuple_operands {
    ($($type:ident $_name:ident $index:tt)*) => {
        impl<$($type: Into<Operand>),*> sealed::Operands for ($($type,)*) {
            fn into_list(self) -> List<Operand> {
                smallvec![$(self.$index.into()),*]
            }
        }
    };
}

for_each_arity!(tuple_operands);
