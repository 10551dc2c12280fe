//! Structs that are passed by value, in each of the ways that [`Structs`] lists.

use sedge_ir::{Access, Align, Passing, Type};

use super::convention::Prototype;
use super::{Lowerer, Val, Vals};
use crate::target::Structs;

impl Lowerer<'_> {
    /// How a struct travels, unless it goes in parts.
    pub(super) fn struct_passing(&self, size: u32, align: Align, prototype: Prototype<'_>) -> Passing {
        match self.shape.structs {
            Structs::OnStack => Passing::ByValue { size, align },
            // The original may be in a frame that a tail call frees.
            Structs::ByAddress if prototype.callee_pops => Passing::ByValue { size, align: Align::BYTE },
            Structs::ByAddress => Passing::Plain,
            Structs::InParts { .. } => Passing::ByValue { size, align: align.min(self.shape.stack_align) },
        }
    }

    /// The type of a struct's parts and how many there are, if it goes in parts.
    pub(super) fn struct_parts(&self, size: u32) -> Option<(Type, u32)> {
        let Structs::InParts { part, most } = self.shape.structs else { return None };
        Some((part, size.div_ceil(part.bytes()))).filter(|&(_, count)| count <= most)
    }

    pub(super) fn send_struct(&mut self, address: Val, size: u32, align: Align, parts: &mut Vals) {
        let Some((part, count)) = self.struct_parts(size) else { return parts.push(address) };
        for index in 0..count {
            parts.push(self.load_at(part, address, index * part.bytes(), Access::plain(align)));
        }
    }

    /// Gives the address of the function's own copy.
    pub(super) fn receive_struct(
        &mut self,
        size: u32,
        align: Align,
        parts: &mut impl Iterator<Item = Val>,
    ) -> Val {
        let stack_align = self.shape.stack_align;
        if let Some((part, count)) = self.struct_parts(size) {
            let copy = self.temporary(count * part.bytes(), align.max(stack_align));
            for (index, value) in (0..count).zip(parts) {
                self.store_at(copy, index * part.bytes(), value, Access::plain(stack_align));
            }
            return copy;
        }
        let address = parts.next().expect("a value for each part");
        match self.shape.structs {
            Structs::OnStack => address,
            Structs::InParts { .. } if align <= stack_align => address,
            Structs::InParts { .. } | Structs::ByAddress => {
                let copy = self.temporary(size, align);
                self.copy_bytes(copy, address, size, align.min(stack_align));
                copy
            }
        }
    }
}
