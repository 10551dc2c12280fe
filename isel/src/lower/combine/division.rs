//! Division by a constant, as a multiplication by its reciprocal.
//!
//! With `m = 2^p / d + 1` and the error `e = m * d - 2^p`, the quotient `x / d` is `x * m >> p` as
//! long as `x * e < 2^p`. We take the smallest such `p` for the largest `x` that the known bits allow.
//! For a negative `x` the shift rounds down, so the signed quotient is one more.

use sedge_ir::BinaryOp::{self, *};
use sedge_ir::{IntCond, Type};

use crate::dag::{low_mask, sign_extend};
use crate::lower::{Lowerer, Val};

#[derive(Clone, Copy, Debug)]
struct Reciprocal {
    multiplier: u128,
    shift: u32,
}

impl Reciprocal {
    /// `divisor` is below 2^63, and no power of two.
    fn new(divisor: u64, largest_dividend: u64) -> Reciprocal {
        let divisor = u128::from(divisor);
        let candidates =
            (1..u128::BITS).map(|shift| Reciprocal { multiplier: (1 << shift) / divisor + 1, shift });
        let is_exact = |&Reciprocal { multiplier, shift }: &Reciprocal| {
            (multiplier * divisor - (1 << shift)) * u128::from(largest_dividend) < 1 << shift
        };
        candidates.skip(divisor.ilog2() as usize).find(is_exact).expect("the error is below the divisor")
    }

    /// Whether the product with a dividend of this width fits `bits`.
    fn fits(self, dividend_width: u32, bits: u32) -> bool {
        dividend_width + self.multiplier.ilog2() < bits && self.shift < bits
    }

    /// The same with a shift of at least `bits`, which a high multiply does for nothing.
    fn for_high_product(self, bits: u32) -> Reciprocal {
        let more = bits.saturating_sub(self.shift);
        Reciprocal { multiplier: self.multiplier << more, shift: self.shift + more - bits }
    }
}

impl Lowerer<'_> {
    pub(super) fn divide_by_constant(&mut self, op: BinaryOp, dividend: Val, divisor: u64) -> Val {
        let (ty, bits) = (dividend.ty, dividend.ty.bits());
        let signed_divisor = sign_extend(divisor, bits);
        let is_signed = matches!(op, SDiv | SRem)
            && (signed_divisor < 0 || self.known(dividend).unsigned_width() == bits);
        match op {
            // The check before it has trapped.
            _ if divisor == 0 => dividend,
            SDiv | UDiv if is_signed => self.signed_quotient(dividend, signed_divisor),
            SDiv | UDiv => self.unsigned_quotient(dividend, divisor),
            _ if !is_signed && divisor.is_power_of_two() => self.binary_with(And, dividend, divisor - 1),
            _ => {
                let quotient =
                    self.divide_by_constant(if is_signed { SDiv } else { UDiv }, dividend, divisor);
                let divisor = self.int(ty, divisor);
                self.remainder(dividend, divisor, quotient)
            }
        }
    }

    pub(in crate::lower) fn remainder(&mut self, dividend: Val, divisor: Val, quotient: Val) -> Val {
        let product = self.binary(Mul, quotient, divisor);
        self.binary(Sub, dividend, product)
    }

    /// The type of twice the width, unless that takes two registers.
    fn doubled(&self, ty: Type) -> Option<Type> {
        Some(Type::int(2 * ty.bits())).filter(|wide| wide.bits() <= self.shape.layout.pointer_bits)
    }

    fn unsigned_quotient(&mut self, dividend: Val, divisor: u64) -> Val {
        let (ty, bits, known) = (dividend.ty, dividend.ty.bits(), self.known(dividend));
        if divisor.is_power_of_two() {
            return self.binary_with(LShr, dividend, divisor.ilog2().into());
        }
        if divisor > known.possible / 2 {
            let reaches = self.compare_with(IntCond::UGe, dividend, divisor);
            return self.resize(reaches, ty);
        }
        let reciprocal = Reciprocal::new(divisor, known.possible);
        if reciprocal.fits(known.unsigned_width(), bits) {
            let product = self.binary_with(Mul, dividend, reciprocal.multiplier as u64);
            return self.binary_with(LShr, product, reciprocal.shift.into());
        }
        if let Some(wide) = self.doubled(ty) {
            let dividend = self.resize(dividend, wide);
            let quotient = self.unsigned_quotient(dividend, divisor);
            return self.resize(quotient, ty);
        }
        let Reciprocal { multiplier, shift } = reciprocal.for_high_product(bits);
        let high = self.binary_with(UMulHigh, dividend, multiplier as u64);
        if multiplier <= low_mask(bits).into() {
            return self.binary_with(LShr, high, shift.into());
        }
        // The multiplier's top bit adds the dividend. Halving the sum first keeps it from wrapping.
        let difference = self.binary(Sub, dividend, high);
        let half = self.binary_with(LShr, difference, 1);
        let mean = self.binary(Add, half, high);
        self.binary_with(LShr, mean, (shift - 1).into())
    }

    fn signed_quotient(&mut self, dividend: Val, divisor: i64) -> Val {
        let (bits, magnitude) = (dividend.ty.bits(), divisor.unsigned_abs());
        let quotient = if magnitude == 1 {
            dividend
        } else if magnitude.is_power_of_two() {
            // Adding `magnitude - 1` to a negative dividend makes the shift round towards zero.
            let sign = self.sign_mask(dividend);
            let bias = self.binary_with(LShr, sign, (bits - magnitude.ilog2()).into());
            let biased = self.binary(Add, dividend, bias);
            self.binary_with(AShr, biased, magnitude.ilog2().into())
        } else {
            let rounded_down = self.signed_product(dividend, magnitude);
            let is_negative = self.binary_with(LShr, dividend, (bits - 1).into());
            self.binary(Add, rounded_down, is_negative)
        };
        if divisor < 0 { self.negate(quotient) } else { quotient }
    }

    /// The dividend times the divisor's reciprocal, rounded down.
    fn signed_product(&mut self, dividend: Val, divisor: u64) -> Val {
        let (ty, bits, width) = (dividend.ty, dividend.ty.bits(), self.known(dividend).signed_width);
        let reciprocal = Reciprocal::new(divisor, 1 << (width - 1));
        if reciprocal.fits(width, bits) {
            let product = self.binary_with(Mul, dividend, reciprocal.multiplier as u64);
            return self.binary_with(AShr, product, reciprocal.shift.into());
        }
        if let Some(wide) = self.doubled(ty) {
            let dividend = self.resize_signed(dividend, wide);
            let product = self.signed_product(dividend, divisor);
            return self.resize(product, ty);
        }
        let Reciprocal { multiplier, shift } = reciprocal.for_high_product(bits);
        let mut high = self.binary_with(SMulHigh, dividend, multiplier as u64);
        if multiplier >> (bits - 1) != 0 {
            // The multiply read the multiplier as 2^bits less than it is.
            high = self.binary(Add, high, dividend);
        }
        self.binary_with(AShr, high, shift.into())
    }
}
