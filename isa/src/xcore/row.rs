//! What a row of the table says about an instruction.

use super::{HALFWORD_BYTES, MAX_OPERANDS};

/// The values that a bit position can have, by their index in its field.
pub const BIT_POSITIONS: [i32; 12] = [32, 1, 2, 3, 4, 5, 6, 7, 8, 16, 24, 32];

/// How many values a packed field has: r0 to r11, or a literal below 12.
pub(super) const PACKED_VALUES: i32 = 12;

/// How many bits a prefix adds to an immediate.
pub(super) const PREFIX_BITS: u32 = 10;

/// Where an instruction's fields are, with the bits that tell it from others of the same shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// Three packed fields, after five bits of opcode.
    Three(u8),
    /// Two packed fields, with an opcode and one more bit.
    Two(u8, u8),
    /// These hold the halfword with its operands zero.
    One(u16),
    Zero(u16),
    /// A prefix gives ten more bits to the immediate of these three.
    RegisterAnd6(u16),
    Bits6(u16),
    Bits10(u16),
    /// The opcode is in a second halfword, here with the low bits that end it.
    LongThree(u8, u8),
    LongTwo(u8, u8),
    LongFour(u8, u8),
    LongFive(u8, u8),
    LongSix(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// r0 to r11.
    Register,
    /// Those, or cp, dp, sp or lr.
    AnyRegister,
    Unsigned,
    /// One of [`BIT_POSITIONS`].
    BitPosition,
    /// A signed count of halfwords from the next instruction.
    Distance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub kind: Kind,
    /// Its index among the fields of the format.
    pub(super) field: u8,
}

#[derive(Debug)]
pub struct Row {
    pub format: Format,
    /// Each capital letter is an operand.
    pub syntax: &'static str,
    operands: [Operand; MAX_OPERANDS],
    count: usize,
}

impl Row {
    pub(super) const fn new(format: Format, syntax: &'static str) -> Row {
        let mut operands = [Operand { kind: Kind::Register, field: 0 }; MAX_OPERANDS];
        let (mut count, mut index) = (0, 0);
        while index < syntax.len() {
            let letter = syntax.as_bytes()[index];
            index += 1;
            // A value that is no register is always in the last field.
            let last = format.field_count().saturating_sub(1);
            let (kind, field) = match letter {
                b'A'..=b'F' => (Kind::Register, letter - b'A'),
                b'R' => (Kind::AnyRegister, 0),
                b'U' => (Kind::Unsigned, last),
                b'P' => (Kind::BitPosition, last),
                b'L' => (Kind::Distance, last),
                _ => continue,
            };
            operands[count] = Operand { kind, field };
            count += 1;
        }
        assert!(count == format.field_count() as usize, "a row names each field of its format");
        Row { format, syntax, operands, count }
    }

    /// In the order of the syntax.
    pub fn operands(&self) -> &[Operand] {
        &self.operands[..self.count]
    }

    /// The most that a literal or a distance can be, with a prefix if it can take one.
    pub fn greatest_value(&self) -> i32 {
        self.format.short_bits().map_or(PACKED_VALUES, |bits| 1 << (bits + PREFIX_BITS)) - 1
    }

    /// Whether its last operand is a distance.
    pub fn is_relative(&self) -> bool {
        self.operands().last().is_some_and(|operand| operand.kind == Kind::Distance)
    }
}

impl Format {
    const fn field_count(self) -> u8 {
        match self {
            Format::Zero(_) => 0,
            Format::One(_) | Format::Bits6(_) | Format::Bits10(_) => 1,
            Format::Two(..) | Format::LongTwo(..) | Format::RegisterAnd6(_) => 2,
            Format::Three(_) | Format::LongThree(..) => 3,
            Format::LongFour(..) => 4,
            Format::LongFive(..) => 5,
            Format::LongSix(_) => 6,
        }
    }

    pub(super) fn max_bytes(self) -> u32 {
        let is_always_short =
            matches!(self, Format::Three(_) | Format::Two(..) | Format::One(_) | Format::Zero(_));
        HALFWORD_BYTES as u32 * if is_always_short { 1 } else { 2 }
    }

    /// The width of the immediate without a prefix, if the format can take one.
    pub fn short_bits(self) -> Option<u32> {
        match self {
            Format::RegisterAnd6(_) | Format::Bits6(_) => Some(6),
            Format::Bits10(_) => Some(10),
            _ => None,
        }
    }
}
