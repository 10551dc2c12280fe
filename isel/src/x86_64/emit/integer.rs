//! Writes the instructions on general registers.

use sedge_isa::x86_64::Size::{Byte, Dword, Qword, Word};
use sedge_isa::x86_64::{Base, Cond, Instruction, Memory, Op, Reg, Rm, Scale, Size};

use super::writer::{Value, Writer};
use crate::mir::VReg;
use crate::x86_64::inst::{
    Address, AluOp, BitsOp, BmiOp, CompareOp, RegImm, RegMem, ShiftOp, Source, UnaryOp,
};

/// The rows of one operation: into a register, into `rm` from a register, and with an immediate.
struct AluRows {
    to_reg: Op,
    to_rm: Op,
    imm: Op,
}

fn alu_rows(op: AluOp) -> AluRows {
    let (to_reg, to_rm, imm) = match op {
        AluOp::Add => (Op::Add, Op::AddToRm, Op::AddImm),
        AluOp::Adc => (Op::Adc, Op::AdcToRm, Op::AdcImm),
        AluOp::Sub => (Op::Sub, Op::SubToRm, Op::SubImm),
        AluOp::Sbb => (Op::Sbb, Op::SbbToRm, Op::SbbImm),
        AluOp::And => (Op::And, Op::AndToRm, Op::AndImm),
        AluOp::Or => (Op::Or, Op::OrToRm, Op::OrImm),
        AluOp::Xor => (Op::Xor, Op::XorToRm, Op::XorImm),
    };
    AluRows { to_reg, to_rm, imm }
}

/// The rows that shift by an immediate and by `cl`.
fn shift_rows(op: ShiftOp) -> (Op, Op) {
    match op {
        ShiftOp::Shl => (Op::ShlImm, Op::ShlCl),
        ShiftOp::Shr => (Op::ShrImm, Op::ShrCl),
        ShiftOp::Sar => (Op::SarImm, Op::SarCl),
        ShiftOp::Rol => (Op::RolImm, Op::RolCl),
        ShiftOp::Ror => (Op::RorImm, Op::RorCl),
    }
}

/// One instruction for `dst = lhs op rhs` that is shorter than the plain form, but sets other flags.
fn alu_without_flags(op: AluOp, size: Size, dst: Reg, lhs: Reg, rhs: Value) -> Option<Instruction> {
    let size = size.max(Dword);
    let lea = Op::Lea.sized(size).reg(dst);
    match (op, rhs) {
        (AluOp::Add, Value::Imm(1)) if dst == lhs => Some(Op::Inc.sized(size).rm(dst)),
        (AluOp::Add, Value::Imm(-1)) if dst == lhs => Some(Op::Dec.sized(size).rm(dst)),
        (AluOp::And, Value::Imm(0xff)) => Some(Op::MovzxByte.sized(Dword).reg(dst).rm(lhs)),
        (AluOp::And, Value::Imm(0xffff)) => Some(Op::MovzxWord.sized(Dword).reg(dst).rm(lhs)),
        _ if dst == lhs => None,
        (AluOp::Add, Value::Imm(value)) => Some(lea.rm(Memory::at(lhs, value))),
        (AluOp::Sub, Value::Imm(value)) => Some(lea.rm(Memory::at(lhs, value.checked_neg()?))),
        (AluOp::Add, Value::Rm(Rm::Reg(rhs))) if rhs != dst => {
            Some(lea.rm(Memory::indexed(lhs, rhs, Scale::One)))
        }
        _ => None,
    }
}

/// The narrowest size at which `test` with this mask sets the same flags. The sign stays clear.
fn test_size(size: Size, mask: i32) -> Size {
    match mask {
        0..=0x7f => Byte,
        0x80.. => size.min(Dword),
        _ => size,
    }
}

impl Writer<'_> {
    /// Copies at least `size`, if the registers differ.
    #[inline]
    pub fn copy_general(&mut self, size: Size, dst: Reg, src: Reg) {
        if dst != src {
            self.put(Op::Mov.sized(size.max(Dword)).reg(dst).rm(src));
        }
    }

    /// Copies the source of a two-address form to its destination, and returns that.
    pub fn tie(&mut self, size: Size, dst: VReg, src: VReg) -> Reg {
        let (dst, src) = (self.reg(dst), self.reg(src));
        self.copy_general(size, dst, src);
        dst
    }

    /// Gets one of two sources into `dst` without harming the other. Returns the other, and whether
    /// that is `lhs`.
    fn tie_either(&mut self, size: Size, dst: Reg, lhs: Reg, rhs: Rm) -> (Rm, bool) {
        match rhs {
            _ if dst == lhs => (rhs, false),
            Rm::Reg(rhs) if rhs == dst => (lhs.into(), true),
            Rm::Reg(_) => {
                self.copy_general(size, dst, lhs);
                (rhs, false)
            }
            Rm::Memory(_) => {
                self.zero_extend(size, dst, rhs);
                (lhs.into(), true)
            }
        }
    }

    pub fn constant(&mut self, dst: VReg, value: u64) {
        let dst = self.def(dst);
        self.put(match value as i64 {
            0 if !self.flags_are_live() => Op::Xor.sized(Dword).reg(dst).rm(dst),
            value if u32::try_from(value).is_ok() => Op::MovFullImm.sized(Dword).reg(dst).imm(value),
            value if i32::try_from(value).is_ok() => Op::MovImm.sized(Qword).rm(dst).imm(value),
            value => Op::MovFullImm.sized(Qword).reg(dst).imm(value),
        });
    }

    pub fn lea(&mut self, size: Size, dst: VReg, address: &Address) {
        let (dst, memory) = (self.def(dst), self.memory(address));
        self.put(match memory {
            Memory { base: Base::Reg(base), index: None, displacement: 0 } => {
                Op::Mov.sized(size).reg(dst).rm(base)
            }
            _ => Op::Lea.sized(size).reg(dst).rm(memory),
        });
    }

    #[inline]
    pub fn zero_extend(&mut self, size: Size, dst: Reg, src: Rm) {
        let op = match size {
            Byte => Op::MovzxByte,
            Word => Op::MovzxWord,
            Dword | Qword => Op::Mov,
        };
        self.put(op.sized(size.max(Dword)).reg(dst).rm(src));
    }

    pub fn sign_extend(&mut self, from: Size, to: Size, dst: VReg, src: &RegMem) {
        let op = match from {
            _ if from == to => Op::Mov,
            Byte => Op::MovsxByte,
            Word => Op::MovsxWord,
            Dword | Qword => Op::Movsxd,
        };
        let extend = op.sized(to).reg(self.def(dst)).rm(self.reg_mem(src));
        self.put(extend);
    }

    pub fn store(&mut self, size: Size, address: &Address, src: RegImm) {
        let memory = self.memory(address);
        let store = self.with_reg_imm(src, Op::MovToRm.sized(size), Op::MovImm.sized(size));
        self.put(store.rm(memory));
    }

    pub fn alu(&mut self, op: AluOp, size: Size, dst: VReg, lhs: VReg, rhs: &Source) {
        let (dst, lhs, rhs) = (self.reg(dst), self.reg(lhs), self.source(rhs));
        if let Some(shorter) = alu_without_flags(op, size, dst, lhs, rhs)
            && !self.flags_are_live()
        {
            return self.put(shorter);
        }
        match rhs {
            Value::Rm(rhs) if op.is_commutative() => {
                let (other, _) = self.tie_either(size, dst, lhs, rhs);
                self.put(alu_rows(op).to_reg.sized(size).reg(dst).rm(other));
            }
            Value::Rm(rhs) => {
                self.copy_general(size, dst, lhs);
                self.put(alu_rows(op).to_reg.sized(size).reg(dst).rm(rhs));
            }
            Value::Imm(value) => {
                // Such a mask clears the upper half either way.
                let size = if op == AluOp::And && value >= 0 { size.min(Dword) } else { size };
                self.copy_general(size, dst, lhs);
                self.put(alu_rows(op).imm.sized(size).rm(dst).imm(value));
            }
        }
    }

    pub fn alu_to_memory(&mut self, op: AluOp, size: Size, is_locked: bool, address: &Address, src: RegImm) {
        let (memory, rows) = (self.memory(address), alu_rows(op));
        let update = match (op, src) {
            (AluOp::Add, RegImm::Imm(1)) if !self.flags_are_live() => Op::Inc.sized(size),
            (AluOp::Add, RegImm::Imm(-1)) if !self.flags_are_live() => Op::Dec.sized(size),
            _ => self.with_reg_imm(src, rows.to_rm.sized(size), rows.imm.sized(size)),
        };
        self.put(update.rm(memory).locked(is_locked));
    }

    pub fn unary(&mut self, op: UnaryOp, size: Size, dst: VReg, src: VReg) {
        let dst = self.tie(size, dst, src);
        self.put(match op {
            UnaryOp::Neg => Op::Neg.sized(size).rm(dst),
            UnaryOp::Not => Op::Not.sized(size).rm(dst),
            UnaryOp::Bswap => Op::Bswap.sized(size).reg(dst),
        });
    }

    pub fn multiply(&mut self, size: Size, dst: VReg, lhs: VReg, rhs: &RegMem) {
        let (dst, lhs, rhs) = (self.reg(dst), self.reg(lhs), self.reg_mem(rhs));
        let (other, _) = self.tie_either(size, dst, lhs, rhs);
        self.put(Op::Imul.sized(size).reg(dst).rm(other));
    }

    pub fn multiply_imm(&mut self, size: Size, dst: VReg, lhs: &RegMem, rhs: i32) {
        let multiply = Op::ImulImm.sized(size).reg(self.reg(dst)).rm(self.reg_mem(lhs));
        self.put(multiply.imm(rhs));
    }

    /// The one operand that is not fixed to `rax` or `rdx`.
    fn explicit_operand(&mut self, fixed: [VReg; 3], rhs: VReg) -> Rm {
        let fixed = fixed.map(|vreg| self.reg(vreg));
        debug_assert_eq!(fixed, [Reg::RAX, Reg::RDX, Reg::RAX]);
        self.reg_or_slot(rhs)
    }

    pub fn multiply_wide(&mut self, is_signed: bool, size: Size, fixed: [VReg; 3], rhs: VReg) {
        let rhs = self.explicit_operand(fixed, rhs);
        self.put(if is_signed { Op::ImulWide } else { Op::MulWide }.sized(size).rm(rhs));
    }

    pub fn divide(&mut self, is_signed: bool, size: Size, fixed: [VReg; 3], rhs: VReg) {
        let rhs = self.explicit_operand(fixed, rhs);
        self.put(match (is_signed, size) {
            (false, _) => Op::Xor.sized(Dword).reg(Reg::RDX).rm(Reg::RDX),
            (true, Qword) => Op::Cqo.plain(),
            (true, _) => Op::Cdq.plain(),
        });
        self.put(if is_signed { Op::Idiv } else { Op::Div }.sized(size).rm(rhs));
    }

    pub fn shift_imm(&mut self, op: ShiftOp, size: Size, dst: VReg, src: VReg, count: u8) {
        let (dst, src) = (self.reg(dst), self.reg(src));
        let may_use_rorx = self.features.bmi2 && size >= Dword && dst != src;
        let rorx = |count: u8| Op::Rorx.sized(size).reg(dst).rm(src).imm(u32::from(count) % size.bits());
        let lea = |memory: Memory| Op::Lea.sized(size.max(Dword)).reg(dst).rm(memory);
        let shift = match (op, Scale::of_shift(count.into())) {
            (ShiftOp::Ror, _) if may_use_rorx => rorx(count),
            (ShiftOp::Rol, _) if may_use_rorx => rorx(count.wrapping_neg()),
            (ShiftOp::Shl, Some(Scale::Two)) if dst == src => Op::Add.sized(size).reg(dst).rm(dst),
            (ShiftOp::Shl, Some(Scale::Two)) => lea(Memory::indexed(src, src, Scale::One)),
            (ShiftOp::Shl, Some(scale)) if dst != src => {
                lea(Memory { base: Base::None, index: Some((src, scale)), displacement: 0 })
            }
            _ => {
                self.copy_general(size, dst, src);
                shift_rows(op).0.sized(size).rm(dst).imm(count)
            }
        };
        self.put(shift);
    }

    pub fn shift_by_cl(&mut self, op: ShiftOp, size: Size, dst: VReg, src: VReg) {
        let dst = self.tie(size, dst, src);
        self.put(shift_rows(op).1.sized(size).rm(dst));
    }

    pub fn double_shift(
        &mut self,
        is_left: bool,
        size: Size,
        dst: VReg,
        src: VReg,
        fill: VReg,
        count: RegImm,
    ) {
        let (dst, fill) = (self.tie(size, dst, src), self.reg(fill));
        let (by_imm, by_cl) = if is_left { (Op::ShldImm, Op::ShldCl) } else { (Op::ShrdImm, Op::ShrdCl) };
        let shift = match count {
            RegImm::Imm(count) => by_imm.sized(size).imm(count),
            RegImm::Reg(_) => by_cl.sized(size),
        };
        self.put(shift.rm(dst).reg(fill));
    }

    pub fn bmi(&mut self, op: BmiOp, size: Size, dst: VReg, src: &RegMem, control: VReg) {
        let op = match op {
            BmiOp::Andn => Op::Andn,
            BmiOp::Bzhi => Op::Bzhi,
            BmiOp::Shlx => Op::Shlx,
            BmiOp::Shrx => Op::Shrx,
            BmiOp::Sarx => Op::Sarx,
        };
        let bmi = op.sized(size).reg(self.reg(dst)).rm(self.reg_mem(src)).vvvv(self.reg(control));
        self.put(bmi);
    }

    pub fn bits(&mut self, op: BitsOp, size: Size, dst: VReg, src: &RegMem) {
        let (dst, src) = (self.reg(dst), self.reg_mem(src));
        let bits = match op {
            BitsOp::Bsf => Op::Bsf.sized(size).reg(dst),
            BitsOp::Bsr => Op::Bsr.sized(size).reg(dst),
            BitsOp::Tzcnt => Op::Tzcnt.sized(size).reg(dst),
            BitsOp::Lzcnt => Op::Lzcnt.sized(size).reg(dst),
            BitsOp::Popcnt => Op::Popcnt.sized(size).reg(dst),
            BitsOp::Blsr => Op::Blsr.sized(size).vvvv(dst),
        };
        self.put(bits.rm(src));
    }

    pub fn compare(&mut self, op: CompareOp, size: Size, lhs: VReg, rhs: &Source) {
        match (op, self.reg_or_slot(lhs), self.source(rhs)) {
            (_, lhs, Value::Imm(value)) => self.compare_imm(op, size, lhs, value),
            (CompareOp::Cmp, Rm::Reg(lhs), Value::Rm(rhs)) => self.put(Op::Cmp.sized(size).reg(lhs).rm(rhs)),
            (CompareOp::Test, Rm::Reg(lhs), Value::Rm(rhs)) => {
                self.put(Op::Test.sized(size).reg(lhs).rm(rhs))
            }
            (_, Rm::Memory(_), Value::Rm(_)) => unreachable!("only an immediate is compared with a slot"),
        }
    }

    pub fn compare_memory(&mut self, op: CompareOp, size: Size, lhs: &Address, rhs: RegImm) {
        let lhs = self.memory(lhs);
        match rhs {
            RegImm::Imm(value) => self.compare_imm(op, size, lhs.into(), value),
            RegImm::Reg(rhs) => {
                let op = if op == CompareOp::Cmp { Op::CmpToRm } else { Op::Test };
                let compare = op.sized(size).rm(lhs).reg(self.reg(rhs));
                self.put(compare);
            }
        }
    }

    fn compare_imm(&mut self, op: CompareOp, size: Size, lhs: Rm, value: i32) {
        self.put(match (op, lhs) {
            (CompareOp::Cmp, Rm::Reg(reg)) if value == 0 => Op::Test.sized(size).rm(reg).reg(reg),
            (CompareOp::Cmp, _) => Op::CmpImm.sized(size).rm(lhs).imm(value),
            (CompareOp::Test, _) => Op::TestImm.sized(test_size(size, value)).rm(lhs).imm(value),
        });
    }

    pub fn bit_test(&mut self, size: Size, src: VReg, bit: RegImm) {
        let src = self.reg(src);
        let test = self.with_reg_imm(bit, Op::Bt.sized(size), Op::BtImm.sized(size));
        self.put(test.rm(src));
    }

    pub fn set_if(&mut self, cond: Cond, dst: VReg) {
        let dst = self.reg(dst);
        self.put(Op::Set.plain().cond(cond).rm(dst));
        self.zero_extend(Byte, dst, dst.into());
    }

    pub fn select(&mut self, cond: Cond, size: Size, dst: VReg, if_false: VReg, if_true: &RegMem) {
        let (dst, if_false, if_true) = (self.reg(dst), self.reg(if_false), self.reg_mem(if_true));
        let (other, is_swapped) = self.tie_either(size, dst, if_false, if_true);
        let cond = if is_swapped { cond.inverse() } else { cond };
        self.put(Op::Cmov.sized(size).cond(cond).reg(dst).rm(other));
    }
}
