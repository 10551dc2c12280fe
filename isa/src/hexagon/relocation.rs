//! The ELF relocations of static code: which one a field takes, and how each is applied.

use super::operand::{UNEXTENDED_BITS, UNEXTENDED_MASK, scatter};
use super::packet::{EXTENDER_FIELD, extendable_field};
use super::{Address, Extension, Immediate, Kind, Opcode, Operand};
use crate::object::RelocationError;

macro_rules! relocations {
    ($($name:ident = $number:literal $elf_name:literal,)*) => {
        /// Its value is the ELF type. Those called `Low` give an extended field the low six bits of the value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Relocation {
            $(#[doc = concat!("`R_HEX_", $elf_name, "`")] $name = $number,)*
        }

        impl Relocation {
            pub fn from_number(number: u32) -> Option<Relocation> {
                match number {
                    $($number => Some(Relocation::$name),)*
                    _ => None,
                }
            }
        }
    };
}

relocations! {
    None = 0 "NONE",
    Branch22 = 1 "B22_PCREL",
    Branch15 = 2 "B15_PCREL",
    Branch7 = 3 "B7_PCREL",
    LowerHalf = 4 "LO16",
    UpperHalf = 5 "HI16",
    Data32 = 6 "32",
    Data16 = 7 "16",
    Data8 = 8 "8",
    GlobalByte = 9 "GPREL16_0",
    GlobalHalf = 10 "GPREL16_1",
    GlobalWord = 11 "GPREL16_2",
    GlobalDouble = 12 "GPREL16_3",
    Branch13 = 14 "B13_PCREL",
    Branch9 = 15 "B9_PCREL",
    RelativeExtender = 16 "B32_PCREL_X",
    Extender = 17 "32_6_X",
    LowBranch22 = 18 "B22_PCREL_X",
    LowBranch15 = 19 "B15_PCREL_X",
    LowBranch9 = 21 "B9_PCREL_X",
    LowBranch7 = 22 "B7_PCREL_X",
    Low16 = 23 "16_X",
    Low12 = 24 "12_X",
    Low11 = 25 "11_X",
    Low10 = 26 "10_X",
    Low9 = 27 "9_X",
    Low8 = 28 "8_X",
    Low7 = 29 "7_X",
    Low6 = 30 "6_X",
    RelativeData32 = 31 "32_PCREL",
    LinkageBranch22 = 36 "PLT_B22_PCREL",
    LowRelative6 = 65 "6_PCREL_X",
}

/// Applies the relocation of an ELF type to the start of `field`. `value` is the symbol plus the addend, and `place`
/// the address of the field. For an access from gp, `value` counts from gp, so an address serves while gp is zero.
pub fn relocate(kind: u32, field: &mut [u8], value: u32, place: u32) -> Result<(), RelocationError> {
    Relocation::from_number(kind).ok_or(RelocationError::UnknownKind)?.apply(field, value, place)
}

impl Relocation {
    /// The type that puts a symbol into an instruction's own word, if any can.
    pub fn of_field(opcode: Opcode, is_extended: bool) -> Option<Relocation> {
        use Relocation::*;
        let row = opcode.row();
        if let Some(access) = row.access()
            && let Address::Global { .. } = access.address
        {
            return Some([GlobalByte, GlobalHalf, GlobalWord, GlobalDouble][access.bytes.ilog2() as usize]);
        }
        let symbolic = row.operands().iter().find_map(|operand| match operand.kind {
            Kind::Immediate(it) if it.is_pc_relative || is_extended && it.extension != Extension::Never => {
                Some(it)
            }
            _ => Option::None,
        });
        Some(match (opcode, symbolic.map(|Immediate { is_pc_relative, bits, .. }| (is_pc_relative, bits))) {
            (Opcode::A2_tfril, _) => LowerHalf,
            (Opcode::A2_tfrih, _) => UpperHalf,
            (Opcode::C4_addipc, Some(_)) => LowRelative6,
            (_, Some((true, bits))) => match (bits, is_extended) {
                (22, false) => Branch22,
                (22, true) => LowBranch22,
                (15, false) => Branch15,
                (15, true) => LowBranch15,
                (13, _) => Branch13,
                (9, false) => Branch9,
                (9, true) => LowBranch9,
                (_, false) => Branch7,
                (_, true) => LowBranch7,
            },
            (_, Some((false, bits))) => match bits {
                16 => Low16,
                12 => Low12,
                11 => Low11,
                10 => Low10,
                9 => Low9,
                7 | 8 => Low8,
                _ => Low6,
            },
            (_, Option::None) => return Option::None,
        })
    }

    /// The type for the extender that goes with this one.
    pub(super) fn of_extender(self) -> Relocation {
        if self.is_pc_relative() { Relocation::RelativeExtender } else { Relocation::Extender }
    }

    pub fn is_pc_relative(self) -> bool {
        use Relocation::*;
        matches!(self, Branch22 | Branch15 | Branch13 | Branch9 | Branch7 | LinkageBranch22)
            || matches!(self, LowBranch22 | LowBranch15 | LowBranch9 | LowBranch7)
            || matches!(self, RelativeExtender | RelativeData32 | LowRelative6)
    }

    /// See [`relocate`].
    pub fn apply(self, field: &mut [u8], value: u32, place: u32) -> Result<(), RelocationError> {
        use Relocation::*;
        let value = if self.is_pc_relative() { value.wrapping_sub(place) } else { value };
        match self {
            None => return Ok(()),
            Data32 | RelativeData32 => return put(field, value, 4),
            Data16 => return put(field, value, 2),
            Data8 => return put(field, value, 1),
            _ => {}
        }
        let word = u32::from_le_bytes(*field.first_chunk().ok_or(RelocationError::BadField)?);
        let (mask, bits) = match self {
            Extender | RelativeExtender => (EXTENDER_FIELD, value >> UNEXTENDED_BITS),
            LowerHalf => whole_field(word, self, value & 0xffff)?,
            UpperHalf => whole_field(word, self, value >> 16)?,
            LinkageBranch22 => whole_field(word, Branch22, value)?,
            Branch22 | Branch15 | Branch13 | Branch9 | Branch7 => whole_field(word, self, value)?,
            GlobalByte | GlobalHalf | GlobalWord | GlobalDouble => whole_field(word, self, value)?,
            _ => (extendable_field(word).ok_or(RelocationError::BadField)?, value & UNEXTENDED_MASK),
        };
        put(field, word & !mask | scatter(bits, mask), 4)
    }
}

/// The mask and the bits for a value that has no extender.
fn whole_field(word: u32, kind: Relocation, value: u32) -> Result<(u32, u32), RelocationError> {
    // Either half of an address may go to either half of a register.
    let is_half = |kind| matches!(kind, Relocation::LowerHalf | Relocation::UpperHalf);
    let takes = |opcode| {
        Relocation::of_field(opcode, false).is_some_and(|own| own == kind || is_half(own) && is_half(kind))
    };
    let operands =
        Opcode::matching(word).filter(|&opcode| takes(opcode)).flat_map(|opcode| opcode.row().operands());
    let mut immediates = operands.filter_map(|&Operand { kind: own, field, .. }| match own {
        Kind::Immediate(immediate) if immediate.is_pc_relative == kind.is_pc_relative() => {
            Some((immediate, field))
        }
        _ => None,
    });
    let (immediate, mask) = immediates.next().ok_or(RelocationError::BadField)?;
    if value.trailing_zeros() < immediate.scale.into() {
        return Err(RelocationError::Misaligned);
    }
    if !immediate.fits(value as i32) {
        return Err(RelocationError::OutOfRange);
    }
    Ok((mask, value >> immediate.scale))
}

/// Stores a value that fits so many bytes, with a sign or without.
fn put(field: &mut [u8], value: u32, bytes: usize) -> Result<(), RelocationError> {
    let field = field.get_mut(..bytes).ok_or(RelocationError::BadField)?;
    let bits = u8::BITS * bytes as u32;
    if u64::from(value) >> bits != 0 && value as i32 >> (bits - 1) != -1 {
        return Err(RelocationError::OutOfRange);
    }
    field.copy_from_slice(&value.to_le_bytes()[..bytes]);
    Ok(())
}
