//! Random instructions for XCore.

use sedge_isa::xcore::{BIT_POSITIONS, HALFWORD_BYTES, Instruction, Kind, Opcode, REGISTER_NAMES};

use super::processors::{Dialect, Packet, literal};
use crate::fuzz::dice::Dice;

/// So few that instructions depend on each other.
const REGISTERS: u32 = 6;
/// The greatest that every form has room for.
const GREATEST_LITERAL: i32 = 11;

pub static DIALECT: Dialect = Dialect {
    packet,
    jump: |distance| encode(Instruction::new(Opcode::Bu, []), distance),
    // Also r11, cp, dp and sp.
    registers: &[0, 1, 2, 3, 4, 5, 11, 12, 13, 14],
    // lr.
    targets: &[15],
};

fn packet(dice: &mut Dice) -> Packet {
    // Half of the table is for resources and threads, which are never translated.
    const USUAL: [Opcode; 8] = {
        use Opcode::*;
        [Bt, Bf, Bl, Retsp, Entsp, Ldw, Stw, Add]
    };
    let opcodes = if dice.one_in(4) { &USUAL } else { Opcode::ALL };
    let mut instruction = Instruction::new(dice.pick(opcodes), []);
    for (operand, value) in instruction.row().operands().iter().zip(&mut instruction.operands) {
        *value = match operand.kind {
            Kind::Register => dice.below(REGISTERS).cast_signed(),
            Kind::AnyRegister => dice.below(REGISTER_NAMES.len() as u32).cast_signed(),
            Kind::Unsigned => literal(dice, 0..=GREATEST_LITERAL, 1),
            Kind::BitPosition => dice.pick(&BIT_POSITIONS),
            Kind::Distance => 0,
        };
    }
    Box::new(move |distance| encode(instruction, distance))
}

/// A distance counts halfwords from the end of the instruction, which is then one halfword long.
fn encode(mut instruction: Instruction, distance: i32) -> Vec<u8> {
    for (operand, value) in instruction.row().operands().iter().zip(&mut instruction.operands) {
        if operand.kind == Kind::Distance {
            *value = distance / HALFWORD_BYTES as i32 - 1;
        }
    }
    instruction.encode().bytes().collect()
}
