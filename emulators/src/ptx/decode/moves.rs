//! `mov`, and the packing of values into the bytes of rows, which loads, stores and parameters share with it.

use sedge_isa::ptx::Type::{self, *};
use sedge_isa::ptx::syntax::Operand;

use super::frame::rows_of;
use super::operands::Scalar;
use super::{BITS, Decoder, FLOATS, HALVES, Modifiers, Operands, Result, SIGNED, UNSIGNED};
use crate::ptx::instruction::{Action, Destination, Source};
use crate::ptx::lanes::WORD_BYTES;
use crate::ptx::operation::Operation;

const CLOCKS: [&str; 4] = ["%clock", "%clock64", "%globaltimer", "%globaltimer_lo"];

impl<'a> Decoder<'a, '_, '_> {
    pub(super) fn mov(&mut self, m: &mut Modifiers<'a>, operands: Operands<'a>) -> Result<Action> {
        let (count, ty) = (m.vector(), m.ty(&[BITS, UNSIGNED, SIGNED, FLOATS, HALVES, &[Pred, B128]])?);
        let [to, from] = self.exactly(operands)?;
        match (self.vector_length(to), self.vector_length(from)) {
            _ if matches!(from, Operand::Name(name) if CLOCKS.contains(&name.text)) => {
                return Ok(Action::Clock(self.destination(to, ty)?));
            }
            _ if count > 1 && ty != B128 => self.move_vector(to, from, count, ty)?,
            (Some(parts @ 2..), _) => {
                let (element, whole) = (part_of(ty, parts, m)?, self.source(from, ty)?);
                let whole = self.in_rows(whole, ty);
                for (index, part) in (0..).zip(self.elements(to, parts)?) {
                    let result = self.written(part, element)?;
                    self.extract(result, whole, index * element.bytes(), element);
                }
            }
            (_, Some(parts @ 2..)) => {
                let (element, whole) = (part_of(ty, parts, m)?, self.destination(to, ty)?);
                let elements = self.elements(from, parts)?;
                for (row, word) in (whole.row..).zip(self.pack(&elements, element)?) {
                    self.compute(Operation::Move, Destination::narrow(row), &[word]);
                }
            }
            _ if ty == B128 => {
                let (result, source) = (self.destination(to, ty)?, self.source(from, ty)?);
                self.extract(result, source.row, 0, ty);
            }
            _ => self.simple(Operation::Move, &[ty, ty], operands)?,
        }
        Ok(self.computed())
    }

    /// All the elements are read before any is written.
    fn move_vector(&mut self, to: &Operand<'a>, from: &Operand<'a>, count: u32, ty: Type) -> Result<()> {
        let mut copies = Vec::new();
        for element in self.elements(from, count)? {
            let source = self.read(element, ty)?;
            copies.push(self.intermediate(Operation::Move, ty, &[source]));
        }
        for (element, copy) in self.elements(to, count)?.into_iter().zip(copies) {
            let result = Destination { is_wide: copy.is_wide, ..self.written(element, ty)? };
            self.compute(Operation::Move, result, &[copy]);
        }
        Ok(())
    }

    /// The first of some rows that hold just this value.
    fn in_rows(&mut self, source: Source, ty: Type) -> u32 {
        if source.constant == 0 { source.row } else { self.intermediate(Operation::Move, ty, &[source]).row }
    }

    /// Reads a value that is so many bytes into some rows, and aligned, and extends it to fill the result.
    pub(super) fn extract(&mut self, result: Destination, first_row: u32, offset: u32, ty: Type) {
        let (row, shift) = (first_row + offset / WORD_BYTES, offset % WORD_BYTES * 8);
        match ty.bits() {
            128 => {
                for half in [0, 2] {
                    self.extract(Destination { row: result.row + half, is_wide: true }, row + half, 0, B64);
                }
            }
            64 => self.compute(
                Operation::Move,
                Destination { is_wide: true, ..result },
                &[Source::register(row, true)],
            ),
            32 if !result.is_wide => self.compute(Operation::Move, result, &[Source::register(row, false)]),
            _ => self.compute(Operation::Extract { shift, ty }, result, &[Source::register(row, false)]),
        }
    }

    /// Writes a value so many bytes into some rows, and leaves their other bytes alone.
    pub(super) fn insert(&mut self, value: Scalar, first_row: u32, offset: u32, ty: Type) -> Result<()> {
        let (row, shift) = (first_row + offset / WORD_BYTES, offset % WORD_BYTES * 8);
        let (result, source) = (Destination { row, is_wide: ty.bits() == 64 }, self.read(value, ty)?);
        match ty.bits() {
            128 => self.extract(result, source.row, 0, ty),
            32 | 64 => self.compute(Operation::Move, result, &[source]),
            _ => self.compute(Operation::Insert { shift, ty }, result, &[result.source(), source]),
        }
        Ok(())
    }

    /// The words that some elements make up. The last may have junk above them.
    pub(super) fn pack(&mut self, elements: &[Scalar], ty: Type) -> Result<Vec<Source>> {
        let mut words: Vec<Source> = Vec::new();
        for (index, &element) in (0..).zip(elements) {
            let (source, shift) = (self.read(element, ty)?, index * ty.bits() % u32::BITS);
            match words.last_mut() {
                Some(word) if shift > 0 => {
                    *word = self.intermediate(Operation::Insert { shift, ty }, B32, &[*word, source])
                }
                _ if ty.bits() > 32 => {
                    let row = self.in_rows(source, ty);
                    words.extend((0..rows_of(ty)).map(|word| Source::register(row, false).word(word)));
                }
                _ => words.push(source),
            }
        }
        Ok(words)
    }
}

fn part_of(whole: Type, parts: u32, m: &Modifiers<'_>) -> Result<Type> {
    let part =
        [B8, B16, B32, B64].into_iter().find(|part| part.bits().checked_mul(parts) == Some(whole.bits()));
    part.ok_or_else(|| m.unsupported(&format!("a {whole} cannot have {parts} parts")))
}
