//! Register numbers, and sets of registers.

mod names;

pub use names::{CONTROL_NAMES, control_number};
use names::{FIRST_CONTROL, FIRST_PREDICATE};
use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

pub const SP: u8 = 29;
pub const FP: u8 = 30;
pub const LR: u8 = 31;

/// The numbers of the control registers.
pub mod control {
    pub const SA0: u8 = 0;
    pub const SA1: u8 = 2;
    /// p3:0, the four predicates as one word.
    pub const PREDICATES: u8 = 4;
    pub const M0: u8 = 6;
    pub const USR: u8 = 8;
    pub const PC: u8 = 9;
    pub const GP: u8 = 11;
    pub const CS0: u8 = 12;
    pub const FRAMELIMIT: u8 = 16;
    pub const FRAMEKEY: u8 = 17;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    General(u8),
    Control(u8),
    Predicate(u8),
}

/// A set of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Registers(pub(super) u128);

impl Registers {
    pub const NONE: Registers = Registers(0);
    pub const PREDICATES: Registers = Registers(0b1111 << FIRST_PREDICATE);

    #[inline]
    pub const fn general(number: u8) -> Registers {
        Registers(1 << (number % 32))
    }

    /// p3:0 brings the predicates with it.
    #[inline]
    pub const fn control(number: u8) -> Registers {
        let aliases = if number == control::PREDICATES { Registers::PREDICATES.0 } else { 0 };
        Registers(1 << (FIRST_CONTROL + number % 32) | aliases)
    }

    #[inline]
    pub const fn predicate(number: u8) -> Registers {
        Registers(1 << (FIRST_PREDICATE + number % 4))
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn overlaps(self, other: Registers) -> bool {
        self.0 & other.0 != 0
    }

    pub fn first(self) -> Option<Register> {
        match self.0.trailing_zeros() as u8 {
            _ if self.is_empty() => None,
            bit @ ..FIRST_CONTROL => Some(Register::General(bit)),
            bit @ FIRST_CONTROL..FIRST_PREDICATE => Some(Register::Control(bit - FIRST_CONTROL)),
            bit => Some(Register::Predicate(bit - FIRST_PREDICATE)),
        }
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        std::iter::successors(Some(self), |rest| Some(Registers(rest.0 & rest.0.wrapping_sub(1))))
            .map_while(Registers::first)
    }
}

impl BitOr for Registers {
    type Output = Registers;

    #[inline]
    fn bitor(self, other: Registers) -> Registers {
        Registers(self.0 | other.0)
    }
}

impl BitOrAssign for Registers {
    #[inline]
    fn bitor_assign(&mut self, other: Registers) {
        self.0 |= other.0;
    }
}

impl BitAnd for Registers {
    type Output = Registers;

    #[inline]
    fn bitand(self, other: Registers) -> Registers {
        Registers(self.0 & other.0)
    }
}

impl Sub for Registers {
    type Output = Registers;

    #[inline]
    fn sub(self, other: Registers) -> Registers {
        Registers(self.0 & !other.0)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Register::General(number) => write!(f, "r{number}"),
            Register::Predicate(number) => write!(f, "p{number}"),
            Register::Control(number) => match CONTROL_NAMES.get(usize::from(number)) {
                Some(name) if !name.is_empty() => f.write_str(name),
                _ => write!(f, "c{number}"),
            },
        }
    }
}
