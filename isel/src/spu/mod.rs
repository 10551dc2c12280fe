//! The Cell SPU back end, for the standard ABI.

use sedge_ir::{ByteOrder, DataLayout};

pub(crate) const LAYOUT: DataLayout = DataLayout { pointer_bits: 32, byte_order: ByteOrder::Big };

/// The codes of `stop` in an object file. The second is the one that the ABI gives to a stack overflow.
pub const STOP_TRAP: u16 = 0x3fff;
pub const STOP_STACK_OVERFLOW: u16 = 0x3ffe;

/// What float operations mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Floats {
    /// What the IR says.
    Ieee,
    /// Whatever the processor's own instruction gives, where it has one.
    Native,
}
