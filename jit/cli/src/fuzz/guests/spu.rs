//! Random instructions for the SPU.

use sedge_isa::spu::{Instruction, Interrupts, Opcode};

use super::processors::{Dialect, Packet, literal};
use crate::fuzz::dice::Dice;

/// So few that instructions depend on each other.
const USUAL_REGISTERS: u32 = 6;
/// More than the host can hold.
const ALL_REGISTERS: u32 = 20;

pub static DIALECT: Dialect = Dialect {
    packet,
    jump: |distance| encode(Instruction::new(Opcode::Br), distance),
    registers: &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19],
    targets: &[0],
};

fn packet(dice: &mut Dice) -> Packet {
    // These make the constants that a translator folds.
    const CONSTANTS: [Opcode; 5] = [Opcode::Il, Opcode::Ilh, Opcode::Ilhu, Opcode::Ila, Opcode::Fsmbi];
    let opcodes = if dice.one_in(8) { &CONSTANTS } else { Opcode::ALL };
    let opcode = dice.pick(opcodes);
    let registers = if dice.one_in(3) { ALL_REGISTERS } else { USUAL_REGISTERS };
    let [rt, ra, rb, rc] = [(); 4].map(|()| dice.below(registers) as u8);
    let immediate = opcode.row().immediate.map_or(0, |kind| literal(dice, kind.range(), kind.step()));
    let interrupts = match opcode.row().sets_interrupts && dice.one_in(4) {
        true => dice.pick(&[Interrupts::Enable, Interrupts::Disable]),
        false => Interrupts::Unchanged,
    };
    let instruction = Instruction { rt, ra, rb, rc, immediate, interrupts, ..Instruction::new(opcode) };
    Box::new(move |distance| encode(instruction, distance))
}

fn encode(mut instruction: Instruction, distance: i32) -> Vec<u8> {
    if instruction.row().immediate.is_some_and(|kind| kind.is_relative()) {
        instruction.immediate = distance;
    }
    instruction.encode().expect("its operands fit").to_be_bytes().into()
}
