//! An instruction with its operands, and its text in the syntax of the GNU assembler.

use std::fmt::{self, Display};

use super::{Channel, Immediate, LOCAL_STORE_BYTES, LR, Opcode, Operand, Row, SP};

/// A field that the row does not have is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub opcode: Opcode,
    pub rt: u8,
    pub ra: u8,
    pub rb: u8,
    pub rc: u8,
    pub interrupts: Interrupts,
    /// In a hint, the bytes from it to the branch that it is about.
    pub hinted: i16,
    /// As assembly writes it: displacements, addresses and distances are in bytes.
    pub immediate: i32,
}

/// What an indirect branch does to interrupts if it is taken. Its value is that of its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interrupts {
    Unchanged = 0,
    Enable = 1,
    Disable = 2,
}

impl Interrupts {
    pub fn suffix(self) -> &'static str {
        match self {
            Interrupts::Unchanged => "",
            Interrupts::Enable => "e",
            Interrupts::Disable => "d",
        }
    }
}

impl Instruction {
    #[inline]
    pub const fn new(opcode: Opcode) -> Instruction {
        let interrupts = Interrupts::Unchanged;
        Instruction { opcode, rt: 0, ra: 0, rb: 0, rc: 0, interrupts, hinted: 0, immediate: 0 }
    }

    #[inline]
    pub const fn row(&self) -> &'static Row {
        self.opcode.row()
    }

    /// The address that its immediate names, if it is at `address`.
    pub fn target(&self, address: u32) -> Option<u32> {
        match self.row().immediate? {
            Immediate::Address => Some(wrapped(0, self.immediate)),
            Immediate::Distance => Some(wrapped(address, self.immediate)),
            _ => None,
        }
    }

    /// Prints it with `name`, if there is one, in place of its immediate.
    pub fn display_with(&self, name: Option<impl Display>) -> impl Display {
        fmt::from_fn(move |f| match &name {
            Some(name) => self.print(f, |f, kind, value| match kind.is_hinted() {
                true => print_value(f, kind, value),
                false => name.fmt(f),
            }),
            None => self.fmt(f),
        })
    }

    /// Prints it as it is at an address, with addresses in place of distances, and `ori` never as `lr`.
    pub fn display_at(&self, address: u32) -> impl Display {
        fmt::from_fn(move |f| {
            self.print(f, |f, kind, value| match kind.is_relative() {
                true => write!(f, "{:#x}", wrapped(address, value)),
                false => print_value(f, kind, value),
            })
        })
    }

    fn print(
        &self,
        f: &mut fmt::Formatter<'_>,
        print_value: impl Fn(&mut fmt::Formatter<'_>, Immediate, i32) -> fmt::Result,
    ) -> fmt::Result {
        let row = self.row();
        f.write_str(row.mnemonic)?;
        if row.sets_interrupts {
            f.write_str(self.interrupts.suffix())?;
        }
        for (index, &operand) in row.operands.iter().enumerate() {
            f.write_str(if index == 0 { " " } else { "," })?;
            match operand {
                Operand::Out | Operand::In | Operand::InOut => register(self.rt).fmt(f)?,
                Operand::Ignored => write!(f, "${}", self.rt)?,
                Operand::Ra => register(self.ra).fmt(f)?,
                Operand::Rb => register(self.rb).fmt(f)?,
                Operand::Rc => register(self.rc).fmt(f)?,
                Operand::Value(kind) if kind.is_hinted() => print_value(f, kind, self.hinted.into())?,
                Operand::Value(kind) => print_value(f, kind, self.immediate)?,
                Operand::Indexed(kind) => {
                    print_value(f, kind, self.immediate)?;
                    write!(f, "({})", register(self.ra))?;
                }
            }
        }
        Ok(())
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.opcode, self.immediate) {
            (Opcode::Ori, 0) => write!(f, "lr {},{}", register(self.rt), register(self.ra)),
            _ => self.print(f, print_value),
        }
    }
}

fn wrapped(address: u32, distance: i32) -> u32 {
    address.wrapping_add_signed(distance) % LOCAL_STORE_BYTES
}

fn register(number: u8) -> impl Display {
    fmt::from_fn(move |f| match number {
        LR => f.write_str("$lr"),
        SP => f.write_str("$sp"),
        _ => write!(f, "${number}"),
    })
}

fn print_value(f: &mut fmt::Formatter<'_>, kind: Immediate, value: i32) -> fmt::Result {
    match kind {
        Immediate::ChannelNumber => match Channel::from_number(value as u32) {
            Some(channel) => write!(f, "${}", channel.name()),
            None => write!(f, "$ch{value}"),
        },
        Immediate::SpecialRegister => write!(f, "$sp{value}"),
        Immediate::Bits16 | Immediate::Address | Immediate::StopCode if value > 0 => write!(f, "{value:#x}"),
        _ if kind.is_relative() => write!(f, "{value:+}"),
        _ => write!(f, "{value}"),
    }
}
