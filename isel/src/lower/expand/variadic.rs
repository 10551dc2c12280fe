//! A `va_list` that is one pointer, for a target that passes all extra arguments on the stack.
//! Each is aligned to its size, as far as the stack is.

use sedge_ir::{Access, Align, BinaryOp, Type};

use crate::dag::Base;
use crate::lower::{Lowerer, Val};

/// No extra argument is narrower than an `int`, so the cursor is always this well aligned.
const NARROWEST: Align = Align::dividing(4);

impl Lowerer<'_> {
    pub(super) fn start_on_stack(&mut self, list: Val) -> Val {
        let access = self.cursor_access();
        let offset = self.incoming.stack_bytes.next_multiple_of(access.align.bytes().into());
        let first = self.address(Base::IncomingArguments, offset as i32);
        self.store(list, first, access)
    }

    pub(super) fn copy_cursor(&mut self, destination: Val, source: Val) -> Val {
        let cursor = self.load(source.ty, source, self.cursor_access());
        self.store(destination, cursor, self.cursor_access())
    }

    pub(super) fn next_on_stack(&mut self, list: Val, ty: Type) -> Val {
        let access = self.cursor_access();
        let align = Align::dividing(ty.bytes().into()).min(self.shape.stack_align);
        let mut place = self.load(list.ty, list, access);
        if align > NARROWEST {
            let slack = u64::from(align.bytes()) - 1;
            let past = self.binary_with(BinaryOp::Add, place, slack);
            place = self.binary_with(BinaryOp::And, past, !slack);
        }
        let next = self.binary_with(BinaryOp::Add, place, ty.bytes().into());
        self.store(list, next, access);
        self.load(ty, place, Access::plain(align))
    }

    fn cursor_access(&self) -> Access {
        Access::plain(self.shape.layout.natural_align(Type::PTR))
    }
}
