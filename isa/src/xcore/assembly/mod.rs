//! XCore's dialect of assembly, as LLVM writes it.
//!
//! The text never says whether an instruction has a prefix, or which way a branch goes. Both follow from its value.

mod encode;
mod forms;

use super::{HALFWORD_BYTES, Instruction, Opcode, Relocation};
use crate::assembler::{Cursor, Dialect, Encoding, Expression, Parser, Result, Site};
use crate::object::{Architecture, SectionKind};

const SHORT_TABLE: &str = ".jmptable";
const LONG_TABLE: &str = ".jmptable32";
/// With no more entries than this, each reaches a stub after the table.
const MAX_SHORT_ENTRIES: usize = 32;
const LONG_BYTES: usize = 2 * HALFWORD_BYTES;

pub(crate) struct Assembly;

pub(crate) enum Code {
    /// With the value of its last operand, unless that is a register.
    Instruction(Instruction, Option<Expression>),
    /// A branch of one halfword for each target, for `bru` to choose from.
    ShortTable(Vec<Expression>),
    LongTable(Vec<Expression>),
}

impl Dialect for Assembly {
    const ARCHITECTURE: Architecture = Architecture::XCore;
    const IS_BIG_ENDIAN: bool = false;
    const COMMENT: &str = "#";
    const CODE_ALIGNMENT: u64 = HALFWORD_BYTES as u64;
    /// They let a linker drop what nothing uses.
    const IGNORED_DIRECTIVES: &[&str] = &[".cc_top", ".cc_bottom"];
    /// LLVM marks `.dp.rodata` as writable.
    const SECTIONS: &[(&str, SectionKind)] = &[
        (".cp.rodata", SectionKind::Constant),
        (".dp.rodata", SectionKind::Variable),
        (".dp.data", SectionKind::Variable),
        (".dp.bss", SectionKind::Zeroed),
    ];

    type Code = Code;

    fn starts_code(cursor: Cursor<'_>) -> bool {
        [SHORT_TABLE, LONG_TABLE].iter().any(|name| cursor.peek_name().eq_ignore_ascii_case(name))
    }

    fn parse(parser: &mut Parser<'_, Assembly>) -> Result<Code> {
        let code = if Assembly::starts_code(parser.cursor) { table(parser)? } else { forms::read(parser)? };
        parser.end_statement()?;
        Ok(code)
    }

    fn encode(code: &Code, site: &Site<'_>, encoding: &mut Encoding) -> Result<()> {
        encode::code(code, site, encoding)
    }

    fn max_bytes(code: &Code) -> u64 {
        match code {
            Code::Instruction(instruction, _) => instruction.row().format.max_bytes().into(),
            Code::ShortTable(targets) => (targets.len() * (HALFWORD_BYTES + LONG_BYTES)) as u64,
            Code::LongTable(targets) => (targets.len() * LONG_BYTES) as u64,
        }
    }

    fn pad(bytes: &mut [u8]) {
        let nop: Vec<_> = Instruction::new(Opcode::AddImm, [0, 0, 0]).encode().bytes().collect();
        bytes.chunks_exact_mut(HALFWORD_BYTES).for_each(|halfword| halfword.copy_from_slice(&nop));
    }

    fn data_relocation(bytes: usize, is_relative: bool) -> Option<u32> {
        let kind = if is_relative { Relocation::RelativeData32 } else { Relocation::Data32 };
        (bytes == size_of::<u32>()).then_some(kind as u32)
    }
}

fn table(parser: &mut Parser<'_, Assembly>) -> Result<Code> {
    let name = parser.cursor.take(parser.cursor.peek_name().len());
    let mut targets = vec![parser.expression()?];
    while parser.cursor.eat(",") {
        targets.push(parser.expression()?);
    }
    if name.eq_ignore_ascii_case(LONG_TABLE) {
        return Ok(Code::LongTable(targets));
    }
    match targets.get(MAX_SHORT_ENTRIES) {
        None => Ok(Code::ShortTable(targets)),
        Some(extra) => Err(extra
            .span
            .error(format!("`{SHORT_TABLE}` has at most {MAX_SHORT_ENTRIES} entries; use `{LONG_TABLE}`"))),
    }
}
