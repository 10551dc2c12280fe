//! The SPU's table, relocations and assembler. `binutils` compares them with GNU's.

mod binutils;
#[path = "../common/mod.rs"]
mod common;
mod encodings;
mod errors;
mod relocations;
mod text;

use common::Random;
use sedge_isa::object::{Architecture, Object};
use sedge_isa::spu::{Immediate, Instruction, Interrupts, Opcode, REGISTER_COUNT};

#[track_caller]
fn assemble(text: &str) -> Object {
    common::assemble_for(Architecture::Spu, text)
}

/// The words of `.text`.
#[track_caller]
fn code(text: &str) -> Vec<u32> {
    words_of(&assemble(text).sections[0].bytes)
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_be_bytes).collect()
}

/// Instructions of every row, whose values are often at the edges of their ranges.
fn samples(count: usize) -> Vec<Instruction> {
    let mut random = Random::new();
    let opcodes = Opcode::ALL.iter().flat_map(|&opcode| vec![opcode; count]);
    opcodes.map(|opcode| sample(opcode, &mut random)).collect()
}

fn sample(opcode: Opcode, random: &mut Random) -> Instruction {
    let row = opcode.row();
    let [rt, ra, rb, rc] = [row.has_rt, row.reads_ra, row.reads_rb, row.reads_rc]
        .map(|is_used| if is_used { random.below(REGISTER_COUNT) as u8 } else { 0 });
    let [hinted, immediate] = [row.hinted, row.immediate].map(|kind| kind.map_or(0, |it| value(it, random)));
    let interrupts = match row.sets_interrupts {
        true => random.pick(&[Interrupts::Unchanged, Interrupts::Disable, Interrupts::Enable]),
        false => Interrupts::Unchanged,
    };
    Instruction { opcode, rt, ra, rb, rc, interrupts, hinted: hinted as i16, immediate }
}

fn value(kind: Immediate, random: &mut Random) -> i32 {
    let (least, greatest) = kind.range().into_inner();
    let any = least.wrapping_add(random.below(greatest.abs_diff(least) as usize + 1) as i32);
    random.pick(&[least, greatest, 0, any, any, any]) & -kind.step()
}
