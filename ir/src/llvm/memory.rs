//! Address arithmetic, the stack, loads and stores.

use super::body::{Operand, Values};
use super::types::{Kind, Ty};
use super::{Importer, Result, error, unsupported};
use crate::{Access, Align, BinaryOp, Function, InstData, LoadHint, Type, Value, space};

impl Importer<'_> {
    /// The operands of `getelementptr`. Constant indices are summed and added last, where an
    /// addressing mode can take them.
    pub(super) fn element_pointer(&mut self) -> Result<Value> {
        let at = self.cursor.at();
        let mut ty = self.ty()?;
        let mut pointer = self.next_value()?;
        self.require(pointer, Type::is_pointer, "a pointer")?;
        let (mut offset, mut is_first) = (0_i64, true);
        while self.cursor.eat_operand_comma() {
            self.cursor.eat_word("inrange");
            let index_at = self.cursor.at();
            let index = self.typed_value()?;
            self.require(index, Type::is_int, "integer indices")?;
            pointer = self.body.splat(self.body.ty(index), pointer);
            let constant = self.body.signed(index);
            ty = match (ty, self.types.kind(ty)) {
                _ if std::mem::take(&mut is_first) => ty,
                (Ty::Value(vector), _) if vector.is_vector() => Ty::Value(vector.element()),
                (_, Some(&Kind::Array { element, .. })) => element,
                _ => {
                    let field = constant.ok_or_else(|| error(index_at, "this index must be a constant"))?;
                    let (field, start) = self.types.member(ty, field as u64, index_at)?;
                    (ty, offset) = (field, offset.wrapping_add(start as i64));
                    continue;
                }
            };
            match (constant, self.types.extent(ty, at)?.size) {
                (_, 0) => {}
                (Some(index), size) => offset = offset.wrapping_add(index.wrapping_mul(size as i64)),
                (None, size) => {
                    let scale =
                        size.try_into().map_err(|_| unsupported(index_at, "a stride of 4 GiB or more"))?;
                    pointer = self.body.pointer_add(pointer, index, scale);
                }
            }
        }
        Ok(self.body.offset(pointer, offset))
    }

    pub(super) fn alloca(&mut self) -> Result<Value> {
        let at = self.cursor.at();
        if let word @ ("inalloca" | "swifterror") = self.cursor.peek_word() {
            return Err(unsupported(at, format_args!("`{word}`")));
        }
        let ty = self.ty()?;
        let extent = self.types.extent(ty, at)?;
        let (mut count, mut align) = (None, Align::dividing(extent.align));
        while self.cursor.eat_operand_comma() {
            if self.cursor.eat_word("align") {
                align = self.storage_alignment()?;
            } else if self.cursor.is_at_word("addrspace") {
                self.default_address_space()?;
                self.raise_objection()?;
            } else {
                let value = self.typed_value()?;
                self.require(value, |ty| ty.is_int() && !ty.is_vector(), "an integer count")?;
                count = Some(value);
            }
        }
        let address_type = self.layout.address_type();
        let size = match (count, count.map_or(Some(1), |count| self.body.bits(count))) {
            (Some(count), None) => {
                let count = self.body.resize(count, address_type);
                self.body.binary_with(BinaryOp::Mul, count, extent.size as i64)
            }
            (_, count) => {
                let size = count.and_then(|count| count.checked_mul(extent.size)?.try_into().ok());
                let size: u32 = size.ok_or_else(|| unsupported(at, "a stack object of 4 GiB or more"))?;
                if self.body.block == Function::ENTRY {
                    return Ok(self.body.slot(size, align));
                }
                self.body.int(address_type, size.into())
            }
        };
        Ok(self.body.emit(InstData::Alloca { size, align }, Type::PTR))
    }

    /// Reads the alignment that an object must be given.
    pub(super) fn storage_alignment(&mut self) -> Result<Align> {
        let at = self.cursor.at();
        let largest = Align::MAX.bytes();
        Align::new(self.cursor.number()?)
            .ok_or_else(|| error(at, format!("an object's alignment is a power of two up to {largest}")))
    }

    /// Reads the alignment that an address is promised to have.
    #[inline(always)]
    pub(super) fn promised_alignment(&mut self) -> Result<Align> {
        let at = self.cursor.at();
        let bytes: u64 = self.cursor.eat_number().unwrap_or(0);
        if bytes.is_power_of_two() {
            Ok(Align::dividing(bytes))
        } else {
            Err(error(at, "an alignment is a power of two"))
        }
    }

    /// Takes `, align N` if it is next.
    #[inline(always)]
    pub(super) fn access_alignment(&mut self) -> Result<Option<Align>> {
        if !self.cursor.eat_operand_comma() {
            return Ok(None);
        }
        self.cursor.expect_word("align")?;
        self.promised_alignment().map(Some)
    }

    #[inline(always)]
    pub(super) fn address(&mut self) -> Result<Value> {
        let address = self.typed_value()?;
        self.require(address, |ty| ty.is_pointer() && !ty.is_vector(), "a pointer")?;
        Ok(address)
    }

    /// Reads what follows the operands of a load or a store.
    fn access(&mut self, ty: Ty, atomic: bool, volatile: bool) -> Result<Access> {
        if atomic {
            let ordering = Some(self.ordering()?);
            return Ok(Access { volatile, ordering, ..Access::plain(self.atomic_alignment(ty)?) });
        }
        let align = match self.access_alignment()? {
            Some(align) => align,
            None => Align::dividing(self.types.extent(ty, self.body.at)?.align),
        };
        Ok(Access { volatile, ..Access::plain(align) })
    }

    pub(super) fn load(&mut self) -> Result<Operand> {
        let (atomic, volatile) = (self.cursor.eat_word("atomic"), self.cursor.eat_word("volatile"));
        let ty = self.operand_type(self.cursor.at())?;
        self.cursor.expect(b',')?;
        let address = self.address()?;
        let mut access = self.access(ty, atomic, volatile)?;
        if self.body.ty(address) == Type::pointer_in(space::GLOBAL)
            && access.is_plain()
            && self.is_invariant()?
        {
            access.hint = LoadHint::ReadOnly;
        }
        if let Ty::Value(ty) = ty {
            return Ok(Operand::Single(self.body.emit(InstData::Load { address, access }, ty)));
        }
        self.load_parts(ty, address, access)
    }

    pub(super) fn load_parts(&mut self, ty: Ty, address: Value, access: Access) -> Result<Operand> {
        let mut values = Values::new();
        for part in self.types.parts(ty, self.body.at)?.iter() {
            let (address, access) = self.part_of(address, access, part.offset);
            values.push(self.body.emit(InstData::Load { address, access }, part.ty));
        }
        Ok(self.body.assemble(ty, &values))
    }

    /// Looks ahead through a load's metadata.
    fn is_invariant(&self) -> Result<bool> {
        let mut ahead = self.cursor;
        while ahead.eat(b',') {
            if ahead.name_after(b'!')? == "invariant.load" {
                return Ok(true);
            }
            ahead.skip_metadata()?;
        }
        Ok(false)
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let (atomic, volatile) = (self.cursor.eat_word("atomic"), self.cursor.eat_word("volatile"));
        let operand = self.typed_operand()?;
        let ty = self.body.type_of(operand);
        self.cursor.expect(b',')?;
        let address = self.address()?;
        let access = self.access(ty, atomic, volatile)?;
        if let Operand::Single(value) = operand {
            self.body.effect(InstData::Store { address, value, access });
            return Ok(());
        }
        self.store_parts(operand, address, access)
    }

    /// Puts a struct or an array in a slot of its own, and gives the address.
    pub(super) fn spill(&mut self, aggregate: Operand) -> Result<Value> {
        let (size, align) = self.size_in_memory(self.body.type_of(aggregate), self.body.at)?;
        let slot = self.body.slot(size, align);
        self.store_parts(aggregate, slot, Access::plain(align)).map(|()| slot)
    }

    /// For a type that values can have, which is therefore small.
    pub(super) fn size_in_memory(&mut self, ty: Ty, at: u32) -> Result<(u32, Align)> {
        self.types.parts(ty, at)?;
        let extent = self.types.extent(ty, at)?;
        Ok((extent.size as u32, Align::dividing(extent.align)))
    }

    fn store_parts(&mut self, operand: Operand, address: Value, access: Access) -> Result<()> {
        let ty = self.body.type_of(operand);
        for (part, value) in self.types.parts(ty, self.body.at)?.iter().zip(self.body.flatten(operand)) {
            let (address, access) = self.part_of(address, access, part.offset);
            self.body.effect(InstData::Store { address, value, access });
        }
        Ok(())
    }

    fn part_of(&mut self, address: Value, access: Access, offset: u64) -> (Value, Access) {
        (self.body.offset(address, offset as i64), Access { align: access.align.at_offset(offset), ..access })
    }

    pub(super) fn va_arg(&mut self) -> Result<Value> {
        let list = self.address()?;
        self.cursor.expect(b',')?;
        let ty = self.value_type()?;
        Ok(self.body.emit(InstData::VaArg { list }, ty))
    }
}
