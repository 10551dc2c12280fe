//! The control bytes of `shufb`, which picks each byte of its result from two registers.

use super::{QUAD_BYTES, slot_of};

/// The number of the first byte of the second register.
pub const SECOND: u32 = QUAD_BYTES;
/// Control bytes that give a constant.
pub const ZEROS: u8 = 0x80;
pub const ONES: u8 = 0xc0;

/// A byte that is `None` may be anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pattern([Option<u8>; QUAD_BYTES as usize]);

impl Pattern {
    /// Asks `pick` for the control of each byte.
    pub fn from_fn(pick: impl Fn(u32) -> Option<u8>) -> Pattern {
        Pattern(std::array::from_fn(|byte| pick(byte as u32)))
    }

    /// Does the same in each lane of so many bytes. `pick` numbers the bytes from the lane's start.
    pub fn in_each_lane(bytes: u32, pick: impl Fn(u32) -> u8) -> Pattern {
        Pattern::from_fn(|byte| match pick(byte % bytes) {
            constant @ ZEROS.. => Some(constant),
            source => Some(source + (byte - byte % bytes) as u8),
        })
    }

    /// Keeps the second register.
    pub fn second() -> Pattern {
        Pattern::from_fn(|byte| Some((SECOND + byte) as u8))
    }

    /// Puts the first register's scalar of so many bytes at an offset in the second.
    pub fn insertion(bytes: u32, offset: u32) -> Pattern {
        Pattern::second().moving(slot_of(bytes), offset, bytes)
    }

    pub fn moving(mut self, from: u32, to: u32, bytes: u32) -> Pattern {
        (0..bytes).for_each(|byte| self.0[(to + byte) as usize] = Some((from + byte) as u8));
        self
    }

    /// The same result, with the registers exchanged.
    pub fn swapped(self) -> Pattern {
        Pattern(self.0.map(|pick| pick.map(|it| if it < ZEROS { it ^ SECOND as u8 } else { it })))
    }

    /// Which register it only rotates, and by how many bytes to the left.
    pub fn rotation(self) -> Option<(usize, u32)> {
        let mut rotations = self.0.into_iter().zip(0..).filter_map(|(pick, byte)| {
            let source = u32::from(pick?);
            Some(((source / SECOND) as usize, source.wrapping_sub(byte) % QUAD_BYTES))
        });
        let first = rotations.next().unwrap_or_default();
        (first.0 <= 1 && rotations.all(|other| other == first)).then_some(first)
    }

    /// Bytes that do not matter keep the second register's, so that insertions are seen as such.
    pub fn bits(self) -> u128 {
        u128::from_be_bytes(std::array::from_fn(|byte| self.0[byte].unwrap_or(SECOND as u8 + byte as u8)))
    }
}
