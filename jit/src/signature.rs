//! Signatures that are known only at run time.

use std::fmt;

use sedge_ir::{self as ir, Align, Convention, Passing};

use crate::Type;

/// What a function takes and gives. It displays as `(i32, ptr) -> i64`, and with `{:#}` as IR text states it in full.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature(pub(crate) ir::Signature);

impl Signature {
    /// A signature with the target's C convention.
    pub fn new(params: impl IntoIterator<Item = Type>, results: impl IntoIterator<Item = Type>) -> Signature {
        Signature::from_params(params.into_iter().map(Param::new), results.into_iter().map(Param::new))
    }

    /// The same, with the details that matching a C declaration can take.
    pub fn from_params(
        params: impl IntoIterator<Item = Param>,
        results: impl IntoIterator<Item = Param>,
    ) -> Signature {
        Signature(ir::Signature {
            params: params.into_iter().map(|param| param.0).collect(),
            results: results.into_iter().map(|result| result.0).collect(),
            ..ir::Signature::default()
        })
    }

    /// Lets calls pass more arguments, as C's `...` does.
    #[must_use]
    pub fn variadic(mut self) -> Signature {
        self.0.variadic_after = Some(self.0.params.len() as u32);
        self
    }

    /// Leaves the C convention for one in which any [tail call](crate::Builder::tail_call) works,
    /// whatever its arguments.
    #[must_use]
    pub fn tail_convention(mut self) -> Signature {
        self.0.convention = Convention::Tail;
        self
    }

    /// Makes it a GPU's kernel, which is launched and never called. A kernel has no results.
    #[must_use]
    pub fn kernel(mut self) -> Signature {
        self.0.convention = Convention::Kernel;
        self
    }

    /// The types of the parameters.
    pub fn params(&self) -> impl ExactSizeIterator<Item = Type> {
        self.0.params.iter().map(|param| Type(param.ty))
    }

    /// The types of the results.
    pub fn results(&self) -> impl ExactSizeIterator<Item = Type> {
        self.0.results.iter().map(|result| Type(result.ty))
    }

    pub(crate) fn has_types_of(&self, other: &Signature) -> bool {
        self.params().eq(other.params()) && self.results().eq(other.results())
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            return write!(f, "{}", ir::text::print_signature(&self.0));
        }
        let list = |params: &[ir::Param]| params.iter().map(|param| param.ty.to_string()).collect::<Vec<_>>();
        let mut params = list(&self.0.params);
        params.extend(self.0.variadic_after.map(|_| "...".to_owned()));
        write!(f, "({})", params.join(", "))?;
        match &list(&self.0.results)[..] {
            [] => Ok(()),
            [result] => write!(f, " -> {result}"),
            results => write!(f, " -> ({})", results.join(", ")),
        }
    }
}

/// A parameter or a result, with the way that it is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param(pub(crate) ir::Param);

impl Param {
    /// A value that is passed as it is.
    pub const fn new(ty: Type) -> Param {
        Param(ir::Param::new(ty.0))
    }

    /// A narrow integer that is signed in C.
    pub const fn sign_extended(ty: Type) -> Param {
        Param(ir::Param { ty: ty.0, passing: Passing::SignExtended })
    }

    /// A narrow integer that is unsigned in C.
    pub const fn zero_extended(ty: Type) -> Param {
        Param(ir::Param { ty: ty.0, passing: Passing::ZeroExtended })
    }

    /// A pointer to a struct that is passed by value in memory: the callee gets the address of a copy.
    /// `None` unless `align` is a power of two up to 65,536.
    pub const fn by_value(size: u32, align: u32) -> Option<Param> {
        let Some(align) = Align::new(align as u64) else { return None };
        Some(Param(ir::Param { ty: ir::Type::PTR, passing: Passing::ByValue { size, align } }))
    }

    /// A pointer to where the callee writes a struct result.
    pub const fn struct_return() -> Param {
        Param(ir::Param { ty: ir::Type::PTR, passing: Passing::StructReturn })
    }

    /// A pointer that a [trampoline](crate::Builder::init_trampoline) supplies to a nested function.
    pub const fn static_chain() -> Param {
        Param(ir::Param { ty: ir::Type::PTR, passing: Passing::StaticChain })
    }
}
