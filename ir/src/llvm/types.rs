//! LLVM's types: reading them, laying them out in memory, and flattening them into Sedge's.
//!
//! Any type may be mentioned. One that Sedge lacks is an error only where a value has it, and a
//! struct is laid out only when something asks, by which time the types that it names are defined.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cursor::Name;
use super::layout::Alignments;
use super::{Importer, MAX_NESTING, MAX_PARTS, Result, error, unsupported};
use crate::{Error, Type};

/// No object is larger, so sums of a few sizes cannot overflow.
const MAX_SIZE: u64 = 1 << 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// One that Sedge has too. Every typed pointer is `ptr`.
    Value(Type),
    Void,
    /// An index into [`Types`].
    Other(u32),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind<'t> {
    Struct {
        fields: SmallVec<[Ty; 4]>,
        packed: bool,
    },
    Array {
        count: u64,
        element: Ty,
    },
    Function {
        named_params: u32,
        variadic: bool,
        result: Ty,
    },
    /// Sedge has no such values, but can make room for them.
    ForeignFloat {
        name: &'t str,
        bits: u32,
    },
    /// Any other type that Sedge lacks, described.
    Foreign(&'t str),
    Opaque,
    Undefined {
        first_use: u32,
    },
}

/// What a type takes in memory. The size includes padding, so it is also an array's stride.
#[derive(Clone, Copy)]
pub struct Extent {
    pub size: u64,
    pub align: u64,
}

/// One of the values that a struct or an array flattens to.
#[derive(Clone, Copy)]
pub struct Part {
    pub ty: Type,
    pub offset: u64,
}

struct Entry<'t> {
    kind: Kind<'t>,
    name: Option<Name<'t>>,
    extent: Option<Extent>,
    field_offsets: Vec<u64>,
    parts: Option<Rc<[Part]>>,
}

pub struct Types<'t> {
    alignments: Alignments,
    alignments_are_used: bool,
    entries: Vec<Entry<'t>>,
    interned: FxHashMap<Kind<'t>, Ty>,
    named: FxHashMap<Name<'t>, Ty>,
    no_parts: Rc<[Part]>,
}

impl<'t> Types<'t> {
    pub fn new(alignments: Alignments) -> Types<'t> {
        Types {
            alignments,
            alignments_are_used: false,
            entries: Vec::new(),
            interned: FxHashMap::default(),
            named: FxHashMap::default(),
            no_parts: Rc::default(),
        }
    }

    pub fn set_alignments(&mut self, alignments: Alignments, at: u32) -> Result<()> {
        if self.alignments_are_used {
            return Err(error(at, "the data layout must come before globals and functions"));
        }
        self.alignments = alignments;
        Ok(())
    }

    fn add(&mut self, kind: Kind<'t>, name: Option<Name<'t>>) -> Ty {
        self.entries.push(Entry { kind, name, extent: None, field_offsets: Vec::new(), parts: None });
        Ty::Other(self.entries.len() as u32 - 1)
    }

    pub fn intern(&mut self, kind: Kind<'t>) -> Ty {
        if let Some(&ty) = self.interned.get(&kind) {
            return ty;
        }
        let ty = self.add(kind.clone(), None);
        self.interned.insert(kind, ty);
        ty
    }

    fn named(&mut self, name: Name<'t>, at: u32) -> Ty {
        if let Some(&ty) = self.named.get(&name) {
            return ty;
        }
        let ty = self.add(Kind::Undefined { first_use: at }, Some(name));
        self.named.insert(name, ty);
        ty
    }

    fn define(&mut self, name: Name<'t>, kind: Kind<'t>, at: u32) -> Result<()> {
        match self.named(name, at) {
            Ty::Other(index)
                if let known @ Kind::Undefined { .. } = &mut self.entries[index as usize].kind =>
            {
                *known = kind;
                Ok(())
            }
            _ => Err(error(at, format!("the type {name} is defined twice"))),
        }
    }

    pub fn check_all_defined(&self) -> Result<()> {
        self.entries.iter().try_for_each(|entry| match (&entry.kind, entry.name) {
            (&Kind::Undefined { first_use }, Some(name)) => {
                Err(error(first_use, format!("the type {name} is not defined")))
            }
            _ => Ok(()),
        })
    }

    pub fn kind(&self, ty: Ty) -> Option<&Kind<'t>> {
        match ty {
            Ty::Other(index) => Some(&self.entries[index as usize].kind),
            _ => None,
        }
    }

    /// The number of fields or elements, for a struct or an array.
    pub fn member_count(&self, ty: Ty) -> Option<u64> {
        match self.kind(ty)? {
            Kind::Struct { fields, .. } => Some(fields.len() as u64),
            Kind::Array { count, .. } => Some(*count),
            _ => None,
        }
    }

    /// The type and the offset of a field or an element.
    pub fn member(&mut self, ty: Ty, index: u64, at: u32) -> Result<(Ty, u64)> {
        self.extent(ty, at)?;
        if let Ty::Other(entry) = ty {
            let entry = &self.entries[entry as usize];
            match entry.kind {
                Kind::Struct { ref fields, .. } if index < fields.len() as u64 => {
                    return Ok((fields[index as usize], entry.field_offsets[index as usize]));
                }
                Kind::Array { count, element } if index < count => {
                    return Ok((element, index * self.extent(element, at)?.size));
                }
                _ => {}
            }
        }
        Err(error(at, format!("{} has no member {index}", self.show(ty))))
    }

    pub fn extent(&mut self, ty: Ty, at: u32) -> Result<Extent> {
        if let Ty::Other(index) = ty
            && let Some(extent) = self.entries[index as usize].extent
        {
            return Ok(extent);
        }
        self.alignments_are_used = true;
        self.extent_within(ty, at, MAX_NESTING)
    }

    fn extent_within(&mut self, ty: Ty, at: u32, levels: u32) -> Result<Extent> {
        let padded = |size: u64, align| Extent { size: size.next_multiple_of(align), align };
        let index = match ty {
            Ty::Value(ty) => {
                return Ok(padded(self.alignments.layout.size_of(ty).into(), self.alignments.of(ty)));
            }
            Ty::Void => return Err(self.refuse(ty, at)),
            Ty::Other(index) => index as usize,
        };
        if let Some(extent) = self.entries[index].extent {
            return Ok(extent);
        }
        let levels = levels.checked_sub(1).ok_or_else(|| too_deep(at))?;
        let bounded =
            |size: u64| if size <= MAX_SIZE { Ok(size) } else { Err(error(at, "this type is too large")) };
        let extent = match self.entries[index].kind.clone() {
            Kind::ForeignFloat { bits, .. } => padded((bits / 8).into(), self.alignments.of_float(bits)),
            Kind::Array { count, element } => {
                let Extent { size, align } = self.extent_within(element, at, levels)?;
                Extent { size: bounded(size.saturating_mul(count))?, align }
            }
            Kind::Struct { fields, packed } => {
                let (mut size, mut align, mut offsets) = (0_u64, 1, Vec::with_capacity(fields.len()));
                for field in fields {
                    let field = self.extent_within(field, at, levels)?;
                    let field_align = if packed { 1 } else { field.align };
                    let offset = size.next_multiple_of(field_align);
                    offsets.push(offset);
                    size = bounded(offset + field.size)?;
                    align = align.max(field_align);
                }
                self.entries[index].field_offsets = offsets;
                // The layout's rule for aggregates moves a struct, but does not pad it.
                let size = size.next_multiple_of(align);
                padded(size, if packed { 1 } else { align.max(self.alignments.aggregate) })
            }
            _ => return Err(self.refuse(ty, at)),
        };
        self.entries[index].extent = Some(extent);
        Ok(extent)
    }

    /// What a value of this type flattens to, in the order of their offsets.
    pub fn parts(&mut self, ty: Ty, at: u32) -> Result<Rc<[Part]>> {
        self.parts_within(ty, at, MAX_NESTING)
    }

    fn parts_within(&mut self, ty: Ty, at: u32, levels: u32) -> Result<Rc<[Part]>> {
        let index = match ty {
            Ty::Value(ty) => return Ok(Rc::new([Part { ty, offset: 0 }])),
            Ty::Void => return Ok(self.no_parts.clone()),
            Ty::Other(index) => index as usize,
        };
        if let Some(parts) = &self.entries[index].parts {
            return Ok(parts.clone());
        }
        let levels = levels.checked_sub(1).ok_or_else(|| too_deep(at))?;
        let count = self.member_count(ty).ok_or_else(|| self.refuse(ty, at))?;
        let count = if self.extent(ty, at)?.size == 0 { 0 } else { count };
        let mut parts = Vec::new();
        for member in 0..count {
            let (member, start) = self.member(ty, member, at)?;
            let inner = self.parts_within(member, at, levels)?;
            parts.extend(inner.iter().map(|part| Part { offset: start + part.offset, ..*part }));
            if parts.len() > MAX_PARTS {
                return Err(error(
                    at,
                    format!("a value of {} has more than {MAX_PARTS} parts", self.show(ty)),
                ));
            }
        }
        Ok(self.entries[index].parts.insert(parts.into()).clone())
    }

    /// Why no value can have this type.
    #[cold]
    pub fn refuse(&self, ty: Ty, at: u32) -> Box<Error> {
        let shown = self.show(ty);
        match self.kind(ty) {
            Some(Kind::Foreign(_) | Kind::ForeignFloat { .. }) => unsupported(at, shown),
            Some(Kind::Undefined { .. }) => {
                error(at, format!("the type {shown} is not defined before this use"))
            }
            _ => error(at, format!("{shown} cannot be used here")),
        }
    }

    /// The type as a message names it.
    pub fn show(&self, ty: Ty) -> String {
        let entry = match ty {
            Ty::Value(ty) => return ty.to_string().replace("f32", "float").replace("f64", "double"),
            Ty::Void => return "void".into(),
            Ty::Other(index) => &self.entries[index as usize],
        };
        let member = |&ty: &Ty| if self.member_count(ty).is_some() { "...".into() } else { self.show(ty) };
        match (entry.name, &entry.kind) {
            (Some(name), _) => name.to_string(),
            (_, Kind::Struct { fields, .. }) => {
                format!("{{ {} }}", fields.iter().map(member).collect::<Vec<_>>().join(", "))
            }
            (_, Kind::Array { count, element }) => format!("[{count} x {}]", member(element)),
            (_, Kind::ForeignFloat { name, .. } | Kind::Foreign(name)) => (*name).into(),
            _ => "a function type".into(),
        }
    }

    #[cold]
    pub fn mismatch(&self, at: u32, wanted: Ty, found: Ty) -> Box<Error> {
        match self.kind(found) {
            Some(Kind::Foreign(_) | Kind::ForeignFloat { .. }) => self.refuse(found, at),
            _ => error(at, format!("expected {}, but found {}", self.show(wanted), self.show(found))),
        }
    }
}

fn too_deep(at: u32) -> Box<Error> {
    error(at, format!("this type contains itself, or nests more than {MAX_NESTING} deep"))
}

/// The types that are written as one word, other than integers and `ptr`.
fn keyword_type(word: &str) -> Option<std::result::Result<Ty, Kind<'_>>> {
    let float = |bits| Err(Kind::ForeignFloat { name: word, bits });
    Some(match word {
        "void" => Ok(Ty::Void),
        "float" => Ok(Ty::Value(Type::F32)),
        "double" => Ok(Ty::Value(Type::F64)),
        "half" | "bfloat" => float(16),
        "x86_fp80" => float(80),
        "fp128" | "ppc_fp128" => float(128),
        "label" | "metadata" | "token" | "x86_mmx" | "x86_amx" => Err(Kind::Foreign(word)),
        _ => return None,
    })
}

pub fn starts_type(word: &str) -> bool {
    matches!(word.as_bytes(), [b'i', b'0'..=b'9', ..] | b"ptr" | b"target") || keyword_type(word).is_some()
}

impl<'t> Importer<'t> {
    /// `%name = type ...`
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let at = self.cursor.at();
        let name = self.cursor.local_name()?;
        self.cursor.expect(b'=')?;
        self.cursor.expect_word("type")?;
        if self.cursor.eat_word("opaque") {
            return self.types.define(name, Kind::Opaque, at);
        }
        let ty = self.ty()?;
        if let Some(kind @ Kind::Struct { .. }) = self.types.kind(ty) {
            return self.types.define(name, kind.clone(), at);
        }
        match self.types.named.insert(name, ty) {
            None => Ok(()),
            Some(_) => Err(error(at, format!("the type {name} is already defined or used"))),
        }
    }

    /// Four types are most of those written, so they are tried first.
    #[inline(always)]
    pub(super) fn ty(&mut self) -> Result<Ty> {
        match self.simple_type() {
            Some(ty) if !self.is_at_type_suffix() => Ok(Ty::Value(ty)),
            start => self.finish_type(start),
        }
    }

    fn simple_type(&mut self) -> Option<Type> {
        let cursor = &mut self.cursor;
        if cursor.eat_word("ptr") {
            Some(Type::PTR)
        } else if cursor.eat_word("i32") {
            Some(Type::I32)
        } else if cursor.eat_word("i64") {
            Some(Type::I64)
        } else {
            cursor.eat_word("i8").then_some(Type::I8)
        }
    }

    #[inline(always)]
    fn is_at_type_suffix(&self) -> bool {
        matches!(self.cursor.peek(), b'*' | b'(') || self.cursor.starts_with("addrspace")
    }

    #[inline(never)]
    fn finish_type(&mut self, start: Option<Type>) -> Result<Ty> {
        let ty = match start {
            Some(Type::PTR) => self.pointer_type()?,
            Some(ty) => Ty::Value(ty),
            None if let Some(bits) = self.cursor.eat_prefixed_number(b'i') => {
                self.value_or_foreign(Type::checked_int(bits), "an integer type of 0 or more than 1024 bits")
            }
            None => self.nested(Self::compound_type)?,
        };
        self.type_suffixes(ty)
    }

    /// A type that Sedge has too.
    #[inline(always)]
    pub(super) fn value_type(&mut self) -> Result<Type> {
        let at = self.cursor.at();
        match self.ty()? {
            Ty::Value(ty) => Ok(ty),
            other => Err(self.types.refuse(other, at)),
        }
    }

    #[inline(always)]
    pub(super) fn expect_type(&mut self, wanted: Ty) -> Result<()> {
        let at = self.cursor.at();
        let found = self.ty()?;
        if found == wanted { Ok(()) } else { Err(self.types.mismatch(at, wanted, found)) }
    }

    fn value_or_foreign(&mut self, ty: Option<Type>, description: &'static str) -> Ty {
        ty.map_or_else(|| self.types.intern(Kind::Foreign(description)), Ty::Value)
    }

    /// Takes `addrspace(N)` if it is next.
    pub(super) fn address_space(&mut self) -> Result<u32> {
        if !self.cursor.eat_word("addrspace") {
            return Ok(0);
        }
        self.cursor.expect(b'(')?;
        let space = self.cursor.number()?;
        self.cursor.expect(b')')?;
        Ok(space)
    }

    fn pointer_type(&mut self) -> Result<Ty> {
        let space = self.address_space()?;
        Ok(self
            .value_or_foreign(self.types.alignments.pointer_in(space), "a pointer into this address space"))
    }

    /// Reads the stars and parameter lists that make pointer and function types.
    fn type_suffixes(&mut self, mut ty: Ty) -> Result<Ty> {
        loop {
            if self.cursor.peek() == b'*' || self.cursor.starts_with("addrspace") {
                ty = self.pointer_type()?;
                self.cursor.expect(b'*')?;
            } else if self.cursor.eat(b'(') {
                ty = self.nested(|this| this.function_type(ty))?;
            } else {
                return Ok(ty);
            }
        }
    }

    fn function_type(&mut self, result: Ty) -> Result<Ty> {
        let (mut named_params, mut variadic) = (0, false);
        self.list(b')', |this| {
            variadic = this.cursor.eat_word("...");
            named_params += u32::from(!variadic);
            if variadic { Ok(()) } else { this.ty().map(drop) }
        })?;
        Ok(self.types.intern(Kind::Function { named_params, variadic, result }))
    }

    fn compound_type(&mut self) -> Result<Ty> {
        let start = self.cursor;
        if self.cursor.peek() == b'%' {
            let name = self.cursor.local_name()?;
            return Ok(self.types.named(name, start.at()));
        }
        let kind = if self.cursor.eat(b'[') {
            let (count, element) = self.sequence_type(b']')?;
            Kind::Array { count, element }
        } else if self.cursor.eat(b'{') {
            self.struct_type(false)?
        } else if self.cursor.eat(b'<') {
            if !self.cursor.eat(b'{') {
                return self.vector_type();
            }
            let kind = self.struct_type(true)?;
            self.cursor.expect(b'>')?;
            kind
        } else if self.cursor.eat_word("target") {
            self.cursor.skip_group()?;
            Kind::Foreign("a target extension type")
        } else {
            match keyword_type(self.cursor.word()).ok_or_else(|| start.expected("a type"))? {
                Ok(ty) => return Ok(ty),
                Err(kind) => kind,
            }
        };
        Ok(self.types.intern(kind))
    }

    fn struct_type(&mut self, packed: bool) -> Result<Kind<'t>> {
        let mut fields = SmallVec::new();
        self.list(b'}', |this| this.ty().map(|field| fields.push(field)))?;
        Ok(Kind::Struct { fields, packed })
    }

    fn sequence_type(&mut self, close: u8) -> Result<(u64, Ty)> {
        let count = self.cursor.number()?;
        self.cursor.expect_word("x")?;
        let element = self.ty()?;
        self.cursor.expect(close)?;
        Ok((count, element))
    }

    fn vector_type(&mut self) -> Result<Ty> {
        let scalable = self.cursor.eat_word("vscale") && self.cursor.eat_word("x");
        Ok(match self.sequence_type(b'>')? {
            _ if scalable => self.types.intern(Kind::Foreign("a scalable vector")),
            (lanes, Ty::Value(element)) if !element.is_vector() => {
                let vector = lanes.try_into().ok().and_then(|lanes| element.checked_by(lanes));
                self.value_or_foreign(vector, "a vector of 0 or more than 1024 lanes")
            }
            _ => self.types.intern(Kind::Foreign("a vector of this element type")),
        })
    }
}
