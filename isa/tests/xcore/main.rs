//! XCore's table, relocations and assembler. `llvm` and `programs` compare them with LLVM 19's.

#[path = "../common/mod.rs"]
mod common;
mod encodings;
mod errors;
mod layout;
mod llvm;
mod programs;
mod relocations;
mod text;

use common::Random;
use sedge_isa::object::{Architecture, Definition, Object};
use sedge_isa::xcore::{BIT_POSITIONS, Instruction, Kind, Opcode, relocate};

#[track_caller]
fn assemble(text: &str) -> Object {
    common::assemble_for(Architecture::XCore, text)
}

/// The bytes of `.text`.
#[track_caller]
fn code(text: &str) -> Vec<u8> {
    assemble(text).sections.remove(0).bytes
}

fn bytes_of(halfwords: &[u16]) -> Vec<u8> {
    halfwords.iter().flat_map(|halfword| halfword.to_le_bytes()).collect()
}

/// Each instruction, with its offset.
#[track_caller]
fn instructions(bytes: &[u8]) -> Vec<(u32, Instruction)> {
    let (mut all, mut offset) = (Vec::new(), 0);
    while (offset as usize) < bytes.len() {
        let (instruction, size) = Instruction::decode(&bytes[offset as usize..]).unwrap();
        all.push((offset, instruction));
        offset += size;
    }
    all
}

/// The offset of a label in its section.
#[track_caller]
fn offset_of(object: &Object, name: &str) -> u32 {
    match object.symbols.iter().find(|symbol| symbol.name == name).map(|symbol| symbol.definition) {
        Some(Definition::InSection { offset, .. }) => offset as u32,
        _ => panic!("{name} is no label"),
    }
}

/// The bytes of a section at `address`, with the values that `value_of` gives to symbols.
#[track_caller]
fn relocated(object: &Object, section: usize, address: u32, value_of: impl Fn(&str) -> u32) -> Vec<u8> {
    let mut bytes = object.sections[section].bytes.clone();
    for relocation in &object.sections[section].relocations {
        let value = value_of(&object[relocation.symbol].name).wrapping_add(relocation.addend as u32);
        let (field, place) = (&mut bytes[relocation.offset as usize..], address + relocation.offset as u32);
        relocate(relocation.kind, field, value, place).unwrap();
    }
    bytes
}

/// Instructions of every row, whose operands are often at the edges of their fields.
fn samples(count: usize) -> Vec<Instruction> {
    let mut random = Random::new();
    let mut sample = |opcode: Opcode| {
        let mut instruction = Instruction::new(opcode, []);
        let (row, greatest) = (opcode.row(), opcode.row().greatest_value());
        let short = row.format.short_bits().map_or(greatest, |bits| 1 << bits);
        for (value, operand) in instruction.operands.iter_mut().zip(row.operands()) {
            let any = random.below(greatest as usize + 1) as i32;
            let literal = random.pick(&[0, short - 1, short, greatest, any % short, any, any]);
            *value = match operand.kind {
                Kind::Register => random.below(12) as i32,
                Kind::AnyRegister => random.below(16) as i32,
                Kind::BitPosition => random.pick(&BIT_POSITIONS),
                Kind::Unsigned => literal,
                Kind::Distance => random.pick(&[literal, -literal]),
            };
        }
        Instruction { is_prefixed: instruction.needs_prefix(), ..instruction }
    };
    Opcode::ALL.iter().flat_map(|&opcode| vec![opcode; count]).map(&mut sample).collect()
}

/// The text of an instruction, the same for two that do the same.
fn meaning(instruction: &Instruction) -> String {
    instruction.to_string().replace("[-0]", "[0]")
}
