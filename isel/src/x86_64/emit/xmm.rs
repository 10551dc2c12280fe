//! Writes the instructions on xmm registers, in their VEX forms where the processor has AVX.

use sedge_isa::x86_64::{Encodings, Form, Instruction, Kind, Reg, Rm, Sse};

use super::writer::Writer;
use crate::mir::VReg;
use crate::x86_64::inst::{Address, RegMem, Test};

impl Writer<'_> {
    pub fn sse(&self, op: Sse) -> Instruction {
        op.form(self.features.avx)
    }

    pub fn copy_xmm(&mut self, dst: Reg, src: Reg) {
        if dst != src {
            self.put(self.sse(Sse::Movaps).reg(dst).rm(src));
        }
    }

    /// The processor knows that these results do not depend on what the register held.
    fn fill_xmm(&mut self, dst: Reg, ones: bool) {
        self.put(self.sse(if ones { Sse::Pcmpeqd } else { Sse::Xorps }).reg(dst).vvvv(dst).rm(dst));
    }

    pub fn xmm_constant(&mut self, dst: VReg, ones: bool) {
        let dst = self.def(dst);
        self.fill_xmm(dst, ones);
    }

    pub fn xmm_select(&mut self, test: Test, dst: VReg, if_false: VReg, if_true: VReg) {
        let [dst, if_false, if_true] = [dst, if_false, if_true].map(|vreg| self.reg(vreg));
        let (keep, first, second) =
            if dst == if_true { (test, if_true, if_false) } else { (test.inverse(), if_false, if_true) };
        let done = self.buffer.new_label();
        self.copy_xmm(dst, first);
        self.jump_if(keep, done);
        self.copy_xmm(dst, second);
        self.buffer.bind(done);
    }

    pub fn xmm_binary(&mut self, op: Sse, imm: u8, dst: VReg, lhs: VReg, rhs: &RegMem) {
        debug_assert_eq!(op.row().form, Form::RegVvvvRm, "{op:?} has not two sources");
        let (dst, lhs, mut rhs) = (self.reg(dst), self.reg(lhs), self.reg_mem(rhs));
        if !self.features.avx && dst != lhs {
            if rhs == Rm::Reg(dst) && op.row().rm == Some(Kind::Xmm) {
                assert!(op.row().is_commutative, "{op:?} must be tied without AVX");
                rhs = lhs.into();
            } else {
                self.copy_xmm(dst, lhs);
            }
        }
        self.put(self.sse(op).reg(dst).vvvv(lhs).rm(rhs).imm(imm));
    }

    pub fn xmm_unary(&mut self, op: Sse, imm: u8, dst: VReg, src: &RegMem) {
        let (dst, src) = (self.def(dst), self.reg_mem(src));
        let unary = self.sse(op).reg(dst).rm(src).imm(imm);
        if op.row().form != Form::RegVvvvRm {
            debug_assert_eq!(op.row().form, Form::RegRm, "{op:?} has not one source");
            return self.put(unary);
        }
        // A scalar row keeps the upper lanes of a register, and so would wait for whatever wrote it last.
        let upper_lanes = match src {
            Rm::Reg(src) if op.row().rm == Some(Kind::Xmm) && (self.features.avx || src == dst) => src,
            _ => {
                self.fill_xmm(dst, false);
                dst
            }
        };
        self.put(unary.vvvv(upper_lanes));
    }

    pub fn xmm_shift(&mut self, op: Sse, dst: VReg, src: VReg, count: u8) {
        let (dst, mut src) = (self.reg(dst), self.reg(src));
        if !self.features.avx {
            self.copy_xmm(dst, src);
            src = dst;
        }
        self.put(self.sse(op).vvvv(dst).rm(src).imm(count));
    }

    pub fn xmm_extract(&mut self, op: Sse, lane: u8, dst: VReg, src: VReg) {
        let (dst, src) = (self.reg(dst), self.reg(src));
        let (reg, rm) = if op.row().form == Form::RmReg { (src, dst) } else { (dst, src) };
        self.put(self.sse(op).reg(reg).rm(rm).imm(lane));
    }

    pub fn xmm_store(&mut self, op: Sse, lane: u8, address: &Address, src: VReg) {
        debug_assert_eq!(op.row().form, Form::RmReg, "{op:?} does not store");
        let store = self.sse(op).rm(self.memory(address)).reg(self.reg(src));
        self.put(store.imm(lane));
    }

    pub fn xmm_compare(&mut self, op: Sse, lhs: VReg, rhs: &RegMem) {
        let compare = self.sse(op).reg(self.reg(lhs)).rm(self.reg_mem(rhs));
        self.put(compare);
    }

    pub fn xmm_blend(&mut self, op: Sse, dst: VReg, if_clear: VReg, if_set: VReg, mask: VReg) {
        let [dst, if_clear, if_set, mask] = [dst, if_clear, if_set, mask].map(|vreg| self.reg(vreg));
        if op.row().encodings == Encodings::Legacy {
            self.copy_xmm(dst, if_clear);
        }
        self.put(self.sse(op).reg(dst).vvvv(if_clear).rm(if_set).imm(mask.0));
    }

    pub fn xmm_fma(&mut self, op: Sse, dst: VReg, addend: VReg, lhs: VReg, rhs: VReg) {
        let (dst, addend, lhs, rhs) = (self.reg(dst), self.reg(addend), self.reg(lhs), self.reg_or_slot(rhs));
        self.copy_xmm(dst, addend);
        self.put(self.sse(op).reg(dst).vvvv(lhs).rm(rhs));
    }
}
