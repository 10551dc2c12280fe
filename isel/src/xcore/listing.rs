//! Shows a function's code as assembly, in the syntax that LLVM writes.

use rustc_hash::FxHashMap;
use sedge_isa::xcore::Instruction;

use crate::assembly::{Lines, Listing, Syntax, plus, symbol};
use crate::{Callee, Code};

/// The assembly for one function. `callee_name` gives the name of each thing that it refers to.
pub fn listing(code: &Code, name: &str, callee_name: &dyn Fn(Callee) -> String) -> Lines {
    let instructions = decode(&code.bytes[..code.text_size as usize]);
    let relocations: FxHashMap<_, _> = code.relocations.iter().map(|it| (it.offset, it)).collect();
    let target = |&(offset, instruction): &(u32, Instruction)| {
        instruction.target(offset).filter(|_| !relocations.contains_key(&offset))
    };
    let is_start = |offset| instructions.binary_search_by_key(&offset, |&(start, _)| start).is_ok();
    let mut listing =
        Listing::new(code, name, Syntax::PLAIN, instructions.iter().filter_map(target), is_start);
    listing.begin_function();

    let (mut rest, mut tables) = (&instructions[..], code.jump_tables.iter().peekable());
    while let [first @ (offset, instruction), ..] = rest {
        // An assembler would give the entries of a table their shortest forms.
        let (line, count) = if let Some(table) = tables.next_if(|table| table.start == *offset) {
            let entries = &rest[..rest.partition_point(|&(start, _)| start < table.end)];
            let labels: Vec<_> = entries.iter().filter_map(target).map(|it| listing.label(it)).collect();
            let directive = if instruction.is_prefixed { ".jmptable32" } else { ".jmptable" };
            (format!("{directive} {}", labels.join(",")), entries.len())
        } else {
            let outside = relocations.get(offset).map(|it| plus(symbol(&callee_name(it.target)), it.addend));
            let name = outside.or_else(|| Some(listing.label(target(first)?)));
            (instruction.display_with(name).to_string(), 1)
        };
        listing.add(*offset, &line);
        rest = &rest[count..];
    }
    listing.finish(callee_name)
}

fn decode(text: &[u8]) -> Vec<(u32, Instruction)> {
    let (mut instructions, mut offset) = (Vec::new(), 0);
    while let Some(rest @ [_, ..]) = text.get(offset as usize..) {
        let (instruction, size) = Instruction::decode(rest).expect("only instructions are in the text");
        instructions.push((offset, instruction));
        offset += size;
    }
    instructions
}
