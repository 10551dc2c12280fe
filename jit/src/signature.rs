//! Signatures that are known only at run time.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use sedge_ir::{self as ir, Convention, Passing};

use crate::abi::{Abi, Plan};
use crate::{CType, Target, Type};

/// What a function takes and gives. It displays as `(i32, ptr) -> i64`, and with `{:#}` as IR text states it in full.
#[derive(Clone, Debug)]
pub struct Signature(
    /// What the IR sees. If anything is stated beyond that, it is right only once it has been [lowered](Self::lowered).
    pub(crate) ir::Signature,
    Option<Arc<Stated>>,
);

/// A signature that the IR cannot hold as it is, since it has structs or the extra arguments of a variadic call.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stated {
    pub params: Vec<Param>,
    pub results: Vec<Param>,
    pub variadic_after: Option<usize>,
    /// Whether structs travel as plain words, whatever the ABI.
    pub is_in_words: bool,
    /// Whether it only has the form of the function's own, which nothing says the same structs are behind.
    pub is_assumed: bool,
}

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
        let (mut signature, mut stated) = (ir::Signature::default(), None);
        let (params, results): (List, List) = (params.into_iter().collect(), results.into_iter().collect());
        signature.params.extend(params.iter().map(|param| param.0));
        signature.results.extend(results.iter().map(|result| result.0));
        if params.iter().chain(&results).any(|param| param.1.is_some()) {
            let (params, results) = (params.into_vec(), results.into_vec());
            stated = Some(Arc::new(Stated { params, results, ..Stated::default() }));
        }
        Signature(signature, stated)
    }

    /// Lets calls pass more arguments, as C's `...` does.
    #[must_use]
    pub fn variadic(mut self) -> Signature {
        self.0.variadic_after = Some(self.0.params.len() as u32);
        if let Some(stated) = self.1.as_mut().map(Arc::make_mut) {
            stated.variadic_after = Some(stated.params.len());
        }
        self
    }

    /// The signature of one call of a variadic function, for [`call_indirect`](crate::Builder::call_indirect).
    /// It says what the extra arguments are, where their types alone would not.
    ///
    /// They get C's default promotions: an `f32` becomes an `f64`, and a narrow integer an `i32`, with its sign
    /// if it is [`sign_extended`](Param::sign_extended).
    #[must_use]
    pub fn with_extra(&self, extra: impl IntoIterator<Item = Param>) -> Signature {
        let mut stated = self.stated();
        stated.variadic_after.get_or_insert(stated.params.len());
        stated.params.extend(extra);
        self.restated(stated)
    }

    /// Leaves the C convention for one in which any [tail call](crate::Builder::tail_call) works,
    /// whatever its arguments.
    #[must_use]
    pub fn tail_convention(mut self) -> Signature {
        self.0.convention = Convention::Tail;
        self
    }

    /// The types of the parameters. That of a struct is `ptr`, as it is in a builder.
    pub fn params(&self) -> impl ExactSizeIterator<Item = Type> {
        self.stated_params().map(|param| Type(param.0.ty))
    }

    /// The types of the results, in the same way.
    pub fn results(&self) -> impl ExactSizeIterator<Item = Type> {
        self.stated_results().map(|result| Type(result.0.ty))
    }

    pub(crate) fn plain(signature: ir::Signature) -> Signature {
        Signature(signature, None)
    }

    pub(crate) fn stated_params(&self) -> impl ExactSizeIterator<Item = Param> {
        list(&self.0.params, self.1.as_ref().map(|stated| &stated.params[..]))
    }

    pub(crate) fn stated_results(&self) -> impl ExactSizeIterator<Item = Param> {
        list(&self.0.results, self.1.as_ref().map(|stated| &stated.results[..]))
    }

    pub(crate) fn is_plain(&self) -> bool {
        self.1.is_none()
    }

    /// `None` if it is plain.
    pub(crate) fn plan(&self, target: Target) -> Option<Plan> {
        self.1.as_ref().map(|stated| Plan::new(Abi::of(target), stated, self.0.convention))
    }

    pub(crate) fn lowered(self, target: Target) -> Signature {
        match self.plan(target) {
            Some(plan) => Signature(plan.signature, self.1),
            None => self,
        }
    }

    /// The same named values, with each struct in plain words.
    pub(crate) fn in_words(&self) -> Signature {
        let mut stated = Stated { is_in_words: true, ..self.stated() };
        stated.params.truncate(stated.variadic_after.take().unwrap_or(usize::MAX));
        Signature(ir::Signature::default(), Some(Arc::new(stated)))
    }

    pub(crate) fn assumed(&self) -> Signature {
        self.restated(Stated { is_assumed: true, ..self.stated() })
    }

    /// Whether a caller must vouch for some pointer.
    pub(crate) fn takes_pointers(&self) -> bool {
        self.stated_params().any(|param| param.has_pointers()) || self.assumes_pointers()
    }

    /// Whether the function takes a pointer that is only assumed to be to a struct. It must be lowered.
    pub(crate) fn assumes_pointers(&self) -> bool {
        self.1.as_ref().is_some_and(|stated| stated.is_assumed)
            && self.0.params.iter().any(|it| it.ty.is_pointer())
    }

    pub(crate) fn has_types_of(&self, other: &Signature) -> bool {
        let has_same_structs = self.1 == other.1;
        has_same_structs && self.params().eq(other.params()) && self.results().eq(other.results())
    }

    fn stated(&self) -> Stated {
        self.1.as_deref().cloned().unwrap_or_else(|| Stated {
            params: list(&self.0.params, None).collect(),
            results: list(&self.0.results, None).collect(),
            variadic_after: self.0.variadic_after.map(|named| named as usize),
            ..Stated::default()
        })
    }

    fn restated(&self, stated: Stated) -> Signature {
        let variadic_after = stated.variadic_after.map(|named| named as u32);
        Signature(ir::Signature { variadic_after, ..self.0.clone() }, Some(Arc::new(stated)))
    }

    /// What tells it from others, whether or not it has been lowered.
    fn identity(&self) -> (Convention, Result<&Stated, &ir::Signature>) {
        (self.0.convention, self.1.as_deref().ok_or(&self.0))
    }
}

type List = smallvec::SmallVec<[Param; 4]>;

fn list(plain: &[ir::Param], stated: Option<&[Param]>) -> impl ExactSizeIterator<Item = Param> {
    let at = move |index| {
        stated.map_or_else(|| Param(plain[index], None), |it: &[Param]| Param::clone(&it[index]))
    };
    (0..stated.map_or(plain.len(), <[Param]>::len)).map(at)
}

impl PartialEq for Signature {
    fn eq(&self, other: &Signature) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Signature {}

impl Hash for Signature {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if f.alternate() {
            return write!(f, "{}", ir::text::print_signature(&self.0));
        }
        let show = |param: &Param| param.1.as_ref().map_or_else(|| param.0.ty.to_string(), CType::to_string);
        let stated = self.stated();
        let mut params: Vec<_> = stated.params.iter().map(show).collect();
        stated.variadic_after.into_iter().for_each(|named| params.insert(named, "...".to_owned()));
        write!(f, "({})", params.join(", "))?;
        match &stated.results.iter().map(show).collect::<Vec<_>>()[..] {
            [] => Ok(()),
            [result] => write!(f, " -> {result}"),
            results => write!(f, " -> ({})", results.join(", ")),
        }
    }
}

/// A parameter or a result, with the way that it is passed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Param(pub(crate) ir::Param, pub(crate) Option<CType>);

impl Param {
    /// A value that is passed as it is.
    pub const fn new(ty: Type) -> Param {
        Param(ir::Param::new(ty.0), None)
    }

    /// A narrow integer that is signed in C.
    pub const fn sign_extended(ty: Type) -> Param {
        Param(ir::Param { ty: ty.0, passing: Passing::SignExtended }, None)
    }

    /// A narrow integer that is unsigned in C.
    pub const fn zero_extended(ty: Type) -> Param {
        Param(ir::Param { ty: ty.0, passing: Passing::ZeroExtended }, None)
    }

    /// A value of a C type, which is passed or returned as the target's ABI says.
    ///
    /// In a builder a struct is its address. A parameter is that of the function's own copy, and an argument or
    /// a returned value is copied from one. A call's result is that of stack memory, which lasts until the same
    /// call is made again or the function returns. To Rust it is a [`Val::Struct`](crate::Val::Struct).
    pub fn by_value(ty: &CType) -> Param {
        match ty.as_scalar() {
            Some(scalar) => Param::new(Type(scalar)),
            None => Param(ir::Param::new(ir::Type::PTR), Some(ty.clone())),
        }
    }

    /// A pointer that a [trampoline](crate::Builder::init_trampoline) supplies to a nested function.
    pub const fn static_chain() -> Param {
        Param(ir::Param { ty: ir::Type::PTR, passing: Passing::StaticChain }, None)
    }

    pub(crate) fn has_pointers(&self) -> bool {
        self.1.as_ref().map_or(self.0.ty.is_pointer(), CType::has_pointers)
    }
}
