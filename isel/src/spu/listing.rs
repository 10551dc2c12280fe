//! Shows a function's code as assembly, in the syntax of the GNU assembler.

use rustc_hash::FxHashMap;
use sedge_isa::spu::{INSTRUCTION_BYTES, Immediate, Instruction, LR, Opcode, Relocation, decode};

use crate::assembly::{Lines, Listing, Syntax, plus, symbol};
use crate::{Callee, Code, RelocationKind};

const STEP: u32 = INSTRUCTION_BYTES as u32;

/// The assembly for one function. `callee_name` gives the name of each thing that it refers to.
pub fn listing(code: &Code, name: &str, callee_name: &dyn Fn(Callee) -> String) -> Lines {
    let (words, _) = code.bytes[..code.text_size as usize].as_chunks();
    let decoded = |&word| decode(u32::from_be_bytes(word)).expect("only instructions are in the text");
    let text: Vec<Instruction> = words.iter().map(decoded).collect();
    let relocations: FxHashMap<_, _> = code.relocations.iter().map(|it| (it.offset, it)).collect();
    let offsets = (0..code.text_size).step_by(INSTRUCTION_BYTES);
    let targets =
        offsets.clone().filter(|offset| !relocations.contains_key(offset)).filter_map(|it| target(&text, it));
    let syntax = Syntax { word: i32::from_be_bytes, ..Syntax::PLAIN };
    let mut listing = Listing::new(code, name, syntax, targets, |offset| offset.is_multiple_of(STEP));
    listing.begin_function();

    for (offset, instruction) in offsets.zip(&text) {
        let operand = match relocations.get(&offset) {
            Some(it) => Some(plus(symbol(&callee_name(it.target)), it.addend) + half_named_by(it.kind)),
            // GNU's assembler would leave a label here to the linker, as if this were a call.
            None if instruction.opcode == Opcode::Brsl => None,
            None => target(&text, offset).map(|target| match instruction.opcode {
                Opcode::Ila => {
                    format!("{}-({})", listing.label(offset.max(target)), listing.label(offset.min(target)))
                }
                _ => listing.label(target),
            }),
        };
        listing.add(offset, &instruction.display_with(operand).to_string());
    }
    listing.finish(callee_name)
}

fn half_named_by(kind: RelocationKind) -> &'static str {
    match kind {
        RelocationKind::Elf(number) if number == Relocation::High16 as u32 => "@h",
        RelocationKind::Elf(number) if number == Relocation::Low16 as u32 => "@l",
        _ => "",
    }
}

/// The offset that an instruction refers to, by its distance or as the `ila` after one that reads the counter.
fn target(text: &[Instruction], offset: u32) -> Option<u32> {
    let index = (offset / STEP) as usize;
    match text[index.saturating_sub(1)..] {
        _ if text[index].row().immediate == Some(Immediate::Distance) => text[index].target(offset),
        [Instruction { opcode: Opcode::Brsl, rt, .. }, distance, sum, ..] if index > 0 && rt != LR => {
            let sign = if sum.opcode == Opcode::Sf { -1 } else { 1 };
            offset.checked_add_signed(sign * distance.immediate)
        }
        _ => None,
    }
}
