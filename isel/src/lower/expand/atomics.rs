//! Atomic operations as plain accesses, for memory that no other thread touches meanwhile.

use sedge_ir::{Access, Align, AtomicOp, BinaryOp, IntCond, Type};

use crate::lower::{Lowerer, Val};

impl Lowerer<'_> {
    pub(super) fn update_plainly(&mut self, op: AtomicOp, address: Val, value: Val, bytes: u8) -> Val {
        self.change(address, bytes, |lowerer, old| lowerer.updated(op, old, value.retyped(old.ty)))
    }

    pub(super) fn exchange_plainly(&mut self, [address, expected, replacement]: [Val; 3], bytes: u8) -> Val {
        self.change(address, bytes, |lowerer, old| {
            let matches = lowerer.compare(IntCond::Eq, old, expected.retyped(old.ty));
            lowerer.select(matches, replacement.retyped(old.ty), old)
        })
    }

    /// Gives the old value.
    fn change(&mut self, address: Val, bytes: u8, new: impl FnOnce(&mut Self, Val) -> Val) -> Val {
        let access = Access { volatile: true, ..Access::plain(Align::dividing(bytes.into())) };
        let old = self.load(Type::int(u32::from(bytes) * u8::BITS), address, access);
        let new = new(self, old);
        self.store(address, new, access);
        old
    }

    fn updated(&mut self, op: AtomicOp, old: Val, value: Val) -> Val {
        let binary = match op {
            AtomicOp::Exchange => return value,
            AtomicOp::Add => BinaryOp::Add,
            AtomicOp::Sub => BinaryOp::Sub,
            AtomicOp::And | AtomicOp::Nand => BinaryOp::And,
            AtomicOp::Or => BinaryOp::Or,
            AtomicOp::Xor => BinaryOp::Xor,
            AtomicOp::SMin => BinaryOp::SMin,
            AtomicOp::SMax => BinaryOp::SMax,
            AtomicOp::UMin => BinaryOp::UMin,
            AtomicOp::UMax => BinaryOp::UMax,
        };
        let result = self.binary(binary, old, value);
        if op == AtomicOp::Nand { self.not(result) } else { result }
    }
}
