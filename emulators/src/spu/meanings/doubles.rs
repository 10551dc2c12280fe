//! What the host makes of an operation on doubles, and when that is all there is to it.

use std::ops::{Add, Mul, Sub};

use super::vectors::{Double, Vectors, Words};
use crate::rounding::two_sum;
use crate::spu::float::{INEXACT_DOUBLES, ROUNDING_MODES, Routine, power_of_two};

/// Operands of at least this size keep their products, and what rounding loses of those, far from underflow.
const SMALL: f64 = power_of_two(-450);

/// Two IEEE doubles, which are rounded to nearest.
#[derive(Clone, Copy)]
pub struct Doubles<V: Vectors>(pub Words<V>);

pub struct Rounded<V: Vectors> {
    pub value: Doubles<V>,
    /// A mask. Near the ends of the range it may be wrong, but after an overflow it is set.
    pub is_inexact: Words<V>,
}

impl<V: Vectors> Doubles<V> {
    #[inline(always)]
    pub fn sum(self, other: Self) -> Rounded<V> {
        let value = self + other;
        Rounded { value, is_inexact: (value - self).differs(other) | (value - other).differs(self) }
    }

    #[inline(always)]
    pub fn product(self, other: Self) -> Rounded<V> {
        let value = self * other;
        Rounded { value, is_inexact: self.product_error(other).differs(self.splat(0.0)) }
    }

    /// This uses Boldo and Muller's exact error of a fused multiply-add.
    #[inline(always)]
    pub fn multiply_add(self, factor: Self, addend: Self) -> Rounded<V> {
        let value = self.apply(Double::MultiplyAdd, factor, addend);
        let (tail, tail_error) = two_sum(addend, self.product_error(factor));
        let (sum, sum_error) = two_sum(self * factor, tail);
        Rounded { value, is_inexact: (value - sum - sum_error).differs(tail_error) }
    }

    #[inline(always)]
    fn product_error(self, other: Self) -> Self {
        self.apply(Double::MultiplyAdd, other, Doubles((self * other).0.negated_doubles()))
    }

    #[inline(always)]
    fn differs(self, other: Self) -> Words<V> {
        self.apply(Double::Differs, other, other).0
    }

    /// A mask of the lanes whose magnitude is below a bound, and those magnitudes.
    #[inline(always)]
    fn is_below(self, bound: f64) -> (Words<V>, Words<V>) {
        let magnitude = Doubles(self.0 & !self.splat(-0.0).0);
        (magnitude.apply(Double::Less, self.splat(bound), self).0, magnitude.0)
    }

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        let bits = u128::from(value.to_bits());
        Doubles(self.0.constant(bits << u64::BITS | bits))
    }

    #[inline(always)]
    fn apply(self, operation: Double, second: Self, third: Self) -> Self {
        let quadword =
            self.0.vectors.double(operation, [self.0.quadword, second.0.quadword, third.0.quadword]);
        Doubles(Words { quadword, ..self.0 })
    }
}

/// A routine's result, which is right and changes nothing in FPSCR if the second value is all zeros.
/// Nearly every operation on doubles is of that kind, since the flags are sticky.
pub fn shortcut<V: Vectors>(
    routine: Routine,
    operands: [Words<V>; 3],
    status: Words<V>,
) -> Option<[Words<V>; 2]> {
    let all @ [a, b, c] = operands.map(Doubles);
    let (Rounded { value, is_inexact }, used) = match routine {
        Routine::DoubleSum => (a.sum(b), &all[..2]),
        Routine::DoubleProduct => (a.product(b), &all[..2]),
        Routine::Double | Routine::NegatedDouble => (a.multiply_add(b, c), &all[..]),
        _ => return None,
    };
    let (is_finite, _) = value.is_below(f64::INFINITY);
    let new_flags = is_inexact & (!status & status.constant(INEXACT_DOUBLES));
    let mut doubts = new_flags | status & status.constant(ROUNDING_MODES) | !is_finite;
    for (is_small, magnitude) in used.iter().map(|operand| operand.is_below(SMALL)) {
        doubts = doubts | is_small & magnitude;
    }
    Some([if routine == Routine::NegatedDouble { value.0.negated_doubles() } else { value.0 }, doubts])
}

macro_rules! operators {
    ($($name:ident $method:ident $operation:ident),*) => {$(
        impl<V: Vectors> $name for Doubles<V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, rhs: Self) -> Self {
                self.apply(Double::$operation, rhs, rhs)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Subtract, Mul mul Multiply);
