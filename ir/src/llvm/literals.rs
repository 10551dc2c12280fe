//! Integer and float literals.

use super::types::Ty;
use super::{Importer, Result, error};
use crate::fold::low_mask;
use crate::text::integer_words;
use crate::{Constant, Error, Type, Value};

impl Importer<'_> {
    /// Reads a number as a scalar of this type.
    #[inline]
    pub(super) fn literal(&mut self, ty: Type) -> Result<Value> {
        if ty.is_vector() || ty.is_pointer() {
            return Err(self.cursor.expected(&format!("a value of type {ty}")));
        }
        if ty.bits() > u64::BITS {
            return self.wide_literal(ty);
        }
        let bits = match ty {
            Type::I16 if self.is_for_gpu() && self.cursor.starts_with("0x") => self.half_bits()?,
            _ if ty.is_float() => self.float_bits(ty)?,
            _ => self.int_bits(ty)?,
        };
        Ok(self.body.constant(ty, Constant::Bits(bits)))
    }

    /// Reads an integer of at most 64 bits, which may be written signed or unsigned.
    pub(super) fn int_bits(&mut self, ty: Type) -> Result<u64> {
        let (at, mask) = (self.cursor.at(), low_mask(ty.bits()));
        let bits = match self.cursor.eat_number() {
            Some(bits) => Some(bits).filter(|&bits| bits <= mask),
            None => {
                let signed = self.cursor.word().parse::<i64>().ok();
                signed.filter(|&signed| signed >= !(mask >> 1) as i64).map(|signed| signed as u64 & mask)
            }
        };
        bits.ok_or_else(|| self.misfit(at, ty))
    }

    fn wide_literal(&mut self, ty: Type) -> Result<Value> {
        let (at, word) = (self.cursor.at(), self.cursor.word());
        let digits = word.strip_prefix('-').unwrap_or(word);
        let is_decimal = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        match integer_words(digits, 10, word.starts_with('-'), ty.bits()) {
            Some(words) if is_decimal => Ok(self.body.wide_int(ty, words.into_vec())),
            _ => Err(self.misfit(at, ty)),
        }
    }

    /// Both float types are written as a `double`, in decimal or as its bits in hexadecimal.
    fn float_bits(&mut self, ty: Type) -> Result<u64> {
        let at = self.cursor.at();
        let word = self.cursor.float_word();
        let double = match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None => word.parse().ok().map(f64::to_bits),
        };
        let bits = if ty == Type::F64 { double } else { double.and_then(narrow_exactly).map(u64::from) };
        bits.ok_or_else(|| self.misfit(at, ty))
    }

    /// A letter for the type stands before the bits.
    fn half_bits(&mut self) -> Result<u64> {
        let start = self.cursor;
        let digits = self.cursor.word().trim_start_matches("0x").strip_prefix(['H', 'R']);
        let bits = digits.and_then(|digits| u16::from_str_radix(digits, 16).ok());
        bits.map(u64::from).ok_or_else(|| start.expected("a 16-bit float such as 0xH3C00"))
    }

    #[cold]
    fn misfit(&self, at: u32, ty: Type) -> Box<Error> {
        error(at, format!("this is not a number of type {}", self.types.show(Ty::Value(ty))))
    }
}

/// The bits of the `float` that equals a `double`. A NaN keeps its payload, which a cast need not.
fn narrow_exactly(bits: u64) -> Option<u32> {
    const DROPPED_BITS: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    let double = f64::from_bits(bits);
    if double.is_nan() {
        let infinity = if double.is_sign_negative() { f32::NEG_INFINITY } else { f32::INFINITY };
        let payload = (bits & low_mask(f64::MANTISSA_DIGITS - 1)) >> DROPPED_BITS;
        return (bits & low_mask(DROPPED_BITS) == 0).then_some(infinity.to_bits() | payload as u32);
    }
    Some(double as f32).filter(|&float| f64::from(float) == double).map(f32::to_bits)
}
