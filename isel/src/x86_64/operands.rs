//! How each instruction uses its registers. Operands are visited in the order of the form's fields.
//!
//! A two-address form is emitted as `dst = lhs; dst op= rhs`, so `rhs` is read late. If it is
//! commutative, emission can start from either source, and both are read early.

use sedge_isa::x86_64::Encodings;

use super::inst::{Address, Base, Call, CallTarget, Inst, RegImm, RegMem, Source, Sse};
use super::registers::{RAX, RCX, RDX, xmm};
use crate::mir::Constraint::{Fixed, Register, RegisterOrSlot, Tied};
use crate::mir::Role::{Def, LateUse, Use};
use crate::mir::{ClobberSet, Constraint, MachineInst, PReg, Role, VReg};

impl MachineInst for Inst {
    #[inline]
    fn visit_operands(&mut self, visit: &mut impl FnMut(&mut VReg, Role, Constraint)) {
        let mut v = Visitor(visit);
        match self {
            Inst::Entry { args, .. } => v.pinned(args, Def),
            Inst::Constant { dst, .. }
            | Inst::XmmConstant { dst, .. }
            | Inst::SetIf { dst, .. }
            | Inst::StackSave { dst } => v.def(dst),
            Inst::Copy { dst, src }
            | Inst::Unary { dst, src, .. }
            | Inst::ShiftImm { dst, src, .. }
            | Inst::XmmShift { dst, src, .. } => v.tied(dst, src),
            Inst::Lea { dst, address, .. } => v.def(dst).address(address, Use),
            Inst::Move { dst, src, .. }
            | Inst::MoveSigned { dst, src, .. }
            | Inst::MultiplyImm { dst, lhs: src, .. }
            | Inst::Bits { dst, src, .. } => v.def(dst).reg_mem(src, Use, RegisterOrSlot),
            Inst::Store { address, src, .. }
            | Inst::AluToMemory { address, src, .. }
            | Inst::CompareMemory { lhs: address, rhs: src, .. } => {
                v.address(address, Use).reg_imm(src, Use, Register)
            }
            Inst::Alu { op, dst, lhs, rhs, .. } if op.is_commutative() => {
                v.tied(dst, lhs).source(rhs, Use, Tied)
            }
            Inst::Alu { dst, lhs, rhs, .. } => v.tied(dst, lhs).source(rhs, LateUse, RegisterOrSlot),
            Inst::Multiply { dst, lhs, rhs, .. } | Inst::Select { dst, if_false: lhs, if_true: rhs, .. } => {
                v.tied(dst, lhs).reg_mem(rhs, Use, Tied)
            }
            Inst::MultiplyWide { low, high, lhs, rhs, .. } => {
                v.wide_operands(low, high, lhs).reg(rhs, Use, RegisterOrSlot)
            }
            Inst::Divide { quotient, remainder, lhs, rhs, .. } => {
                v.wide_operands(quotient, remainder, lhs).reg(rhs, LateUse, RegisterOrSlot)
            }
            Inst::Shift { dst, src, count, .. } => v.tied(dst, src).reg(count, LateUse, Fixed(RCX)),
            Inst::DoubleShift { dst, src, fill, count, .. } => {
                v.tied(dst, src).late(fill).reg_imm(count, LateUse, Fixed(RCX))
            }
            Inst::Bmi { dst, src, control, .. } => {
                v.def(dst).reg_mem(src, Use, RegisterOrSlot).early(control)
            }
            Inst::Compare { lhs, rhs: Source::Imm(_), .. } => v.reg(lhs, Use, RegisterOrSlot),
            Inst::Compare { lhs, rhs, .. } => v.early(lhs).source(rhs, Use, RegisterOrSlot),
            Inst::BitTest { src, bit, .. } => v.early(src).reg_imm(bit, Use, Register),
            Inst::XmmSelect { dst, if_false, if_true, .. } => v.tied(dst, if_false).reg(if_true, Use, Tied),
            Inst::XmmBinary { op, is_tied: false, dst, lhs, rhs, .. } => {
                v.def(dst).early(lhs).reg_mem(rhs, Use, xmm_source(*op))
            }
            Inst::XmmBinary { op, dst, lhs, rhs, .. } if op.row().is_commutative => {
                v.tied(dst, lhs).reg_mem(rhs, Use, Tied)
            }
            Inst::XmmBinary { op, dst, lhs, rhs, .. } => {
                v.tied(dst, lhs).reg_mem(rhs, LateUse, xmm_source(*op))
            }
            Inst::XmmUnary { op, dst, src, .. } => v.def(dst).reg_mem(src, Use, xmm_source(*op)),
            Inst::XmmExtract { dst, src, .. } => v.def(dst).early(src),
            Inst::XmmStore { address, src, .. } => v.address(address, Use).early(src),
            Inst::XmmCompare { op, lhs, rhs } => v.early(lhs).reg_mem(rhs, Use, xmm_source(*op)),
            Inst::XmmBlend { op, dst, if_clear, if_set, mask } => match op.row().encodings {
                Encodings::Vex => v.def(dst).early(if_clear).early(if_set).early(mask),
                _ => v.tied(dst, if_clear).late(if_set).reg(mask, LateUse, Fixed(xmm(0))),
            },
            Inst::XmmFma { op, dst, addend, lhs, rhs } => {
                v.tied(dst, addend).late(lhs).reg(rhs, LateUse, xmm_source(*op))
            }
            Inst::AtomicSwap { old, src, address, .. } | Inst::AtomicAdd { old, src, address, .. } => {
                v.tied(old, src).address(address, LateUse)
            }
            Inst::CompareExchange { old, expected, new, pointer, .. } => {
                v.reg(old, Def, Fixed(RAX)).reg(expected, Use, Fixed(RAX)).early(new).early(pointer)
            }
            Inst::AtomicUpdate { old, temp, src, pointer, .. } => {
                v.reg(old, Def, Fixed(RAX)).def(temp).late(src).late(pointer)
            }
            Inst::Alloca { dst, bytes, .. } => v.def(dst).late(bytes),
            Inst::StackRestore { src } | Inst::SetContext { src } => v.early(src),
            Inst::Call(call) | Inst::TailCall(call) => v.call(call),
            Inst::Return { results } => v.pinned(results, Use),
            Inst::JumpTable { temps: [base, target], index, .. } => v.def(base).def(target).late(index),
            Inst::JumpIndirect { target } => v.reg_mem(target, Use, RegisterOrSlot),
            Inst::Fence
            | Inst::Poll { .. }
            | Inst::TrapIf { .. }
            | Inst::Jump { .. }
            | Inst::Branch { .. }
            | Inst::Trap { .. } => &mut v,
        };
    }

    fn clobbers(&self) -> ClobberSet {
        if matches!(self, Inst::Call(_)) { ClobberSet::CALL } else { ClobberSet::NONE }
    }

    fn needs_frame(&self) -> bool {
        use Inst::*;
        match self {
            Entry { save_area, .. } => save_area.is_some(),
            Call(_) | TailCall(_) | Poll { .. } | TrapIf { .. } | Trap { .. } | SetContext { .. } => true,
            Alloca { .. } | StackSave { .. } | StackRestore { .. } => true,

            Lea { address, .. }
            | Store { address, .. }
            | AluToMemory { address, .. }
            | CompareMemory { lhs: address, .. }
            | XmmStore { address, .. }
            | AtomicSwap { address, .. }
            | AtomicAdd { address, .. } => address.base.is_in_frame(),
            Move { src, .. }
            | MoveSigned { src, .. }
            | Multiply { rhs: src, .. }
            | MultiplyImm { lhs: src, .. }
            | Bmi { src, .. }
            | Bits { src, .. }
            | Select { if_true: src, .. }
            | XmmBinary { rhs: src, .. }
            | XmmUnary { src, .. }
            | XmmCompare { rhs: src, .. }
            | JumpIndirect { target: src } => {
                matches!(src, RegMem::Mem(address) if address.base.is_in_frame())
            }
            Alu { rhs, .. } | Compare { rhs, .. } => {
                matches!(rhs, Source::Mem(address) if address.base.is_in_frame())
            }

            // These are named, so that a new form with an address cannot be overlooked.
            Constant { .. } | XmmConstant { .. } | Copy { .. } | Unary { .. } | MultiplyWide { .. } => false,
            Divide { .. } | ShiftImm { .. } | Shift { .. } | DoubleShift { .. } | BitTest { .. } => false,
            SetIf { .. } | XmmSelect { .. } | XmmShift { .. } | XmmExtract { .. } | XmmBlend { .. } => false,
            XmmFma { .. } | CompareExchange { .. } | AtomicUpdate { .. } | Fence => false,
            Return { .. } | Jump { .. } | Branch { .. } | JumpTable { .. } => false,
        }
    }
}

/// A row that reads 16 bytes may be given a scalar, whose spill slot is neither so large nor so aligned.
fn xmm_source(op: Sse) -> Constraint {
    if op.row().memory_bytes.is_some_and(|bytes| bytes <= 8) { RegisterOrSlot } else { Register }
}

struct Visitor<'a, F>(&'a mut F);

impl<F: FnMut(&mut VReg, Role, Constraint)> Visitor<'_, F> {
    fn reg(&mut self, reg: &mut VReg, role: Role, constraint: Constraint) -> &mut Self {
        (self.0)(reg, role, constraint);
        self
    }

    fn def(&mut self, reg: &mut VReg) -> &mut Self {
        self.reg(reg, Def, Register)
    }

    fn early(&mut self, reg: &mut VReg) -> &mut Self {
        self.reg(reg, Use, Register)
    }

    fn late(&mut self, reg: &mut VReg) -> &mut Self {
        self.reg(reg, LateUse, Register)
    }

    fn tied(&mut self, dst: &mut VReg, src: &mut VReg) -> &mut Self {
        self.reg(dst, Def, Tied).reg(src, Use, Tied)
    }

    fn wide_operands(&mut self, low: &mut VReg, high: &mut VReg, lhs: &mut VReg) -> &mut Self {
        self.reg(low, Def, Fixed(RAX)).reg(high, Def, Fixed(RDX)).reg(lhs, Use, Fixed(RAX))
    }

    fn pinned(&mut self, list: &mut [(VReg, PReg)], role: Role) -> &mut Self {
        for (vreg, preg) in list {
            self.reg(vreg, role, Fixed(*preg));
        }
        self
    }

    fn address(&mut self, address: &mut Address, role: Role) -> &mut Self {
        if let Base::Reg(base) = &mut address.base {
            self.reg(base, role, Register);
        }
        if let Some(mut index) = address.index.expand() {
            self.reg(&mut index, role, Register);
            address.index = index.into();
        }
        self
    }

    fn reg_mem(&mut self, operand: &mut RegMem, role: Role, constraint: Constraint) -> &mut Self {
        match operand {
            RegMem::Reg(reg) => self.reg(reg, role, constraint),
            RegMem::Mem(address) => self.address(address, role),
        }
    }

    fn reg_imm(&mut self, operand: &mut RegImm, role: Role, constraint: Constraint) -> &mut Self {
        match operand {
            RegImm::Reg(reg) => self.reg(reg, role, constraint),
            RegImm::Imm(_) => self,
        }
    }

    fn source(&mut self, operand: &mut Source, role: Role, constraint: Constraint) -> &mut Self {
        match operand {
            Source::Reg(reg) => self.reg(reg, role, constraint),
            Source::Mem(address) => self.address(address, role),
            Source::Imm(_) => self,
        }
    }

    fn call(&mut self, call: &mut Call) -> &mut Self {
        if let CallTarget::Indirect(target) = &mut call.target {
            self.reg_mem(target, Use, RegisterOrSlot);
        }
        self.pinned(&mut call.args, Use).pinned(&mut call.results, Def)
    }
}
