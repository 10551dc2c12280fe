//! From an instruction to its halfwords, and back.
//!
//! A packed field is below 12. Its low two bits are stored plainly, and its high part is a base-3 digit
//! of the combination in bits 10 to 6. Three digits use the combinations below 27. Two digits use the
//! rest, together with bit 5, and what is then left marks the formats with one operand or none.

use std::sync::LazyLock;
use std::{array, fmt};

use rustc_hash::FxHashMap;

use super::row::{BIT_POSITIONS, Format, Kind, PACKED_VALUES, PREFIX_BITS};
use super::{HALFWORD_BYTES, Instruction, MAX_OPERANDS, Opcode};

const OPCODE_SHIFT: u32 = 11;
const COMBINATION_SHIFT: u32 = 6;
const COMBINATION_MASK: u16 = 0b11111;
const THREE_DIGITS: u16 = 27;
/// How many combinations of two digits come before bit 5 is needed.
const FIRST_OF_TWO_DIGITS: u16 = 5;
const MORE_DIGITS: u16 = 1 << 5;
const VARIANT_SHIFT: u32 = 4;
const NO_DIGITS: u16 = 0x07e0;
const LOW_FIELD: u16 = 0xf;
/// The low bits of the second halfword of a long instruction with two fields.
const PLAIN_ENDING: u16 = 12;

const BACKWARDS: u16 = 1 << 10;
const PREFIX: u16 = 0xf000;
const LONG: u16 = 0xf800;

type Fields = [u16; MAX_OPERANDS];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoded {
    Short(u16),
    Long(u16, u16),
}

impl Encoded {
    /// In bytes.
    pub fn size(self) -> u32 {
        HALFWORD_BYTES as u32 * if let Encoded::Short(_) = self { 1 } else { 2 }
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> {
        let (first, second) = match self {
            Encoded::Short(only) => (only, None),
            Encoded::Long(first, second) => (first, Some(second)),
        };
        [first].into_iter().chain(second).flat_map(u16::to_le_bytes)
    }
}

/// Why some bytes are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Illegal {
    Truncated,
    Unknown(Encoded),
}

impl fmt::Display for Illegal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Illegal::Truncated => write!(f, "the instruction is cut short"),
            Illegal::Unknown(Encoded::Short(only)) => write!(f, "{only:#06x} is no instruction"),
            Illegal::Unknown(Encoded::Long(first, second)) => {
                write!(f, "{first:#06x} {second:#06x} is no instruction")
            }
        }
    }
}

impl std::error::Error for Illegal {}

impl Instruction {
    /// The operands must fit, as [`Instruction::bad_operand`] says.
    pub fn encode(&self) -> Encoded {
        debug_assert_eq!(self.bad_operand(), None, "{self:?}");
        let (mut fields, mut last) = (Fields::default(), 0);
        for (operand, value) in self.values() {
            let position = || BIT_POSITIONS.iter().position(|&it| it == value).unwrap_or_default() as u16;
            fields[usize::from(operand.field)] =
                if operand.kind == Kind::BitPosition { position() } else { value as u16 };
            last = value;
        }
        let [a, b, c, d, e, f] = fields;
        let head =
            |opcode: u8, variant: u8| u16::from(opcode) << OPCODE_SHIFT | u16::from(variant) << VARIANT_SHIFT;
        let long_three = |second| Encoded::Long(LONG | pack_three([a, b, c]), second);
        match self.row().format {
            Format::Three(opcode) => Encoded::Short(head(opcode, 0) | pack_three([a, b, c])),
            Format::Two(opcode, variant) => Encoded::Short(head(opcode, variant) | pack_two([a, b])),
            Format::One(bits) | Format::Zero(bits) => Encoded::Short(bits | a),
            Format::RegisterAnd6(bits) => self.with_immediate(bits | a << COMBINATION_SHIFT, last),
            Format::Bits6(bits) | Format::Bits10(bits) => self.with_immediate(bits, last),
            Format::LongThree(opcode, ending) => long_three(head(opcode, 0) | NO_DIGITS | u16::from(ending)),
            Format::LongTwo(opcode, variant) => Encoded::Long(
                LONG | head(0, variant) | pack_two([a, b]),
                head(opcode, 0) | NO_DIGITS | PLAIN_ENDING,
            ),
            Format::LongFour(opcode, variant) => long_three(head(opcode, variant) | NO_DIGITS | d),
            Format::LongFive(opcode, variant) => long_three(head(opcode, variant) | pack_two([d, e])),
            Format::LongSix(opcode) => long_three(head(opcode, 0) | pack_three([d, e, f])),
        }
    }

    fn with_immediate(&self, bits: u16, value: i32) -> Encoded {
        let (magnitude, width) = (value.unsigned_abs(), self.row().format.short_bits().unwrap_or_default());
        let own = bits | if value < 0 { BACKWARDS } else { 0 } | (magnitude % (1 << width)) as u16;
        if self.needs_prefix() {
            Encoded::Long(PREFIX | (magnitude >> width) as u16, own)
        } else {
            Encoded::Short(own)
        }
    }

    /// The instruction that `bytes` begin with, and its size.
    pub fn decode(bytes: &[u8]) -> Result<(Instruction, u32), Illegal> {
        let halfword =
            |index| bytes.as_chunks().0.get(index).copied().map(u16::from_le_bytes).ok_or(Illegal::Truncated);
        let first = halfword(0)?;
        let encoded = if first < PREFIX { Encoded::Short(first) } else { Encoded::Long(first, halfword(1)?) };
        let instruction = match encoded {
            Encoded::Short(only) => with_immediate(only, None).or_else(|| short(only)),
            Encoded::Long(LONG.., second) => long(first, second),
            Encoded::Long(_, second) => {
                with_immediate(second, Some(first - PREFIX)).filter(|_| first - PREFIX < 1 << PREFIX_BITS)
            }
        };
        Ok((instruction.ok_or(Illegal::Unknown(encoded))?, encoded.size()))
    }
}

fn pack_three([a, b, c]: [u16; 3]) -> u16 {
    (a / 4 + 3 * (b / 4) + 9 * (c / 4)) << COMBINATION_SHIFT | (a % 4) << 4 | (b % 4) << 2 | (c % 4)
}

fn pack_two([a, b]: [u16; 2]) -> u16 {
    let digits = a / 4 + 3 * (b / 4);
    let more = if digits < FIRST_OF_TWO_DIGITS { 0 } else { MORE_DIGITS };
    (THREE_DIGITS + digits % FIRST_OF_TWO_DIGITS) << COMBINATION_SHIFT | more | (a % 4) << 2 | (b % 4)
}

/// What the low eleven bits of a halfword hold.
enum Packed {
    Three([u16; 3]),
    Two([u16; 2]),
    /// The low four bits.
    Plain(u16),
}

fn unpack(halfword: u16) -> Packed {
    let combination = halfword >> COMBINATION_SHIFT & COMBINATION_MASK;
    let field = |digit: u16, shift: u32| digit % 3 * 4 + (halfword >> shift) % 4;
    if combination < THREE_DIGITS {
        return Packed::Three([field(combination, 4), field(combination / 3, 2), field(combination / 9, 0)]);
    }
    if halfword & NO_DIGITS == NO_DIGITS {
        return Packed::Plain(halfword & LOW_FIELD);
    }
    let digits =
        combination - THREE_DIGITS + if halfword & MORE_DIGITS == 0 { 0 } else { FIRST_OF_TWO_DIGITS };
    Packed::Two([field(digits, 2), field(digits / 3, 0)])
}

fn opcode_and_variant(halfword: u16) -> (u8, u8) {
    ((halfword >> OPCODE_SHIFT) as u8, (halfword >> VARIANT_SHIFT & 1) as u8)
}

fn short(halfword: u16) -> Option<Instruction> {
    let (opcode, variant) = opcode_and_variant(halfword);
    match unpack(halfword) {
        Packed::Three(fields) => find(Format::Three(opcode), &fields),
        Packed::Two(fields) => find(Format::Two(opcode, variant), &fields),
        Packed::Plain(field) if i32::from(field) < PACKED_VALUES => {
            find(Format::One(halfword - field), &[field])
        }
        Packed::Plain(_) => find(Format::Zero(halfword), &[]),
    }
}

fn long(first: u16, second: u16) -> Option<Instruction> {
    let (opcode, variant) = opcode_and_variant(second);
    match (unpack(first), unpack(second)) {
        (Packed::Two(fields), Packed::Plain(PLAIN_ENDING)) if variant == 0 => {
            find(Format::LongTwo(opcode, opcode_and_variant(first).1), &fields)
        }
        (Packed::Three(fields), Packed::Plain(ending @ PLAIN_ENDING..)) if variant == 0 => {
            find(Format::LongThree(opcode, ending as u8), &fields)
        }
        (Packed::Three([a, b, c]), Packed::Plain(d)) => {
            find(Format::LongFour(opcode, variant), &[a, b, c, d])
        }
        (Packed::Three([a, b, c]), Packed::Two([d, e])) => {
            find(Format::LongFive(opcode, variant), &[a, b, c, d, e])
        }
        (Packed::Three([a, b, c]), Packed::Three([d, e, f])) => {
            find(Format::LongSix(opcode), &[a, b, c, d, e, f])
        }
        _ => None,
    }
}

fn with_immediate(halfword: u16, prefix: Option<u16>) -> Option<Instruction> {
    static BY_OPCODE: LazyLock<[Vec<Opcode>; 1 << (u16::BITS - OPCODE_SHIFT)]> = LazyLock::new(|| {
        let starts_with = |opcode: Opcode, start| match opcode.row().format {
            Format::RegisterAnd6(bits) | Format::Bits6(bits) | Format::Bits10(bits) => {
                usize::from(bits >> OPCODE_SHIFT) == start
            }
            _ => false,
        };
        array::from_fn(|start| Opcode::ALL.iter().copied().filter(|&it| starts_with(it, start)).collect())
    });
    BY_OPCODE[usize::from(halfword >> OPCODE_SHIFT)].iter().find_map(|&opcode| {
        let row = opcode.row();
        let width = row.format.short_bits()?;
        let goes_back = row.is_relative() && halfword & BACKWARDS != 0;
        let (rest, low) = (
            halfword & !((1 << width) - 1) & !if goes_back { BACKWARDS } else { 0 },
            halfword % (1 << width),
        );
        let magnitude = i32::from(prefix.unwrap_or(0)) << width | i32::from(low);
        let value = if goes_back { -magnitude } else { magnitude };
        let register = rest >> COMBINATION_SHIFT & LOW_FIELD;
        let instruction = match row.format {
            Format::RegisterAnd6(bits) if rest == bits | register << COMBINATION_SHIFT => {
                Instruction::new(opcode, [register.into(), value])
            }
            Format::Bits6(bits) | Format::Bits10(bits) if rest == bits => Instruction::new(opcode, [value]),
            _ => return None,
        };
        instruction
            .bad_operand()
            .is_none()
            .then_some(Instruction { is_prefixed: prefix.is_some(), ..instruction })
    })
}

fn find(format: Format, fields: &[u16]) -> Option<Instruction> {
    static BY_FORMAT: LazyLock<FxHashMap<Format, Opcode>> =
        LazyLock::new(|| Opcode::ALL.iter().map(|&opcode| (opcode.row().format, opcode)).collect());
    let mut instruction = Instruction::new(*BY_FORMAT.get(&format)?, []);
    for (value, operand) in instruction.operands.iter_mut().zip(instruction.opcode.row().operands()) {
        let field = fields[usize::from(operand.field)];
        *value =
            if operand.kind == Kind::BitPosition { BIT_POSITIONS[usize::from(field)] } else { field.into() };
    }
    instruction.bad_operand().is_none().then_some(instruction)
}
