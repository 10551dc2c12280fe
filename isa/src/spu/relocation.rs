//! The ELF relocations: which one an instruction takes, and how each is applied.

use super::{Immediate, LOCAL_STORE_BYTES, Opcode};
use crate::object::RelocationError;

/// Its value is the ELF type. The number in a name is the width of the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    /// The displacement of `lqd` and `stqd`.
    Displacement10 = 1,
    /// The address in `lqa`, `bra` and the like.
    Address16 = 2,
    /// `symbol@h`.
    High16 = 3,
    /// `symbol@l`.
    Low16 = 4,
    /// The whole address, for `ila`.
    Value18 = 5,
    Data32 = 6,
    /// The distance in `lqr`, `br` and the like.
    Relative16 = 7,
    /// Keeps the low bits of any value.
    Value7 = 8,
    /// The distance from `hbra` or `hbrr` to its branch.
    Hinted9 = 9,
    /// The same for `hbr`.
    HintedIndirect9 = 10,
    Value10 = 11,
    Value16 = 12,
    /// A word that holds the distance from itself.
    RelativeData32 = 13,
}

/// Applies the relocation of an ELF type to the start of `field`. `value` is the symbol plus the addend, and `place`
/// is the address of the field, which is that of its instruction.
pub fn relocate(kind: u32, field: &mut [u8], value: u32, place: u32) -> Result<(), RelocationError> {
    Relocation::from_number(kind).ok_or(RelocationError::UnknownKind)?.apply(field, value, place)
}

impl Relocation {
    pub fn from_number(number: u32) -> Option<Relocation> {
        use Relocation::*;
        let absolute = [Displacement10, Address16, High16, Low16, Value7, Value10, Value16, Value18, Data32];
        let relative = [Relative16, Hinted9, HintedIndirect9, RelativeData32];
        absolute.into_iter().chain(relative).find(|&kind| kind as u32 == number)
    }

    /// The type that puts a symbol, with no `@h` or `@l`, into an instruction's immediate, if any can.
    pub fn of(opcode: Opcode) -> Option<Relocation> {
        Relocation::filling(opcode.row().immediate?)
    }

    pub(super) fn filling(kind: Immediate) -> Option<Relocation> {
        use Immediate::*;
        Some(match kind {
            Signed6 | Signed7 | Unsigned7 | Modular7 => Relocation::Value7,
            Signed10 => Relocation::Value10,
            Displacement => Relocation::Displacement10,
            Signed16 | Bits16 => Relocation::Value16,
            Unsigned18 => Relocation::Value18,
            Address => Relocation::Address16,
            Distance => Relocation::Relative16,
            Hinted => Relocation::Hinted9,
            HintedIndirect => Relocation::HintedIndirect9,
            ScaleToInteger | ScaleFromInteger | StopCode | ChannelNumber | SpecialRegister => return None,
        })
    }

    /// See [`relocate`]. Bits below the field are dropped, so that `lqr` can name any byte of its quadword.
    pub fn apply(self, field: &mut [u8], value: u32, place: u32) -> Result<(), RelocationError> {
        let bytes = field.first_chunk_mut().ok_or(RelocationError::BadField)?;
        let distance = value.wrapping_sub(place);
        // An address a little below zero wraps, as it does in GNU's linker.
        let wrapped = if (value as i32) < 0 { value.wrapping_add(LOCAL_STORE_BYTES) } else { value };
        let fill = |kind: Immediate, value: u32| match kind.range().contains(&(value as i32)) {
            true => Ok(u32::from_be_bytes(*bytes) & !kind.mask() | kind.encode(value as i32)),
            false => Err(RelocationError::OutOfRange),
        };
        let word = match self {
            Relocation::Data32 => value,
            Relocation::RelativeData32 => distance,
            Relocation::Displacement10 => fill(Immediate::Displacement, value)?,
            Relocation::Address16 => fill(Immediate::Address, wrapped)?,
            Relocation::High16 => fill(Immediate::Bits16, value >> u16::BITS)?,
            Relocation::Low16 => fill(Immediate::Bits16, (value as u16).into())?,
            Relocation::Value7 => fill(Immediate::Modular7, value)?,
            Relocation::Value10 => fill(Immediate::Signed10, value)?,
            Relocation::Value16 => fill(Immediate::Signed16, value)?,
            Relocation::Value18 => fill(Immediate::Unsigned18, wrapped)?,
            Relocation::Relative16 => fill(Immediate::Distance, distance)?,
            Relocation::Hinted9 => fill(Immediate::Hinted, distance)?,
            Relocation::HintedIndirect9 => fill(Immediate::HintedIndirect, distance)?,
        };
        *bytes = word.to_be_bytes();
        Ok(())
    }
}
