//! Shows a function's code as assembly, for the GNU assembler or LLVM's.

use sedge_isa::aarch64::{INSTRUCTION_BYTES, Instruction, Relocation, decode};

use crate::assembly::{Lines, Listing, Syntax, plus, symbol};
use crate::{Callee, Code, RelocationKind};

/// The assembly for one function. `callee_name` gives the name of each thing that it refers to.
pub fn listing(code: &Code, name: &str, callee_name: &dyn Fn(Callee) -> String) -> Lines {
    let (words, _) = code.bytes[..code.text_size as usize].as_chunks();
    let decoded = words.iter().map(|&word| decode(u32::from_le_bytes(word)).expect("it was encoded"));
    let instructions: Vec<_> = (0..).step_by(INSTRUCTION_BYTES as usize).zip(decoded).collect();
    let relocation = |offset| {
        let index = code.relocations.binary_search_by_key(&offset, |relocation| relocation.offset);
        Some(code.relocations[index.ok()?])
    };
    let local = instructions.iter().filter(|&&(offset, _)| relocation(offset).is_none());
    // The far form of an address names no label, so one at the end of the text keeps each constant where it is.
    let targets = local.filter_map(target).chain([code.text_size]);
    let is_start = |offset: u32| offset.is_multiple_of(INSTRUCTION_BYTES) && offset < code.text_size;
    let mut listing = Listing::new(code, name, Syntax { reference, ..Syntax::PLAIN }, targets, is_start);

    if instructions.iter().any(|(_, instruction)| instruction.opcode.needs_lse()) {
        listing.lines.push(".arch_extension lse".into());
    }
    listing.begin_function();
    for placed @ &(offset, instruction) in &instructions {
        let name = match relocation(offset) {
            Some(field) => Some(
                operator(field.kind).to_owned() + &plus(reference(&callee_name(field.target)), field.addend),
            ),
            None => target(placed).map(|target| listing.label(target)),
        };
        listing.add(offset, &instruction.display_with(name.as_deref()).to_string());
    }
    listing.finish(callee_name)
}

fn target(&(offset, instruction): &(u32, Instruction)) -> Option<u32> {
    Some(offset.wrapping_add_signed(instruction.distance()?))
}

/// How an operand names a symbol. In parentheses, a name such as `x0` or `lsl` is only a name.
fn reference(name: &str) -> String {
    const RESERVED: &str = "w x b h s d q v z p pn za zt sp wsp wzr xzr fp lr ip lsl lsr asr ror msl mul \
                            uxtb uxth uxtw uxtx sxtb sxth sxtw sxtx";
    let stem = name.split(|char: char| char == '.' || char.is_ascii_digit()).next().unwrap_or(name);
    let is_reserved = RESERVED.split(' ').any(|word| word.eq_ignore_ascii_case(stem));
    if is_reserved { format!("({})", symbol(name)) } else { symbol(name) }
}

/// What assembly writes before a symbol to ask for a relocation.
fn operator(kind: RelocationKind) -> &'static str {
    let is = |relocation: Relocation| kind == RelocationKind::Elf(relocation as u32);
    match () {
        _ if is(Relocation::Call) || is(Relocation::Jump) || is(Relocation::Page) => "",
        _ if is(Relocation::GotPage) => ":got:",
        _ if is(Relocation::GotOffset) => ":got_lo12:",
        _ => ":lo12:",
    }
}
