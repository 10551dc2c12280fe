//! Writes branches, calls and traps.
//!
//! In the JIT a trap jumps to a stub after the function's blocks. The stub loads the handler's
//! arguments and goes on to one shared call, which aligns the stack first, since a trap may come from
//! a function with no frame.

use sedge_ir::TrapCode;
use sedge_isa::x86_64::Size::{Dword, Qword};
use sedge_isa::x86_64::{Cond, Memory, Op, Reg, Scale};

use super::writer::{RipTarget, Writer};
use crate::emit::{Label, Stub};
use crate::mir::{JumpTable, VReg};
use crate::x86_64::frame::{WORD, stack_rounded};
use crate::x86_64::inst::{Call, CallTarget, Test};
use crate::x86_64::registers::STACK_ALIGN;
use crate::{Callee, Environment, RelocationKind};

impl Writer<'_> {
    pub fn jump_if(&mut self, test: Test, target: Label) {
        match test {
            Test::Flags(cond) => self.buffer.jump(Some(cond), target),
            Test::FloatNotEqual => {
                self.buffer.jump(Some(Cond::NotEqual), target);
                self.buffer.jump(Some(Cond::Parity), target);
            }
            Test::FloatEqual => {
                let different = self.buffer.new_label();
                self.buffer.jump(Some(Cond::NotEqual), different);
                self.buffer.jump(Some(Cond::NoParity), target);
                self.buffer.bind(different);
            }
        }
    }

    pub fn jump_table(&mut self, table: JumpTable, [base, target]: [VReg; 2], index: VReg) {
        let [base, target, index] = [base, target, index].map(|vreg| self.reg(vreg));
        let table = self.rip_relative(RipTarget::Label(self.buffer.table_label(table)), 0);
        self.put(Op::Lea.sized(Qword).reg(base).rm(table));
        self.put(Op::Movsxd.plain().reg(target).rm(Memory::indexed(base, index, Scale::Four)));
        self.put(Op::Add.sized(Qword).reg(target).rm(base));
        self.put(Op::JumpRm.plain().rm(target));
    }

    pub fn call(&mut self, call: &Call) {
        match &call.target {
            CallTarget::Direct(callee) => self.transfer(Op::Call, *callee),
            CallTarget::Indirect(target) => {
                let target = self.reg_mem(target);
                self.put(Op::CallRm.plain().rm(target));
            }
        }
        if let Environment::Jit(_) = self.environment {
            self.notes.call(self.buffer.here(), call.origin, call.position);
        }
        if call.callee_pops {
            self.move_stack_pointer(-stack_rounded(call.stack_bytes));
        }
    }

    /// A direct call or jump to another function.
    pub fn transfer(&mut self, op: Op, callee: Callee) {
        self.put(op.plain());
        let field = self.buffer.bytes.len() - size_of::<i32>();
        self.link(field, RipTarget::Outside(RelocationKind::Call32, callee), 0);
    }

    pub fn trap(&mut self, code: TrapCode, position: u32) {
        match self.environment {
            Environment::Object => self.put(Op::Ud2.plain()),
            Environment::Jit(_) | Environment::Emulated => {
                let stub = self.trap_label(code, position);
                self.buffer.jump(None, stub);
            }
        }
    }

    pub fn trap_if(&mut self, test: Test, code: TrapCode, position: u32) {
        let stub = self.trap_label(code, position);
        self.jump_if(test, stub);
    }

    fn trap_label(&mut self, code: TrapCode, position: u32) -> Label {
        self.traps.label(code, position, || self.buffer.new_label())
    }

    pub fn trap_stubs(&mut self) {
        let count = self.traps.stubs().len();
        if count == 0 {
            return;
        }
        let calls_handler = self.environment != Environment::Object;
        let shared = self.buffer.new_label();
        self.note_depth(self.frame.depth());
        for index in 0..count {
            let Stub { code, position, label } = self.traps.stubs()[index];
            self.buffer.bind(label);
            self.note_position(position);
            if calls_handler {
                self.load_argument(Reg::RDI, code.to_bits());
                self.load_argument(Reg::RSI, position);
                if index + 1 < count {
                    self.buffer.jump(None, shared);
                }
            }
        }
        self.buffer.bind(shared);
        if calls_handler {
            self.copy_general(Qword, Reg::RDX, Reg::RSP);
            self.align_for_call();
            self.transfer(Op::Call, Callee::TrapHandler);
        }
        self.put(Op::Ud2.plain());
    }

    fn align_for_call(&mut self) {
        if self.frame.has_frame_pointer {
            self.align_down(Reg::RSP, STACK_ALIGN);
        } else if self.frame.depth() != stack_rounded(self.frame.depth() as u32) {
            self.put(Op::Push.plain().reg(Reg::RAX));
            self.note_depth(self.frame.depth() + WORD);
        }
    }

    fn load_argument(&mut self, reg: Reg, value: u32) {
        self.put(match value {
            0 => Op::Xor.sized(Dword).reg(reg).rm(reg),
            _ => Op::MovFullImm.sized(Dword).reg(reg).imm(value),
        });
    }
}
