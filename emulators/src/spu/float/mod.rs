//! The floating-point routines, which work lane by lane, and the status register that collects their flags.

mod double;
mod estimate;
mod single;

use std::array;

use rustc_apfloat::Round;

pub use self::single::DROPPED_BITS;

/// Takes three operands, and ignores those that it does not need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    /// `a * b + c`, truncated once.
    Single,
    EstimateReciprocal,
    EstimateReciprocalRoot,
    /// Refines the estimate `b` for the number `a`.
    Interpolate,
    /// `a` times two to the power of `b`, truncated and saturated.
    ToSigned,
    ToUnsigned,
    /// `a` over two to the power of `b`.
    FromSigned,
    FromUnsigned,
    /// `a * b + c`, rounded once.
    Double,
    /// The same, negated after it is rounded.
    NegatedDouble,
    /// From words 0 and 2 to doubles, and back.
    Widen,
    Narrow,
}

/// FPSCR. Each word has the flags of one lane of singles in its low bits. Above those, word 0 has the rounding
/// modes, words 1 and 2 the flags of the doubles, and word 3 a bit for each lane that has divided by zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Status([u32; 4]);

impl Status {
    const WRITABLE: u128 = 0x00000f07_00003f07_00003f07_00000f07;
    const ROUNDING_SHIFTS: [u32; 2] = [10, 8];
    const FIRST_DIVISION_BY_ZERO: u32 = 0x800;

    pub fn from_bits(bits: u128) -> Status {
        Status(words(bits & Status::WRITABLE))
    }

    pub fn to_bits(self) -> u128 {
        from_words(self.0)
    }

    pub fn apply(&mut self, routine: Routine, operands: [u128; 3]) -> u128 {
        match routine {
            Routine::Single => self.singles(operands, single::multiply_add),
            Routine::EstimateReciprocal => self.estimates(operands[0], estimate::reciprocal),
            Routine::EstimateReciprocalRoot => self.estimates(operands[0], estimate::reciprocal_root),
            Routine::Interpolate => self.singles(operands, |[a, b, _]| estimate::interpolate(a, b)),
            Routine::ToSigned => self.singles(operands, |[a, b, _]| (single::scaled(a, b) as i32 as u32, 0)),
            Routine::ToUnsigned => self.singles(operands, |[a, b, _]| (single::scaled(a, b) as u32, 0)),
            Routine::FromSigned => self.singles(operands, |[a, b, _]| single::from_integer(a as i32, b)),
            Routine::FromUnsigned => self.singles(operands, |[a, b, _]| single::from_integer(a, b)),
            Routine::Double => self.doubles(operands, double::multiply_add),
            Routine::NegatedDouble => self.doubles(operands, double::negated_multiply_add),
            Routine::Widen => self.doubles(operands, |[a, ..], _| double::widen(a)),
            Routine::Narrow => self.doubles(operands, |[a, ..], mode| double::narrow(a, mode)),
        }
    }

    fn singles(&mut self, operands: [u128; 3], compute: impl Fn([u32; 3]) -> (u32, u32)) -> u128 {
        let [a, b, c] = operands.map(words);
        from_words(array::from_fn(|lane| {
            let (result, flags) = compute([a[lane], b[lane], c[lane]]);
            self.0[lane] |= flags;
            result
        }))
    }

    fn estimates(&mut self, operand: u128, estimate: impl Fn(u32) -> u32) -> u128 {
        for (lane, word) in words(operand).into_iter().enumerate() {
            self.0[3] |= flag(single::exponent(word) == 0, Status::FIRST_DIVISION_BY_ZERO >> lane);
        }
        from_words(words(operand).map(estimate))
    }

    fn doubles(&mut self, [a, b, c]: [u128; 3], compute: impl Fn([u64; 3], Round) -> (u64, u32)) -> u128 {
        const MODES: [Round; 4] =
            [Round::NearestTiesToEven, Round::TowardZero, Round::TowardPositive, Round::TowardNegative];
        let mut results = 0;
        for (lane, shift) in [u64::BITS, 0].into_iter().enumerate() {
            let mode = MODES[(self.0[0] >> Status::ROUNDING_SHIFTS[lane]) as usize % MODES.len()];
            let (result, flags) = compute([a, b, c].map(|operand| (operand >> shift) as u64), mode);
            self.0[1 + lane] |= flags;
            results |= u128::from(result) << shift;
        }
        results
    }
}

fn words(quadword: u128) -> [u32; 4] {
    [3, 2, 1, 0].map(|place| (quadword >> (place * u32::BITS)) as u32)
}

fn from_words(words: [u32; 4]) -> u128 {
    words.into_iter().fold(0, |quadword, word| quadword << u32::BITS | u128::from(word))
}

fn flag(condition: bool, flag: u32) -> u32 {
    if condition { flag } else { 0 }
}
