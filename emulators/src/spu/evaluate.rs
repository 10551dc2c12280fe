//! Runs one instruction on given values, as an intrinsic does.

use sedge_isa::spu::{Instruction, Opcode, Unit};

use super::interpreter::{Code, Core};
use crate::memory::Memory;

/// What an instruction writes to rt, with FPSCR as it is at reset.
///
/// `registers` are those of ra, rb, rc and the old rt that it reads, in that order. It is `None` if they are too
/// few or too many, if the immediate does not fit, or if the instruction uses more than its registers.
pub fn evaluate(opcode: Opcode, immediate: i32, registers: &[u128]) -> Option<u128> {
    let row = opcode.row();
    let instruction = Instruction { rt: 0, ra: 1, rb: 2, rc: 3, immediate, ..Instruction::new(opcode) };
    let Instruction { rt, ra, rb, rc, .. } = instruction;
    let is_plain = row.writes_rt && !matches!(row.unit, Unit::Memory | Unit::Branch | Unit::Control);
    if !is_plain || row.immediate.is_some_and(|kind| !kind.range().contains(&immediate)) {
        return None;
    }
    let (mut core, mut values) = (Core::default(), registers.iter());
    for (number, is_read) in [(ra, row.reads_ra), (rb, row.reads_rb), (rc, row.reads_rc), (rt, row.reads_rt)]
    {
        if is_read {
            core.set_register(number, *values.next()?);
        }
    }
    let mut budget = 1;
    core.run(&Code::of(instruction), &mut Memory::default(), &mut budget, u64::MAX);
    (budget == 0 && values.next().is_none()).then(|| core.register(rt))
}
