//! Registers, memory operands, operand sizes and conditions.

/// A register's number, from 0 to 15. The row says whether it is a general or an xmm register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u8);

impl Reg {
    pub const RAX: Reg = Reg(0);
    pub const RCX: Reg = Reg(1);
    pub const RDX: Reg = Reg(2);
    pub const RBX: Reg = Reg(3);
    pub const RSP: Reg = Reg(4);
    pub const RBP: Reg = Reg(5);
    pub const RSI: Reg = Reg(6);
    pub const RDI: Reg = Reg(7);
    pub const R8: Reg = Reg(8);
    pub const R9: Reg = Reg(9);
    pub const R10: Reg = Reg(10);
    pub const R11: Reg = Reg(11);
    pub const R12: Reg = Reg(12);
    pub const R13: Reg = Reg(13);
    pub const R14: Reg = Reg(14);
    pub const R15: Reg = Reg(15);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
}

impl Size {
    pub const ALL: [Size; 4] = [Size::Byte, Size::Word, Size::Dword, Size::Qword];

    pub fn of_bits(bits: u32) -> Option<Size> {
        Size::ALL.into_iter().find(|size| size.bits() == bits)
    }

    pub const fn bytes(self) -> u32 {
        1 << self as u32
    }

    pub const fn bits(self) -> u32 {
        8 * self.bytes()
    }
}

/// What an index register is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scale {
    One,
    Two,
    Four,
    Eight,
}

impl Scale {
    pub const ALL: [Scale; 4] = [Scale::One, Scale::Two, Scale::Four, Scale::Eight];

    /// The scale that shifts left by this many bits.
    pub fn of_shift(bits: u32) -> Option<Scale> {
        Scale::ALL.get(bits as usize).copied()
    }

    pub const fn factor(self) -> u32 {
        1 << self as u32
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    None,
    Reg(Reg),
    /// The end of the instruction. It takes no index.
    Rip,
    /// The thread pointer, which is the base of the `fs` segment.
    Thread,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub base: Base,
    /// Never `rsp`.
    pub index: Option<(Reg, Scale)>,
    pub displacement: i32,
}

impl Memory {
    pub const fn new(base: Base, displacement: i32) -> Memory {
        Memory { base, index: None, displacement }
    }

    pub const fn at(base: Reg, displacement: i32) -> Memory {
        Memory::new(Base::Reg(base), displacement)
    }

    pub const fn indexed(base: Reg, index: Reg, scale: Scale) -> Memory {
        Memory { base: Base::Reg(base), index: Some((index, scale)), displacement: 0 }
    }

    pub const fn plus(self, bytes: i32) -> Memory {
        Memory { displacement: self.displacement + bytes, ..self }
    }
}

/// The operand that may be a register or memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rm {
    Reg(Reg),
    Memory(Memory),
}

impl From<Reg> for Rm {
    fn from(reg: Reg) -> Rm {
        Rm::Reg(reg)
    }
}

impl From<Memory> for Rm {
    fn from(memory: Memory) -> Rm {
        Rm::Memory(memory)
    }
}

/// A test of the flags, numbered as in an opcode. Below and above are unsigned; below is also carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    Overflow = 0,
    NoOverflow = 1,
    Below = 2,
    AboveOrEqual = 3,
    Equal = 4,
    NotEqual = 5,
    BelowOrEqual = 6,
    Above = 7,
    Sign = 8,
    NoSign = 9,
    Parity = 10,
    NoParity = 11,
    Less = 12,
    GreaterOrEqual = 13,
    LessOrEqual = 14,
    Greater = 15,
}

impl Cond {
    /// In the order of their numbers.
    pub const ALL: [Cond; 16] = [
        Cond::Overflow,
        Cond::NoOverflow,
        Cond::Below,
        Cond::AboveOrEqual,
        Cond::Equal,
        Cond::NotEqual,
        Cond::BelowOrEqual,
        Cond::Above,
        Cond::Sign,
        Cond::NoSign,
        Cond::Parity,
        Cond::NoParity,
        Cond::Less,
        Cond::GreaterOrEqual,
        Cond::LessOrEqual,
        Cond::Greater,
    ];

    /// Holds exactly when `self` does not.
    pub const fn inverse(self) -> Cond {
        Cond::ALL[self as usize ^ 1]
    }
}
