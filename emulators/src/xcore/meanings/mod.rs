//! What each instruction does to its own thread's registers and to memory.
//!
//! Operands are numbered in the order of the syntax. An operand's value is that of its register, or else its
//! literal, so the two forms of an instruction mostly share a meaning.

mod arithmetic;
mod flow;
mod memory;
mod routines;

use std::ops::Range;

use sedge_isa::xcore::{Instruction, Kind};

use super::registers::ORIGIN;
use crate::Memory;
use crate::operations::{IntoValue, Operations, Value};
use crate::processor::Exception;

/// An instruction that is being given its meaning.
struct Meaning<'a> {
    operations: &'a dyn Operations,
    memory: &'a Memory,
    instruction: Instruction,
    address: u32,
    next: u32,
}

/// The instruction belongs to another group.
struct Elsewhere;

pub fn instruction(operations: &dyn Operations, memory: &Memory, instruction: Instruction, at: Range<u32>) {
    let meaning = Meaning { operations, memory, instruction, address: at.start, next: at.end };
    let given = (meaning.arithmetic())
        .or_else(|Elsewhere| meaning.wide_arithmetic())
        .or_else(|Elsewhere| meaning.accesses())
        .or_else(|Elsewhere| meaning.addresses())
        .or_else(|Elsewhere| meaning.flow());
    if given.is_err() {
        meaning.write(ORIGIN, meaning.address as i32);
        operations.system_call();
    }
}

impl<'a> Meaning<'a> {
    fn constant(&self, value: impl IntoValue<'a>) -> Value<'a> {
        value.into_value(self.operations)
    }

    fn read(&self, register: usize) -> Value<'a> {
        Value { operations: self.operations, handle: self.operations.read(register) }
    }

    fn write(&self, register: usize, value: impl IntoValue<'a>) {
        self.operations.write(register, value.into_value(self.operations).handle);
    }

    fn literal(&self, operand: usize) -> i32 {
        self.instruction.operands[operand]
    }

    fn register(&self, operand: usize) -> usize {
        self.literal(operand) as usize
    }

    fn operand(&self, operand: usize) -> Value<'a> {
        match self.instruction.row().operands()[operand].kind {
            Kind::Register | Kind::AnyRegister => self.read(self.register(operand)),
            Kind::Unsigned | Kind::BitPosition | Kind::Distance => self.constant(self.literal(operand)),
        }
    }

    fn unsigned(&self, operand: usize) -> Value<'a> {
        self.operand(operand).unsigned(32)
    }

    fn raise(&self, guard: Value<'a>, exception: Exception) {
        self.operations.raise(guard.handle, exception);
    }
}
