//! Writes the atomic instructions that give back what memory held.

use sedge_isa::x86_64::{Cond, Memory, Op, Reg, Size};

use super::writer::Writer;
use crate::mir::VReg;
use crate::x86_64::inst::{Address, AtomicOp};

impl Writer<'_> {
    /// `xchg` or `xadd`. The first locks without a prefix.
    pub fn exchange(&mut self, op: Op, size: Size, old: VReg, src: VReg, address: &Address) {
        let exchange = op.sized(size).reg(self.tie(size, old, src)).rm(self.memory(address));
        self.put(exchange.locked(op != Op::Xchg));
    }

    pub fn compare_exchange(&mut self, size: Size, operands: [VReg; 4]) {
        let [_old, _expected, new, pointer] = operands.map(|vreg| self.reg(vreg));
        self.put(Op::Cmpxchg.sized(size).rm(Memory::at(pointer, 0)).reg(new).locked(true));
    }

    pub fn atomic_update(&mut self, op: AtomicOp, size: Size, operands: [VReg; 4]) {
        let [old, new, src, pointer] = operands.map(|vreg| self.reg(vreg));
        let memory = Memory::at(pointer, 0);
        self.zero_extend(size, old, memory.into());
        let retry = self.buffer.new_label();
        self.buffer.bind(retry);
        self.copy_general(size, new, old);
        self.combine(op, size, new, src);
        self.put(Op::Cmpxchg.sized(size).rm(memory).reg(new).locked(true));
        self.buffer.jump(Some(Cond::NotEqual), retry);
    }

    /// `dst = dst op src`.
    fn combine(&mut self, op: AtomicOp, size: Size, dst: Reg, src: Reg) {
        let (first, replace_if) = match op {
            AtomicOp::And | AtomicOp::Nand => (Op::And, None),
            AtomicOp::Or => (Op::Or, None),
            AtomicOp::Xor => (Op::Xor, None),
            AtomicOp::SignedMin => (Op::Cmp, Some(Cond::Greater)),
            AtomicOp::SignedMax => (Op::Cmp, Some(Cond::Less)),
            AtomicOp::UnsignedMin => (Op::Cmp, Some(Cond::Above)),
            AtomicOp::UnsignedMax => (Op::Cmp, Some(Cond::Below)),
        };
        self.put(first.sized(size).reg(dst).rm(src));
        if let Some(cond) = replace_if {
            self.put(Op::Cmov.sized(size.max(Size::Dword)).cond(cond).reg(dst).rm(src));
        }
        if op == AtomicOp::Nand {
            self.put(Op::Not.sized(size).rm(dst));
        }
    }
}
