//! An instruction with its operands, and its text in the syntax of LLVM's assembly.

use std::fmt::{self, Display};

use super::row::{BIT_POSITIONS, Kind, Operand, PACKED_VALUES, Row};
use super::{HALFWORD_BYTES, Opcode};

pub const MAX_OPERANDS: usize = 6;

pub const REGISTER_NAMES: [&str; 16] =
    ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "cp", "dp", "sp", "lr"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub opcode: Opcode,
    /// Asks for a prefix even if the value fits, as one that a relocation fills must.
    pub is_prefixed: bool,
    /// In the order of the syntax, and then zeros. A bit position is its value, not its index.
    pub operands: [i32; MAX_OPERANDS],
}

impl Instruction {
    #[inline]
    pub const fn new<const COUNT: usize>(opcode: Opcode, given: [i32; COUNT]) -> Instruction {
        let mut operands = [0; MAX_OPERANDS];
        operands.split_at_mut(COUNT).0.copy_from_slice(&given);
        Instruction { opcode, is_prefixed: false, operands }
    }

    #[inline]
    pub fn prefixed(self) -> Instruction {
        Instruction { is_prefixed: true, ..self }
    }

    #[inline]
    pub fn row(&self) -> &'static Row {
        self.opcode.row()
    }

    /// Each operand, with its value.
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = (Operand, i32)> + use<> {
        self.row().operands().iter().copied().zip(self.operands)
    }

    /// The index of an operand that cannot have its value, even with a prefix.
    pub fn bad_operand(&self) -> Option<usize> {
        let greatest = self.row().greatest_value();
        self.values().position(|(operand, value)| match operand.kind {
            Kind::Register => !(0..PACKED_VALUES).contains(&value),
            Kind::AnyRegister => !(0..REGISTER_NAMES.len() as i32).contains(&value),
            Kind::Unsigned => !(0..=greatest).contains(&value),
            Kind::BitPosition => !BIT_POSITIONS.contains(&value),
            Kind::Distance => !(-greatest..=greatest).contains(&value),
        })
    }

    pub fn needs_prefix(&self) -> bool {
        let is_large =
            |bits| self.values().last().is_some_and(|(_, value)| value.unsigned_abs() >> bits != 0);
        self.row().format.short_bits().is_some_and(|bits| self.is_prefixed || is_large(bits))
    }

    /// Where a branch or an `ldap` at an address leads.
    pub fn target(&self, address: u32) -> Option<u32> {
        let (_, halfwords) = self.values().last().filter(|_| self.row().is_relative())?;
        Some(
            address.wrapping_add(self.encode().size()).wrapping_add_signed(halfwords * HALFWORD_BYTES as i32),
        )
    }

    /// Prints it with `name`, if there is one, in place of its immediate.
    pub fn display_with(&self, name: Option<impl Display>) -> impl Display {
        fmt::from_fn(move |f| {
            if let (Opcode::AddImm, [to, from, 0, ..]) = (self.opcode, self.operands) {
                return write!(f, "mov r{to}, r{from}");
            }
            let mut pieces = self.row().syntax.split(|letter: char| letter.is_ascii_uppercase());
            f.write_str(pieces.next().unwrap_or_default())?;
            for ((operand, value), piece) in self.values().zip(pieces) {
                match (operand.kind, &name) {
                    (Kind::Register | Kind::AnyRegister, _) => f.write_str(REGISTER_NAMES[value as usize])?,
                    (_, Some(name)) => name.fmt(f)?,
                    (_, None) => value.fmt(f)?,
                }
                f.write_str(piece)?;
            }
            Ok(())
        })
    }

    /// Prints it as it is at an address, with the address of its target in place of the distance.
    pub fn display_at(&self, address: u32) -> impl Display {
        self.display_with(self.target(address).map(|target| fmt::from_fn(move |f| write!(f, "{target:#x}"))))
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display_with(None::<&str>).fmt(f)
    }
}
