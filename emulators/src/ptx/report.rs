//! Why a launch stopped, and where.

use std::fmt;
use std::ops::Range;

use super::memory::address::space_at;
use super::{Error, MemoryError};
use crate::memory::Access;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub stop: Stop,
    pub kernel: String,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    /// The innermost calls, from the one that stopped. There is at least one.
    pub frames: Vec<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub function: String,
    /// The function's.
    pub address: u64,
    pub line: u32,
    /// The instruction, in the text of its module.
    pub span: Range<usize>,
    pub source: Option<SourceLine>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// Another thread of the block that has a part in a fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Witness {
    pub thread: [u32; 3],
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("the budget of instructions ran out")]
    Budget,
    #[error("a hook stopped the launch")]
    Hook,
    #[error("a host function stopped the launch")]
    Host,
    #[error(transparent)]
    Fault(#[from] Fault),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    #[error(transparent)]
    Memory(#[from] MemoryError),
    #[error("trap")]
    Trap,
    #[error("stack overflow")]
    StackOverflow,
    #[error("{file}:{line}: {function}: assertion `{condition}` failed")]
    Assertion { condition: String, file: String, line: u32, function: String },
    /// The witness waits for something else.
    #[error("deadlock: every thread waits, and this one for {awaited}{}", also(other))]
    Deadlock { awaited: String, other: Option<Box<Witness>> },
    #[error(
        "race in shared memory: this {} and a {} by {other} both touch address {:#x}, with no barrier between",
        name(*access), name(*other_access), *address as u32
    )]
    Race { address: u64, access: Access, other_access: Access, other: Box<Witness> },
    #[error("read of uninitialised {} memory at {address:#x}", space_at(*address))]
    Uninitialised { address: u64 },
    #[error("call of {address:#x}, where there is no device function")]
    NoFunction { address: u64 },
    #[error(transparent)]
    Unsupported(Error),
    /// An operand has a value for which the instruction means nothing.
    #[error("{0}")]
    Operand(String),
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn also(other: &Option<Box<Witness>>) -> String {
    other.as_ref().map(|other| format!("; another that waits is {other}")).unwrap_or_default()
}

fn name(access: Access) -> &'static str {
    if access == Access::Store { "write" } else { "read" }
}

impl From<MemoryError> for Stop {
    fn from(error: MemoryError) -> Stop {
        Stop::Fault(error.into())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at PTX line {}", self.function, self.line)?;
        self.source.iter().try_for_each(|source| write!(f, " ({}:{})", source.file, source.line))
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.thread;
        write!(f, "thread ({x},{y},{z}) in {}", self.location)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [block, thread] = [self.block, self.thread].map(|[x, y, z]| format!("({x},{y},{z})"));
        write!(f, "kernel {}, block {block}, thread {thread}: {}", self.kernel, self.stop)?;
        self.frames.iter().try_for_each(|frame| write!(f, "\n  in {frame}"))
    }
}

impl std::error::Error for Report {}
