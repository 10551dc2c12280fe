//! Shows a function's code as assembly, in the Intel syntax of the GNU assembler.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use iced_x86::{
    Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, MemorySizeOptions, OpKind, Register,
};
use rustc_hash::FxHashSet;

use crate::assembly::{Lines, Listing, Syntax, symbol};
use crate::{Callee, Code, Relocation, RelocationKind};

/// The assembly for one function. `callee_name` gives the name of each thing that it refers to.
pub fn listing(code: &Code, name: &str, callee_name: &dyn Fn(Callee) -> String) -> Lines {
    let text = &code.bytes[..code.text_size as usize];
    let instructions: Vec<_> = Decoder::with_ip(64, text, 0, DecoderOptions::NONE).into_iter().collect();
    let local = instructions.iter().filter(|instruction| relocation(code, instruction).is_none());
    let is_start = |offset| instructions.binary_search_by_key(&offset, Instruction::ip32).is_ok();
    let mut listing =
        Listing::new(code, name, Syntax { reference, ..Syntax::PLAIN }, local.filter_map(target), is_start);

    let callees = code.relocations.iter().map(|relocation| callee_name(relocation.target));
    listing.lines.extend(aliases(callees.chain([name.into()])));
    listing.lines.push(".intel_syntax noprefix".into());
    listing.begin_function();
    let mut formatter = formatter();
    for instruction in &instructions {
        let mut line = String::new();
        formatter.format(instruction, &mut line);
        if let Some(target) = target(instruction) {
            let target = match relocation(code, instruction) {
                Some(relocation) => {
                    outside(relocation, &callee_name(relocation.target), instruction.next_ip32())
                }
                None => listing.label(target),
            };
            name_target(&mut line, &target);
        }
        listing.add(instruction.ip32(), &line);
    }
    listing.finish(callee_name)
}

fn formatter() -> IntelFormatter {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_signed_immediate_operands(true);
    options.set_space_after_operand_separator(true);
    options.set_rip_relative_addresses(true);
    options.set_memory_size_options(MemorySizeOptions::Always);
    formatter
}

/// Whether Intel syntax takes this name for a register or an operator, even in quotes.
fn is_reserved(name: &str) -> bool {
    const OPERATORS: &str = "and or xor not mod shl shr eq ne lt le gt ge offset short near far flat \
                             byte word dword fword qword mmword tbyte oword xmmword ymmword zmmword st";
    static RESERVED: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
        let mut formatter = formatter();
        let registers = Register::values().map(|register| formatter.format_register(register).to_owned());
        registers.chain(OPERATORS.split(' ').map(String::from)).collect()
    });
    RESERVED.contains(&name.to_ascii_lowercase())
}

/// How an operand names a symbol.
fn reference(name: &str) -> String {
    if is_reserved(name) { format!(".Lsymbol.{name}") } else { symbol(name) }
}

/// Gives each reserved name another, in the syntax in which it is not reserved.
fn aliases(names: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    let reserved: BTreeSet<_> = names.filter(|name| is_reserved(name)).collect();
    reserved.into_iter().flat_map(|name| [".att_syntax".into(), format!(".set {}, {name}", reference(&name))])
}

fn relocation<'a>(code: &'a Code, instruction: &Instruction) -> Option<&'a Relocation> {
    let first = code.relocations.partition_point(|relocation| relocation.offset < instruction.ip32());
    code.relocations.get(first).filter(|relocation| relocation.offset < instruction.next_ip32())
}

fn name_target(line: &mut String, target: &str) {
    match (line.find('['), line.find(']')) {
        (Some(open), Some(close)) => line.replace_range(open + 1..close, &format!("rip+{target}")),
        _ => line.replace_range(line.find(' ').expect("a jump has an operand") + 1.., target),
    }
}

fn outside(relocation: &Relocation, name: &str, instruction_end: u32) -> String {
    let name = reference(name);
    let suffix = if relocation.kind == RelocationKind::Indirect32 { "@GOTPCREL" } else { "" };
    match relocation.addend.wrapping_add_unsigned(instruction_end - relocation.offset) {
        0 => format!("{name}{suffix}"),
        offset => format!("{name}{suffix}{offset:+}"),
    }
}

/// The offset that a jump, a call or an address from `rip` leads to, if nothing relocates it.
fn target(instruction: &Instruction) -> Option<u32> {
    if instruction.is_ip_rel_memory_operand() {
        Some(instruction.ip_rel_memory_address() as u32)
    } else {
        (instruction.op0_kind() == OpKind::NearBranch64).then(|| instruction.near_branch64() as u32)
    }
}
