//! A `va_list` that gives out saved argument registers until they run out, and then words of the stack.

use sedge_ir::{Access, Align, BinaryOp, IntCond, Type};

use super::{Lowerer, Val};

/// How a `va_list` reaches the saved argument registers of one kind.
pub struct SavedRegisters {
    /// The field that points to them.
    pub area: u32,
    /// The field that has the next one's offset from there.
    pub offset: u32,
    /// The field that points to the next stack argument.
    pub stack: u32,
    /// The bytes that each register takes.
    pub step: u64,
    /// A register is left while the offset compares so with this number.
    pub limit: (IntCond, u64),
}

impl Lowerer<'_> {
    pub fn next_saved_or_on_stack(&mut self, list: Val, ty: Type, saved: SavedRegisters) -> Val {
        let SavedRegisters { area, offset: offset_field, stack, step, limit: (cond, limit) } = saved;
        let word = u64::from(list.ty.bytes());
        let access = Access::plain(Align::dividing(word));
        let offset = self.load_at(Type::I32, list, offset_field, access);
        let on_stack = self.load_at(list.ty, list, stack, access);
        let area = self.load_at(list.ty, list, area, access);
        let is_saved = self.compare_with(cond, offset, limit);

        let stepped = self.binary_with(BinaryOp::Add, offset, step);
        let next_offset = self.select(is_saved, stepped, offset);
        self.store_at(list, offset_field, next_offset, access);
        let stepped = self.binary_with(BinaryOp::Add, on_stack, word);
        let next_on_stack = self.select(is_saved, on_stack, stepped);
        self.store_at(list, stack, next_on_stack, access);

        let offset =
            if cond.is_signed() { self.resize_signed(offset, list.ty) } else { self.resize(offset, list.ty) };
        let in_area = self.binary(BinaryOp::Add, area, offset);
        let address = self.select(is_saved, in_area, on_stack);
        self.load(ty, address, access)
    }
}
