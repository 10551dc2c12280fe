//! The kinds of immediate: which values each has, and where in the word they go.

use std::ops::RangeInclusive;

use super::{BadOperand, INSTRUCTION_BYTES, LOCAL_STORE_BYTES, QUADWORD_BYTES};

/// The field of a conversion holds one of these less the scale.
const TO_INTEGER_BIAS: i32 = 173;
const FROM_INTEGER_BIAS: i32 = 155;

/// A hint's distance to its branch has its low bits at the end of the word, and the rest elsewhere.
const HINT_LOW_BITS: u32 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Immediate {
    /// The negated count of a short shift. Its field has seven bits, so a decoded one may be out of range.
    Signed6,
    Signed7,
    Unsigned7,
    /// Only its low bits matter, so any value will do. It is decoded as a signed number.
    Modular7,
    Signed10,
    /// The displacement of `lqd` and `stqd`, in bytes.
    Displacement,
    Signed16,
    /// Sixteen bits, which may be written as a signed number but are decoded as an unsigned one.
    Bits16,
    Unsigned18,
    /// An address in the local store, decoded as an unsigned number.
    Address,
    /// Bytes from this instruction. It reaches everywhere, because addresses wrap.
    Distance,
    /// A power of two. A decoded one may be out of range, where the architecture defines no result.
    ScaleToInteger,
    ScaleFromInteger,
    StopCode,
    ChannelNumber,
    SpecialRegister,
    /// Bytes from `hbra` or `hbrr` to the branch that it is about.
    Hinted,
    /// The same for `hbr`, which keeps it in other bits.
    HintedIndirect,
}

/// Some neighbouring bits of a word.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub shift: u32,
    pub width: u32,
}

impl Field {
    #[inline]
    pub const fn get(self, word: u32) -> u32 {
        (word & self.put(u32::MAX)) >> self.shift
    }

    /// A word with only this field, which holds the low bits of `value`.
    #[inline]
    pub const fn put(self, value: u32) -> u32 {
        (value & ((1 << self.width) - 1)) << self.shift
    }
}

impl Immediate {
    /// The values that can be encoded, of which only the multiples of [`Immediate::step`] are.
    #[inline]
    pub const fn range(self) -> RangeInclusive<i32> {
        use Immediate::*;
        const STORE: i32 = LOCAL_STORE_BYTES as i32;
        match self {
            Signed6 => -32..=31,
            Signed7 => -64..=63,
            Modular7 => i32::MIN..=i32::MAX,
            Unsigned7 | ScaleToInteger | ScaleFromInteger | ChannelNumber | SpecialRegister => 0..=127,
            Signed10 => -512..=511,
            Displacement => -8192..=8191,
            Signed16 => -32768..=32767,
            Bits16 => -32768..=65535,
            Unsigned18 => 0..=STORE - 1,
            Address => -STORE / 2..=STORE - 1,
            Distance => -STORE..=STORE - 1,
            StopCode => 0..=0x3fff,
            Hinted | HintedIndirect => -1024..=1023,
        }
    }

    /// How much one in the field stands for.
    #[inline]
    pub const fn step(self) -> i32 {
        use Immediate::*;
        match self {
            Displacement => QUADWORD_BYTES as i32,
            Address | Distance | Hinted | HintedIndirect => INSTRUCTION_BYTES as i32,
            _ => 1,
        }
    }

    #[inline]
    pub fn holds(self, value: i32) -> bool {
        self.range().contains(&value) && value % self.step() == 0
    }

    #[inline]
    pub(super) fn check(self, value: i32) -> Result<(), BadOperand> {
        if self.holds(value) { Ok(()) } else { Err(BadOperand::Immediate { kind: self, value }) }
    }

    /// Says why it does not hold a value.
    pub(super) fn objection(self, value: i32) -> String {
        let what = if self.is_relative() { "the distance" } else { "the operand" };
        let (least, greatest) = self.range().into_inner();
        match self.range().contains(&value) {
            true => format!("{what} must be a multiple of {}, not {value}", self.step()),
            false => format!("{what} must be from {least} to {greatest}, not {value}"),
        }
    }

    /// Whether it counts from the instruction's own address.
    #[inline]
    pub const fn is_relative(self) -> bool {
        matches!(self, Immediate::Distance) || self.is_hinted()
    }

    #[inline]
    pub(super) const fn is_hinted(self) -> bool {
        matches!(self, Immediate::Hinted | Immediate::HintedIndirect)
    }

    /// The bits of the word that it takes.
    pub(super) const fn mask(self) -> u32 {
        self.scatter(u32::MAX)
    }

    /// A word with only this immediate. What does not fit is lost, at either end.
    #[inline]
    pub(super) const fn encode(self, value: i32) -> u32 {
        self.scatter(self.biased(value >> self.step().ilog2()) as u32)
    }

    #[inline]
    pub(super) const fn decode(self, word: u32) -> i32 {
        use Immediate::*;
        let (low, high) = self.fields();
        let spare = u32::BITS - low.width - high.width;
        let bits = (high.get(word) << low.width | low.get(word)) as i32;
        let is_signed = matches!(self, Signed6 | Signed7 | Modular7 | Signed10 | Signed16 | Displacement)
            || self.is_relative();
        self.biased(if is_signed { bits << spare >> spare } else { bits }) * self.step()
    }

    /// This is its own inverse.
    #[inline]
    const fn biased(self, value: i32) -> i32 {
        match self {
            Immediate::ScaleToInteger => TO_INTEGER_BIAS - value,
            Immediate::ScaleFromInteger => FROM_INTEGER_BIAS - value,
            _ => value,
        }
    }

    #[inline]
    const fn scatter(self, bits: u32) -> u32 {
        let (low, high) = self.fields();
        low.put(bits) | high.put(bits >> low.width)
    }

    /// Where its low and its high bits are. Only a hint has any of the second.
    #[inline]
    const fn fields(self) -> (Field, Field) {
        use Immediate::*;
        const fn whole(shift: u32, width: u32) -> (Field, Field) {
            (Field { shift, width }, Field { shift: 0, width: 0 })
        }
        const fn split(shift: u32) -> (Field, Field) {
            (Field { shift: 0, width: HINT_LOW_BITS }, Field { shift, width: 2 })
        }
        match self {
            Signed6 | Signed7 | Unsigned7 | Modular7 => whole(14, 7),
            ScaleToInteger | ScaleFromInteger => whole(14, 8),
            Signed10 | Displacement => whole(14, 10),
            ChannelNumber | SpecialRegister => whole(7, 7),
            Signed16 | Bits16 | Address | Distance => whole(7, 16),
            Unsigned18 => whole(7, 18),
            StopCode => whole(0, 14),
            Hinted => split(23),
            HintedIndirect => split(14),
        }
    }
}
