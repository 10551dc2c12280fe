//! The ELF relocations: which one an instruction takes, and how each is applied.

use super::{HALFWORD_BYTES, Instruction, Opcode};
use crate::object::RelocationError;

const WORD_BYTES: u32 = 4;

/// Its value is the ELF type. The number in a name is the width of the field, with any prefix.
///
/// The types agree with objects from XMOS's assembler, but for 2, 4, 6 and 7, which only follow their pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relocation {
    Data32 = 1,
    FromDp6 = 2,
    FromDp16 = 3,
    FromCp6 = 4,
    FromCp16 = 5,
    FromCp10 = 6,
    FromCp20 = 7,
    Relative6 = 8,
    Relative16 = 9,
    Relative10 = 10,
    Relative20 = 11,
    Absolute16 = 12,
    /// A word that holds the distance from itself.
    RelativeData32 = 18,
}

/// Applies the relocation of an ELF type to the start of `field`. `value` is the symbol plus the addend, less dp
/// or cp if it counts from one. `place` is the address of the field, which is that of its instruction.
pub fn relocate(kind: u32, field: &mut [u8], value: u32, place: u32) -> Result<(), RelocationError> {
    Relocation::from_number(kind).ok_or(RelocationError::UnknownKind)?.apply(field, value, place)
}

impl Relocation {
    pub fn from_number(number: u32) -> Option<Relocation> {
        use Relocation::*;
        let from_bases = [FromDp6, FromDp16, FromCp6, FromCp16, FromCp10, FromCp20];
        let others = [Data32, Relative6, Relative16, Relative10, Relative20, Absolute16, RelativeData32];
        from_bases.into_iter().chain(others).find(|&kind| kind as u32 == number)
    }

    /// The type that puts a symbol into an instruction as it is encoded, if any can.
    pub fn of(instruction: &Instruction) -> Option<Relocation> {
        use Relocation::*;
        let [short, long] = match instruction.opcode {
            Opcode::LdwDp | Opcode::StwDp | Opcode::LdawDp => [FromDp6, FromDp16],
            Opcode::LdwCp | Opcode::LdawCp => [FromCp6, FromCp16],
            Opcode::LdwCpFar | Opcode::BlaCp => [FromCp10, FromCp20],
            Opcode::Bt | Opcode::Bf | Opcode::Bu => [Relative6, Relative16],
            Opcode::Bl | Opcode::Ldap => [Relative10, Relative20],
            Opcode::Ldc => return instruction.needs_prefix().then_some(Absolute16),
            _ => return None,
        };
        Some(if instruction.needs_prefix() { long } else { short })
    }

    /// See [`relocate`].
    pub fn apply(self, field: &mut [u8], value: u32, place: u32) -> Result<(), RelocationError> {
        if let Relocation::Data32 | Relocation::RelativeData32 = self {
            let word = if self == Relocation::Data32 { value } else { value.wrapping_sub(place) };
            *field.first_chunk_mut().ok_or(RelocationError::BadField)? = word.to_le_bytes();
            return Ok(());
        }
        let decoded = Instruction::decode(field).ok().filter(|(it, _)| Relocation::of(it) == Some(self));
        let (mut instruction, size) = decoded.ok_or(RelocationError::BadField)?;
        let (bytes, unit) = match self {
            _ if instruction.row().is_relative() => {
                (value.wrapping_sub(place).wrapping_sub(size), HALFWORD_BYTES as u32)
            }
            Relocation::Absolute16 => (value, 1),
            _ => (value, WORD_BYTES),
        };
        if !bytes.is_multiple_of(unit) {
            return Err(RelocationError::Misaligned);
        }
        instruction.operands[instruction.row().operands().len() - 1] = bytes as i32 / unit as i32;
        if instruction.bad_operand().is_some() || instruction.encode().size() != size {
            return Err(RelocationError::OutOfRange);
        }
        field.iter_mut().zip(instruction.encode().bytes()).for_each(|(old, new)| *old = new);
        Ok(())
    }
}
