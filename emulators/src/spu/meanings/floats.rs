//! The usual cases of float arithmetic, in terms of the host's IEEE floats. The [routines](Routine) begin with these.

use std::ops::{Add, Mul, Sub};

use super::vectors::{Float, Vectors, Words};
use crate::rounding::two_sum;
use crate::spu::float::{Routine, flags, power_of_two};

/// Above this, neither a product of doubles nor what its rounding loses comes near underflow.
const SMALL_PRODUCT: f64 = power_of_two(-900);
/// The magnitudes of singles whose products, sums and rounding errors are sure to be zero or normal.
const MODERATE: [f64; 2] = [power_of_two(-40), power_of_two(63)];

/// IEEE floats of so many bits, which are rounded to nearest.
#[derive(Clone, Copy)]
pub struct Floats<V: Vectors, const LANE: u32>(pub Words<V>);

pub type Singles<V> = Floats<V, 32>;
pub type Doubles<V> = Floats<V, 64>;

pub struct Rounded<V: Vectors> {
    pub value: Doubles<V>,
    /// A mask. Near the ends of the range it may be wrong, but after an overflow it is set.
    pub is_inexact: Words<V>,
}

/// A routine's result, which is right and changes nothing in FPSCR if `doubts` is all zeros.
/// Nearly every operation is of that kind, since the flags are sticky.
pub struct Shortcut<V: Vectors> {
    pub result: Words<V>,
    pub doubts: Words<V>,
}

pub fn shortcut<V: Vectors>(
    routine: Routine,
    operands: [Words<V>; 3],
    status: Words<V>,
) -> Option<Shortcut<V>> {
    match routine {
        Routine::Single => Some(single_multiply_add(operands)),
        _ => double_shortcut(routine, operands, status),
    }
}

/// The nearest result is truncated by a step towards zero, if it has overshot.
#[inline(always)]
pub fn single_multiply_add<V: Vectors>([a, b, c]: [Words<V>; 3]) -> Shortcut<V> {
    let [(a, a_doubts), (b, b_doubts), (c, c_doubts)] = [moderate(a), moderate(b), moderate(c)];
    let (value, [excess, loss]) = a.multiply_add_with_error(b, c);
    let overshoot: Singles<V> = Floats((excess - loss).0 ^ value.0 & a.splat(-0.0).0);
    // Adding zero takes the sign from a zero, and a mask is minus one.
    let result = (value + a.splat(0.0)).0 + a.splat(0.0).is_less(overshoot);
    Shortcut { result, doubts: a_doubts | b_doubts | c_doubts }
}

/// Gives some bits in each lane that is neither zero nor moderate. What is too small is also made zero, since a host
/// may be very slow with it.
#[inline(always)]
fn moderate<V: Vectors>(words: Words<V>) -> (Singles<V>, Words<V>) {
    let (singles, [least, beyond]): (Singles<V>, _) = (Floats(words), MODERATE);
    let small_bits = singles.bits_below(least);
    (Floats(words ^ small_bits), small_bits | !singles.magnitude().is_less(singles.splat(beyond)))
}

fn double_shortcut<V: Vectors>(
    routine: Routine,
    operands: [Words<V>; 3],
    status: Words<V>,
) -> Option<Shortcut<V>> {
    let subnormal_bits = operands.map(|operand| Doubles::subnormal_bits(Floats(operand)));
    let [a, b, c] = [0, 1, 2].map(|index| Floats(operands[index] ^ subnormal_bits[index]));
    let (rounded, is_sure, used) = match routine {
        Routine::DoubleSum => (a.sum(b), status.with(-1), 2),
        Routine::DoubleProduct => (a.product(b), a.is_far_from_underflow(b), 2),
        Routine::Double | Routine::NegatedDouble => (a.multiply_add(b, c), a.is_far_from_underflow(b), 3),
        _ => return None,
    };
    let Rounded { value, is_inexact } = rounded;
    let dropped: Doubles<V> = Floats(subnormal_bits.into_iter().take(used).reduce(|all, one| all | one)?);
    let flag = |mask: Words<V>, flag| mask & status.constant(flags::in_both_lanes(flag));
    let possible_flags = flag(is_inexact, flags::INEXACT)
        | flag(!is_sure, flags::INEXACT | flags::UNDERFLOW)
        | flag(dropped.differs(dropped.splat(0.0)), flags::SUBNORMAL_OPERAND);
    let is_finite = value.magnitude().is_less(value.splat(f64::INFINITY));
    Some(Shortcut {
        result: if routine == Routine::NegatedDouble { value.0.negated_doubles() } else { value.0 },
        doubts: possible_flags & !status | status & status.constant(flags::ROUNDING_MODES) | !is_finite,
    })
}

impl<V: Vectors> Doubles<V> {
    #[inline(always)]
    pub fn sum(self, other: Self) -> Rounded<V> {
        let value = self + other;
        Rounded { value, is_inexact: (value - self).differs(other) | (value - other).differs(self) }
    }

    #[inline(always)]
    pub fn product(self, other: Self) -> Rounded<V> {
        Rounded { value: self * other, is_inexact: self.product_error(other).differs(self.splat(0.0)) }
    }

    #[inline(always)]
    pub fn multiply_add(self, factor: Self, addend: Self) -> Rounded<V> {
        let (value, [excess, loss]) = self.multiply_add_with_error(factor, addend);
        Rounded { value, is_inexact: excess.differs(loss) }
    }

    /// The bits that an operand loses, when it counts as zero.
    #[inline(always)]
    pub fn subnormal_bits(self) -> Words<V> {
        self.bits_below(f64::MIN_POSITIVE)
    }

    /// A mask of the lanes whose product is.
    #[inline(always)]
    pub fn is_far_from_underflow(self, other: Self) -> Words<V> {
        let has_no_zero = self.differs(self.splat(0.0)) & other.differs(self.splat(0.0));
        self.splat(SMALL_PRODUCT).is_less((self * other).magnitude()) | !has_no_zero
    }
}

impl<V: Vectors, const LANE: u32> Floats<V, LANE> {
    /// The result exceeds the true value by the first of the pair less the second, as Boldo and Muller have shown.
    #[inline(always)]
    fn multiply_add_with_error(self, factor: Self, addend: Self) -> (Self, [Self; 2]) {
        let value = self.apply(Float::MultiplyAdd, factor, addend);
        let (tail, tail_error) = two_sum(addend, self.product_error(factor));
        let (sum, sum_error) = two_sum(self * factor, tail);
        (value, [value - sum - sum_error, tail_error])
    }

    #[inline(always)]
    fn product_error(self, other: Self) -> Self {
        self.apply(Float::MultiplyAdd, other, Floats((self * other).0 ^ self.splat(-0.0).0))
    }

    /// The bits of each magnitude that is below a bound, and otherwise zero.
    #[inline(always)]
    fn bits_below(self, bound: f64) -> Words<V> {
        self.magnitude().0 & self.magnitude().is_less(self.splat(bound))
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        Floats(self.0 & !self.splat(-0.0).0)
    }

    #[inline(always)]
    fn differs(self, other: Self) -> Words<V> {
        self.apply(Float::Differs, other, other).0
    }

    #[inline(always)]
    fn is_less(self, other: Self) -> Words<V> {
        self.apply(Float::Less, other, other).0
    }

    #[inline(always)]
    fn splat(self, value: f64) -> Self {
        let bits = u128::from(value.to_bits());
        Floats(match LANE {
            u32::BITS => self.0.with((value as f32).to_bits().cast_signed()),
            _ => self.0.constant(bits << u64::BITS | bits),
        })
    }

    #[inline(always)]
    fn apply(self, operation: Float, second: Self, third: Self) -> Self {
        let operands = [self.0.quadword, second.0.quadword, third.0.quadword];
        Floats(Words { quadword: self.0.vectors.float::<LANE>(operation, operands), ..self.0 })
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operation:ident),*) => {$(
        impl<V: Vectors, const LANE: u32> $name for Floats<V, LANE> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, rhs: Self) -> Self {
                self.apply(Float::$operation, rhs, rhs)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Subtract, Mul mul Multiply);
