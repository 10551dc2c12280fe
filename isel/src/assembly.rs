//! What the assembly of all targets has in common: names, labels, and the constants after a function.
//!
//! A listing is decoded from the bytes, so it shows what runs. Every reference becomes a label or a
//! symbol, so it stays true if an assembler picks other encodings.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::{Callee, Code};

/// A name in quotes, unless it is a plain identifier.
pub fn symbol(name: &str) -> String {
    let is_plain = name != "."
        && name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|char| char.is_ascii_alphanumeric() || "_.".contains(char));
    if is_plain {
        return name.into();
    }
    let escaped = name.chars().map(|char| match char {
        '"' | '\\' => format!("\\{char}"),
        _ if char.is_control() => char.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
        _ => char.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// A symbol or a label, and so many bytes more.
pub(crate) fn plus(name: String, offset: i32) -> String {
    if offset == 0 { name } else { format!("{name}{offset:+}") }
}

/// The label of the block or the constant at an offset in a function.
pub fn block_label(function: &str, offset: u32) -> String {
    symbol(&format!(".L{function}.{offset:x}"))
}

/// What a listing needs to know of its target.
#[derive(Clone, Copy)]
pub(crate) struct Syntax {
    /// How an operand names a symbol.
    pub reference: fn(&str) -> String,
    /// Reads a word of data.
    pub word: fn([u8; 4]) -> i32,
}

impl Syntax {
    pub const PLAIN: Syntax = Syntax { reference: symbol, word: i32::from_le_bytes };

    fn table_targets(self, code: &Code, start: u32, end: u32) -> impl Iterator<Item = u32> {
        let (entries, _) = code.bytes[start as usize..end as usize].as_chunks();
        entries.iter().map(move |&entry| start.wrapping_add_signed((self.word)(entry)))
    }
}

/// A function's assembly.
pub struct Lines {
    pub text: Vec<String>,
    /// The index of each line that stands for some bytes, with their offset. Both rise.
    pub offsets: Vec<(usize, u32)>,
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

/// One function's lines, as they are made.
pub(crate) struct Listing<'a> {
    pub lines: Vec<String>,
    offsets: Vec<(usize, u32)>,
    code: &'a Code,
    name: &'a str,
    syntax: Syntax,
    /// The offsets that have a label.
    labels: BTreeSet<u32>,
}

impl<'a> Listing<'a> {
    /// `targets` are the offsets that instructions refer to, and `is_start` says where a label can stand.
    pub fn new(
        code: &'a Code,
        name: &'a str,
        syntax: Syntax,
        targets: impl Iterator<Item = u32>,
        is_start: impl Fn(u32) -> bool,
    ) -> Listing<'a> {
        let tables = || code.jump_tables.iter().filter(|table| table.start >= code.text_size);
        let entries = tables().flat_map(|table| syntax.table_targets(code, table.start, table.end));
        let blocks = code.block_addresses.iter().map(|&(_, offset)| offset);
        let data = code.text_size..code.bytes.len() as u32;
        let targets =
            targets.chain(entries).chain(blocks).filter(|&offset| data.contains(&offset) || is_start(offset));
        let labels = targets.chain(tables().map(|table| table.start)).collect();
        Listing { lines: Vec::new(), offsets: Vec::new(), code, name, syntax, labels }
    }

    pub fn begin_function(&mut self) {
        self.lines.push(format!(".balign {}", self.code.align.bytes()));
        self.lines.push(format!("{}:", symbol(self.name)));
        // The address of a block may be only a number for it, which falls within an instruction.
        let blocks: BTreeSet<_> = self.code.block_addresses.iter().map(|&(_, offset)| offset).collect();
        for &offset in blocks.difference(&self.labels) {
            self.lines.push(format!(".set {}, .+{offset}", block_label(self.name, offset)));
        }
    }

    pub fn label(&self, offset: u32) -> String {
        let (label, past) = self.label_and_offset(offset);
        plus(label, past)
    }

    /// The label of an offset. Where none can stand, it is so far past the function's own name.
    pub fn label_and_offset(&self, offset: u32) -> (String, i32) {
        if self.labels.contains(&offset) {
            (block_label(self.name, offset), 0)
        } else {
            ((self.syntax.reference)(self.name), offset as i32)
        }
    }

    /// Adds a line of code or data, after its label if it has one.
    pub fn add(&mut self, offset: u32, line: &str) {
        if self.labels.contains(&offset) {
            self.lines.push(format!("{}:", self.label(offset)));
        }
        self.offsets.push((self.lines.len(), offset));
        self.lines.push(format!("    {line}"));
    }

    /// Adds each label's bytes, up to the next. The padding before the first is left to the assembler.
    pub fn finish(mut self, callee_name: &dyn Fn(Callee) -> String) -> Lines {
        let code = self.code;
        let addresses = code.relocations.iter().filter(|relocation| relocation.offset >= code.text_size);
        let addresses: BTreeMap<_, _> = addresses.map(|relocation| (relocation.offset, relocation)).collect();
        let mut starts: Vec<u32> = self.labels.range(code.text_size..).copied().collect();
        starts.push(code.bytes.len() as u32);
        for &[start, end] in starts.array_windows() {
            self.lines.push(format!(".balign {}", code.align.at_offset(start.into()).bytes()));
            let line = if code.jump_tables.binary_search_by_key(&start, |table| table.start).is_ok() {
                let entry = |target| format!(".long {}-{}", self.label(target), self.label(start));
                self.syntax.table_targets(code, start, end).map(entry).collect::<Vec<_>>().join("\n    ")
            } else if let Some(address) = addresses.get(&start) {
                format!(
                    ".long {}",
                    plus((self.syntax.reference)(&callee_name(address.target)), address.addend)
                )
            } else {
                let bytes: Vec<_> =
                    code.bytes[start as usize..end as usize].iter().map(u8::to_string).collect();
                format!(".byte {}", bytes.join(", "))
            };
            self.add(start, &line);
        }
        Lines { text: self.lines, offsets: self.offsets }
    }
}
