//! Conversions between floats and integers, from the signed ones that a target has.

use sedge_ir::BinaryOp::*;
use sedge_ir::ConvertOp::{self, *};
use sedge_ir::{FloatCond, IntCond, Type, UnaryOp};

use crate::dag::low_mask;
use crate::lower::{Lowerer, Val, integers_like};

const F64_FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;

impl Lowerer<'_> {
    pub(super) fn expand_conversion(&mut self, op: ConvertOp, operand: Val, ty: Type) -> Option<Val> {
        let is_wide = |ty: Type| ty.element_bits() > u64::BITS;
        Some(match op {
            FloatToSigned | FloatToUnsigned => self.saturating_to_integer(op == FloatToSigned, operand, ty),
            _ if ty.is_vector() => return None,
            FloatToSignedUnchecked | FloatToUnsignedUnchecked if is_wide(ty) => {
                self.float_to_wide(operand, ty)
            }
            SignedToFloat | UnsignedToFloat if is_wide(operand.ty) => {
                self.wide_to_float(op == SignedToFloat, operand, ty)
            }
            FloatToUnsignedUnchecked => self.float_to_unsigned(operand, ty),
            UnsignedToFloat => self.unsigned_to_float(operand, ty),
            _ => return None,
        })
    }

    /// A power too large for the type is infinite, which compares as it should.
    fn power_of_two(&mut self, ty: Type, exponent: u32, sign: f64) -> Val {
        self.float(ty, sign * (0..exponent).fold(1.0, |power, _| power * 2.0))
    }

    fn saturating_to_integer(&mut self, is_signed: bool, operand: Val, ty: Type) -> Val {
        let magnitude_bits = ty.element_bits() - u32::from(is_signed);
        let (op, lowest, floor) = match is_signed {
            true => (
                FloatToSignedUnchecked,
                self.sign_bit(ty),
                self.power_of_two(operand.ty, magnitude_bits, -1.0),
            ),
            false => (FloatToUnsignedUnchecked, self.int(ty, 0), self.float(operand.ty, 0.0)),
        };
        let (highest, ceiling) = (self.not(lowest), self.power_of_two(operand.ty, magnitude_bits, 1.0));
        let zero = self.int(ty, 0);
        let mut result = self.convert(op, operand, ty);
        let limits = [
            (FloatCond::OLe, floor, lowest),
            (FloatCond::OGe, ceiling, highest),
            (FloatCond::Unordered, operand, zero),
        ];
        for (cond, bound, value) in limits {
            let is_past = self.compare_floats(cond, operand, bound);
            result = self.select(is_past, value, result);
        }
        result
    }

    /// A value in the upper half of the range is moved down, converted as signed, and moved back.
    fn float_to_unsigned(&mut self, operand: Val, ty: Type) -> Val {
        let middle = self.power_of_two(operand.ty, ty.bits() - 1, 1.0);
        let lowered = self.binary(FSub, operand, middle);
        let (large, top_bit) = (self.convert(FloatToSignedUnchecked, lowered, ty), self.sign_bit(ty));
        let (large, small) =
            (self.binary(Xor, large, top_bit), self.convert(FloatToSignedUnchecked, operand, ty));
        let is_large = self.compare_floats(FloatCond::OGe, operand, middle);
        self.select(is_large, large, small)
    }

    fn unsigned_to_float(&mut self, operand: Val, ty: Type) -> Val {
        let is_large = self.compare_with(IntCond::SLt, operand, 0);
        let digits = if ty == Type::F64 { f64::MANTISSA_DIGITS } else { f32::MANTISSA_DIGITS };
        if operand.ty.bits() <= digits {
            let (signed, range) =
                (self.convert(SignedToFloat, operand, ty), self.power_of_two(ty, operand.ty.bits(), 1.0));
            let corrected = self.binary(FAdd, signed, range);
            return self.select(is_large, corrected, signed);
        }
        // A large value is halved. Its lowest bit stays, since it can break a tie in rounding.
        let (half, odd) = (self.binary_with(LShr, operand, 1), self.binary_with(And, operand, 1));
        let half = self.binary(Or, half, odd);
        let fitting = self.select(is_large, half, operand);
        let converted = self.convert(SignedToFloat, fitting, ty);
        let doubled = self.binary(FAdd, converted, converted);
        self.select(is_large, doubled, converted)
    }

    /// Shifts the significand into place.
    fn float_to_wide(&mut self, operand: Val, ty: Type) -> Val {
        const EXPONENT_BITS: u32 = u64::BITS - 1 - F64_FRACTION_BITS;
        /// The exponent field of the floats whose significand is their value.
        const WHOLE: u64 = f64::MAX_EXP as u64 - 1 + F64_FRACTION_BITS as u64;

        let double = self.convert(FloatExtend, operand, Type::F64);
        let bits = self.bitcast(double, Type::I64);
        let fraction = self.binary_with(And, bits, low_mask(F64_FRACTION_BITS));
        let significand = self.binary_with(Or, fraction, 1 << F64_FRACTION_BITS);
        let exponent = self.binary_with(LShr, bits, F64_FRACTION_BITS.into());
        let exponent = self.binary_with(And, exponent, low_mask(EXPONENT_BITS));
        let up = self.binary_with(Sub, exponent, WHOLE);

        let down = self.negate(up);
        let down = self.binary_with(UMin, down, (u64::BITS - 1).into());
        let small = self.binary(LShr, significand, down);
        let (small, significand, count) =
            (self.resize(small, ty), self.resize(significand, ty), self.resize(up, ty));
        let large = self.binary(ShlUnchecked, significand, count);
        let is_small = self.compare_with(IntCond::SLt, up, 0);
        let magnitude = self.select(is_small, small, large);
        let sign = self.sign_mask(bits);
        let sign = self.resize_signed(sign, ty);
        self.negate_if(sign, magnitude)
    }

    /// Converts the top 63 bits, with the lowest one set if any below them is, and scales the result.
    fn wide_to_float(&mut self, is_signed: bool, operand: Val, ty: Type) -> Val {
        const KEPT_BITS: u32 = u64::BITS - 1;

        let magnitude = if is_signed { self.unary(UnaryOp::Abs, operand) } else { operand };
        let zeros = self.unary(UnaryOp::LeadingZeros, magnitude);
        let (zeros, most) =
            (self.resize(zeros, Type::I32), self.int(Type::I32, (operand.ty.bits() - KEPT_BITS).into()));
        let dropped = self.binary(USubSat, most, zeros);
        let count = self.resize(dropped, operand.ty);
        let top = self.binary(LShrUnchecked, magnitude, count);
        let restored = self.binary(ShlUnchecked, top, count);
        let is_inexact = self.compare(IntCond::Ne, restored, magnitude);
        let (top, sticky) = (self.resize(top, Type::I64), self.resize(is_inexact, Type::I64));
        let mut top = self.binary(Or, top, sticky);
        if is_signed {
            let sign = self.sign_mask(operand);
            let sign = self.resize(sign, Type::I64);
            top = self.negate_if(sign, top);
        }
        let (converted, scale) = (self.convert(SignedToFloat, top, ty), self.scale(ty, dropped));
        self.binary(FMul, converted, scale)
    }

    /// `2^exponent`, or the largest finite power if that is less.
    fn scale(&mut self, ty: Type, exponent: Val) -> Val {
        let (bias, digits) = match ty {
            Type::F32 => (f32::MAX_EXP - 1, f32::MANTISSA_DIGITS),
            _ => (f64::MAX_EXP - 1, f64::MANTISSA_DIGITS),
        };
        let exponent = self.binary_with(UMin, exponent, bias as u64);
        let field = self.binary_with(Add, exponent, bias as u64);
        let field = self.resize(field, integers_like(ty));
        let bits = self.binary_with(Shl, field, (digits - 1).into());
        self.bitcast(bits, ty)
    }
}
