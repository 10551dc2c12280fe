//! Seeded instructions.

use sedge_isa::xcore::{BIT_POSITIONS, Instruction, Kind, Opcode};

use crate::random::Random;

impl Random {
    /// Its literals are small.
    pub fn instruction(&mut self, opcode: Opcode) -> Instruction {
        let mut instruction = Instruction::new(opcode, []);
        for (value, operand) in instruction.operands.iter_mut().zip(opcode.row().operands()) {
            *value = match operand.kind {
                Kind::Register | Kind::Unsigned => self.below(12) as i32,
                Kind::AnyRegister => self.below(16) as i32,
                Kind::BitPosition => self.pick(&BIT_POSITIONS),
                Kind::Distance => self.below(12) as i32 - 4,
            };
        }
        instruction
    }
}
