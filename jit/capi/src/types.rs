//! Types, C's types, and signatures.

use sedge::types::{F32, F64, PTR};
use sedge::{CType, Param, Signature, Type};

use crate::boundary::{Array, Count, NewHandle, attempt, create, frees, given};
use crate::error::{Outcome, Result, misuse};

/// A `sedge_type`. An integer's is its width.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct TypeCode(u32);

const NAMED: [(u32, Type); 3] = [(0x1020, F32), (0x1040, F64), (0x2000, PTR)];
const SIGNED: u32 = 0x4000;
const UNSIGNED: u32 = 0x8000;
const LANES_SHIFT: u32 = 16;

const PARAM: u32 = 1;
const RESULT: u32 = 2;

impl TypeCode {
    /// `None` for a vector, or a pointer that C has no name for.
    pub fn of(ty: Type) -> Option<TypeCode> {
        ty.int_bits().or_else(|| NAMED.iter().find(|it| it.1 == ty).map(|it| it.0)).map(TypeCode)
    }

    pub fn get(self) -> Result<Type> {
        let (scalar, lanes) = (self.0 % (1 << LANES_SHIFT), self.0 >> LANES_SHIFT);
        let scalar = Type::int(scalar).or_else(|| NAMED.iter().find(|it| it.0 == scalar).map(|it| it.1));
        let ty = if lanes == 0 { scalar } else { scalar.and_then(|scalar| scalar.vector(lanes)) };
        ty.ok_or_else(|| misuse(format!("{:#x} is not a type", self.0)))
    }

    fn param(self) -> Result<Param> {
        match self.0 & (SIGNED | UNSIGNED) {
            SIGNED => TypeCode(self.0 ^ SIGNED).get().map(Param::sign_extended),
            UNSIGNED => TypeCode(self.0 ^ UNSIGNED).get().map(Param::zero_extended),
            _ => self.get().map(Param::new),
        }
    }
}

/// A signature that can still grow.
#[derive(Default)]
pub struct Prototype {
    params: Vec<Param>,
    results: Vec<Param>,
    variadic_after: Option<usize>,
    is_tail: bool,
}

impl Prototype {
    pub fn signature(&self) -> Signature {
        let (named, extra) = self.params.split_at(self.variadic_after.unwrap_or(self.params.len()));
        let mut signature = Signature::from_params(named.iter().cloned(), self.results.iter().cloned());
        if self.variadic_after.is_some() {
            signature =
                if extra.is_empty() { signature.variadic() } else { signature.with_extra(extra.to_vec()) };
        }
        if self.is_tail { signature.tail_convention() } else { signature }
    }

    /// For a function's own, which says nothing of any one call.
    pub fn declaration(&self) -> Result<Signature> {
        match self.variadic_after {
            Some(named) if named < self.params.len() => Err(misuse("only a call can have extra arguments")),
            _ => Ok(self.signature()),
        }
    }

    fn add(&mut self, side: u32, param: Param) -> Result {
        match side {
            PARAM => self.params.push(param),
            RESULT => self.results.push(param),
            _ => return Err(misuse(format!("{side} is not a side of a signature"))),
        }
        Ok(())
    }
}

frees!(sedge_ctype_free: CType, sedge_signature_free: Prototype);

#[unsafe(no_mangle)]
extern "C" fn sedge_ctype_scalar(ty: TypeCode, out: NewHandle<'_, CType>) -> Outcome {
    create(out, || ty.get().map(CType::from))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_ctype_struct(
    fields: Array<Option<&CType>>,
    count: Count,
    out: NewHandle<'_, CType>,
) -> Outcome {
    create(out, || Ok(CType::structure(fields.handles(count, "fields")?)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_ctype_union(
    fields: Array<Option<&CType>>,
    count: Count,
    out: NewHandle<'_, CType>,
) -> Outcome {
    create(out, || Ok(CType::union(fields.handles(count, "fields")?)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_ctype_array(element: Option<&CType>, length: u32, out: NewHandle<'_, CType>) -> Outcome {
    create(out, || Ok(CType::array(given(element, "element")?, length)?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_signature_new(
    params: Array<TypeCode>,
    param_count: Count,
    results: Array<TypeCode>,
    result_count: Count,
    out: NewHandle<'_, Prototype>,
) -> Outcome {
    create(out, || {
        let list = |codes: &[TypeCode]| codes.iter().map(|code| code.param()).collect::<Result<_>>();
        let params = list(params.get(param_count, "params")?)?;
        Ok(Prototype {
            params,
            results: list(results.get(result_count, "results")?)?,
            ..Prototype::default()
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sedge_signature_add(signature: Option<&mut Prototype>, side: u32, ty: TypeCode) -> Outcome {
    attempt(|| given(signature, "signature")?.add(side, ty.param()?))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_signature_add_ctype(
    signature: Option<&mut Prototype>,
    side: u32,
    ctype: Option<&CType>,
) -> Outcome {
    attempt(|| given(signature, "signature")?.add(side, Param::by_value(given(ctype, "ctype")?)))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_signature_set_variadic(signature: Option<&mut Prototype>) -> Outcome {
    attempt(|| given(signature, "signature").map(|it| _ = it.variadic_after.get_or_insert(it.params.len())))
}

#[unsafe(no_mangle)]
extern "C" fn sedge_signature_set_tail_convention(signature: Option<&mut Prototype>) -> Outcome {
    attempt(|| given(signature, "signature").map(|it| it.is_tail = true))
}
