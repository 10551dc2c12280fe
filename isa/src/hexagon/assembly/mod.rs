//! Hexagon's dialect of assembly, as LLVM reads and writes it.
//!
//! An instruction has no mnemonic to look up. Its text is reduced to a shape and arguments, so that
//! `r0 = add(r1,#4)` becomes `R=add(R,#)` with 0, 1 and 4, and the shape finds the rows of the table.

mod aliases;
mod encode;
mod registers;
mod select;
mod shape;

use super::packet::nop_words;
use super::{Illegal, MAX_INSTRUCTIONS, MAX_WORDS, Marks, Relocation, WORD_BYTES};
use crate::assembler::{Cursor, Dialect, Encoding, Parser, Result, Site, Span};
use crate::object::Architecture;
use select::Statement;
use shape::Shape;

/// A compound is written as two instructions, and a packet may have two compounds.
const MAX_STATEMENTS: usize = MAX_INSTRUCTIONS + 2;

pub(crate) struct Assembly;

/// A packet as it is written.
pub(crate) struct Bundle {
    statements: Vec<Statement>,
    marks: Marks,
    span: Span,
}

impl Dialect for Assembly {
    const ARCHITECTURE: Architecture = Architecture::Hexagon;
    const IS_BIG_ENDIAN: bool = false;
    const COMMENT: &str = "//";
    const CODE_ALIGNMENT: u64 = WORD_BYTES as u64;
    /// `.falign` only makes fetching faster.
    const IGNORED_DIRECTIVES: &[&str] = &[".attribute", ".falign"];

    type Code = Bundle;

    fn starts_code(cursor: Cursor<'_>) -> bool {
        let Some((_, length)) = registers::leading(cursor.rest()) else { return false };
        let mut after = cursor;
        after.take(length);
        // C's variables may have the names of registers, and are labels here.
        let is_bad_pair =
            after.rest().strip_prefix(':').is_some_and(|low| low.starts_with(|it: char| it.is_ascii_digit()));
        is_bad_pair
            || after.peek() == Some('=')
            || [".h", ".l", ".H", ".L"].iter().any(|half| after.peek_name() == *half)
    }

    fn parse(parser: &mut Parser<'_, Assembly>) -> Result<Bundle> {
        let start = parser.cursor;
        if !parser.cursor.eat("{") {
            let statements = vec![Statement::select(Shape::read(parser)?, &parser.cursor)?];
            parser.end_statement()?;
            return Ok(Bundle { statements, marks: Marks::NONE, span: parser.cursor.since(start) });
        }
        let mut statements = Vec::new();
        parser.cursor.skip_empty_statements();
        while !parser.cursor.eat("}") {
            if parser.cursor.is_at_end() || parser.cursor.peek() == Some('{') {
                return Err(start.here().error("the packet has no `}`"));
            }
            statements.push(Statement::select(Shape::read(parser)?, &parser.cursor)?);
            if statements.len() > MAX_STATEMENTS {
                return Err(parser.cursor.since(start).error(Illegal::TooManyInstructions.to_string()));
            }
            parser.cursor.skip_empty_statements();
        }
        let marks = marks(&mut parser.cursor)?;
        Ok(Bundle { statements, marks, span: parser.cursor.since(start) })
    }

    fn encode(bundle: &Bundle, site: &Site<'_>, encoding: &mut Encoding) -> Result<()> {
        encode::bundle(bundle, site, encoding)
    }

    fn max_bytes(_: &Bundle) -> u64 {
        (MAX_WORDS * WORD_BYTES) as u64
    }

    fn pad(bytes: &mut [u8]) {
        let (words, _) = bytes.as_chunks_mut::<WORD_BYTES>();
        let nops = nop_words(words.len());
        words.iter_mut().zip(nops).for_each(|(word, nop)| *word = nop.to_le_bytes());
    }

    fn data_relocation(bytes: usize, is_relative: bool) -> Option<u32> {
        let kind = match (bytes, is_relative) {
            (1, false) => Relocation::Data8,
            (2, false) => Relocation::Data16,
            (4, false) => Relocation::Data32,
            (4, true) => Relocation::RelativeData32,
            _ => return None,
        };
        Some(kind as u32)
    }
}

fn marks(cursor: &mut Cursor<'_>) -> Result<Marks> {
    let mut marks = Marks::NONE;
    while cursor.eat(":") {
        match cursor.peek_word().to_ascii_lowercase().as_str() {
            "endloop0" => marks.ends_loop0 = true,
            "endloop1" => marks.ends_loop1 = true,
            "endloop01" => (marks.ends_loop0, marks.ends_loop1) = (true, true),
            "mem_noshuf" => marks.keeps_memory_order = true,
            _ => return Err(cursor.expected("`endloop0`, `endloop1`, `endloop01` or `mem_noshuf`")),
        }
        cursor.take(cursor.peek_word().len());
    }
    Ok(marks)
}
