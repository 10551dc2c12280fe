//! Seeded operands, instructions and packets, with a bias towards the edges.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sedge_isa::hexagon::{Extension, Instruction, Kind, Marks, Opcode, Packet, Registers};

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

    pub fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    pub fn word(&mut self) -> u32 {
        match self.below(8) {
            0 => self.pick(&[0, 1, !0, 1 << 31, !0 >> 1, 0x8000_8000]),
            1 => self.below(140).wrapping_sub(70),
            2 => (1_u32 << self.below(32)).wrapping_sub(self.below(2)) ^ self.pick(&[0, !0]),
            3 => u32::from_le_bytes([(); 4].map(|_| self.pick(&[0, 1, 0x7f, 0x80, 0xff]))),
            4 => {
                [0, 16].map(|shift| self.pick(&[0, 1, 0x7fff, 0x8000, 0xffff, 0x4000]) << shift).iter().sum()
            }
            _ => self.bits(),
        }
    }

    /// The bits of a single, or of a double.
    pub fn float(&mut self, bits: u32) -> u64 {
        let fraction_bits = if bits == 32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } - 1;
        let (top, ones) = ((1 << (bits - 1 - fraction_bits)) - 1, (1_u64 << fraction_bits) - 1);
        let exponent = match self.below(8) {
            0 => self.pick(&[0, 0, 1, top - 1, top]),
            1 => self.below(30),
            2 => top - self.below(30),
            3 => self.below(top),
            4 => top / 2 + self.pick(&[30, 31, 32, 62, 63, 64]),
            5 => self.pick(&[top / 4, top / 2 + top / 4, top / 2 - 126]) + self.below(3),
            _ => top / 2 - 3 + self.below(30),
        };
        let any: u64 = self.0.random();
        let sparse = any << self.below(fraction_bits);
        let fraction = self.pick(&[0, 0, 1, ones, ones / 2 + 1, sparse, sparse, any, any]) & ones;
        u64::from(self.below(2)) << (bits - 1) | u64::from(exponent) << fraction_bits | fraction
    }

    /// Its general registers are among the first `registers`, where its fields allow any.
    pub fn instruction(&mut self, opcode: Opcode, registers: u32) -> Instruction {
        let mut instruction = Instruction::new(opcode, []);
        for (value, operand) in instruction.operands.iter_mut().zip(opcode.row().operands()) {
            *value = match operand.kind {
                Kind::Immediate(immediate) if immediate.extension != Extension::Never && self.one_in(4) => {
                    self.word() as i32
                }
                Kind::Immediate(immediate) => {
                    let (least, greatest) = immediate.range();
                    let any = self.0.random_range(least..=greatest) & -1 << immediate.scale;
                    self.pick(&[least, greatest, 0, any, any, any])
                }
                kind => {
                    let end = if matches!(kind, Kind::Control | Kind::ControlPair) { 32 } else { registers };
                    std::iter::repeat_with(|| self.below(end) as i32).find(|&it| kind.fits(it)).unwrap()
                }
            };
        }
        instruction
    }

    /// An instruction, after others that make the new values that it needs.
    pub fn with_producers(&mut self, opcode: Opcode, registers: u32) -> Vec<Instruction> {
        let (consumer, mut all) = (self.instruction(opcode, registers), Vec::new());
        let maker = self.pick(&[Opcode::C2_tfrrp, Opcode::C2_cmpgti]);
        let new_predicate = opcode.row().guard.filter(|guard| guard.is_new).map(|_| (maker, 0));
        let new_value = opcode.row().new_value().map(|index| (Opcode::A2_tfr, index));
        for (producer, index) in new_predicate.into_iter().chain(new_value) {
            all.push(Instruction::new(producer, [consumer.operands[index], self.below(registers) as i32]));
        }
        all.push(consumer);
        all
    }

    /// Several instructions that share a few registers.
    pub fn packet(&mut self, opcodes: &[Opcode]) -> Packet {
        let mut instructions = Vec::new();
        let marks = Marks {
            ends_loop0: self.one_in(8),
            ends_loop1: self.one_in(8),
            keeps_memory_order: self.one_in(2),
        };
        for _ in 0..12 {
            let opcode = self.pick(opcodes);
            let longer = [&instructions[..], &[self.instruction(opcode, 6)]].concat();
            if Packet::check(&longer, marks).is_ok() && !may_write_twice(&longer) {
                instructions = longer;
            }
        }
        Packet::new(&instructions, marks).unwrap()
    }
}

/// Guarded writers of one register may share a packet, but the result is undefined if both run.
fn may_write_twice(instructions: &[Instruction]) -> bool {
    let (last, earlier) = instructions.split_last().unwrap();
    let is_new = |instruction: &Instruction| instruction.row().guard.map(|guard| guard.is_new);
    earlier.iter().any(|other| {
        let opposite = last.condition().map(|(predicate, sense)| (predicate, !sense));
        let is_exclusive = other.condition() == opposite && is_new(other) == is_new(last);
        (last.writes() - Registers::PREDICATES).overlaps(other.writes()) && !is_exclusive
    })
}
