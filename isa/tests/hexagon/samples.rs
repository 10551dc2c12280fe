//! Seeded instructions and packets.

use sedge_isa::hexagon::{Extension, Guard, Instruction, Kind, Marks, Opcode, Packet};

pub use crate::common::Random;

/// Which of an operand's values to take.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    Least,
    Greatest,
    Any,
    /// Any, with an extender if there can be one.
    Extended,
    /// One of a few, so that instructions clash, and fit duplexes and compounds.
    Common,
}

impl Random {
    pub fn instruction(&mut self, opcode: Opcode, choice: Choice) -> Instruction {
        let mut instruction = Instruction::new(opcode, []);
        for (value, operand) in instruction.operands.iter_mut().zip(opcode.row().operands()) {
            *value = self.operand(operand.kind, choice);
        }
        instruction.is_extended = choice == Choice::Extended && opcode.row().extendable().is_some();
        instruction
    }

    fn operand(&mut self, kind: Kind, choice: Choice) -> i32 {
        let Kind::Immediate(immediate) = kind else {
            let numbers: Vec<i32> = (0..32).filter(|&number| kind.fits(number)).collect();
            return match choice {
                Choice::Least => numbers[0],
                Choice::Greatest => numbers[numbers.len() - 1],
                Choice::Common => self.pick(&numbers[..numbers.len().min(6)]),
                Choice::Any | Choice::Extended => self.pick(&numbers),
            };
        };
        let (least, greatest) = immediate.range();
        match choice {
            Choice::Least => least,
            Choice::Greatest => greatest,
            Choice::Common => (self.below(2) as i32) << immediate.scale,
            Choice::Extended if immediate.is_pc_relative && kind.is_extendable() => {
                self.word() as i32 & !0b11
            }
            Choice::Extended if immediate.extension != Extension::Never => self.word() as i32,
            Choice::Any | Choice::Extended => {
                least + ((self.below(1 << immediate.bits) as i32) << immediate.scale)
            }
        }
    }

    /// Packets for each row: with its least and its greatest operands where those are legal, and with `count`
    /// random sets of operands, half of them extended.
    pub fn packets_of_all_rows(&mut self, count: usize) -> Vec<Packet> {
        let mut packets = Vec::new();
        for &opcode in Opcode::all() {
            let edges = [Choice::Least, Choice::Greatest].map(|choice| self.instruction(opcode, choice));
            packets.extend(edges.into_iter().filter_map(alone));
            for choice in [Choice::Any, Choice::Extended].into_iter().cycle().take(count) {
                let legal = (0..100).find_map(|_| alone(self.instruction(opcode, choice)));
                packets.push(legal.unwrap_or_else(|| panic!("{opcode:?} is never legal")));
            }
        }
        packets
    }
}

/// The instruction, after those that make the new values that it reads.
pub fn with_producers(instruction: Instruction) -> Vec<Instruction> {
    let mut all = Vec::new();
    if let Some(Guard { is_new: true, .. }) = instruction.row().guard {
        all.push(Instruction::new(Opcode::C2_cmpgtu, [instruction.operands[0], 8, 9]));
    }
    if let Some(index) = instruction.row().new_value() {
        all.push(Instruction::new(Opcode::A2_xor, [instruction.operands[index], 8, 9]));
    }
    all.push(instruction);
    all
}

fn alone(instruction: Instruction) -> Option<Packet> {
    Packet::new(&with_producers(instruction), Marks::NONE).ok()
}
