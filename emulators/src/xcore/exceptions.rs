//! The types that XS1 gives to exceptions, and which of them a guest may handle.

use super::GATES;
use crate::memory::{Access, FaultKind};
use crate::processor::Exception;

/// Each is the value of the register et.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    LinkError = 1,
    IllegalPc = 2,
    IllegalInstruction = 3,
    IllegalResource = 4,
    LoadStore = 5,
    IllegalPs = 6,
    Arithmetic = 7,
    Ecall = 8,
    Kcall = 15,
}

const NAMES: [(Kind, &str); 9] = [
    (Kind::LinkError, "link error"),
    (Kind::IllegalPc, "illegal pc"),
    (Kind::IllegalInstruction, "illegal instruction"),
    (Kind::IllegalResource, "illegal resource"),
    (Kind::LoadStore, "load/store"),
    (Kind::IllegalPs, "illegal ps"),
    (Kind::Arithmetic, "arithmetic"),
    (Kind::Ecall, "ecall"),
    (Kind::Kcall, "kcall"),
];

impl Kind {
    /// The type and the data that a handler would see, unless the chip has no such exception.
    pub fn of(exception: Exception) -> Option<(Kind, u32)> {
        Some(match exception {
            Exception::Memory(fault) if fault.kind == FaultKind::Protected => return None,
            Exception::Memory(fault) if fault.access == Access::Fetch => (Kind::IllegalPc, fault.address),
            Exception::Memory(fault) => (Kind::LoadStore, fault.address),
            Exception::Illegal(_) => (Kind::IllegalInstruction, 0),
            Exception::Arithmetic => (Kind::Arithmetic, 0),
            Exception::Trap(_) => (Kind::Ecall, 0),
            Exception::Other { number, data, .. } => (named(number)?.0, data),
            Exception::Unsupported(_) | Exception::Deadlock => return None,
            Exception::Halt | Exception::StackOverflow | Exception::Blocked(_) => return None,
        })
    }

    /// The cause reads on into the data.
    pub fn because(self, cause: &'static str, data: u32) -> Exception {
        Exception::Other { number: self as u8, cause, data }
    }
}

fn named(number: u8) -> Option<(Kind, &'static str)> {
    NAMES.into_iter().find(|&(kind, _)| kind as u8 == number)
}

/// Whether it ends the run even if the thread has a handler.
pub fn is_for_host(exception: Exception) -> bool {
    Kind::of(exception).is_none_or(|(kind, data)| kind == Kind::IllegalPc && GATES.contains(&data))
}

pub fn explain(kind: Kind, exception: Exception, thread: usize) -> String {
    let (number, name) = (kind as u8, named(kind as u8).map_or("", |(_, name)| name));
    let heading = format!("exception {number} ({name}) in thread {thread}");
    match exception {
        Exception::Trap(_) => heading,
        Exception::Illegal(why) => format!("{heading}: {why}"),
        _ => format!("{heading}: {exception}"),
    }
}
