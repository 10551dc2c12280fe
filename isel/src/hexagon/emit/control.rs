//! Writes conditional jumps, calls and traps.

use sedge_ir::TrapCode;
use sedge_isa::hexagon::Opcode::{self, *};
use sedge_isa::hexagon::{Instruction, LR};

use super::stream::{Link, Step};
use super::writer::Writer;
use crate::emit::{BlockWriter, Label, Stub};
use crate::hexagon::frame::stack_rounded;
use crate::hexagon::inst::Test;
use crate::mir::op::{Call, CallTarget};
use crate::{Callee, Environment};

/// The operand of `trap0` that Linux takes for a breakpoint.
const BREAKPOINT: i32 = 0xdb;

fn conditional_jump(predicate: i32, sense: bool, target: Label) -> Step {
    Step::linked(
        Instruction::new(if sense { J2_jumpt } else { J2_jumpf }, [predicate]),
        Link::Label(target, 0),
    )
}

impl Writer<'_> {
    pub fn jump_if(&mut self, predicate: i32, sense: bool, target: Label) {
        self.push(conditional_jump(predicate, sense, target));
    }

    /// Jumps if a test comes out as `when`.
    pub fn jump_on(&mut self, Test { predicate, sense, is_sole_use }: Test, when: bool, target: Label) {
        self.push(Step { is_sole_use, ..conditional_jump(self.reg(predicate), sense == when, target) });
    }

    pub fn call(&mut self, call: &Call) {
        let site = (self.environment == Environment::Emulated).then_some(call.position);
        self.push(Step { site, ..self.transfer_step(call.target, [J2_call, J2_callr]) });
        self.move_stack_pointer(-stack_rounded(call.stack_bytes));
    }

    /// Calls or jumps to another function.
    pub fn transfer(&mut self, target: CallTarget, opcodes: [Opcode; 2]) {
        self.push(self.transfer_step(target, opcodes));
    }

    fn transfer_step(&self, target: CallTarget, [direct, indirect]: [Opcode; 2]) -> Step {
        match target {
            CallTarget::Direct(callee) => Step::linked(Instruction::new(direct, []), Link::Symbol(callee, 0)),
            CallTarget::Indirect(target) => Step::new(Instruction::new(indirect, [self.reg(target)])),
        }
    }

    pub fn trap(&mut self, code: TrapCode, position: u32) {
        if self.environment == Environment::Object {
            return self.put(J2_trap0, [BREAKPOINT]);
        }
        self.pair_constant(0, u64::from(position) << u32::BITS | u64::from(code.to_bits()));
        self.put(A2_tfr, [2, LR.into()]);
        self.transfer(CallTarget::Direct(Callee::TrapHandler), [J2_call, J2_callr]);
    }

    pub fn trap_stubs(&mut self) {
        let count = self.traps.stubs().len();
        for index in 0..count {
            let Stub { code, position, label } = self.traps.stubs()[index];
            self.bind(label, false);
            // In an object file all traps are the same.
            if self.environment != Environment::Object || index + 1 == count {
                self.trap(code, position);
            }
        }
    }
}
