//! What an instruction set tells the assembler.

use super::{Cursor, Parser, Result, Site};
use crate::object::{Architecture, Relocation, SectionKind};

pub(crate) trait Dialect: Sized {
    const ARCHITECTURE: Architecture;
    const IS_BIG_ENDIAN: bool;
    /// Starts a comment that runs to the end of the line.
    const COMMENT: &str;
    const CODE_ALIGNMENT: u64;
    /// The directives of its own that change nothing in an object.
    const IGNORED_DIRECTIVES: &[&str];
    /// The sections of its own whose names say what they hold.
    const SECTIONS: &[(&str, SectionKind)] = &[];
    /// Whether `.align` is `.p2align`, and not `.balign`.
    const ALIGNS_BY_POWERS: bool = false;
    /// Whether each section is padded to a multiple of its alignment.
    const PADS_SECTIONS: bool = false;
    /// The names after `@` that end an expression, for [`Dialect::parse`] to read.
    const SUFFIXES: &[&str] = &[];

    /// What is encoded as one: an instruction, or a packet of them.
    type Code;

    /// Whether the statement at the cursor is code, although it may begin like a label or an assignment.
    fn starts_code(cursor: Cursor<'_>) -> bool;

    fn parse(parser: &mut Parser<'_, Self>) -> Result<Self::Code>;

    /// Appends the shortest encoding that holds the operands. It is asked again whenever labels have moved.
    fn encode(code: &Self::Code, site: &Site<'_>, encoding: &mut Encoding) -> Result<()>;

    /// The length of its longest encoding.
    fn max_bytes(code: &Self::Code) -> u64;

    /// Fills a multiple of [`Dialect::CODE_ALIGNMENT`] bytes with code that does nothing.
    fn pad(bytes: &mut [u8]);

    /// The ELF type that puts an address, or the distance to it, into so many bytes of data.
    fn data_relocation(bytes: usize, is_relative: bool) -> Option<u32>;
}

#[derive(Default)]
pub(crate) struct Encoding {
    pub bytes: Vec<u8>,
    /// Their offsets count from the start of `bytes`.
    pub relocations: Vec<Relocation>,
}

impl Encoding {
    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.relocations.clear();
    }
}
