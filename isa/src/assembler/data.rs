//! The directives that put data or padding into a section.

use super::sections::Content;
use super::{Dialect, MAX_ALIGNMENT, MAX_ZEROED_BYTES, Parser, Result, Span};

const MAX_INTEGER_BYTES: usize = size_of::<i64>();

impl<D: Dialect> Parser<'_, D> {
    pub(super) fn data_directive(&mut self, name: &str, span: Span) -> Result<()> {
        match name {
            ".byte" => self.integers(1),
            ".half" | ".hword" | ".short" | ".2byte" => self.integers(2),
            ".word" | ".long" | ".int" | ".4byte" => self.integers(4),
            ".quad" | ".8byte" => self.integers(8),
            ".float" | ".single" => self.list(|parser| {
                let bits = parser.cursor.float::<f32>()?.to_bits();
                parser.add_integer(bits.into(), size_of::<f32>(), span)
            }),
            ".double" => self.list(|parser| {
                let bits = parser.cursor.float::<f64>()?.to_bits();
                parser.add_integer(bits.cast_signed(), size_of::<f64>(), span)
            }),
            ".ascii" => self.strings(&[]),
            ".asciz" | ".asciiz" | ".string" => self.strings(&[0]),
            ".space" | ".skip" | ".zero" => self.space(),
            ".fill" => self.fill(),
            ".align" => self.data_directive(if D::ALIGNS_BY_POWERS { ".p2align" } else { ".balign" }, span),
            ".balign" => {
                let align = self.alignment()?;
                self.padding(align, span)
            }
            ".p2align" => {
                let power = self.count("the power of two", MAX_ALIGNMENT.ilog2().into())?;
                self.padding(1 << power, span)
            }
            _ => Err(span.error(format!("{} is not a directive that is supported", self.cursor.quote(span)))),
        }
    }

    fn integers(&mut self, size: usize) -> Result<()> {
        self.list(|parser| {
            let value = parser.expression()?;
            match value.constant() {
                Some(constant) => parser.add_integer(constant, size, value.span),
                None => parser.sections.current().add_piece(Content::Integer(value), size as u64, value.span),
            }
        })
    }

    fn add_integer(&mut self, value: i64, size: usize, span: Span) -> Result<()> {
        self.sections.current().add_bytes(&integer_bytes::<D>(value, size, span)?, span)
    }

    fn strings(&mut self, terminator: &[u8]) -> Result<()> {
        self.list(|parser| {
            let start = parser.cursor;
            let mut bytes = parser.cursor.string()?;
            bytes.extend_from_slice(terminator);
            parser.sections.current().add_bytes(&bytes, parser.cursor.since(start))
        })
    }

    /// `size, byte`
    fn space(&mut self) -> Result<()> {
        let start = self.cursor;
        let size = self.count("the size", MAX_ZEROED_BYTES)?;
        let pattern = self.optional_pattern(1)?.unwrap_or(vec![0]);
        self.sections.current().add_piece(Content::Fill(pattern), size, self.cursor.since(start))
    }

    /// `count, size, value`
    fn fill(&mut self) -> Result<()> {
        let start = self.cursor;
        let count = self.count("the count", MAX_ZEROED_BYTES)?;
        let size = if self.cursor.eat(",") { self.count("the size", MAX_INTEGER_BYTES as u64)? } else { 1 };
        let pattern = self.optional_pattern(size.max(1) as usize)?.unwrap_or(vec![0]);
        self.sections.current().add_piece(Content::Fill(pattern), count * size, self.cursor.since(start))
    }

    /// A comma and a constant. The constant is left out in `.p2align 4,,8`.
    fn optional_pattern(&mut self, size: usize) -> Result<Option<Vec<u8>>> {
        if !self.cursor.eat(",") || self.cursor.peek() == Some(',') {
            return Ok(None);
        }
        let value = self.expression()?;
        let constant = value.constant().ok_or_else(|| value.span.error("the filling must be a constant"))?;
        integer_bytes::<D>(constant, size, value.span).map(Some)
    }

    /// A number of bytes, where zero means one.
    pub(super) fn alignment(&mut self) -> Result<u64> {
        let start = self.cursor;
        let align = self.count("the alignment", MAX_ALIGNMENT)?.max(1);
        if !align.is_power_of_two() {
            return Err(self
                .cursor
                .since(start)
                .error(format!("the alignment {align} is not a power of two")));
        }
        Ok(align)
    }

    /// What follows an alignment: `, byte, most`.
    fn padding(&mut self, align: u64, span: Span) -> Result<()> {
        let byte = self.optional_pattern(1)?.map(|pattern| pattern[0]);
        let most = if self.cursor.eat(",") { self.count("the most padding", MAX_ALIGNMENT)? } else { align };
        self.align(align, byte, most, span)
    }

    pub(super) fn align(&mut self, align: u64, byte: Option<u8>, most: u64, span: Span) -> Result<()> {
        let section = self.sections.current();
        section.align = section.align.max(align);
        section.add_piece(Content::Align { align, byte, most }, 0, span)
    }
}

/// The bytes of a value that fits them, with a sign or without.
pub(super) fn integer_bytes<D: Dialect>(value: i64, size: usize, span: Span) -> Result<Vec<u8>> {
    let bits = u8::BITS * size as u32;
    if !(-1 << (bits - 1)..1 << bits).contains(&i128::from(value)) {
        return Err(span.error(format!("{value} does not fit {bits} bits")));
    }
    let mut bytes = value.to_le_bytes()[..size].to_vec();
    if D::IS_BIG_ENDIAN {
        bytes.reverse();
    }
    Ok(bytes)
}
