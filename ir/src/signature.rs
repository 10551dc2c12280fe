//! What a function takes and gives, in the detail that a calling convention needs.

use crate::{Align, Type};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<Param>,
    pub results: Vec<Param>,
    /// For a variadic function, how many of `params` are named. A definition lists only those; the
    /// signature at a call goes on to list the arguments that this call adds.
    pub variadic_after: Option<u32>,
    pub convention: Convention,
}

impl Signature {
    pub fn new(params: impl IntoIterator<Item = Type>, results: impl IntoIterator<Item = Type>) -> Signature {
        Signature {
            params: params.into_iter().map(Param::new).collect(),
            results: results.into_iter().map(Param::new).collect(),
            ..Signature::default()
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Convention {
    /// The target's C convention. A tail call may not need more stack arguments than its caller got.
    #[default]
    C,
    /// As `C`, but the callee pops its stack arguments, so any tail call between two such functions works.
    Tail,
    /// A GPU's entry point, which is launched and never called. It has no results.
    Kernel,
}

/// A parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub ty: Type,
    pub passing: Passing,
}

impl Param {
    pub const fn new(ty: Type) -> Param {
        Param { ty, passing: Passing::Plain }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    Plain,
    /// A narrow integer that the sender extends, as C does for signed types.
    SignExtended,
    ZeroExtended,
    /// A pointer to a struct that is passed by value: the callee gets the address of a copy.
    ByValue {
        size: u32,
        align: Align,
    },
    /// A pointer to where the callee writes a struct result.
    StructReturn,
    /// A pointer to a nested function's context, which travels apart from the other arguments.
    StaticChain,
    /// The next element of an array that the parameter before it is in. AArch64 passes such an array wholly in
    /// registers or wholly on the stack, and the other targets pass each element alone.
    Joined,
}
