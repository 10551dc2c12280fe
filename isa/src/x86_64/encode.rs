//! Turns a row and its operands into the shortest bytes that the row allows.

use super::row::{Map, Prefix};
use super::{Base, Cond, Encodings, Form, Immediate, Kind, Memory, Op, Reg, Rm, Row, Scale, Size, Sse};

/// A row with its operands. Those that the row's form lacks are left unset.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Instruction {
    row: &'static Row,
    size: Size,
    reg: Reg,
    vvvv: Reg,
    rm: Rm,
    immediate: i64,
    opcode: u8,
    is_locked: bool,
    is_vex: bool,
}

impl Op {
    #[inline]
    pub fn sized(self, size: Size) -> Instruction {
        let row = self.row();
        debug_assert!(row.sizes.0 <= size && size <= row.sizes.1, "{self:?} has no {size:?} form");
        Instruction::new(row, size, row.encodings == Encodings::Vex)
    }

    /// For a row that has only one operand size.
    #[inline]
    pub fn plain(self) -> Instruction {
        self.sized(self.row().sizes.1)
    }
}

impl Sse {
    /// In its VEX form if `prefer_vex` is set and it has one, or if it has no other.
    #[inline]
    pub fn form(self, prefer_vex: bool) -> Instruction {
        let row = self.row();
        let is_vex = row.encodings == Encodings::Vex || (prefer_vex && row.encodings == Encodings::Both);
        Instruction::new(row, row.sizes.1, is_vex)
    }
}

const LOCK: u8 = 0xf0;
const FS_SEGMENT: u8 = 0x64;
const OPERAND_SIZE: u8 = 0x66;
const VEX_TWO_BYTES: u8 = 0xc5;
const VEX_THREE_BYTES: u8 = 0xc4;
const REX: u8 = 0x40;
const REX_W: u8 = 8;
const REX_R: u8 = 4;
const REX_X: u8 = 2;
const REX_B: u8 = 1;

/// Opcode bits that say: wider than a byte; the immediate is a signed byte; the count is 1.
const OPCODE_WIDE: u8 = 0x01;
const OPCODE_SHORT_IMMEDIATE: u8 = 0x02;
const OPCODE_COUNT_ONE: u8 = 0x10;

/// Values of the `mod` field.
const NO_DISPLACEMENT: u8 = 0;
const DISPLACEMENT_8: u8 = 1;
const DISPLACEMENT_32: u8 = 2;
const DIRECT: u8 = 3;

/// In the `rm` field, a SIB byte follows. As an index, there is none.
const ESCAPE_TO_SIB: u8 = 4;
/// With no displacement: in the `rm` field, the base is `rip`; in a SIB byte, there is none.
const ESCAPE_FROM_BASE: u8 = 5;

impl Instruction {
    #[inline]
    fn new(row: &'static Row, size: Size, is_vex: bool) -> Instruction {
        let (reg, vvvv, rm) = (Reg(row.digit), Reg(0), Rm::Reg(Reg(0)));
        Instruction { row, size, reg, vvvv, rm, immediate: 0, opcode: row.opcode, is_locked: false, is_vex }
    }

    #[inline]
    pub fn reg(self, reg: Reg) -> Instruction {
        match self.row.form {
            // A register in the opcode is extended as one in `rm` is.
            Form::Reg => self.rm(reg),
            _ => Instruction { reg, ..self },
        }
    }

    #[inline]
    pub fn vvvv(self, vvvv: Reg) -> Instruction {
        Instruction { vvvv, ..self }
    }

    #[inline]
    pub fn rm(self, rm: impl Into<Rm>) -> Instruction {
        Instruction { rm: rm.into(), ..self }
    }

    /// Only as many low bits count as the instruction has room for.
    #[inline]
    pub fn imm(self, immediate: impl Into<i64>) -> Instruction {
        Instruction { immediate: immediate.into(), ..self }
    }

    #[inline]
    pub fn cond(self, cond: Cond) -> Instruction {
        Instruction { opcode: self.row.opcode + cond as u8, ..self }
    }

    #[inline]
    pub fn locked(self, is_locked: bool) -> Instruction {
        Instruction { is_locked, ..self }
    }

    /// Appends the instruction. If it has a displacement from `rip`, returns where that is in `bytes`.
    pub fn encode(&self, bytes: &mut Vec<u8>) -> Option<usize> {
        let start = bytes.len();
        bytes.extend_from_slice(&[0; WINDOW]);
        let mut out = Window { bytes: bytes.last_chunk_mut().expect("the window was just added"), len: 0 };
        let (opcode, immediate, immediate_bytes) = self.opcode_and_immediate();
        self.write_prefixes(&mut out);
        let mut rip_field = None;
        match (self.row.form, self.rm) {
            (Form::Bare, _) if self.row.digit == 0 => out.byte(opcode),
            (Form::Reg, Rm::Reg(reg)) => out.byte(opcode + low_bits(reg)),
            (_, Rm::Reg(reg)) => {
                out.byte(opcode);
                out.fields(DIRECT, low_bits(self.reg), low_bits(reg));
            }
            (_, Rm::Memory(memory)) => {
                out.byte(opcode);
                out.memory(low_bits(self.reg), memory);
                rip_field = (memory.base == Base::Rip).then(|| start + out.len - size_of::<i32>());
            }
        }
        out.integer(immediate, immediate_bytes);
        let end = start + out.len;
        bytes.truncate(end);
        rip_field
    }

    #[inline]
    fn opcode_and_immediate(&self) -> (u8, i64, u32) {
        let opcode = if self.size == Size::Byte { self.opcode & !OPCODE_WIDE } else { self.opcode };
        let value = self.immediate;
        let sized = self.size.min(Size::Dword);
        match self.row.immediate {
            Immediate::None => (opcode, 0, 0),
            Immediate::Count if value == 1 => (opcode | OPCODE_COUNT_ONE, 0, 0),
            Immediate::Byte | Immediate::Count | Immediate::Relative8 => (opcode, value, 1),
            Immediate::Word => (opcode, value, 2),
            Immediate::Relative32 => (opcode, value, 4),
            Immediate::Shrinking if sized != Size::Byte && fits_byte(value, sized) => {
                (opcode | OPCODE_SHORT_IMMEDIATE, value, 1)
            }
            Immediate::Sized | Immediate::Shrinking => (opcode, value, sized.bytes()),
            Immediate::Full => (opcode, value, self.size.bytes()),
            Immediate::Register => (opcode, value << 4, 1),
        }
    }

    /// Writes everything before the opcode.
    #[inline]
    fn write_prefixes(&self, out: &mut Window) {
        let mut rex = (REX_W * u8::from(self.size == Size::Qword)) | (REX_R * high_bit(self.reg));
        match self.rm {
            Rm::Reg(reg) => rex |= REX_B * high_bit(reg),
            Rm::Memory(Memory { base, index, .. }) => {
                out.byte_if(self.is_locked, LOCK);
                out.byte_if(base == Base::Thread, FS_SEGMENT);
                if let Base::Reg(base) = base {
                    rex |= REX_B * high_bit(base);
                }
                rex |= index.map_or(0, |(index, _)| REX_X * high_bit(index));
            }
        }
        if self.is_vex { self.write_vex(out, rex) } else { self.write_legacy(out, rex) }
    }

    #[inline]
    fn write_legacy(&self, out: &mut Window, rex: u8) {
        out.byte_if(self.size == Size::Word, OPERAND_SIZE);
        match self.row.prefix {
            Prefix::None => {}
            Prefix::P66 => out.byte(0x66),
            Prefix::PF3 => out.byte(0xf3),
            Prefix::PF2 => out.byte(0xf2),
        }
        out.byte_if(rex != 0 || self.names_new_byte_register(), REX | rex);
        if self.row.map != Map::Primary {
            out.byte(0x0f);
            out.byte_if(self.row.map == Map::M0F38, 0x38);
            out.byte_if(self.row.map == Map::M0F3A, 0x3a);
        }
    }

    /// Without a REX prefix, `spl`, `bpl`, `sil` and `dil` would be `ah`, `ch`, `dh` and `bh`.
    #[inline]
    fn names_new_byte_register(&self) -> bool {
        let is_byte = self.size == Size::Byte;
        let rm_is_byte = is_byte || self.row.rm == Some(Kind::General(Size::Byte));
        let reg_is_byte = is_byte && matches!(self.row.form, Form::RegRm | Form::RmReg);
        let is_new = |reg: Reg| reg.0 >= Reg::RSP.0;
        (reg_is_byte && is_new(self.reg)) || (rm_is_byte && matches!(self.rm, Rm::Reg(reg) if is_new(reg)))
    }

    /// VEX stores the register bits inverted.
    fn write_vex(&self, out: &mut Window, rex: u8) {
        let tail = (!self.vvvv.0 & 0xf) << 3 | self.row.prefix as u8;
        if self.row.map == Map::M0F && rex & !REX_R == 0 {
            out.byte(VEX_TWO_BYTES);
            out.byte((!rex & REX_R) << 5 | tail);
        } else {
            out.byte(VEX_THREE_BYTES);
            out.byte(!rex << 5 | self.row.map as u8);
            out.byte((rex & REX_W) << 4 | tail);
        }
    }
}

/// Whether the low bits of `value`, taken at this size, are a sign-extended byte.
fn fits_byte(value: i64, size: Size) -> bool {
    let unused = i64::BITS - size.bits();
    i8::try_from(value << unused >> unused).is_ok()
}

fn low_bits(reg: Reg) -> u8 {
    reg.0 & 7
}

fn high_bit(reg: Reg) -> u8 {
    reg.0 >> 3
}

/// No instruction is this long.
const LENGTH_LIMIT: usize = 16;
const WINDOW: usize = LENGTH_LIMIT + size_of::<i64>();

/// Room for one instruction, and for a whole quadword to be written at any place in it. The
/// remainders below change nothing, but spare the bounds checks.
struct Window<'a> {
    bytes: &'a mut [u8; WINDOW],
    len: usize,
}

impl Window<'_> {
    fn byte(&mut self, byte: u8) {
        self.byte_if(true, byte);
    }

    fn byte_if(&mut self, is_wanted: bool, byte: u8) {
        self.bytes[self.len % LENGTH_LIMIT] = byte;
        self.len += usize::from(is_wanted);
    }

    fn integer(&mut self, value: i64, bytes: u32) {
        self.bytes[self.len % LENGTH_LIMIT..][..size_of::<i64>()].copy_from_slice(&value.to_le_bytes());
        self.len += bytes as usize;
    }

    /// A ModRM or a SIB byte.
    fn fields(&mut self, top: u8, middle: u8, bottom: u8) {
        self.byte(top << 6 | middle << 3 | bottom);
    }

    #[inline]
    fn memory(&mut self, reg: u8, Memory { base, index, displacement }: Memory) {
        debug_assert!(index.is_none_or(|(index, _)| index != Reg::RSP && base != Base::Rip));
        let (mode, bottom, displacement_bytes) = match base {
            Base::Reg(base) if displacement == 0 && low_bits(base) != ESCAPE_FROM_BASE => {
                (NO_DISPLACEMENT, low_bits(base), 0)
            }
            Base::Reg(base) if i8::try_from(displacement).is_ok() => (DISPLACEMENT_8, low_bits(base), 1),
            Base::Reg(base) => (DISPLACEMENT_32, low_bits(base), 4),
            Base::None | Base::Thread | Base::Rip => (NO_DISPLACEMENT, ESCAPE_FROM_BASE, 4),
        };
        if index.is_some() || bottom == ESCAPE_TO_SIB || matches!(base, Base::None | Base::Thread) {
            let (index, scale) = index.unwrap_or((Reg(ESCAPE_TO_SIB), Scale::One));
            self.fields(mode, reg, ESCAPE_TO_SIB);
            self.fields(scale as u8, low_bits(index), bottom);
        } else {
            self.fields(mode, reg, bottom);
        }
        self.integer(displacement.into(), displacement_bytes);
    }
}

/// Appends so many bytes of the no-ops that Intel recommends, in few instructions.
pub fn nops(bytes: &mut Vec<u8>, mut len: usize) {
    const NOPS: [&[u8]; 9] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0x00],
        &[0x0f, 0x1f, 0x40, 0x00],
        &[0x0f, 0x1f, 0x44, 0x00, 0x00],
        &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
        &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
        &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
        &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    ];
    while len > 0 {
        let nop = NOPS[len.min(NOPS.len()) - 1];
        bytes.extend_from_slice(nop);
        len -= nop.len();
    }
}
