//! From an instruction to its word, and back.

use super::immediate::Field;
use super::{Immediate, Instruction, Interrupts, Opcode, REGISTER_COUNT, Row};

const RT: Field = Field { shift: 0, width: 7 };
const RA: Field = Field { shift: 7, width: 7 };
const RB: Field = Field { shift: 14, width: 7 };
/// With four registers, rc takes the place of rt, which moves up.
const RC: Field = RT;
const HIGH_RT: Field = Field { shift: 21, width: 7 };
const INTERRUPTS: Field = Field { shift: 18, width: 2 };

/// The longest opcode and the flag after it.
const PREFIX: Field = Field { shift: Row::FLAG.ilog2(), width: u32::BITS - Row::FLAG.ilog2() };

static OPCODES_BY_PREFIX: [Option<Opcode>; 1 << PREFIX.width] = opcodes_by_prefix();

/// Why an instruction has no encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadOperand {
    #[error("there is no register ${0}")]
    Register(u8),
    #[error("{}", kind.objection(*value))]
    Immediate { kind: Immediate, value: i32 },
}

/// Like the hardware, it ignores the bits that an instruction does not use.
#[inline]
pub fn decode(word: u32) -> Option<Instruction> {
    let opcode = OPCODES_BY_PREFIX[PREFIX.get(word) as usize]?;
    let row = opcode.row();
    let register = |is_used, field: Field| if is_used { field.get(word) as u8 } else { 0 };
    let interrupts = match register(row.sets_interrupts, INTERRUPTS) {
        0 => Interrupts::Unchanged,
        1 => Interrupts::Enable,
        2 => Interrupts::Disable,
        _ => return None,
    };
    Some(Instruction {
        opcode,
        rt: register(row.has_rt, rt_field(row)),
        ra: register(row.reads_ra, RA),
        rb: register(row.reads_rb, RB),
        rc: register(row.reads_rc, RC),
        interrupts,
        hinted: row.hinted.map_or(0, |kind| kind.decode(word) as i16),
        immediate: row.immediate.map_or(0, |kind| kind.decode(word)),
    })
}

impl Instruction {
    /// Fields that its row does not have are ignored.
    #[inline]
    pub fn encode(&self) -> Result<u32, BadOperand> {
        let row = self.row();
        let interrupts = if row.sets_interrupts { INTERRUPTS.put(self.interrupts as u32) } else { 0 };
        Ok(row.bits
            | interrupts
            | register(row.has_rt, rt_field(row), self.rt)?
            | register(row.reads_ra, RA, self.ra)?
            | register(row.reads_rb, RB, self.rb)?
            | register(row.reads_rc, RC, self.rc)?
            | immediate(row.hinted, self.hinted.into())?
            | immediate(row.immediate, self.immediate)?)
    }
}

#[inline]
const fn rt_field(row: &Row) -> Field {
    if row.reads_rc { HIGH_RT } else { RT }
}

#[inline]
fn register(is_used: bool, field: Field, number: u8) -> Result<u32, BadOperand> {
    match is_used {
        false => Ok(0),
        true if usize::from(number) < REGISTER_COUNT => Ok(field.put(number.into())),
        true => Err(BadOperand::Register(number)),
    }
}

#[inline]
fn immediate(kind: Option<Immediate>, value: i32) -> Result<u32, BadOperand> {
    kind.map_or(Ok(0), |kind| kind.check(value).map(|()| kind.encode(value)))
}

/// Rows that overlap stop the build. A row with the flag takes its prefix from the row before it.
const fn opcodes_by_prefix() -> [Option<Opcode>; 1 << PREFIX.width] {
    let mut opcodes = [None; 1 << PREFIX.width];
    let mut rest = Opcode::ALL;
    while let [opcode, others @ ..] = rest {
        let row = opcode.row();
        let is_flagged = row.bits & Row::FLAG != 0;
        let free = if is_flagged { 0 } else { highest_fields(row) | Row::FLAG };
        assert!(row.bits & free == 0, "an opcode runs into an operand");
        let mut prefix = PREFIX.get(row.bits) as usize;
        while prefix <= PREFIX.get(row.bits | free) as usize {
            assert!(opcodes[prefix].is_some() == is_flagged, "two rows overlap");
            opcodes[prefix] = Some(*opcode);
            prefix += 1;
        }
        rest = others;
    }
    opcodes
}

/// The bits of those operands that may shorten the opcode.
const fn highest_fields(row: &Row) -> u32 {
    const fn mask(kind: Option<Immediate>) -> u32 {
        if let Some(kind) = kind { kind.mask() } else { 0 }
    }
    rt_field(row).put(u32::MAX) | mask(row.immediate) | mask(row.hinted)
}
