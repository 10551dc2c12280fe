//! The SPU's dialect of assembly, as the GNU assembler reads it.

mod encode;
mod operands;
mod statement;

use super::{INSTRUCTION_BYTES, Instruction, Opcode, Relocation};
use crate::assembler::{Cursor, Dialect, Encoding, Expression, Half, Parser, Result, Site};
use crate::object::{Architecture, Section, SectionKind};

const HIGH_SUFFIX: &str = "h";
const LOW_SUFFIX: &str = "l";

pub(crate) struct Assembly;

/// An instruction that has its registers, and the values that it still needs.
pub(crate) struct Code {
    instruction: Instruction,
    hinted: Option<Argument>,
    immediate: Option<Argument>,
}

#[derive(Clone, Copy)]
struct Argument {
    value: Expression,
    half: Option<Half>,
}

impl Dialect for Assembly {
    const ARCHITECTURE: Architecture = Architecture::Spu;
    const IS_BIG_ENDIAN: bool = true;
    const COMMENT: &str = "#";
    const CODE_ALIGNMENT: u64 = INSTRUCTION_BYTES as u64;
    /// It guides a linker that makes overlays.
    const IGNORED_DIRECTIVES: &[&str] = &[".brinfo"];
    const ALIGNS_BY_POWERS: bool = true;
    const PADS_SECTIONS: bool = true;
    const SUFFIXES: &[&str] = &[HIGH_SUFFIX, LOW_SUFFIX];

    type Code = Code;

    fn starts_code(_: Cursor<'_>) -> bool {
        false
    }

    fn parse(parser: &mut Parser<'_, Assembly>) -> Result<Code> {
        statement::read(parser)
    }

    fn encode(code: &Code, site: &Site<'_>, encoding: &mut Encoding) -> Result<()> {
        encode::code(code, site, encoding)
    }

    fn max_bytes(_: &Code) -> u64 {
        Assembly::CODE_ALIGNMENT
    }

    /// Padding ends at a multiple of 8, so counting back from there gives each word the pipe that it issues in.
    fn pad(bytes: &mut [u8]) {
        let (words, _) = bytes.as_chunks_mut::<INSTRUCTION_BYTES>();
        let nops = [Opcode::Lnop, Opcode::Nop].map(|opcode| opcode.row().bits.to_be_bytes());
        words.iter_mut().rev().zip(nops.iter().cycle()).for_each(|(word, nop)| *word = *nop);
    }

    fn data_relocation(bytes: usize, is_relative: bool) -> Option<u32> {
        let kind = if is_relative { Relocation::RelativeData32 } else { Relocation::Data32 };
        (bytes == size_of::<u32>()).then_some(kind as u32)
    }
}

/// Fills a section to a multiple of so many bytes, as GNU's assembler does.
pub fn pad_section(section: &mut Section, align: u64) {
    if section.kind == SectionKind::Zeroed {
        section.append_zeros(0, align);
        return;
    }
    let start = section.bytes.len();
    section.append(&[], align);
    if section.kind == SectionKind::Code {
        Assembly::pad(&mut section.bytes[start..]);
    }
}
