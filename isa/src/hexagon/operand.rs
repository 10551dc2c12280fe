//! The kinds of operand, the values that each can hold, and how a value becomes a field.

use super::registers::{CONTROL_NAMES, Registers, control};

/// How many low bits of an extended value stay in the instruction.
pub(super) const UNEXTENDED_BITS: u32 = 6;
pub(super) const UNEXTENDED_MASK: u32 = (1 << UNEXTENDED_BITS) - 1;

/// The bits of a register number that the short fields keep. The others are zero.
const SHORT_REGISTER_BITS: u32 = 0b10111;
const SHORT_PAIR_BITS: u32 = 0b10110;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub kind: Kind,
    pub is_read: bool,
    pub is_written: bool,
    /// The bits of the word that hold it.
    pub(super) field: u32,
}

/// The value of a register operand is its number, and that of a pair is the number of its low half.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Register,
    Pair,
    /// r0 to r7, or r16 to r23.
    ShortRegister,
    /// A pair of those.
    ShortPair,
    /// A register as this packet writes it.
    NewValue,
    Predicate,
    Control,
    ControlPair,
    /// 0 for m0, and 1 for m1.
    Modifier,
    Immediate(Immediate),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Immediate {
    pub is_signed: bool,
    pub bits: u8,
    /// The value is the field shifted left by this.
    pub scale: u8,
    /// The value counts bytes from the start of the packet.
    pub is_pc_relative: bool,
    pub extension: Extension,
}

/// Whether an extender gives the operand all 32 bits, without a scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Never,
    Optional,
    Required,
}

impl Immediate {
    /// The least and the greatest value of the field alone.
    #[inline]
    pub fn range(self) -> (i32, i32) {
        let least = if self.is_signed { -1 << (self.bits - 1) } else { 0 };
        (least << self.scale, (least + (1 << self.bits) - 1) << self.scale)
    }

    /// Whether the value needs no extender.
    #[inline]
    pub fn fits(self, value: i32) -> bool {
        let (least, greatest) = self.range();
        (least..=greatest).contains(&value)
            && value & ((1 << self.scale) - 1) == 0
            && self.extension != Extension::Required
    }
}

impl Kind {
    /// Whether the operand can have this value without an extender.
    #[inline]
    pub fn fits(self, value: i32) -> bool {
        let is_control = |number| CONTROL_NAMES.get(number as usize).is_some_and(|name| !name.is_empty());
        match self {
            Kind::Register | Kind::NewValue => value & !0b11111 == 0,
            Kind::Pair => value & !0b11110 == 0,
            Kind::ShortRegister => value as u32 & !SHORT_REGISTER_BITS == 0,
            Kind::ShortPair => value as u32 & !SHORT_PAIR_BITS == 0,
            Kind::Predicate => value & !0b11 == 0,
            Kind::Modifier => value & !1 == 0,
            Kind::Control => is_control(value),
            Kind::ControlPair => is_control(value) && value % 2 == 0,
            Kind::Immediate(immediate) => immediate.fits(value),
        }
    }

    #[inline]
    pub fn is_extendable(self) -> bool {
        matches!(self, Kind::Immediate(immediate) if immediate.extension != Extension::Never)
    }

    /// The registers that an operand with this value names.
    #[inline]
    pub fn registers(self, value: i32) -> Registers {
        let number = value as u8;
        match self {
            Kind::Register | Kind::ShortRegister | Kind::NewValue => Registers::general(number),
            Kind::Pair | Kind::ShortPair => Registers::general(number) | Registers::general(number | 1),
            Kind::Predicate => Registers::predicate(number),
            Kind::Control => Registers::control(number),
            Kind::ControlPair => Registers::control(number) | Registers::control(number | 1),
            Kind::Modifier => Registers::control(control::M0 + number % 2),
            Kind::Immediate(_) => Registers::NONE,
        }
    }
}

impl Operand {
    /// The bits of a word for a value that fits, or for the low part of one that is extended.
    #[inline]
    pub(super) fn encode(&self, value: i32, is_extended: bool) -> u32 {
        let bits = value as u32;
        let field = match self.kind {
            kind if is_extended && kind.is_extendable() => bits & UNEXTENDED_MASK,
            Kind::Immediate(immediate) => bits >> immediate.scale,
            Kind::ShortRegister => gather(bits, SHORT_REGISTER_BITS),
            Kind::ShortPair => gather(bits, SHORT_PAIR_BITS),
            _ => bits,
        };
        scatter(field, self.field)
    }

    /// `extension` holds the high bits that an extender before the word gives.
    #[inline]
    pub(super) fn decode(&self, word: u32, extension: Option<u32>) -> i32 {
        let field = gather(word, self.field);
        match (self.kind, extension) {
            (kind, Some(high)) if kind.is_extendable() => (high | field & UNEXTENDED_MASK) as i32,
            (Kind::Immediate(Immediate { is_signed: true, bits, scale, .. }), _) => {
                let unused = u32::BITS - u32::from(bits);
                ((field << unused) as i32 >> unused) << scale
            }
            (Kind::Immediate(immediate), _) => (field << immediate.scale) as i32,
            (Kind::ShortRegister, _) => scatter(field, SHORT_REGISTER_BITS) as i32,
            (Kind::ShortPair, _) => scatter(field, SHORT_PAIR_BITS) as i32,
            _ => field as i32,
        }
    }
}

/// Spreads a value, low bit first, over the set bits of a mask.
#[inline]
pub(super) fn scatter(mut value: u32, mask: u32) -> u32 {
    runs(mask).fold(0, |word, (start, length)| {
        let part = (value & ((1 << length) - 1)) << start;
        value >>= length;
        word | part
    })
}

/// The reverse of [`scatter`].
#[inline]
pub(super) fn gather(word: u32, mask: u32) -> u32 {
    let mut filled = 0;
    runs(mask).fold(0, |value, (start, length)| {
        let part = (word >> start & ((1 << length) - 1)) << filled;
        filled += length;
        value | part
    })
}

/// The start and the length of each run of ones, lowest first. No field fills a word.
#[inline]
fn runs(mut mask: u32) -> impl Iterator<Item = (u32, u32)> {
    std::iter::from_fn(move || {
        let start = (mask != 0).then(|| mask.trailing_zeros())?;
        let length = (mask >> start).trailing_ones();
        mask &= mask.wrapping_add(1 << start);
        Some((start, length))
    })
}
