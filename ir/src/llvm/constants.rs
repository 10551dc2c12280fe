//! Operands: names, constants and constant expressions.
//!
//! An expression is read by the same code as the instruction of that name. What does not fold
//! becomes instructions, ahead of the one that uses it.

use smallvec::SmallVec;

use super::body::{Operand, Values};
use super::cursor::{Name, unescape};
use super::opcodes::Opcode;
use super::types::{Kind, Ty};
use super::{Importer, Result, error, unsupported};
use crate::{Constant, Type, Value};

pub type PartTypes = SmallVec<[Type; 8]>;

/// Whether a word begins a value, and so cannot be an attribute.
pub fn starts_value(word: &str) -> bool {
    matches!(word, "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" | "c")
        || matches!(word, "splat" | "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth")
        || Opcode::from_name(word).is_some()
}

impl<'t> Importer<'t> {
    pub(super) fn part_types(&mut self, ty: Ty, at: u32) -> Result<PartTypes> {
        Ok(match ty {
            Ty::Value(ty) => PartTypes::from_slice(&[ty]),
            _ => self.types.parts(ty, at)?.iter().map(|part| part.ty).collect(),
        })
    }

    /// Reads a type and a value of it.
    pub(super) fn typed_operand(&mut self) -> Result<Operand> {
        let at = self.cursor.at();
        let ty = self.operand_type(at)?;
        self.operand(ty)
    }

    /// Reads a type that values can have.
    #[inline(always)]
    pub(super) fn operand_type(&mut self, at: u32) -> Result<Ty> {
        match self.ty()? {
            ty @ Ty::Value(_) => Ok(ty),
            Ty::Void => Err(self.types.refuse(Ty::Void, at)),
            ty => self.types.parts(ty, at).map(|_| ty),
        }
    }

    /// Reads a type other than a struct or an array, and a value of it.
    #[inline(always)]
    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.value(ty)
    }

    /// Reads a comma, and then as [`Importer::typed_value`].
    pub(super) fn next_value(&mut self) -> Result<Value> {
        self.cursor.expect(b',')?;
        self.typed_value()
    }

    /// Reads this type, and a value of it.
    pub(super) fn value_of_type(&mut self, ty: Type) -> Result<Value> {
        self.expect_type(Ty::Value(ty))?;
        self.value(ty)
    }

    #[inline(always)]
    pub(super) fn operand(&mut self, ty: Ty) -> Result<Operand> {
        match ty {
            Ty::Value(ty) => self.value(ty).map(Operand::Single),
            _ if self.is_at_local() => {
                let at = self.cursor.at();
                let name = self.cursor.local_name()?;
                self.local_operand(name, ty, at)
            }
            _ => self.nested(|this| this.aggregate_constant(ty)),
        }
    }

    fn is_at_local(&self) -> bool {
        self.cursor.peek() == b'%' && self.depth == 0 && self.body.symbol.is_some()
    }

    /// Most operands are numbered values that are already defined, so those are tried first.
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        let at = self.cursor.at();
        if self.is_at_local()
            && let Some(number) = self.cursor.eat_prefixed_number(b'%')
        {
            return match self.locals.defined_value(number) {
                Some(value) if self.body.ty(value) == ty => Ok(value),
                _ => self.local_value(Name::Number(number), ty, at),
            };
        }
        self.unnumbered_value(ty)
    }

    #[inline(never)]
    fn local_value(&mut self, name: Name<'t>, ty: Type, at: u32) -> Result<Value> {
        match self.local_operand(name, Ty::Value(ty), at)? {
            Operand::Single(value) => Ok(value),
            Operand::Flattened { .. } => unreachable!("an operand has the type that was asked for"),
        }
    }

    #[inline(never)]
    fn unnumbered_value(&mut self, ty: Type) -> Result<Value> {
        let at = self.cursor.at();
        if matches!(self.cursor.peek(), b'0'..=b'9' | b'-' | b'+') {
            return self.literal(ty);
        }
        if self.is_at_local() {
            let name = self.cursor.local_name()?;
            return self.local_value(name, ty, at);
        }
        let value = self.nested(|this| this.constant(ty))?;
        match self.body.ty(value) {
            found if found == ty => Ok(value),
            found => Err(self.types.mismatch(at, Ty::Value(ty), Ty::Value(found))),
        }
    }

    /// Reads a constant that is not a number. The caller checks its type.
    fn constant(&mut self, ty: Type) -> Result<Value> {
        let start = self.cursor;
        if self.cursor.peek() == b'@' {
            let symbol = self.symbol()?;
            let pointer = if ty.is_pointer() { ty.element() } else { Type::PTR };
            return Ok(self.body.constant(pointer, Constant::Symbol { symbol, offset: 0 }));
        }
        if ty.is_vector() && self.cursor.eat(b'<') {
            return self.lanes(ty, start.at());
        }
        Ok(match self.cursor.word() {
            "null" if ty.is_pointer() => self.body.int(ty, 0),
            "zeroinitializer" => self.body.int(ty, 0),
            "true" => self.body.int(Type::I1, 1),
            "false" => self.body.int(Type::I1, 0),
            "undef" | "poison" => self.body.constant(ty, Constant::Unspecified),
            "dso_local_equivalent" | "no_cfi" => self.value(ty)?,
            "blockaddress" => self.block_address()?,
            "splat" if ty.is_vector() => self.splat_constant(ty)?,
            word if let Some(opcode) = Opcode::from_name(word) => {
                self.expression(opcode, word, start.at())?
            }
            _ => return Err(start.expected(&format!("a value of type {}", self.types.show(Ty::Value(ty))))),
        })
    }

    fn lanes(&mut self, ty: Type, at: u32) -> Result<Value> {
        let mut lanes = Values::new();
        self.list(b'>', |this| this.value_of_type(ty.element()).map(|lane| lanes.push(lane)))?;
        if lanes.len() != ty.lanes() as usize {
            return Err(error(at, format!("expected {} lanes, but found {}", ty.lanes(), lanes.len())));
        }
        Ok(self.body.vector(ty, &lanes))
    }

    fn splat_constant(&mut self, ty: Type) -> Result<Value> {
        self.cursor.expect(b'(')?;
        let scalar = self.value_of_type(ty.element())?;
        self.cursor.expect(b')')?;
        Ok(self.body.splat(ty, scalar))
    }

    fn expression(&mut self, opcode: Opcode, name: &str, at: u32) -> Result<Value> {
        self.skip_flags()?;
        let compares = matches!(opcode, Opcode::IntCompare | Opcode::FloatCompare);
        let predicate = (self.cursor.at(), if compares { self.cursor.word() } else { "" });
        self.cursor.expect(b'(')?;
        let value = match opcode {
            Opcode::GetElementPtr => self.element_pointer()?,
            Opcode::Cast(op) => self.cast(op)?,
            Opcode::Select if let Operand::Single(value) = self.select()? => value,
            Opcode::Binary(_) | Opcode::IntCompare | Opcode::FloatCompare => {
                self.binary_expression(opcode, predicate)?
            }
            _ => return Err(unsupported(at, format_args!("`{name}` in a constant"))),
        };
        self.cursor.expect(b')')?;
        Ok(value)
    }

    fn binary_expression(&mut self, opcode: Opcode, predicate: (u32, &str)) -> Result<Value> {
        let lhs = self.typed_value()?;
        self.cursor.expect(b',')?;
        let rhs = self.value_of_type(self.body.ty(lhs))?;
        match opcode {
            Opcode::Binary(op) => self.arithmetic(op, lhs, rhs),
            _ => self.comparison(opcode, predicate, lhs, rhs),
        }
    }

    fn aggregate_constant(&mut self, ty: Ty) -> Result<Operand> {
        let at = self.cursor.at();
        let types = self.part_types(ty, at)?;
        let mut values = Values::new();
        if self.cursor.eat_word("zeroinitializer") {
            values.extend(types.iter().map(|&ty| self.body.int(ty, 0)));
        } else if self.cursor.eat_word("undef") || self.cursor.eat_word("poison") {
            values.extend(types.iter().map(|&ty| self.body.constant(ty, Constant::Unspecified)));
        } else if let Some(bytes) = self.byte_string(ty)? {
            values.extend(bytes.iter().map(|&byte| self.body.int(Type::I8, byte.into())));
        } else {
            self.members(ty, |this, member, _| {
                let operand = this.operand(member)?;
                values.extend(this.body.flatten(operand));
                Ok(())
            })?;
        }
        Ok(self.body.assemble(ty, &values))
    }

    /// Takes `c"..."`, if that is next, as a constant of this type.
    pub(super) fn byte_string(&mut self, ty: Ty) -> Result<Option<Vec<u8>>> {
        let at = self.cursor.at();
        if !self.cursor.eat_word("c") {
            return Ok(None);
        }
        let bytes = unescape(self.cursor.string()?).into_owned();
        let found =
            self.types.intern(Kind::Array { count: bytes.len() as u64, element: Ty::Value(Type::I8) });
        if found == ty { Ok(Some(bytes)) } else { Err(self.types.mismatch(at, ty, found)) }
    }

    /// Reads the brackets and the types of a struct or array constant. `read` reads each member's value,
    /// given its type and offset.
    pub(super) fn members(
        &mut self,
        ty: Ty,
        mut read: impl FnMut(&mut Self, Ty, u64) -> Result<()>,
    ) -> Result<()> {
        let at = self.cursor.at();
        let (open, close, packed) = match self.types.kind(ty) {
            Some(&Kind::Struct { packed, .. }) => (b'{', b'}', packed),
            Some(Kind::Array { .. }) => (b'[', b']', false),
            _ => return Err(self.types.refuse(ty, at)),
        };
        if packed {
            self.cursor.expect(b'<')?;
        }
        self.cursor.expect(open)?;
        let mut count = 0;
        self.list(close, |this| {
            let (member, offset) = this.types.member(ty, count, this.cursor.at())?;
            count += 1;
            this.expect_type(member)?;
            read(this, member, offset)
        })?;
        if Some(count) != self.types.member_count(ty) {
            return Err(error(at, format!("{count} members are too few for {}", self.types.show(ty))));
        }
        if packed { self.cursor.expect(b'>') } else { Ok(()) }
    }
}
