//! Writes jump tables, calls and traps.

use sedge_ir::TrapCode;
use sedge_isa::xcore::Opcode::*;
use sedge_isa::xcore::{Instruction, LR};

use super::encoding::{Jump, LONG, SHORT};
use super::writer::{SCRATCH, Writer};
use crate::emit::Stub;
use crate::mir::JumpTable;
use crate::mir::op::{Call, CallTarget};
use crate::xcore::WORD_BYTES;
use crate::xcore::frame::words;
use crate::xcore::inst::Test;
use crate::{Callee, Environment};

/// With more entries, a short one might not reach past the table and the detours after it.
const LONGEST_SHORT_TABLE: usize = 32;

impl Writer<'_> {
    /// `bru` skips so many halfwords into the branches that follow it.
    pub fn jump_table(&mut self, table: JumpTable, index: i32) {
        let targets = &self.function.jump_tables[table];
        if self.has_short_tables && targets.len() <= LONGEST_SHORT_TABLE {
            self.put(Bru, [index]);
            self.buffer.jump_table(Jump::Always, SHORT, targets);
        } else {
            self.put(ShlImm, [SCRATCH, index, 1]);
            self.put(Bru, [SCRATCH]);
            self.buffer.jump_table(Jump::Always, LONG, targets);
        }
    }

    pub fn call(&mut self, call: &Call) {
        match call.target {
            CallTarget::Direct(callee) => self.write_linked(Instruction::new(Bl, []), callee, 0),
            CallTarget::Indirect(target) => self.put(Bla, [self.reg(target)]),
        }
        if self.environment == Environment::Emulated {
            let popped_bytes = (words(call.stack_bytes) * WORD_BYTES) as u32;
            self.notes.emulated_call(self.buffer.here(), call.position, popped_bytes);
        }
        self.extend_stack(words(call.stack_bytes));
    }

    pub fn trap_if(&mut self, Test { reg, sense }: Test, code: TrapCode, position: u32) {
        if self.environment == Environment::Object {
            return self.put(if sense { Ecallt } else { Ecallf }, [self.reg(reg)]);
        }
        let stub = self.traps.label(code, position, || self.buffer.new_label());
        self.buffer.jump(Jump::If(self.reg(reg), sense), stub);
    }

    pub fn trap(&mut self, code: TrapCode, position: u32) {
        if self.environment == Environment::Object {
            self.number(0, 0);
            return self.put(Ecallf, [0]);
        }
        self.number(0, code.to_bits());
        self.number(1, position);
        // Only memory can take a copy of lr, and this function will not need the word again.
        self.put(StwSp, [LR.into(), 0]);
        self.put(LdwSp, [2, 0]);
        self.write_linked(Instruction::new(Bl, []), Callee::TrapHandler, 0);
    }

    pub fn trap_stubs(&mut self) {
        for index in 0..self.traps.stubs().len() {
            let Stub { code, position, label } = self.traps.stubs()[index];
            self.buffer.bind(label);
            self.trap(code, position);
        }
    }
}
