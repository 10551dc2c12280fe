//! Shows a function's code as assembly, in the syntax of LLVM's assembler, with a packet on each line.

use rustc_hash::FxHashMap;
use sedge_isa::hexagon::{Instruction, Opcode, Packet, WORD_BYTES};

use crate::assembly::{Lines, Listing, Syntax, plus, symbol};
use crate::{Callee, Code, Relocation};

/// What the extendable operand of an instruction stands for.
#[derive(Clone, Copy)]
enum Reference {
    /// An offset in the function.
    Inside(u32),
    Outside(Callee, i32),
}

struct Line {
    offset: u32,
    packet: Packet,
    /// One for each instruction.
    references: Vec<Option<Reference>>,
}

/// The assembly for one function. `callee_name` gives the name of each thing that it refers to.
pub fn listing(code: &Code, name: &str, callee_name: &dyn Fn(Callee) -> String) -> Lines {
    let lines = decode(code);
    let targets = lines.iter().flat_map(|line| &line.references).filter_map(|reference| match reference {
        Some(Reference::Inside(offset)) => Some(*offset),
        _ => None,
    });
    let is_start = |offset| lines.binary_search_by_key(&offset, |line| line.offset).is_ok();
    let mut listing = Listing::new(code, name, Syntax::PLAIN, targets, is_start);
    listing.begin_function();
    for Line { offset, packet, references } in &lines {
        let operand_name = |index: usize, operand| {
            let instruction = &packet.instructions()[index];
            instruction.row().extendable().filter(|&(extendable, _)| extendable == operand)?;
            Some(match references[index]? {
                Reference::Inside(target) if instruction.opcode == Opcode::C4_addipc => {
                    let (label, past) = listing.label_and_offset(target);
                    plus(format!("{label}@PCREL"), past)
                }
                Reference::Inside(target) => listing.label(target),
                Reference::Outside(callee, addend) => plus(symbol(&callee_name(callee)), addend),
            })
        };
        let text = packet.display_with(operand_name).to_string();
        listing.add(*offset, &text);
    }
    listing.finish(callee_name)
}

fn decode(code: &Code) -> Vec<Line> {
    let relocations: FxHashMap<u32, Relocation> =
        code.relocations.iter().map(|it| (it.offset, *it)).collect();
    let (words, _) = code.bytes[..code.text_size as usize].as_chunks();
    let words: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();
    let (mut lines, mut done) = (Vec::new(), 0);
    while done < words.len() {
        let (packet, length) = Packet::decode(&words[done..]).expect("only legal packets are made");
        let offset = (done * WORD_BYTES) as u32;
        let mut next = offset;
        let references = packet.instructions().iter().map(|instruction| {
            let first_word = next;
            next += (1 + u32::from(instruction.is_extended)) * WORD_BYTES as u32;
            reference(instruction, offset, relocations.get(&first_word))
        });
        lines.push(Line { offset, packet, references: references.collect() });
        done += length;
    }
    lines
}

fn reference(instruction: &Instruction, packet: u32, relocation: Option<&Relocation>) -> Option<Reference> {
    let (operand, immediate) = instruction.row().extendable()?;
    let is_distance = immediate.is_pc_relative || instruction.opcode == Opcode::C4_addipc;
    match relocation {
        // A distance counts from the packet, and a relocation from its own word.
        Some(it) if is_distance => {
            Some(Reference::Outside(it.target, it.addend - (it.offset - packet) as i32))
        }
        Some(it) if instruction.is_extended => Some(Reference::Outside(it.target, it.addend)),
        _ => {
            is_distance.then(|| Reference::Inside(packet.wrapping_add_signed(instruction.operands[operand])))
        }
    }
}
