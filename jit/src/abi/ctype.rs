//! C's types, and where their fields lie.

use std::fmt;
use std::sync::Arc;

use sedge_ir as ir;

use super::Abi;
use crate::{Error, Target, Type};

const MOST_BYTES: u32 = 1 << 20;
const MOST_DEPTH: u32 = 64;
const MOST_FIELDS: u32 = 1 << 16;

/// A type of C: a scalar, or a struct, a union or an array. It is the same for all targets, and each lays it
/// out by its own rules. It displays as `{i32, [2 x f64], union {i8, ptr}}`.
///
/// A scalar is made [from](From) a [`Type`]. As a field it is an `i1` for `bool`, an integer of 8, 16, 32, 64 or
/// 128 bits, a float or a pointer. A type has at most 1 MiB, 64 levels, and 65,536 fields on all of those.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CType(pub(super) Shape);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Scalar(ir::Type),
    Composite(Arc<Composite>),
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Composite {
    pub kind: Kind,
    /// An array has one.
    pub fields: Vec<CType>,
    depth: u32,
    /// Counts a field once for each time that a walk would reach it, but for the repeats of arrays.
    all_fields: u32,
    /// In the order of [`Abi::ALL`].
    placings: Vec<Placing>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Struct,
    Union,
    Array(u32),
}

#[derive(PartialEq, Eq, Hash)]
struct Placing {
    layout: Layout,
    offsets: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub size: u32,
    pub align: u32,
}

impl From<Type> for CType {
    fn from(ty: Type) -> CType {
        CType(Shape::Scalar(ty.0))
    }
}

impl From<&CType> for CType {
    fn from(ty: &CType) -> CType {
        ty.clone()
    }
}

impl CType {
    /// A struct of one or more fields.
    pub fn structure(fields: impl IntoIterator<Item = impl Into<CType>>) -> Result<CType, Error> {
        CType::compose(Kind::Struct, fields.into_iter().map(Into::into).collect())
    }

    /// A union of one or more fields.
    pub fn union(fields: impl IntoIterator<Item = impl Into<CType>>) -> Result<CType, Error> {
        CType::compose(Kind::Union, fields.into_iter().map(Into::into).collect())
    }

    /// An array of one or more elements. By itself it is passed as a struct that holds it would be.
    pub fn array(element: impl Into<CType>, len: u32) -> Result<CType, Error> {
        CType::compose(Kind::Array(len), vec![element.into()])
    }

    /// C's `sizeof`.
    pub fn size(&self, target: Target) -> u32 {
        self.layout(Abi::of(target)).size
    }

    /// C's `alignof`.
    pub fn align(&self, target: Target) -> u32 {
        self.layout(Abi::of(target)).align
    }

    /// Where a field or an element starts, if there is one with this index.
    pub fn offset(&self, target: Target, index: usize) -> Option<u32> {
        self.member(Abi::of(target), index).map(|(offset, _)| offset)
    }

    fn compose(kind: Kind, fields: Vec<CType>) -> Result<CType, Error> {
        let refuse = |cause: String| Error::invalid(format!("a C type cannot {cause}"));
        if fields.is_empty() || kind == Kind::Array(0) {
            return Err(refuse("be empty".into()));
        }
        let (mut depth, mut all_fields) = (1, fields.len());
        for field in &fields {
            match &field.0 {
                Shape::Scalar(ty) if is_scalar_of_c(*ty) => {}
                Shape::Scalar(ty) => return Err(refuse(format!("have a field of type {ty}"))),
                Shape::Composite(inner) => {
                    depth = depth.max(inner.depth + 1);
                    all_fields += inner.all_fields as usize;
                }
            }
        }
        if depth > MOST_DEPTH || all_fields > MOST_FIELDS as usize {
            return Err(refuse(format!("have more than {MOST_DEPTH} levels or {MOST_FIELDS} fields")));
        }
        let placings = Abi::ALL.iter().map(|&abi| place(abi, kind, &fields)).collect::<Option<_>>();
        let placings = placings.ok_or_else(|| refuse(format!("take more than {MOST_BYTES} bytes")))?;
        let composite = Composite { kind, fields, depth, all_fields: all_fields as u32, placings };
        Ok(CType(Shape::Composite(Arc::new(composite))))
    }

    pub(crate) fn as_scalar(&self) -> Option<ir::Type> {
        if let Shape::Scalar(ty) = self.0 { Some(ty) } else { None }
    }

    pub(crate) fn layout(&self, abi: Abi) -> Layout {
        let size = match &self.0 {
            Shape::Composite(composite) => return composite.placings[abi as usize].layout,
            Shape::Scalar(ty) if ty.is_pointer() => abi.pointer_bytes() * ty.lanes(),
            Shape::Scalar(ty) => ty.bytes(),
        };
        let size = size.next_power_of_two();
        Layout { size, align: size.min(abi.largest_align()) }
    }

    pub(crate) fn has_pointers(&self) -> bool {
        match &self.0 {
            Shape::Scalar(ty) => ty.is_pointer(),
            Shape::Composite(composite) => composite.fields.iter().any(CType::has_pointers),
        }
    }

    /// The fields or the elements, each with its offset.
    pub(super) fn members(&self, abi: Abi) -> impl Iterator<Item = (u32, &CType)> {
        (0..).map_while(move |index| self.member(abi, index))
    }

    /// Visits each scalar in it with its offset, as if it began at `start`.
    pub(super) fn for_each_scalar(&self, abi: Abi, start: u32, visit: &mut impl FnMut(u32, ir::Type)) {
        match self.0 {
            Shape::Scalar(ty) => visit(start, ty),
            Shape::Composite(_) => {
                self.members(abi).for_each(|(offset, it)| it.for_each_scalar(abi, start + offset, visit));
            }
        }
    }

    fn member(&self, abi: Abi, index: usize) -> Option<(u32, &CType)> {
        let Shape::Composite(composite) = &self.0 else { return None };
        match composite.kind {
            Kind::Array(len) => {
                let element = &composite.fields[0];
                (index < len as usize).then(|| (index as u32 * element.layout(abi).size, element))
            }
            _ => Some((*composite.placings[abi as usize].offsets.get(index)?, &composite.fields[index])),
        }
    }
}

fn is_scalar_of_c(ty: ir::Type) -> bool {
    use ir::Type as T;
    let is_number = matches!(ty, T::I1 | T::I8 | T::I16 | T::I32 | T::I64 | T::I128 | T::F32 | T::F64);
    // A collector would not find a reference in memory.
    is_number || ty.is_pointer() && !ty.is_vector() && ty != T::REFERENCE
}

/// `None` if it is too large.
fn place(abi: Abi, kind: Kind, fields: &[CType]) -> Option<Placing> {
    let (mut end, mut align, mut offsets) = (0_u32, 1, Vec::new());
    for field in fields.iter().map(|field| field.layout(abi)) {
        let (offset, size) = match kind {
            Kind::Struct => (end.next_multiple_of(field.align), field.size),
            Kind::Union => (0, field.size),
            Kind::Array(len) => (0, field.size.checked_mul(len)?),
        };
        end = end.max(offset.checked_add(size).filter(|&end| end <= MOST_BYTES)?);
        align = align.max(field.align);
        offsets.push(offset);
    }
    Some(Placing { layout: Layout { size: end.next_multiple_of(align), align }, offsets })
}

impl fmt::Display for CType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let composite = match &self.0 {
            Shape::Scalar(ty) => return ty.fmt(f),
            Shape::Composite(composite) => composite,
        };
        let fields = composite.fields.iter().map(CType::to_string).collect::<Vec<_>>().join(", ");
        match composite.kind {
            Kind::Struct => write!(f, "{{{fields}}}"),
            Kind::Union => write!(f, "union {{{fields}}}"),
            Kind::Array(len) => write!(f, "[{len} x {fields}]"),
        }
    }
}

impl fmt::Debug for CType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
