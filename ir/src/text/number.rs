//! Reads and writes numbers exactly: integers of any width, and floats down to a NaN's payload.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use super::cursor::{Cursor, Parsed};
use super::lexer::{Kind, Token};
use crate::{DataLayout, Error, Type};

/// A scalar's bits, low word first. Those past its width are zero.
pub(super) type Words = SmallVec<[u64; 2]>;

/// Reads one literal, such as `-5`, `0xff`, `1.5`, `nan` or `<1, 2>`, as a value of the given type.
///
/// The lanes come in order, each little-endian and zero-extended to whole bytes.
pub fn parse_literal(text: &str, ty: Type, layout: DataLayout) -> Result<Vec<u8>, Error> {
    let mut cursor = Cursor::new(text)?;
    let lane_bytes = layout.size_of(ty.element()) as usize;
    let lanes = cursor.lanes(ty, |cursor| cursor.scalar(ty.element(), layout))?;
    cursor.take(Kind::End, "the end of the literal")?;
    Ok(lanes
        .iter()
        .flat_map(|words| words.iter().flat_map(|word| word.to_le_bytes()).take(lane_bytes))
        .collect())
}

impl Cursor<'_> {
    /// One item for each lane of a type: a list in angle brackets, or a single item for them all.
    pub(super) fn lanes<T: Clone>(
        &mut self,
        ty: Type,
        mut lane: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<SmallVec<[T; 1]>> {
        if !(ty.is_vector() && self.at("<")) {
            return Ok(smallvec![lane(self)?; ty.lanes() as usize]);
        }
        let (offset, mut lanes) = (self.token.offset, SmallVec::new());
        self.list(["<", ">"], |cursor| lane(cursor).map(|item| lanes.push(item)))?;
        if lanes.len() != ty.lanes() as usize {
            return Err(Error::at(offset, format!("{ty} has {} lanes, not {}", ty.lanes(), lanes.len())));
        }
        Ok(lanes)
    }

    pub(super) fn scalar(&mut self, ty: Type, layout: DataLayout) -> Parsed<Words> {
        match self.token.text {
            "true" | "false" if ty == Type::I1 => Ok(smallvec![u64::from(self.advance().text == "true")]),
            "null" if ty.is_pointer() => self.expect("null").map(|()| smallvec![0]),
            _ if ty.is_float() => Ok(smallvec![self.float(ty)?]),
            _ => self.integer(ty, layout.resolve(ty).bits()),
        }
    }

    fn integer(&mut self, ty: Type, width: u32) -> Parsed<Words> {
        let offset = self.token.offset;
        let is_negative = self.eat("-");
        let (digits, radix) =
            self.token.text.strip_prefix("0x").map_or((self.token.text, 10), |hex| (hex, 16));
        if !digits.starts_with(|c: char| c.is_digit(radix))
            || !digits.chars().all(|c| c.is_digit(radix) || c == '_')
        {
            return Err(self.unexpected(&format!("a value of type {ty}")));
        }
        self.advance();
        integer_words(digits, radix, is_negative, width)
            .ok_or_else(|| Error::at(offset, format!("this number does not fit in {ty}")))
    }

    fn float(&mut self, ty: Type) -> Parsed<u64> {
        let format = FloatFormat::of(ty);
        let sign = if self.eat("-") { format.sign } else { 0 };
        if self.eat("inf") {
            return Ok(sign | format.infinity);
        }
        if self.eat("nan") {
            return Ok(sign | format.infinity | self.nan_fraction(format)?);
        }
        let Token { kind, text, offset } = self.token;
        let bits = self.keyword(&format!("a decimal value of type {ty}"), |_| match (kind, ty) {
            (Kind::Number, Type::F32) => text.parse().ok().map(|value: f32| value.to_bits().into()),
            (Kind::Number, _) => text.parse().ok().map(f64::to_bits),
            _ => None,
        })?;
        if bits == format.infinity {
            return Err(Error::at(offset, format!("this number does not fit in {ty}")));
        }
        Ok(sign | bits)
    }

    fn nan_fraction(&mut self, format: FloatFormat) -> Parsed<u64> {
        if !self.eat("(") {
            return Ok(format.quiet());
        }
        let offset = self.token.offset;
        let fraction = self.unsigned("a NaN's fraction")?;
        if !(1..=format.fraction).contains(&fraction) {
            return Err(Error::at(offset, format!("a NaN's fraction is from 0x1 to {:#x}", format.fraction)));
        }
        self.expect(")").map(|()| fraction)
    }
}

/// An integer of `width` bits, if it is from the least signed value to the greatest unsigned one.
/// What is not a digit is skipped.
#[inline]
pub(crate) fn integer_words(digits: &str, radix: u32, is_negative: bool, width: u32) -> Option<Words> {
    let mut words: Words = smallvec![0; width.div_ceil(u64::BITS) as usize];
    let (top, spare_bits) = (words.len() - 1, width.next_multiple_of(u64::BITS) - width);
    for digit in digits.chars().filter_map(|c| c.to_digit(radix)) {
        let carry = multiply_add(&mut words, radix.into(), digit.into());
        if carry != 0 || words[top].leading_zeros() < spare_bits {
            return None;
        }
    }
    if is_negative && words.iter().any(|&word| word != 0) {
        words.iter_mut().for_each(|word| *word = !*word);
        multiply_add(&mut words, 1, 1);
        words[top] &= u64::MAX >> spare_bits;
        if words[top].leading_zeros() != spare_bits {
            return None;
        }
    }
    Some(words)
}

/// Sets `words` to `words * factor + addend`, and gives the word that did not fit.
fn multiply_add(words: &mut [u64], factor: u64, addend: u64) -> u64 {
    words.iter_mut().fold(addend, |carry, word| {
        let high;
        (*word, high) = word.carrying_mul(factor, carry);
        high
    })
}

/// The masks of a float's three fields.
#[derive(Clone, Copy)]
struct FloatFormat {
    sign: u64,
    infinity: u64,
    fraction: u64,
}

impl FloatFormat {
    fn of(ty: Type) -> FloatFormat {
        let infinity = if ty == Type::F32 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits() };
        FloatFormat { sign: 1 << (ty.bits() - 1), infinity, fraction: (1 << infinity.trailing_zeros()) - 1 }
    }

    fn quiet(self) -> u64 {
        self.fraction.div_ceil(2)
    }
}

/// Writes a scalar so that [`Cursor::scalar`] reads the same bits back.
pub(super) fn write_scalar(f: &mut fmt::Formatter<'_>, ty: Type, words: &[u64]) -> fmt::Result {
    let word = |index: usize| words.get(index).copied().unwrap_or(0);
    match ty {
        Type::F32 | Type::F64 => write_float(f, ty, word(0)),
        _ if ty.is_pointer() && word(0) == 0 => f.write_str("null"),
        _ if ty.is_pointer() => write!(f, "{:#x}", word(0)),
        _ if (2..=i128::BITS).contains(&ty.bits()) => {
            let spare_bits = i128::BITS - ty.bits();
            let bits = i128::from(word(1)) << u64::BITS | i128::from(word(0));
            write!(f, "{}", bits << spare_bits >> spare_bits)
        }
        _ => match words.iter().rposition(|&word| word != 0) {
            None | Some(0) => write!(f, "{}", word(0)),
            Some(top) => {
                write!(f, "{:#x}", words[top])?;
                words[..top].iter().rev().try_for_each(|word| write!(f, "_{word:016x}"))
            }
        },
    }
}

fn write_float(f: &mut fmt::Formatter<'_>, ty: Type, bits: u64) -> fmt::Result {
    let format = FloatFormat::of(ty);
    let sign = if bits & format.sign != 0 { "-" } else { "" };
    match (bits & !format.sign).saturating_sub(format.infinity) {
        0 if ty == Type::F32 => write!(f, "{:?}", f32::from_bits(bits as u32)),
        0 => write!(f, "{:?}", f64::from_bits(bits)),
        fraction if fraction == format.quiet() => write!(f, "{sign}nan"),
        fraction => write!(f, "{sign}nan({fraction:#x})"),
    }
}
