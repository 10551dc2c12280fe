//! Branches, calls, returns and assertions.
//!
//! A bad target is noticed only when it is fetched, but the exception belongs to the branch. So a branch whose
//! target is not known to be code notes its own address.

use sedge_isa::xcore::HALFWORD_BYTES;
use sedge_isa::xcore::Opcode::*;

use super::{Elsewhere, Meaning};
use crate::memory::Access;
use crate::operations::{IntoValue, Value};
use crate::processor::Exception;
use crate::xcore::registers::{CP, LR, ORIGIN, R11, SP};

impl<'a> Meaning<'a> {
    pub(super) fn flow(&self) -> Result<(), Elsewhere> {
        let operand = || self.operand(0);
        match self.instruction.opcode {
            Bt => self.branch(operand().differs(0), self.target(1)),
            Bf => self.branch(operand().equals(0), self.target(1)),
            Bu => self.branch(true, self.target(0)),
            Bl => {
                self.link();
                self.branch(true, self.target(0));
            }
            Bau => self.jump(operand()),
            Bru => self.jump(operand() * HALFWORD_BYTES as i32 + self.next as i32),
            Bla => self.call(operand()),
            BlaCp => self.call(self.load(self.word(CP, operand()))),
            Blat => self.call(self.load(self.word(R11, operand()))),
            Retsp if self.literal(0) == 0 => self.jump(self.read(LR)),
            Retsp => {
                let target = self.load(self.word(SP, operand()));
                self.write(SP, self.words_from(SP, operand()));
                self.write(LR, target);
                self.jump(target);
            }
            Ecallf => self.raise(operand().equals(0), Exception::Trap(0)),
            Ecallt => self.raise(operand().differs(0), Exception::Trap(0)),
            _ => return Err(Elsewhere),
        }
        Ok(())
    }

    pub(super) fn target(&self, distance: usize) -> u32 {
        self.next.wrapping_add_signed(self.literal(distance) * HALFWORD_BYTES as i32)
    }

    fn branch(&self, guard: impl IntoValue<'a>, target: u32) {
        if self.memory.probe(Access::Fetch, target, HALFWORD_BYTES).is_err() {
            self.write(ORIGIN, self.address as i32);
        }
        self.operations.jump(guard.into_value(self.operations).handle, self.constant(target as i32).handle);
    }

    fn jump(&self, target: Value<'a>) {
        self.write(ORIGIN, self.address as i32);
        self.operations.jump(self.constant(true).handle, target.handle);
    }

    fn call(&self, target: Value<'a>) {
        self.link();
        self.jump(target);
    }

    fn link(&self) {
        self.write(LR, self.next as i32);
    }
}
