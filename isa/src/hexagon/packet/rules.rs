//! The rules of grouping, other than those of slots and size.

use super::{Illegal, MAX_INSTRUCTIONS, Marks};
use crate::hexagon::{Branch, Class, Family, Guard, Instruction, Register, Registers, Row, Target, control};

pub fn check(instructions: &[Instruction], marks: Marks) -> Result<(), Illegal> {
    if instructions.len() > MAX_INSTRUCTIONS {
        return Err(Illegal::TooManyInstructions);
    }
    let mut writes = [Registers::NONE; MAX_INSTRUCTIONS];
    for (index, instruction) in instructions.iter().enumerate() {
        if let Some(operand) = instruction.bad_operand() {
            return Err(Illegal::BadOperand { opcode: instruction.opcode, index: operand as u8 });
        }
        writes[index] = instruction.writes();
        company(instructions, index, marks)?;
    }
    writers(instructions, &writes, marks)?;
    for instruction in instructions {
        new_predicate(instructions, &writes, instruction)?;
        if let Some(operand) = instruction.row().new_value()
            && producer(instructions, instruction, operand).is_none()
        {
            return Err(Illegal::NoNewValue(Register::General(instruction.operands[operand] as u8)));
        }
    }
    branches(instructions, marks)
}

fn company(instructions: &[Instruction], index: usize, marks: Marks) -> Result<(), Illegal> {
    let opcode = instructions[index].opcode;
    let traits = &opcode.row().traits;
    if traits.solo && instructions.len().max(marks.least_words()) > 1 {
        return Err(Illegal::Solo(opcode));
    }
    let is_arithmetic = |row: &Row| matches!(row.class, Class::Alu32 | Class::Xtype) && !row.traits.float;
    let mut others = instructions.iter().enumerate().filter(|&(other, _)| other != index);
    if traits.arithmetic_only && !others.all(|(_, other)| is_arithmetic(other.row())) {
        return Err(Illegal::ArithmeticOnly(opcode));
    }
    Ok(())
}

fn writers(instructions: &[Instruction], writes: &[Registers], marks: Marks) -> Result<(), Illegal> {
    let pair = |is_written, low| match is_written {
        true => Registers::control(low) | Registers::control(low + 1),
        false => Registers::NONE,
    };
    let loop_registers = pair(marks.ends_loop0, control::SA0) | pair(marks.ends_loop1, control::SA1);
    let (mut written, mut contested) = (loop_registers, Registers::NONE);
    for (instruction, &own) in instructions.iter().zip(writes) {
        contested |= written & own | own_conflicts(instruction);
        written |= own;
    }
    if written.overlaps(Registers::control(control::PC)) {
        return Err(Illegal::ReadOnly(Register::Control(control::PC)));
    }
    let all = || instructions.iter().zip(writes);
    let usr = Registers::control(control::USR);
    let names_usr = |(instruction, &own): (&Instruction, &Registers)| {
        (own - instruction.row().implicit_writes).overlaps(usr)
    };
    if all().any(names_usr) && instructions.iter().any(|instruction| instruction.row().traits.saturates) {
        return Err(Illegal::WrittenTwice(Register::Control(control::USR)));
    }
    for register in contested.iter() {
        let mut writers = all().filter(|(_, own)| own.iter().any(|written| written == register));
        let is_legal = match register {
            // Writes to one predicate are ANDed, if they are all in time.
            Register::Predicate(_) => writers.all(|(instruction, &own)| is_early(instruction, own)),
            Register::General(_) => may_be_exclusive(writers.map(|(instruction, _)| instruction), register),
            Register::Control(_) => false,
        };
        if !is_legal {
            return Err(Illegal::WrittenTwice(register));
        }
    }
    Ok(())
}

/// The registers that one instruction writes twice, as `r0 = memw(r0++#4)` does.
fn own_conflicts(instruction: &Instruction) -> Registers {
    let (mut written, mut conflicts) = (instruction.row().implicit_writes, Registers::NONE);
    for (operand, value) in instruction.values().filter(|(operand, _)| operand.is_written) {
        conflicts |= written & operand.kind.registers(value);
        written |= operand.kind.registers(value);
    }
    conflicts
}

/// Whether the predicates that it writes can be ANDed with others, and read as `.new`.
fn is_early(instruction: &Instruction, writes: Registers) -> bool {
    let whole_file = Registers::control(control::PREDICATES) - Registers::PREDICATES;
    !instruction.row().traits.late_predicate && !writes.overlaps(whole_file)
}

/// Whether it is possible that at most one of the writers runs, whichever of them that is.
fn may_be_exclusive<'a>(writers: impl Iterator<Item = &'a Instruction>, register: Register) -> bool {
    // A bit for each predicate, by sense.
    let mut conditions = [0u8; 2];
    let mut count = 0;
    for writer in writers {
        let Some((predicate, sense)) = writer.condition() else { return false };
        let seen = &mut conditions[usize::from(sense)];
        if *seen & 1 << predicate != 0 || own_conflicts(writer).iter().any(|twice| twice == register) {
            return false;
        }
        *seen |= 1 << predicate;
        count += 1;
    }
    // One of two opposite writers always runs, which leaves no turn for a third.
    conditions[0] & conditions[1] == 0 || count == 2
}

fn new_predicate(
    instructions: &[Instruction],
    writes: &[Registers],
    reader: &Instruction,
) -> Result<(), Illegal> {
    if !matches!(reader.row().guard, Some(Guard { is_new: true, .. })) {
        return Ok(());
    }
    let predicate = reader.operands[0] as u8;
    let mut all = instructions.iter().zip(writes);
    if all.any(|(writer, &own)| own.overlaps(Registers::predicate(predicate)) && is_early(writer, own)) {
        return Ok(());
    }
    Err(Illegal::NoNewValue(Register::Predicate(predicate)))
}

/// The index of the instruction that supplies a consumer's new-value operand.
pub fn producer(instructions: &[Instruction], consumer: &Instruction, operand: usize) -> Option<usize> {
    instructions.iter().position(|candidate| {
        let row = candidate.row();
        row.new_value_result().is_some_and(|result| candidate.operands[result] == consumer.operands[operand])
            && (row.guard.is_none() || candidate.condition() == consumer.condition())
            && !(row.traits.float && consumer.row().branches())
    })
}

fn branches(instructions: &[Instruction], marks: Marks) -> Result<(), Illegal> {
    let mut branches = instructions.iter().map(Instruction::row).filter(|row| row.branches());
    match (branches.next(), branches.next(), branches.next()) {
        (Some(_), ..) if marks.ends_loop0 || marks.ends_loop1 => Err(Illegal::BranchAtLoopEnd),
        (_, None, _) => Ok(()),
        (Some(first), Some(second), None)
            if can_pair(first) && may_fall_through(first) && can_pair(second) =>
        {
            Ok(())
        }
        _ => Err(Illegal::TooManyBranches),
    }
}

fn can_pair(row: &Row) -> bool {
    let is_indirect =
        matches!(row.family, Family::Branch(Branch { target: Target::Register(_) | Target::Frame, .. }));
    !is_indirect && row.new_value().is_none()
}

fn may_fall_through(row: &Row) -> bool {
    match row.family {
        Family::Compound([_, jump]) => jump.opcode.row().guard.is_some(),
        Family::Branch(branch) => {
            row.guard.is_some() || branch.test.is_some() || branch.target == Target::None
        }
        _ => true,
    }
}
