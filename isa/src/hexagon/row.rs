//! What a row of the table says about an instruction.

use super::family::{Access, Branch, Family};
use super::operand::{Extension, Immediate, Kind};
use super::pattern::Pattern;
use super::registers::Registers;
use super::table::Span;

#[derive(Debug)]
pub struct Row {
    pub class: Class,
    /// A bit for each slot that can run it.
    pub slots: u8,
    pub traits: Traits,
    /// Its predicate is operand 0.
    pub guard: Option<Guard>,
    /// How the result is combined with what the destination holds.
    pub accumulation: Option<Accumulation>,
    pub family: Family,
    /// The registers that no operand names. Jumps' writes to pc and the sticky flags of usr are left out.
    pub implicit_reads: Registers,
    pub implicit_writes: Registers,
    /// The bits that are fixed, and their values.
    pub(super) mask: u32,
    pub(super) bits: u32,
    pub(super) name: Span,
    pub(super) syntax: Span,
    pub(super) operands: Span,
    pub(super) forms: Span,
    pub(super) subs: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Alu32,
    Xtype,
    /// What the load and store units run, new-value jumps included.
    Memory,
    Control,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    pub loads: bool,
    pub stores: bool,
    /// It may set the sticky overflow flag of usr.
    pub saturates: bool,
    /// It may read the rounding mode of usr, and set its sticky float flags.
    pub float: bool,
    /// The predicate that it writes comes too late for `.new`, or to be ANDed with another.
    pub late_predicate: bool,
    /// It stands alone in its packet.
    pub solo: bool,
    /// It groups only with ALU32 instructions, and XTYPE ones that are not float.
    pub arithmetic_only: bool,
    pub alu32_in_slot_1: bool,
    pub no_store_in_slot_1: bool,
}

/// The instruction runs if bit 0 of a predicate is `sense`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guard {
    pub sense: bool,
    /// Whether that is the predicate as this packet writes it.
    pub is_new: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accumulation {
    Add,
    Subtract,
    And,
    Or,
    Xor,
}

/// A sub-instruction: half of a duplex.
#[derive(Debug)]
pub(super) struct SubRow {
    pub group: Group,
    pub mask: u32,
    pub bits: u32,
    pub operands: Span,
    pub meaning: Pattern,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Group {
    A,
    L1,
    L2,
    S1,
    S2,
}

impl Traits {
    pub(super) const NONE: Traits = Traits {
        loads: false,
        stores: false,
        saturates: false,
        float: false,
        late_predicate: false,
        solo: false,
        arithmetic_only: false,
        alu32_in_slot_1: false,
        no_store_in_slot_1: false,
    };
}

impl Row {
    /// Whether it jumps, calls or returns, or may.
    #[inline]
    pub fn branches(&self) -> bool {
        matches!(self.family, Family::Branch(_) | Family::Compound(_))
    }

    #[inline]
    pub fn calls(&self) -> bool {
        matches!(self.family, Family::Branch(Branch { is_call: true, .. }))
    }

    /// Whether it is a branch with the hint `:t`.
    pub fn is_likely(&self) -> bool {
        match self.family {
            Family::Branch(branch) => branch.is_likely,
            Family::Compound([_, jump]) => jump.opcode.row().is_likely(),
            _ => false,
        }
    }

    #[inline]
    pub fn access(&self) -> Option<Access> {
        if let Family::Memory(access) = self.family { Some(access) } else { None }
    }

    /// The one operand that an extender can widen, and its index.
    #[inline]
    pub fn extendable(&self) -> Option<(usize, Immediate)> {
        self.operands().iter().enumerate().find_map(|(index, operand)| match operand.kind {
            Kind::Immediate(immediate) if immediate.extension != Extension::Never => Some((index, immediate)),
            _ => None,
        })
    }

    /// The index of the operand that is read as this packet writes it.
    #[inline]
    pub fn new_value(&self) -> Option<usize> {
        self.operands().iter().position(|operand| operand.kind == Kind::NewValue)
    }

    /// The index of the operand that a new-value consumer can read: a written register that is no address.
    pub fn new_value_result(&self) -> Option<usize> {
        let index = self.operands().iter().position(|operand| operand.is_written)?;
        let is_word = matches!(self.operands()[index].kind, Kind::Register | Kind::ShortRegister);
        (is_word && !self.traits.stores).then_some(index)
    }
}
