//! Operands of 32 bits, and their halves.

use super::{Result, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Half {
    High,
    Low,
}

impl Half {
    pub fn of(self, word: i32) -> u16 {
        match self {
            Half::High => (word >> u16::BITS) as u16,
            Half::Low => word as u16,
        }
    }
}

/// A value of 32 bits, with a sign or without.
pub(crate) fn word(value: i64, span: Span) -> Result<i32> {
    let word = i32::try_from(value).or(u32::try_from(value).map(u32::cast_signed));
    word.map_err(|_| span.error(format!("{value} does not fit 32 bits")))
}
