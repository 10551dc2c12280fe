//! What a row of the table says about an instruction.

use super::Immediate;

/// The table gives each opcode as the top so many bits of the word.
const OPCODE_BITS: u32 = 11;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// rt, which is written.
    Out,
    /// rt, which is read.
    In,
    /// rt, which is read and then written.
    InOut,
    /// rt, which is neither. Assembly may leave it out.
    Ignored,
    Ra,
    Rb,
    Rc,
    Value(Immediate),
    /// `value(ra)`.
    Indexed(Immediate),
}

/// What executes an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Simple,
    /// Shifts within lanes.
    Shift,
    Byte,
    Single,
    /// Integer multiplies and conversions, which take a step more in the same unit.
    Multiply,
    Double,
    EvenNop,
    /// All that crosses lanes, and the estimates.
    Permute,
    /// Loads, stores and hints.
    Memory,
    /// Branches, stops and barriers.
    Branch,
    /// Channels and special registers.
    Control,
    OddNop,
}

#[derive(Debug)]
pub struct Row {
    pub mnemonic: &'static str,
    pub unit: Unit,
    /// In the order of the syntax.
    pub operands: &'static [Operand],
    /// Whether any operand is rt, even an ignored one.
    pub has_rt: bool,
    pub reads_rt: bool,
    pub writes_rt: bool,
    pub reads_ra: bool,
    pub reads_rb: bool,
    pub reads_rc: bool,
    /// The kind of [`Instruction::immediate`](super::Instruction::immediate).
    pub immediate: Option<Immediate>,
    /// The kind of [`Instruction::hinted`](super::Instruction::hinted).
    pub hinted: Option<Immediate>,
    /// Whether it takes the suffixes `d` and `e`.
    pub sets_interrupts: bool,
    /// The word with every operand zero.
    pub(super) bits: u32,
}

impl Row {
    pub(super) const fn new(
        mnemonic: &'static str,
        opcode: u32,
        unit: Unit,
        operands: &'static [Operand],
    ) -> Row {
        let mut row = Row {
            mnemonic,
            unit,
            operands,
            has_rt: false,
            reads_rt: false,
            writes_rt: false,
            reads_ra: false,
            reads_rb: false,
            reads_rc: false,
            immediate: None,
            hinted: None,
            sets_interrupts: false,
            bits: opcode << (u32::BITS - OPCODE_BITS),
        };
        let mut rest = operands;
        while let [operand, others @ ..] = rest {
            row.note(*operand);
            rest = others;
        }
        row
    }

    const fn note(&mut self, operand: Operand) {
        match operand {
            Operand::Out => (self.has_rt, self.writes_rt) = (true, true),
            Operand::In => (self.has_rt, self.reads_rt) = (true, true),
            Operand::InOut => (self.has_rt, self.reads_rt, self.writes_rt) = (true, true, true),
            Operand::Ignored => self.has_rt = true,
            Operand::Ra => self.reads_ra = true,
            Operand::Rb => self.reads_rb = true,
            Operand::Rc => self.reads_rc = true,
            Operand::Value(kind) if kind.is_hinted() => self.hinted = Some(kind),
            Operand::Value(kind) => self.immediate = Some(kind),
            Operand::Indexed(kind) => (self.immediate, self.reads_ra) = (Some(kind), true),
        }
    }

    pub(super) const fn with_suffixes(self) -> Row {
        Row { sets_interrupts: true, ..self }
    }

    /// Sets the bit after the opcode, which tells it from another row.
    pub(super) const fn with_flag(self) -> Row {
        Row { bits: self.bits | Row::FLAG, ..self }
    }

    pub(super) const FLAG: u32 = 1 << (u32::BITS - OPCODE_BITS - 1);
}
