//! Instructions and packets as text, in the syntax of LLVM's assembler.

use super::{Instruction, Kind, Packet, Register};
use std::fmt::{self, Display};

impl Instruction {
    /// Prints it with names in place of numbers. `name` is asked about each immediate, by its operand's index.
    pub fn display_with<Name: Display>(&self, name: impl Fn(usize) -> Option<Name>) -> impl Display {
        fmt::from_fn(move |f| {
            let mut pieces = self.row().syntax().split('$');
            f.write_str(pieces.next().unwrap_or_default())?;
            pieces.try_for_each(|piece| {
                let index = usize::from(piece.as_bytes()[0] - b'0');
                self.write_operand(f, index, &name)?;
                f.write_str(&piece[1..])
            })
        })
    }

    fn write_operand<Name: Display>(
        &self,
        f: &mut fmt::Formatter<'_>,
        index: usize,
        name: impl Fn(usize) -> Option<Name>,
    ) -> fmt::Result {
        let (kind, value) = (self.row().operands()[index].kind, self.operands[index]);
        match kind {
            Kind::Register | Kind::ShortRegister | Kind::NewValue => write!(f, "r{value}"),
            Kind::Pair | Kind::ShortPair => write!(f, "r{}:{value}", value | 1),
            Kind::Predicate => write!(f, "p{value}"),
            Kind::Modifier => write!(f, "m{value}"),
            Kind::Control => Register::Control(value as u8).fmt(f),
            Kind::ControlPair => write!(f, "c{}:{value}", value | 1),
            Kind::Immediate(immediate) => {
                if kind.is_extendable() && self.needs_extender() {
                    f.write_str("##")?;
                } else if !immediate.is_pc_relative {
                    f.write_str("#")?;
                }
                match name(index) {
                    Some(name) => name.fmt(f),
                    None if immediate.is_signed => write!(f, "{value}"),
                    None => write!(f, "{}", value as u32),
                }
            }
        }
    }
}

impl Packet {
    /// Prints it on one line, with names in place of numbers. `name` is asked about each immediate, by the indices
    /// of its instruction and its operand.
    pub fn display_with<Name: Display>(&self, name: impl Fn(usize, usize) -> Option<Name>) -> impl Display {
        fmt::from_fn(move |f| {
            f.write_str(if self.instructions().is_empty() { "{ nop" } else { "{ " })?;
            for (index, instruction) in self.instructions().iter().enumerate() {
                let separator = if index == 0 { "" } else { "; " };
                write!(f, "{separator}{}", instruction.display_with(|operand| name(index, operand)))?;
            }
            f.write_str(" }")?;
            let marks = self.marks();
            let suffixes = [
                (marks.keeps_memory_order, ":mem_noshuf"),
                (marks.ends_loop0, ":endloop0"),
                (marks.ends_loop1, ":endloop1"),
            ];
            suffixes.iter().filter(|(is_set, _)| *is_set).try_for_each(|(_, suffix)| f.write_str(suffix))
        })
    }

    /// Prints it as it is at an address, with the addresses of branch targets in place of their distances.
    pub fn display_at(&self, address: u32) -> impl Display {
        self.display_with(move |index, operand| {
            let instruction = &self.instructions()[index];
            let Kind::Immediate(immediate) = instruction.row().operands()[operand].kind else { return None };
            let target = address.wrapping_add_signed(instruction.operands[operand]);
            immediate.is_pc_relative.then(|| fmt::from_fn(move |f| write!(f, "{target:#x}")))
        })
    }
}

/// A branch's target is printed as its distance from the packet.
impl Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display_with(|_| None::<&str>).fmt(f)
    }
}

impl Display for Packet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.display_with(|_, _| None::<&str>).fmt(f)
    }
}
