//! Loads, stores, and the instructions that work out or set addresses.

use sedge_isa::xcore::Opcode::*;

use super::{Elsewhere, Meaning};
use crate::operations::{IntoValue, Place, Value};
use crate::xcore::registers::{self, *};

/// The size of an element, as the shift that scales an index.
#[derive(Clone, Copy)]
pub enum Size {
    Byte,
    Halfword,
    Word,
}

impl<'a> Meaning<'a> {
    pub(super) fn accesses(&self) -> Result<(), Elsewhere> {
        let indexed = |size| self.element(self.operand(1), self.operand(2), size);
        let based = |base| self.word(base, self.operand(1));
        let load = |place| self.write(self.register(0), self.load(place));
        let store = |place| self.store(place, self.operand(0));
        let restore = |register, index| self.write(register, self.load(self.word(SP, index)));
        let save = |register, index| self.store(self.word(SP, index), self.read(register));
        match self.instruction.opcode {
            Ldw | LdwImm => load(indexed(Size::Word)),
            Ld16s => load(indexed(Size::Halfword)),
            Ld8u => load(indexed(Size::Byte)),
            LdwDp => load(based(DP)),
            LdwSp => load(based(SP)),
            LdwCp => load(based(CP)),
            LdwCpFar => self.write(R11, self.load(self.word(CP, self.operand(0)))),
            Stw | StwImm => store(indexed(Size::Word)),
            St16 => store(indexed(Size::Halfword)),
            St8 => store(indexed(Size::Byte)),
            StwDp => store(based(DP)),
            StwSp => store(based(SP)),

            LdwSpc => restore(SPC, 1),
            LdwSsr => restore(SSR, 2),
            LdwSed => restore(SED, 3),
            LdwEt => restore(ET, 4),
            StwSpc => save(SPC, 1),
            StwSsr => save(SSR, 2),
            StwSed => save(SED, 3),
            StwEt => save(ET, 4),

            Entsp if self.literal(0) == 0 => {}
            Entsp => {
                save(LR, 0);
                self.write(SP, self.words_from(SP, -self.operand(0)));
            }
            Kentsp => {
                self.store(self.word(KSP, 0), self.read(SP));
                self.write(SP, self.words_from(KSP, -self.operand(0)));
            }
            Krestsp => {
                restore(SP, self.literal(0));
                self.write(KSP, self.words_from(SP, self.operand(0)));
            }
            _ => return Err(Elsewhere),
        }
        Ok(())
    }

    /// These, and the moves to and from the other registers of the thread.
    pub(super) fn addresses(&self) -> Result<(), Elsewhere> {
        let operand = |index| self.operand(index);
        let indexed = |bytes: i32| (self.register(0), operand(1) + operand(2) * bytes);
        let (register, value) = match self.instruction.opcode {
            Ldaw | LdawImm => indexed(4),
            LdawBack | LdawBackImm => indexed(-4),
            Lda16 => indexed(2),
            Lda16Back => indexed(-2),
            LdawDp => (self.register(0), self.words_from(DP, operand(1))),
            LdawSp => (self.register(0), self.words_from(SP, operand(1))),
            LdawCp => (R11, self.words_from(CP, operand(0))),
            Ldap => (R11, self.constant(self.target(0) as i32)),
            Extsp => (SP, self.words_from(SP, -operand(0))),
            Extdp => (DP, self.words_from(DP, -operand(0))),
            SetSp => (SP, operand(0)),
            SetDp => (DP, operand(0)),
            SetCp => (CP, operand(0)),
            SetKep => (KEP, self.read(R11) & registers::writable_bits(KEP)),
            GetId => (R11, self.read(ID)),
            GetKep => (R11, self.read(KEP)),
            GetKsp => (R11, self.read(KSP)),
            GetEd => (R11, self.read(ED)),
            GetEt => (R11, self.read(ET)),
            Getsr => (R11, self.read(SR) & operand(0)),
            _ => return Err(Elsewhere),
        };
        self.write(register, value);
        Ok(())
    }

    pub(super) fn words_from(&self, base: usize, words: Value<'a>) -> Value<'a> {
        self.read(base) + (words << Size::Word as u8)
    }

    pub(super) fn word(&self, base: usize, index: impl IntoValue<'a>) -> Place {
        self.element(self.read(base), index.into_value(self.operations), Size::Word)
    }

    fn element(&self, base: Value<'a>, index: Value<'a>, size: Size) -> Place {
        let address = base + (index << size as u8);
        Place { guard: self.constant(true).handle, address: address.handle, bytes: 1 << size as u8 }
    }

    /// Only a byte is loaded without its sign.
    pub(super) fn load(&self, place: Place) -> Value<'a> {
        Value { operations: self.operations, handle: self.operations.load(place, place.bytes > 1) }
    }

    fn store(&self, place: Place, value: Value<'a>) {
        self.operations.store(place, value.handle);
    }
}
