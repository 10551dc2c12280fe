//! The words of the text form, and how names and strings are spelled in it.

use std::fmt::{self, Display, Write};

use super::lexer::is_name_char;
use crate::{InstData, TrapCode, Type};

/// The type of a literal index or size that does not state one.
pub(super) const INDEX_TYPE: Type = Type::I64;
/// The type of a constant argument of an intrinsic or of assembly that states none.
pub(super) const INTRINSIC_TYPE: Type = Type::I32;

/// The embedder's own trap codes are written as numbers.
pub(super) const TRAP_NAMES: [(TrapCode, &str); 5] = [
    (TrapCode::Unreachable, "unreachable"),
    (TrapCode::DivisionByZero, "division_by_zero"),
    (TrapCode::IntegerOverflow, "integer_overflow"),
    (TrapCode::StackOverflow, "stack_overflow"),
    (TrapCode::OutOfFuel, "out_of_fuel"),
];

/// A symbol's name as the text form and error messages write it: `@main`, or `@"two words"`.
pub fn symbol_name(name: &str) -> impl Display {
    fmt::from_fn(move |f| {
        if !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || (c.is_ascii() && is_name_char(c)))
        {
            write!(f, "@{name}")
        } else {
            write!(f, "@{}", quoted(name.as_bytes()))
        }
    })
}

/// Any bytes as a string of printable ASCII.
pub fn quoted(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        for &byte in bytes {
            match byte {
                b'\0' => f.write_str("\\0")?,
                _ => write!(f, "{}", byte.escape_ascii())?,
            }
        }
        f.write_char('"')
    })
}

impl InstData {
    /// The word that starts the instruction in the text form.
    pub fn mnemonic(&self) -> &'static str {
        match self {
            InstData::Unary { op, .. } => op.name(),
            InstData::Binary { op, .. } => op.name(),
            InstData::Ternary { op, .. } => op.name(),
            InstData::Overflow { op, .. } => op.name(),
            InstData::Convert { op, .. } => op.name(),
            InstData::Bulk { op, .. } => op.name(),
            InstData::IntCompare { .. } => "icmp",
            InstData::FloatCompare { .. } => "fcmp",
            InstData::Select { .. } => "select",
            InstData::PointerAdd { .. } => "ptradd",
            InstData::Splat { .. } => "splat",
            InstData::ExtractLane { .. } => "extract",
            InstData::InsertLane { .. } => "insert",
            InstData::Shuffle { .. } => "shuffle",
            InstData::Reduce { .. } => "reduce",
            InstData::Load { .. } => "load",
            InstData::Store { .. } => "store",
            InstData::AtomicUpdate { .. } => "atomic",
            InstData::CompareExchange { .. } => "cmpxchg",
            InstData::Fence { .. } => "fence",
            InstData::Alloca { .. } => "alloca",
            InstData::StackSave => "stack.save",
            InstData::StackRestore { .. } => "stack.restore",
            InstData::VaStart { .. } => "va.start",
            InstData::VaCopy { .. } => "va.copy",
            InstData::VaArg { .. } => "va.arg",
            InstData::FrameAddress => "frame.address",
            InstData::ReturnAddress => "return.address",
            InstData::EntryStack => "stack.entry",
            InstData::SaveAllRegisters => "registers.save",
            InstData::InitTrampoline { .. } => "trampoline.init",
            InstData::Call { .. } => "call",
            InstData::Intrinsic { .. } => "intrinsic",
            InstData::Assembly { .. } => "asm",
            InstData::TrapIf { .. } => "trap.if",
            InstData::Jump { .. } => "jump",
            InstData::Branch { .. } => "branch",
            InstData::Switch { .. } => "switch",
            InstData::IndirectJump { .. } => "jump.indirect",
            InstData::Return { .. } => "ret",
            InstData::TailCall { .. } => "tailcall",
            InstData::EhReturn { .. } => "eh.return",
            InstData::Trap { .. } => "trap",
        }
    }
}
