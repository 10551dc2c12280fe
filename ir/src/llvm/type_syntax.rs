//! Reads types, and the definitions of named ones.

use smallvec::SmallVec;

use super::cursor::Name;
use super::types::{Kind, Ty};
use super::{Importer, Result};
use crate::Type;

/// clang defines this only for code that looks inside a `va_list`.
const VA_LIST_STRUCT: &str = "struct.__va_list_tag";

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
        if name == Name::Text(VA_LIST_STRUCT) {
            self.va_list_struct = Some(at);
        }
        if self.cursor.eat_word("opaque") {
            return self.types.define(name, Kind::Opaque, at);
        }
        let ty = self.ty()?;
        if let Some(kind @ Kind::Struct { .. }) = self.types.kind(ty) {
            return self.types.define(name, kind.clone(), at);
        }
        self.types.define_synonym(name, ty, at)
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
        matches!(self.cursor.peek(), b'*' | b'(') || self.cursor.is_at_word("addrspace")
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
            if self.cursor.peek() == b'*' || self.cursor.is_at_word("addrspace") {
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
            if self.half_ahead().is_some() {
                self.cursor.word();
                return Ok(Ty::Value(Type::I16));
            }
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
