//! Writes constants and addresses, and reaches into the frame.

use sedge_isa::spu::Opcode::{self, *};
use sedge_isa::spu::{INSTRUCTION_BYTES, Immediate, Operand, SP};

use super::encoding::Field;
use super::writer::Writer;
use crate::emit::Label;
use crate::mir::op::Region;
use crate::spu::constants::{Quad, Step, repeated};
use crate::spu::frame::{BACK_CHAIN, LINKAGE_BYTES, has_frame_pointer};
use crate::spu::inst::Value;
use crate::spu::registers::{FRAME_POINTER, SCRATCH};

/// Any of the sequences here may change `NUMBER`, and only `in_frame` changes the other.
const NUMBER: u8 = SCRATCH[0];
const CALLERS_STACK: u8 = SCRATCH[1];

/// A register, and an offset from it.
pub type Place = (u8, i32);

impl Writer<'_> {
    pub fn make(&mut self, dst: u8, value: Value) {
        match value {
            Value::Steps(first, second) => self.steps(dst, first, second),
            Value::Pooled(literal) => self.put_to(Lqr, dst, self.buffer.literal_label(literal)),
            Value::Absolute(callee, offset) => self.put_linked(Ila, dst, callee, offset),
            Value::HighLow(callee, offset) => {
                self.put_linked(Ilhu, dst, callee, offset);
                self.put_linked(Iohl, dst, callee, offset);
            }
            Value::Frame(region, offset) => {
                let place = self.in_frame(region, offset);
                self.add(dst, place);
            }
            Value::Block(block, offset) => self.point_at(dst, Label::of_block(block), offset),
        }
    }

    fn steps(&mut self, dst: u8, first: Step, second: Option<Step>) {
        for (opcode, immediate) in [first].into_iter().chain(second) {
            let is_insertion = matches!(opcode.row().operands, [_, Operand::Indexed(_)]);
            self.put_with(opcode, [dst, if is_insertion { SP } else { dst }], immediate);
        }
    }

    /// Puts a number in every word.
    pub fn number(&mut self, dst: u8, number: i32) {
        let (first, second) =
            Quad::whole(repeated(number as u64, u32::BITS)).steps().expect("a word takes two steps");
        self.steps(dst, first, second);
    }

    /// A branch to the next instruction is the only way to read the program counter.
    pub fn point_at(&mut self, dst: u8, label: Label, offset: i32) {
        self.put_with(Brsl, [dst, 0], INSTRUCTION_BYTES as i32);
        self.buffer.refer(self.buffer.bytes.len(), Field::Sum, label, offset);
        self.put_with(Ila, [NUMBER, 0], 0);
        self.put(A, [dst, NUMBER, dst]);
    }

    /// Adds to every word.
    pub fn add(&mut self, dst: u8, (base, offset): Place) {
        if offset == 0 {
            self.copy(dst, base);
        } else if Immediate::Signed10.holds(offset) {
            self.put_with(Ai, [dst, base], offset);
        } else {
            self.number(NUMBER, offset);
            self.put(A, [dst, base, NUMBER]);
        }
    }

    /// `opcode` is `lqd` or `stqd`.
    pub fn access(&mut self, opcode: Opcode, reg: u8, (base, offset): Place) {
        if Immediate::Displacement.holds(offset) {
            return self.put_with(opcode, [reg, base], offset);
        }
        self.number(NUMBER, offset);
        self.put(if opcode == Lqd { Lqx } else { Stqx }, [reg, base, NUMBER]);
    }

    pub fn local(&self, offset: i32) -> Place {
        match has_frame_pointer(&self.function.frame) {
            true => (FRAME_POINTER.0, offset),
            false => (SP, offset.wrapping_add(self.frame.locals)),
        }
    }

    pub fn in_frame(&mut self, region: Region, offset: i32) -> Place {
        let past_linkage = offset.wrapping_add(LINKAGE_BYTES);
        match region {
            Region::Slot(slot) => self.local(offset.wrapping_add(self.locals.slot(slot))),
            Region::Outgoing => (SP, past_linkage),
            Region::Incoming if self.function.frame.is_dynamic => {
                self.access(Lqd, CALLERS_STACK, (SP, BACK_CHAIN));
                (CALLERS_STACK, past_linkage)
            }
            Region::Incoming => (SP, past_linkage.wrapping_add(self.frame.size)),
        }
    }
}
