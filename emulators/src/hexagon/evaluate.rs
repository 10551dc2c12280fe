//! Runs one instruction on given values, as an intrinsic does.

use sedge_isa::hexagon::{Family, Instruction, Kind, Marks, Opcode, Packet, WORD_BYTES};

use super::meanings;
use super::registers::{self, FIRST_PREDICATE};
use crate::memory::Memory;
use crate::operations::{Described, Interpreter, Operations};
use crate::processor::Counts;

/// What an instruction writes, given what it reads, with usr as it is at reset.
///
/// Both lists follow the order of the row's operands, and one that is read and written is in both. A register
/// or an immediate has 32 bits, a pair 64 and a predicate 8. Higher bits of an input are ignored.
///
/// It is `None` if the inputs do not fit the row, or if the instruction is guarded or uses more than
/// registers, pairs, predicates and immediates.
pub fn evaluate(opcode: Opcode, inputs: &[u64]) -> Option<Vec<u64>> {
    let row = opcode.row();
    let is_plain = row.family == Family::Other && row.guard.is_none() && meanings::has_formula(opcode);
    if !is_plain || opcode == Opcode::C4_addipc {
        return None;
    }
    let (mut interpreter, mut inputs) = (Interpreter::default(), inputs.iter());
    let mut instruction = Instruction::new(opcode, []);
    let mut predicates = 0..;
    for (index, operand) in row.operands().iter().enumerate() {
        let input = if operand.is_read || !operand.is_written { *inputs.next()? } else { 0 };
        let number = match operand.kind {
            Kind::Immediate(_) => input as i32,
            Kind::Register | Kind::Pair => 2 * index as i32,
            Kind::Predicate => predicates.next()?,
            _ => return None,
        };
        instruction.operands[index] = number;
        for (word, shift) in words(operand.kind, number) {
            registers::write(&mut interpreter, word, (input >> shift) as u32);
        }
    }
    let packet = Packet::new(&[instruction], Marks::NONE).ok().filter(|_| inputs.next().is_none())?;
    let describe = |_: &mut Memory, address, operations: &dyn Operations| {
        meanings::packet(operations, &packet, address, address);
        Ok(Described { bytes: WORD_BYTES as u32, instructions: 1 })
    };
    interpreter.run(&describe, &mut Memory::default(), 1, &mut Counts::default());
    let output = |kind, number| {
        words(kind, number).map(|(word, shift)| u64::from(registers::read(&interpreter, word)) << shift).sum()
    };
    let written = instruction.values().filter(|(operand, _)| operand.is_written);
    Some(written.map(|(operand, number)| output(operand.kind, number)).collect())
}

/// The words that hold an operand, each with its place in the operand's value.
fn words(kind: Kind, number: i32) -> impl Iterator<Item = (usize, u32)> {
    let (first, count) = match kind {
        Kind::Register => (number as usize, 1),
        Kind::Pair => (number as usize, 2),
        Kind::Predicate => (FIRST_PREDICATE + number as usize, 1),
        _ => (0, 0),
    };
    (first..first + count).zip([0, u32::BITS])
}
