//! Random packets for Hexagon.

use std::sync::LazyLock;

use sedge_isa::hexagon::{Extension, Family, Instruction, Kind, Marks, Opcode, Packet};

use super::processors::{self, Dialect, literal, word};
use crate::fuzz::dice::Dice;

/// So few that packets depend on each other.
const REGISTERS: u32 = 8;
const CONTROL_REGISTERS: u32 = 32;

pub static DIALECT: Dialect = Dialect {
    packet,
    jump: |distance| encode(&[Instruction::new(Opcode::J2_jump, [0])], Marks::NONE, distance),
    // Also sp, fp, the loop counts, the modifiers, usr and the predicates.
    registers: &[0, 1, 2, 3, 4, 5, 6, 7, 29, 30, 33, 35, 38, 39, 40, 64, 65, 66, 67],
    // lr, and the starts of the loops.
    targets: &[31, 32, 34],
};

/// Otherwise the many forms of accesses and jumps would crowd out arithmetic.
static ARITHMETIC: LazyLock<Vec<Opcode>> =
    LazyLock::new(|| Opcode::all().iter().copied().filter(|it| it.row().family == Family::Other).collect());

fn packet(dice: &mut Dice) -> processors::Packet {
    let marks =
        Marks { ends_loop0: dice.one_in(8), ends_loop1: dice.one_in(16), keeps_memory_order: dice.one_in(2) };
    let mut instructions = Vec::new();
    for _ in 0..dice.between(1..=4) {
        let opcodes = if dice.one_in(3) { &ARITHMETIC[..] } else { Opcode::all() };
        let opcode = dice.pick(opcodes);
        let longer = [&instructions[..], &with_producers(dice, opcode)].concat();
        if Packet::check(&longer, marks).is_ok() {
            instructions = longer;
        }
    }
    Box::new(move |distance| encode(&instructions, marks, distance))
}

fn encode(instructions: &[Instruction], marks: Marks, distance: i32) -> Vec<u8> {
    let mut aimed = instructions.to_vec();
    for instruction in &mut aimed {
        for (operand, value) in instruction.row().operands().iter().zip(&mut instruction.operands) {
            if matches!(operand.kind, Kind::Immediate(it) if it.is_pc_relative && it.fits(distance)) {
                *value = distance;
            }
        }
    }
    Packet::new(&aimed, marks).expect("a near target changes nothing").encode().bytes().collect()
}

/// An instruction, after others that make the new values that it needs.
fn with_producers(dice: &mut Dice, opcode: Opcode) -> Vec<Instruction> {
    let consumer = instruction(dice, opcode);
    let predicate = opcode.row().guard.filter(|guard| guard.is_new).map(|_| (Opcode::C2_cmpgti, 0));
    let value = opcode.row().new_value().map(|index| (Opcode::A2_tfr, index));
    let producer = |(opcode, index): (_, usize)| {
        Instruction::new(opcode, [consumer.operands[index], dice.below(REGISTERS).cast_signed()])
    };
    predicate.into_iter().chain(value).map(producer).chain([consumer]).collect()
}

fn instruction(dice: &mut Dice, opcode: Opcode) -> Instruction {
    let mut instruction = Instruction::new(opcode, []);
    for (operand, value) in opcode.row().operands().iter().zip(&mut instruction.operands) {
        *value = match operand.kind {
            Kind::Immediate(it) if it.is_pc_relative => 0,
            Kind::Immediate(it) if it.extension != Extension::Never && dice.one_in(4) => {
                word(dice, &[0]).cast_signed()
            }
            Kind::Immediate(it) => literal(dice, it.range().0..=it.range().1, 1 << it.scale),
            kind => {
                let is_any = matches!(kind, Kind::Control | Kind::ControlPair) || dice.one_in(16);
                let end = if is_any { CONTROL_REGISTERS } else { REGISTERS };
                let mut numbers = std::iter::repeat_with(|| dice.below(end).cast_signed());
                numbers.find(|&number| kind.fits(number)).expect("there is no end to them")
            }
        };
    }
    instruction
}
