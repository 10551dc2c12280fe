//! Seeded instructions and packets.

use sedge_isa::hexagon::{Extension, Instruction, Kind, Marks, Opcode, Packet, Registers};

use crate::random::Random;

impl Random {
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
                    let any = self.within(least..=greatest) & -1 << immediate.scale;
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
