//! Shows a function's code as assembly, in the Intel syntax of the GNU assembler.
//!
//! The text is decoded from the bytes, so it shows what runs. Every reference becomes a label or a
//! symbol, so it stays true if an assembler picks other encodings.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use iced_x86::{
    Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, MemorySizeOptions, OpKind, Register,
};
use rustc_hash::FxHashSet;

use crate::{Callee, Code, Relocation, RelocationKind};

/// The assembly for one function. `callee_name` gives the name of each thing that it refers to.
pub fn listing(code: &Code, name: &str, callee_name: &dyn Fn(Callee) -> String) -> String {
    let text = &code.bytes[..code.text_size as usize];
    let instructions: Vec<_> = Decoder::with_ip(64, text, 0, DecoderOptions::NONE).into_iter().collect();
    let mut listing = Listing { code, name, callee_name, labels: BTreeSet::new(), lines: Vec::new() };
    listing.find_labels(&instructions);
    listing.define_aliases();
    listing.lines.push(".intel_syntax noprefix".into());
    listing.lines.push(format!(".balign {}", code.align.bytes()));
    listing.lines.push(format!("{}:", symbol(name)));
    let mut formatter = formatter();
    for instruction in &instructions {
        listing.define_label(instruction.ip32());
        let line = listing.instruction(&mut formatter, instruction);
        listing.lines.push(format!("    {line}"));
    }
    listing.constants();
    listing.lines.join("\n") + "\n"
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

/// A name in quotes, unless it is a plain identifier.
pub fn symbol(name: &str) -> String {
    let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|char| char.is_ascii_alphanumeric() || "_.".contains(char));
    if is_plain { name.into() } else { format!("\"{}\"", name.escape_debug()) }
}

/// The label of the block or the constant at an offset in a function.
pub fn block_label(function: &str, offset: u32) -> String {
    symbol(&format!(".L{function}.{offset:x}"))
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

struct Listing<'a> {
    code: &'a Code,
    name: &'a str,
    callee_name: &'a dyn Fn(Callee) -> String,
    /// The offsets that have a label.
    labels: BTreeSet<u32>,
    lines: Vec<String>,
}

impl Listing<'_> {
    fn find_labels(&mut self, instructions: &[Instruction]) {
        let starts = |offset: &u32| instructions.binary_search_by_key(offset, Instruction::ip32).is_ok();
        let local = instructions.iter().filter(|instruction| self.relocation(instruction).is_none());
        let entries =
            self.code.jump_tables.iter().flat_map(|table| self.table_targets(table.start, table.end));
        let blocks = self.code.block_addresses.iter().map(|&(_, offset)| offset);
        let targets = local.filter_map(target).chain(entries).chain(blocks);
        let data = self.code.text_size..self.code.bytes.len() as u32;
        self.labels = targets.filter(|offset| data.contains(offset) || starts(offset)).collect();
        self.labels.extend(self.code.jump_tables.iter().map(|table| table.start));
    }

    /// Gives each reserved name another, in the syntax in which it is not reserved.
    fn define_aliases(&mut self) {
        let callees = self.code.relocations.iter().map(|relocation| (self.callee_name)(relocation.target));
        let reserved: BTreeSet<_> =
            callees.chain([self.name.into()]).filter(|name| is_reserved(name)).collect();
        for name in reserved {
            self.lines.extend([".att_syntax".into(), format!(".set {}, {name}", reference(&name))]);
        }
    }

    fn label(&self, offset: u32) -> String {
        if self.labels.contains(&offset) {
            block_label(self.name, offset)
        } else {
            format!("{}{:+}", reference(self.name), offset as i32)
        }
    }

    fn define_label(&mut self, offset: u32) {
        if self.labels.contains(&offset) {
            self.lines.push(format!("{}:", self.label(offset)));
        }
    }

    fn relocation(&self, instruction: &Instruction) -> Option<&Relocation> {
        let relocations = &self.code.relocations;
        let first = relocations.partition_point(|relocation| relocation.offset < instruction.ip32());
        relocations.get(first).filter(|relocation| relocation.offset < instruction.next_ip32())
    }

    fn instruction(&self, formatter: &mut IntelFormatter, instruction: &Instruction) -> String {
        let mut line = String::new();
        formatter.format(instruction, &mut line);
        let Some(target) = target(instruction) else { return line };
        let target = match self.relocation(instruction) {
            Some(relocation) => self.outside(relocation, instruction.next_ip32()),
            None => self.label(target),
        };
        match (line.find('['), line.find(']')) {
            (Some(open), Some(close)) => line.replace_range(open + 1..close, &format!("rip+{target}")),
            _ => line.replace_range(line.find(' ').expect("a jump has an operand") + 1.., &target),
        }
        line
    }

    fn outside(&self, relocation: &Relocation, instruction_end: u32) -> String {
        let name = reference(&(self.callee_name)(relocation.target));
        let suffix = if relocation.kind == RelocationKind::Indirect32 { "@GOTPCREL" } else { "" };
        match relocation.addend.wrapping_add_unsigned(instruction_end - relocation.offset) {
            0 => format!("{name}{suffix}"),
            offset => format!("{name}{suffix}{offset:+}"),
        }
    }

    fn table_targets(&self, start: u32, end: u32) -> impl Iterator<Item = u32> {
        let (entries, _) = self.code.bytes[start as usize..end as usize].as_chunks();
        entries.iter().map(move |&entry| start.wrapping_add_signed(i32::from_le_bytes(entry)))
    }

    /// Each label's bytes, up to the next. The padding before the first is left to the assembler.
    fn constants(&mut self) {
        let mut starts: Vec<u32> = self.labels.range(self.code.text_size..).copied().collect();
        starts.push(self.code.bytes.len() as u32);
        for &[start, end] in starts.array_windows() {
            let align = self.code.align.at_offset(start.into());
            self.lines.push(format!(".balign {}", align.bytes()));
            self.define_label(start);
            let lines: Vec<_> =
                if self.code.jump_tables.binary_search_by_key(&start, |table| table.start).is_ok() {
                    let entry = |target| format!("    .long {}-{}", self.label(target), self.label(start));
                    self.table_targets(start, end).map(entry).collect()
                } else {
                    let bytes: Vec<_> =
                        self.code.bytes[start as usize..end as usize].iter().map(u8::to_string).collect();
                    vec![format!("    .byte {}", bytes.join(", "))]
                };
            self.lines.extend(lines);
        }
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
