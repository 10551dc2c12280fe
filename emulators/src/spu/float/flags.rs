//! The parts of FPSCR that belong to the two lanes of doubles.

use rustc_apfloat::Round;

pub const OVERFLOW: u32 = 0x2000;
pub const UNDERFLOW: u32 = 0x1000;
pub const INEXACT: u32 = 0x800;
pub const INVALID: u32 = 0x400;
pub const NAN_OPERAND: u32 = 0x200;
pub const SUBNORMAL_OPERAND: u32 = 0x100;

/// Where a lane has its parts, as shifts within a register and within FPSCR.
pub struct Lane {
    pub value: u32,
    pub mode: u32,
    pub flags: u32,
}

pub const LANES: [Lane; 2] =
    [Lane { value: 64, mode: 106, flags: 64 }, Lane { value: 0, mode: 104, flags: 32 }];
pub const MODES: [Round; 4] =
    [Round::NearestTiesToEven, Round::TowardZero, Round::TowardPositive, Round::TowardNegative];
pub const ROUNDING_MODES: u128 = (MODES.len() as u128 - 1) * (1 << LANES[0].mode | 1 << LANES[1].mode);

pub const fn in_both_lanes(flag: u32) -> u128 {
    (flag as u128) << LANES[0].flags | (flag as u128) << LANES[1].flags
}
