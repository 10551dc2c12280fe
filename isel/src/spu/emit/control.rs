//! Writes jumps, calls and traps.

use sedge_ir::TrapCode;
use sedge_isa::spu::LR;
use sedge_isa::spu::Opcode::*;

use super::writer::Writer;
use crate::emit::{Label, Stub};
use crate::mir::JumpTable;
use crate::mir::op::{Call, CallTarget};
use crate::spu::inst::Test;
use crate::spu::registers::{ARGUMENTS, SCRATCH};
use crate::spu::{STOP_STACK_OVERFLOW, STOP_TRAP, WORD_BYTES};
use crate::{Callee, Environment};

impl Writer<'_> {
    pub fn jump_if(&mut self, Test { reg, is_halfword, sense }: Test<u8>, target: Label) {
        let opcode = match (is_halfword, sense) {
            (false, false) => Brz,
            (false, true) => Brnz,
            (true, false) => Brhz,
            (true, true) => Brhnz,
        };
        self.put_to(opcode, reg, target);
    }

    pub fn jump_to(&mut self, address: u8) {
        self.put(Bi, [0, address, 0]);
    }

    pub fn jump_table(&mut self, table: JumpTable, index: u8) {
        let [_, start, place, entry, ..] = SCRATCH;
        self.point_at(start, self.buffer.table_label(table), 0);
        self.put_with(Shli, [place, index], WORD_BYTES.ilog2() as i32);
        self.put(Lqx, [entry, start, place]);
        self.put(A, [place, start, place]);
        self.put(Rotqby, [entry, entry, place]);
        self.put(A, [entry, start, entry]);
        self.jump_to(entry);
    }

    pub fn call(&mut self, call: &Call) {
        match call.target {
            CallTarget::Direct(callee) => self.put_linked(Brsl, LR, callee, 0),
            CallTarget::Indirect(target) => self.put(Bisl, [LR, self.reg(target), 0]),
        }
        self.finish_call(call);
    }

    pub fn call_at(&mut self, call: &Call<i32>) {
        self.put_with(Brasl, [LR, 0], call.target);
        self.finish_call(call);
    }

    fn finish_call<T>(&mut self, call: &Call<T>) {
        if self.environment == Environment::Emulated {
            self.notes.emulated_call(self.buffer.here(), call.position, 0);
        }
        self.move_linkage(-(call.stack_bytes as i32));
    }

    pub fn trap_if(&mut self, test: Test<u8>, code: TrapCode, position: u32) {
        let stub = self.traps.label(code, position, || self.buffer.new_label());
        self.jump_if(test, stub);
    }

    pub fn trap(&mut self, code: TrapCode, position: u32) {
        if self.environment == Environment::Object {
            let signal = if code == TrapCode::StackOverflow { STOP_STACK_OVERFLOW } else { STOP_TRAP };
            return self.put_with(Stop, [0, 0], signal.into());
        }
        self.number(ARGUMENTS[0].0, code.to_bits() as i32);
        self.number(ARGUMENTS[1].0, position as i32);
        self.copy(ARGUMENTS[2].0, LR);
        self.put_linked(Brsl, LR, Callee::TrapHandler, 0);
    }

    pub fn trap_stubs(&mut self) {
        for index in 0..self.traps.stubs().len() {
            let Stub { code, position, label } = self.traps.stubs()[index];
            self.buffer.bind(label);
            self.trap(code, position);
        }
    }
}
