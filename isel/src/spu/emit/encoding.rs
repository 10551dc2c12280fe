//! The fields that hold distances, for the code buffer. Addresses wrap, so every branch reaches everywhere.

use std::convert::Infallible;

use sedge_ir::{Align, ByteOrder};
use sedge_isa::spu::{INSTRUCTION_BYTES, Instruction, LOCAL_STORE_BYTES, Opcode, decode};

use crate::emit::Encoding;
use crate::spu::QUAD_ALIGN;

pub struct SpuEncoding;

#[derive(Clone, Copy)]
pub enum Field {
    /// That of a branch, or of `lqr`.
    Distance,
    /// An `ila` of the distance and the `a` after it, which becomes `sf` if the label lies behind.
    Sum,
    TableEntry,
}

pub fn encode(instruction: Instruction) -> [u8; INSTRUCTION_BYTES] {
    instruction.encode().expect("the operands were checked").to_be_bytes()
}

impl Encoding for SpuEncoding {
    type Jump = Infallible;
    type Field = Field;

    const FUNCTION_ALIGN: Align = QUAD_ALIGN;
    const BYTE_ORDER: ByteOrder = ByteOrder::Big;
    const TABLE_ENTRY: Option<Field> = Some(Field::TableEntry);

    fn jump_size(jump: Infallible, _: i32) -> u32 {
        match jump {}
    }

    fn write_jump(_: &mut Vec<u8>, jump: Infallible, _: u32, _: i32) {
        match jump {}
    }

    /// Each no-op is for the pipe that its address issues to, as assemblers have it.
    fn pad(bytes: &mut Vec<u8>, len: u32) {
        for _ in 0..len as usize / INSTRUCTION_BYTES {
            let is_even = bytes.len().is_multiple_of(2 * INSTRUCTION_BYTES);
            bytes.extend(encode(Instruction::new(if is_even { Opcode::Nop } else { Opcode::Lnop })));
        }
    }

    /// A function that is longer than the local store is never linked, so its fields need only be valid.
    fn fill(bytes: &mut [u8], field: Field, distance: i32) {
        let (words, _) = bytes.as_chunks_mut();
        let read = |word| decode(u32::from_be_bytes(word)).expect("the field is in an instruction");
        let wrapped = distance % LOCAL_STORE_BYTES as i32;
        match field {
            Field::Distance => words[0] = encode(Instruction { immediate: wrapped, ..read(words[0]) }),
            Field::Sum => {
                let opcode = if distance < 0 { Opcode::Sf } else { Opcode::A };
                words[0] = encode(Instruction { immediate: wrapped.abs(), ..read(words[0]) });
                words[1] = encode(Instruction { opcode, ..read(words[1]) });
            }
            Field::TableEntry => words[0] = distance.to_be_bytes(),
        }
    }
}
