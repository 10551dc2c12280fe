//! An instruction with its operands.

use super::Opcode;
use super::family::Address;
use super::operand::Operand;
use super::registers::{Registers, control};
use super::row::Row;

pub const MAX_OPERANDS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub opcode: Opcode,
    /// Asks for an extender even if the value fits, as one that a relocation fills must.
    pub is_extended: bool,
    /// In the order of [`Row::operands`], and then zeros. An immediate is its whole value, not its field.
    pub operands: [i32; MAX_OPERANDS],
}

impl Instruction {
    pub const NOP: Instruction = Instruction::new(Opcode::A2_nop, []);

    #[inline]
    pub const fn new<const COUNT: usize>(opcode: Opcode, given: [i32; COUNT]) -> Instruction {
        let mut operands = [0; MAX_OPERANDS];
        operands.split_at_mut(COUNT).0.copy_from_slice(&given);
        Instruction { opcode, is_extended: false, operands }
    }

    #[inline]
    pub fn extended(self) -> Instruction {
        Instruction { is_extended: true, ..self }
    }

    #[inline]
    pub fn row(&self) -> &'static Row {
        self.opcode.row()
    }

    /// Each operand, with its value.
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = (&'static Operand, i32)> + use<> {
        self.row().operands().iter().zip(self.operands)
    }

    #[inline]
    pub fn needs_extender(&self) -> bool {
        self.row()
            .extendable()
            .is_some_and(|(index, immediate)| self.is_extended || !immediate.fits(self.operands[index]))
    }

    /// The index of an operand that cannot have its value, even with an extender.
    pub fn bad_operand(&self) -> Option<usize> {
        self.values().position(|(operand, value)| !operand.kind.fits(value) && !operand.kind.is_extendable())
    }

    /// Includes what it reads as `.new`.
    pub fn reads(&self) -> Registers {
        let circle = match self.row().access().map(|access| access.address) {
            Some(Address::Circular { modifier, .. } | Address::CircularByModifier { modifier, .. }) => {
                Registers::control(control::CS0 + self.operands[usize::from(modifier)] as u8 % 2)
            }
            _ => Registers::NONE,
        };
        self.row().implicit_reads | circle | self.named_registers(|operand| operand.is_read)
    }

    pub fn writes(&self) -> Registers {
        self.row().implicit_writes | self.named_registers(|operand| operand.is_written)
    }

    #[inline]
    fn named_registers(&self, is_wanted: impl Fn(&Operand) -> bool) -> Registers {
        let wanted = self.values().filter(|(operand, _)| is_wanted(operand));
        wanted.fold(Registers::NONE, |all, (operand, value)| all | operand.kind.registers(value))
    }

    /// The predicate that guards it, and the sense.
    #[inline]
    pub fn condition(&self) -> Option<(u8, bool)> {
        self.row().guard.map(|guard| (self.operands[0] as u8, guard.sense))
    }
}
