//! Seeded numbers, with a bias towards the edges. The tests of each processor add its instructions.

#![allow(dead_code, reason = "no processor's tests need all of it")]

use std::ops::RangeInclusive;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub struct Random(TestRng);

impl Random {
    pub fn new() -> Random {
        Random(TestRng::deterministic_rng(RngAlgorithm::XorShift))
    }

    pub fn bits(&mut self) -> u32 {
        self.0.random()
    }

    pub fn below(&mut self, end: u32) -> u32 {
        self.0.random_range(0..end)
    }

    pub fn within(&mut self, range: RangeInclusive<i32>) -> i32 {
        self.0.random_range(range)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    pub fn word(&mut self) -> u32 {
        match self.below(8) {
            0 => self.pick(&[0, 1, !0, 1 << 31, !0 >> 1, 0x8000_8000]),
            1 => self.below(140).wrapping_sub(70),
            2 => (1_u32 << self.below(32)).wrapping_sub(self.below(2)) ^ self.pick(&[0, !0]),
            3 => u32::from_le_bytes([(); 4].map(|_| self.pick(&[0, 1, 0x7f, 0x80, 0xff]))),
            4 => {
                [0, 16].map(|shift| self.pick(&[0, 1, 0x7fff, 0x8000, 0xffff, 0x4000]) << shift).iter().sum()
            }
            _ => self.bits(),
        }
    }

    /// The bits of a single, or of a double.
    pub fn float(&mut self, bits: u32) -> u64 {
        let fraction_bits = if bits == 32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS } - 1;
        let (top, ones) = ((1 << (bits - 1 - fraction_bits)) - 1, (1_u64 << fraction_bits) - 1);
        let exponent = match self.below(8) {
            0 => self.pick(&[0, 0, 1, top - 1, top]),
            1 => self.below(30),
            2 => top - self.below(30),
            3 => self.below(top),
            4 => top / 2 + self.pick(&[30, 31, 32, 62, 63, 64]),
            5 => self.pick(&[top / 4, top / 2 + top / 4, top / 2 - 126]) + self.below(3),
            _ => top / 2 - 3 + self.below(30),
        };
        let any: u64 = self.0.random();
        let sparse = any << self.below(fraction_bits);
        let fraction = self.pick(&[0, 0, 1, ones, ones / 2 + 1, sparse, sparse, any, any]) & ones;
        u64::from(self.below(2)) << (bits - 1) | u64::from(exponent) << fraction_bits | fraction
    }
}
