//! Sends each instruction and edit of the walk to the code that writes it.

use sedge_ir::Align;
use sedge_isa::x86_64::{Op, Reg, Size, Sse};

use super::writer::Writer;
use crate::emit::{BlockWriter, Cause, Label};
use crate::mir::{Edit, PReg};
use crate::x86_64::frame::WORD;
use crate::x86_64::inst::Inst;
use crate::x86_64::registers::{CONTEXT, FLOAT, GENERAL, encoding, is_xmm};

const LOOP_ALIGN: Align = Align::dividing(16);

impl BlockWriter for Writer<'_> {
    fn bind(&mut self, label: Label, is_aligned: bool) {
        if is_aligned {
            self.buffer.align(LOOP_ALIGN);
        }
        self.buffer.bind(label);
    }

    fn alias(&mut self, label: Label, bound: Label) {
        self.buffer.alias(label, bound);
    }

    fn edit(&mut self, edit: Edit, before: u32) {
        match edit {
            Edit::Move { to, from, .. } => self.copy(to, from),
            Edit::Spill { class, to, from } => {
                let store = match class {
                    GENERAL => Op::MovToRm.sized(Size::Qword),
                    FLOAT => self.sse(Sse::MovsdStore),
                    _ => self.sse(Sse::MovapsStore),
                };
                self.put(store.rm(self.spill_slot(to)).reg(encoding(from)));
            }
            Edit::Reload { class, to, from } => {
                let load = match class {
                    GENERAL => Op::Mov.sized(Size::Qword),
                    FLOAT => self.sse(Sse::MovsdLoad),
                    _ => self.sse(Sse::Movaps),
                };
                self.put(load.reg(encoding(to)).rm(self.spill_slot(from)));
            }
            Edit::Remake { to, inst } => {
                (self.cursor.following, self.cursor.remade_in) = (before, Some(to));
                self.write(&self.function.insts[inst as usize]);
                self.cursor.remade_in = None;
            }
        }
    }

    fn inst(&mut self, inst: u32) {
        self.cursor.operand = self.function.body.insts[inst as usize].operands.start as usize;
        self.cursor.following = inst + 1;
        if let Some(&position) = self.function.positions.get(inst as usize) {
            self.note_position(position);
        }
        self.write(&self.function.insts[inst as usize]);
    }

    fn jump(&mut self, target: Label) {
        self.buffer.jump(None, target);
    }

    fn branch(&mut self, inst: u32, when: bool, target: Label) {
        let Inst::Branch { test, .. } = self.function.insts[inst as usize] else {
            unreachable!("only a branch has a branch for its exit")
        };
        self.jump_if(if when { test } else { test.inverse() }, target);
    }

    fn note_cause(&mut self, cause: Option<Cause>) {
        self.notes.cause(self.buffer.here(), cause);
    }

    fn epilogue_length(&self) -> usize {
        let length = (self.frame.pushed_bytes() / WORD) as usize + usize::from(self.frame.extent > 0);
        if self.has_frame { length } else { 0 }
    }

    fn make_frame(&mut self) {
        self.prologue();
    }

    fn has_frame(&self) -> bool {
        self.has_frame
    }

    fn assume_frame(&mut self, has_frame: bool) {
        self.has_frame = has_frame;
        self.note_frame();
    }
}

impl Writer<'_> {
    fn copy(&mut self, to: PReg, from: PReg) {
        debug_assert_eq!(is_xmm(to), is_xmm(from));
        if is_xmm(to) {
            self.copy_xmm(encoding(to), encoding(from));
        } else {
            self.copy_general(Size::Qword, encoding(to), encoding(from));
        }
    }

    fn write(&mut self, inst: &Inst) {
        match *inst {
            Inst::Entry { save_area, .. } => {
                if let Some(slot) = save_area.expand() {
                    self.save_argument_registers(slot);
                }
            }
            Inst::Constant { dst, value } => self.constant(dst, value),
            Inst::XmmConstant { dst, ones } => self.xmm_constant(dst, ones),
            Inst::Copy { dst, src } => {
                let (dst, src) = (self.preg(dst), self.preg(src));
                self.copy(dst, src);
            }
            Inst::Lea { size, dst, ref address } => self.lea(size, dst, address),
            Inst::Move { size, dst, ref src } => {
                let (dst, src) = (self.def(dst), self.reg_mem(src));
                self.zero_extend(size, dst, src);
            }
            Inst::MoveSigned { from, to, dst, ref src } => self.sign_extend(from, to, dst, src),
            Inst::Store { size, ref address, src } => self.store(size, address, src),
            Inst::Alu { op, size, dst, lhs, ref rhs } => self.alu(op, size, dst, lhs, rhs),
            Inst::AluToMemory { op, size, is_locked, ref address, src } => {
                self.alu_to_memory(op, size, is_locked, address, src)
            }
            Inst::Unary { op, size, dst, src } => self.unary(op, size, dst, src),
            Inst::Multiply { size, dst, lhs, ref rhs } => self.multiply(size, dst, lhs, rhs),
            Inst::MultiplyImm { size, dst, ref lhs, rhs } => self.multiply_imm(size, dst, lhs, rhs),
            Inst::MultiplyWide { is_signed, size, low, high, lhs, rhs } => {
                self.multiply_wide(is_signed, size, [low, high, lhs], rhs)
            }
            Inst::Divide { is_signed, size, quotient, remainder, lhs, rhs } => {
                self.divide(is_signed, size, [quotient, remainder, lhs], rhs)
            }
            Inst::ShiftImm { op, size, dst, src, count } => self.shift_imm(op, size, dst, src, count),
            Inst::Shift { op, size, dst, src, .. } => self.shift_by_cl(op, size, dst, src),
            Inst::DoubleShift { is_left, size, dst, src, fill, count } => {
                self.double_shift(is_left, size, dst, src, fill, count)
            }
            Inst::Bmi { op, size, dst, ref src, control } => self.bmi(op, size, dst, src, control),
            Inst::Bits { op, size, dst, ref src } => self.bits(op, size, dst, src),
            Inst::Compare { op, size, lhs, ref rhs } => self.compare(op, size, lhs, rhs),
            Inst::CompareMemory { op, size, ref lhs, rhs } => self.compare_memory(op, size, lhs, rhs),
            Inst::BitTest { size, src, bit } => self.bit_test(size, src, bit),
            Inst::SetIf { cond, dst } => self.set_if(cond, dst),
            Inst::Select { cond, size, dst, if_false, ref if_true } => {
                self.select(cond, size, dst, if_false, if_true)
            }
            Inst::XmmSelect { test, dst, if_false, if_true } => self.xmm_select(test, dst, if_false, if_true),
            Inst::XmmBinary { op, imm, dst, lhs, ref rhs, .. } => self.xmm_binary(op, imm, dst, lhs, rhs),
            Inst::XmmUnary { op, imm, dst, ref src } => self.xmm_unary(op, imm, dst, src),
            Inst::XmmShift { op, dst, src, count } => self.xmm_shift(op, dst, src, count),
            Inst::XmmExtract { op, lane, dst, src } => self.xmm_extract(op, lane, dst, src),
            Inst::XmmStore { op, lane, ref address, src } => self.xmm_store(op, lane, address, src),
            Inst::XmmCompare { op, lhs, ref rhs } => self.xmm_compare(op, lhs, rhs),
            Inst::XmmBlend { op, dst, if_clear, if_set, mask } => {
                self.xmm_blend(op, dst, if_clear, if_set, mask)
            }
            Inst::XmmFma { op, dst, addend, lhs, rhs } => self.xmm_fma(op, dst, addend, lhs, rhs),
            Inst::AtomicSwap { size, old, src, ref address } => {
                self.exchange(Op::Xchg, size, old, src, address)
            }
            Inst::AtomicAdd { size, old, src, ref address } => {
                self.exchange(Op::Xadd, size, old, src, address)
            }
            Inst::CompareExchange { size, old, expected, new, pointer } => {
                self.compare_exchange(size, [old, expected, new, pointer])
            }
            Inst::AtomicUpdate { op, size, old, temp, src, pointer } => {
                self.atomic_update(op, size, [old, temp, src, pointer])
            }
            Inst::Fence => self.put(Op::Mfence.plain()),
            Inst::Alloca { dst, bytes, align, position } => self.alloca(dst, bytes, align, position),
            Inst::StackSave { dst } => {
                let dst = self.reg(dst);
                self.copy_general(Size::Qword, dst, Reg::RSP);
            }
            Inst::StackRestore { src } => {
                let src = self.reg(src);
                self.copy_general(Size::Qword, Reg::RSP, src);
            }
            Inst::SetContext { src } => {
                let src = self.preg(src);
                self.copy(CONTEXT, src);
            }
            Inst::Call(ref call) => self.call(call),
            Inst::Poll { position } => self.check_stack(Reg::RSP, position),
            Inst::TrapIf { test, code, position } => self.trap_if(test, code, position),
            Inst::TailCall(ref call) => self.leaving(|writer| writer.tail_call(call)),
            Inst::Return { .. } => self.leaving(Self::ret),
            Inst::JumpTable { table, temps, index } => self.jump_table(table, temps, index),
            Inst::JumpIndirect { ref target } => {
                let target = self.reg_mem(target);
                self.put(Op::JumpRm.plain().rm(target));
            }
            Inst::Trap { code, position } => self.trap(code, position),
            Inst::Jump { .. } | Inst::Branch { .. } => unreachable!("the walk joins the blocks"),
        }
    }
}
