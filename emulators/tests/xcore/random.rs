//! Seeded operands and instructions, with a bias towards the edges.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sedge_isa::xcore::{BIT_POSITIONS, Instruction, Kind, Opcode};

pub struct Random(TestRng);

impl Random {
    pub fn new() -> Random {
        Random(TestRng::deterministic_rng(RngAlgorithm::XorShift))
    }

    pub fn bits(&mut self) -> u32 {
        self.0.random()
    }

    pub fn below(&mut self, end: u32) -> u32 {
        self.0.random_range(0..end)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    pub fn word(&mut self) -> u32 {
        match self.below(6) {
            0 | 1 => self.pick(&[0, 1, !0, 1 << 31, !0 >> 1, 31, 32, 33, 64]),
            2 => self.below(40),
            3 => (1_u32 << self.below(32)).wrapping_sub(self.below(2)) ^ self.pick(&[0, !0]),
            _ => self.bits(),
        }
    }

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
