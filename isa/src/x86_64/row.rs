//! What a row of the table says about an instruction, and the words in which rows are written.

use super::Size;

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Without its condition, and for an SSE row without the `v` of its VEX form.
    pub mnemonic: &'static str,
    pub form: Form,
    /// What the `reg` and `vvvv` fields name.
    pub reg: Kind,
    /// What the `rm` field names when it is a register, if it may be one.
    pub rm: Option<Kind>,
    /// How many bytes `rm` names when it is memory, if it may be. Zero stands for the operand size.
    /// Outside VEX, an access of 16 bytes must be aligned, except by `movups`.
    pub memory_bytes: Option<u8>,
    pub immediate: Immediate,
    /// The least and the greatest operand size. A byte clears the opcode's low bit.
    pub sizes: (Size, Size),
    pub encodings: Encodings,
    /// Whether a condition is added to the opcode.
    pub is_conditional: bool,
    /// Whether the two sources may change places, as far as the lanes that it computes go.
    pub is_commutative: bool,
    pub(super) prefix: Prefix,
    pub(super) map: Map,
    pub(super) opcode: u8,
    /// Stands in the `reg` field, in the forms that have no such operand.
    pub(super) digit: u8,
}

/// The operands before the immediate, in Intel's order. Only VEX has `vvvv`: without it, the first
/// operand that is left is both source and destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bare,
    /// A register in the opcode's low bits.
    Reg,
    Rm,
    RmCl,
    RegRm,
    RmReg,
    RmRegCl,
    RegVvvvRm,
    RegRmVvvv,
    VvvvRm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A general register of the operand size.
    Sized,
    General(Size),
    Xmm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    None,
    Byte,
    Word,
    /// Of the operand size, but sign-extended from 32 bits for a quadword.
    Sized,
    /// The same, with another opcode for a value that a signed byte holds.
    Shrinking,
    /// Of the operand size, even for a quadword.
    Full,
    /// A byte, with another opcode that implies 1.
    Count,
    /// An xmm register's number.
    Register,
    /// A distance from the end of the instruction.
    Relative8,
    Relative32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encodings {
    Legacy,
    Vex,
    Both,
}

/// Numbered as in VEX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Prefix {
    None = 0,
    P66 = 1,
    PF3 = 2,
    PF2 = 3,
}

/// Numbered as in VEX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Map {
    Primary = 0,
    M0F = 1,
    M0F38 = 2,
    M0F3A = 3,
}

/// An instruction on general registers of 16 to 64 bits. `bytes` holds its mandatory prefix, its
/// escape bytes and its opcode, as the manuals list them.
pub(super) const fn int(form: Form, bytes: u32) -> Row {
    let (map, prefix) = match (bytes >> 8).to_be_bytes() {
        [0, prefix, 0x0f, 0x38] => (Map::M0F38, prefix),
        [0, prefix, 0x0f, 0x3a] => (Map::M0F3A, prefix),
        [0, 0, prefix, 0x0f] => (Map::M0F, prefix),
        [0, 0, 0, prefix] => (Map::Primary, prefix),
        _ => panic!("a row has unknown escape bytes"),
    };
    let prefix = match prefix {
        0 => Prefix::None,
        0x66 => Prefix::P66,
        0xf3 => Prefix::PF3,
        0xf2 => Prefix::PF2,
        _ => panic!("a row has an unknown prefix"),
    };
    Row {
        mnemonic: "",
        form,
        reg: Kind::Sized,
        rm: Some(Kind::Sized),
        memory_bytes: Some(0),
        immediate: Immediate::None,
        sizes: (Size::Word, Size::Qword),
        encodings: Encodings::Legacy,
        is_conditional: false,
        is_commutative: false,
        prefix,
        map,
        opcode: bytes as u8,
        digit: 0,
    }
}

/// An instruction that takes no operand size. Its registers are quadwords.
pub(super) const fn plain(form: Form, bytes: u32) -> Row {
    Row { reg: Kind::General(Size::Qword), ..int(form, bytes) }.only(Size::Dword).reads(Size::Qword)
}

/// An instruction of BMI1 or BMI2.
pub(super) const fn bmi(form: Form, bytes: u32) -> Row {
    int(form, bytes).at_least(Size::Dword).encodings(Encodings::Vex)
}

/// An instruction on xmm registers, or on so many bytes of memory.
pub(super) const fn sse(form: Form, bytes: u32, memory_bytes: u8) -> Row {
    Row { reg: Kind::Xmm, rm: Some(Kind::Xmm), memory_bytes: Some(memory_bytes), ..int(form, bytes) }
        .only(Size::Dword)
        .encodings(Encodings::Both)
}

/// An instruction of two whole vectors.
pub(super) const fn packed(bytes: u32) -> Row {
    sse(Form::RegVvvvRm, bytes, 16)
}

/// An instruction on the low lane, which takes the other lanes from its first source.
pub(super) const fn scalar(bytes: u32, memory_bytes: u8) -> Row {
    sse(Form::RegVvvvRm, bytes, memory_bytes)
}

/// A shift of each lane by an immediate.
pub(super) const fn lane_shift(bytes: u32, digit: u8) -> Row {
    sse(Form::VvvvRm, bytes, 16).digit(digit).imm8().no_memory()
}

/// A fused multiply-add, whose destination is also a source.
pub(super) const fn fma(bytes: u32, memory_bytes: u8) -> Row {
    sse(Form::RegVvvvRm, bytes, memory_bytes).encodings(Encodings::Vex)
}

impl Row {
    pub(super) const fn digit(self, digit: u8) -> Row {
        Row { digit, ..self }
    }

    pub(super) const fn imm(self, immediate: Immediate) -> Row {
        Row { immediate, ..self }
    }

    pub(super) const fn imm8(self) -> Row {
        self.imm(Immediate::Byte)
    }

    pub(super) const fn at_least(self, size: Size) -> Row {
        Row { sizes: (size, Size::Qword), ..self }
    }

    pub(super) const fn any_size(self) -> Row {
        self.at_least(Size::Byte)
    }

    pub(super) const fn only(self, size: Size) -> Row {
        Row { sizes: (size, size), ..self }
    }

    /// Sets the W bit.
    pub(super) const fn wide(self) -> Row {
        self.only(Size::Qword)
    }

    /// Fixes the size of `rm`, whatever the operand size.
    pub(super) const fn reads(self, size: Size) -> Row {
        Row { rm: Some(Kind::General(size)), memory_bytes: Some(size.bytes() as u8), ..self }
    }

    pub(super) const fn general_reg(self) -> Row {
        Row { reg: Kind::Sized, ..self }
    }

    pub(super) const fn general_rm(self) -> Row {
        Row { rm: Some(Kind::Sized), ..self }
    }

    pub(super) const fn no_memory(self) -> Row {
        Row { memory_bytes: None, ..self }
    }

    pub(super) const fn memory_only(self) -> Row {
        Row { rm: None, ..self }
    }

    pub(super) const fn encodings(self, encodings: Encodings) -> Row {
        Row { encodings, ..self }
    }

    pub(super) const fn conditional(self) -> Row {
        Row { is_conditional: true, ..self }
    }

    pub(super) const fn commutative(self) -> Row {
        Row { is_commutative: true, ..self }
    }
}
