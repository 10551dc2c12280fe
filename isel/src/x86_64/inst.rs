//! x86-64 instructions over virtual registers: what selection writes and emission reads.
//!
//! Each form reads as three-address code, and emission adds the move where the machine wants two.
//! Every instruction that writes a general register at `Dword` clears its upper half; at `Byte` or
//! `Word` the bits above are unspecified, unless the form says otherwise.
//!
//! The flags are implicit. They live from the instruction that sets them to the last one in the same
//! block that reads them, and only forms that keep them may stand between (see [`Inst::flags`]).
//! Emission sees where they are live, and only elsewhere turns `add` into `lea`, or zero into `xor`.

use cranelift_entity::packed_option::PackedOption;
use sedge_ir::{Align, Symbol, TrapCode};
pub use sedge_isa::x86_64::{Cond, Scale, Size, Sse};
use smallvec::SmallVec;

use crate::Callee;
use crate::emit::{Exit, HasExit};
use crate::mir::{BlockId, FrameSlot, JumpTable, Literal, PReg, PinnedList, VReg};

#[derive(Clone, Debug)]
#[rustfmt::skip]
pub enum Inst {
    /// The function's first instruction, which defines the arguments that come in registers. A
    /// variadic function names its register save area, of 176 bytes aligned to 16, and all of the
    /// argument registers are stored there.
    Entry { args: PinnedList, save_area: PackedOption<FrameSlot> },

    // Constants and moves.
    Constant { dst: VReg, value: u64 },
    /// An xmm register of all zeros, or all ones.
    XmmConstant { dst: VReg, ones: bool },
    /// A whole register. It may change class between `FLOAT` and `VECTOR`.
    Copy { dst: VReg, src: VReg },
    /// At `Dword` or `Qword`.
    Lea { size: Size, dst: VReg, address: Address },
    /// Reads `size` and zero-extends it to 64 bits: a load, or an extension of a register.
    Move { size: Size, dst: VReg, src: RegMem },
    /// Sign-extends to `Dword` or `Qword`.
    MoveSigned { from: Size, to: Size, dst: VReg, src: RegMem },
    Store { size: Size, address: Address, src: RegImm },

    // Integer arithmetic.
    Alu { op: AluOp, size: Size, dst: VReg, lhs: VReg, rhs: Source },
    /// `[address] = [address] op src`, atomically if locked.
    AluToMemory { op: AluOp, size: Size, is_locked: bool, address: Address, src: RegImm },
    Unary { op: UnaryOp, size: Size, dst: VReg, src: VReg },
    /// The low half of the product, from `Word` up. Overflow is signed.
    Multiply { size: Size, dst: VReg, lhs: VReg, rhs: RegMem },
    MultiplyImm { size: Size, dst: VReg, lhs: RegMem, rhs: i32 },
    /// Both halves of the product, from `Word` up. Overflow says that the low half is not enough.
    MultiplyWide { is_signed: bool, size: Size, low: VReg, high: VReg, lhs: VReg, rhs: VReg },
    /// At `Dword` or `Qword`. It extends the dividend itself, but checks nothing.
    Divide { is_signed: bool, size: Size, quotient: VReg, remainder: VReg, lhs: VReg, rhs: VReg },

    // Shifts and bits. The machine takes counts modulo 64 at `Qword`, and otherwise modulo 32.
    /// Emission picks a BMI2 form or `lea` where it can, so the flags are unspecified afterwards.
    ShiftImm { op: ShiftOp, size: Size, dst: VReg, src: VReg, count: u8 },
    /// By `cl`.
    Shift { op: ShiftOp, size: Size, dst: VReg, src: VReg, count: VReg },
    /// `shld` or `shrd`: shifts `src`, and fills it with bits from `fill`. A count register is `cl`.
    DoubleShift { is_left: bool, size: Size, dst: VReg, src: VReg, fill: VReg, count: RegImm },
    /// At `Dword` or `Qword`.
    Bmi { op: BmiOp, size: Size, dst: VReg, src: RegMem, control: VReg },
    /// At `Dword` or `Qword`; the counts and scans also at `Word`.
    Bits { op: BitsOp, size: Size, dst: VReg, src: RegMem },

    // Setting and reading the flags.
    Compare { op: CompareOp, size: Size, lhs: VReg, rhs: Source },
    CompareMemory { op: CompareOp, size: Size, lhs: Address, rhs: RegImm },
    /// Sets the carry to one bit, whose number is taken modulo the size. From `Word` up.
    BitTest { size: Size, src: VReg, bit: RegImm },
    /// 0 or 1, in the whole register.
    SetIf { cond: Cond, dst: VReg },
    /// `cmov`, at `Dword` or `Qword`. Memory is read whether or not the condition holds.
    Select { cond: Cond, size: Size, dst: VReg, if_false: VReg, if_true: RegMem },
    /// The same for xmm registers, by a branch over a move.
    XmmSelect { test: Test, dst: VReg, if_false: VReg, if_true: VReg },

    // SSE. `imm` is ignored by rows that take none. Without AVX, a memory operand of 16 bytes must be
    // aligned, except for `Movups`. A register operand is general where the row says so.
    /// A row with two sources, such as `Addsd`, `Pshufb`, `Cmpps` or `Pinsrd`. It is `is_tied` without
    /// AVX. A commutative scalar row leaves the upper lanes unspecified.
    XmmBinary { op: Sse, is_tied: bool, imm: u8, dst: VReg, lhs: VReg, rhs: RegMem },
    /// A row with one source: loads, `Pshufd`, `Sqrtsd`, `Roundsd`, conversions, `MovqToXmm`,
    /// `Pmovmskb`, `Pextrw`. A scalar row leaves the upper lanes unspecified.
    XmmUnary { op: Sse, imm: u8, dst: VReg, src: RegMem },
    /// A row such as `PslldImm`.
    XmmShift { op: Sse, dst: VReg, src: VReg, count: u8 },
    /// To a general register: `MovdFromXmm`, `MovqFromXmm`, `Pextrb`, `Pextrw`, `Pextrd` or `Pextrq`.
    XmmExtract { op: Sse, lane: u8, dst: VReg, src: VReg },
    /// A store row, or one that extracts a lane to memory.
    XmmStore { op: Sse, lane: u8, address: Address, src: VReg },
    /// `Ucomiss`, `Ucomisd` or `Ptest`.
    XmmCompare { op: Sse, lhs: VReg, rhs: RegMem },
    /// Picks lanes by the top bits of `mask`: `Pblendvb` and the like, or with AVX `Vpblendvb`.
    XmmBlend { op: Sse, dst: VReg, if_clear: VReg, if_set: VReg, mask: VReg },
    /// A row such as `Fmadd231sd`: `lhs * rhs + addend`.
    XmmFma { op: Sse, dst: VReg, addend: VReg, lhs: VReg, rhs: VReg },

    // Atomics. `old` is what memory held.
    AtomicSwap { size: Size, old: VReg, src: VReg, address: Address },
    AtomicAdd { size: Size, old: VReg, src: VReg, address: Address },
    /// Sets `Cond::Equal` if it stored.
    CompareExchange { size: Size, old: VReg, expected: VReg, new: VReg, pointer: VReg },
    /// A loop round `cmpxchg`.
    AtomicUpdate { op: AtomicOp, size: Size, old: VReg, temp: VReg, src: VReg, pointer: VReg },
    Fence,

    // The stack. These need `FrameNeeds::is_dynamic`.
    /// Takes so many bytes, a 64-bit number, from the stack, or traps at `position`.
    Alloca { dst: VReg, bytes: VReg, align: Align, position: u32 },
    StackSave { dst: VReg },
    StackRestore { src: VReg },

    /// Writes the pinned context register. A `Lea` from [`Base::Context`] reads it.
    SetContext { src: VReg },

    Call(Box<Call>),
    /// Checks the stack pointer, and so for an interrupt.
    Poll { position: u32 },
    TrapIf { test: Test, code: TrapCode, position: u32 },

    // The ends of blocks.
    /// Its stack arguments have been stored in the outgoing area, as for a call. It has no results.
    TailCall(Box<Call>),
    Return { results: PinnedList },
    Jump { target: BlockId },
    Branch { test: Test, if_true: BlockId, if_false: BlockId },
    /// `index` is in range in all 64 bits. `temps` are definitions that nothing uses.
    JumpTable { table: JumpTable, temps: [VReg; 2], index: VReg },
    JumpIndirect { target: RegMem },
    Trap { code: TrapCode, position: u32 },
}

#[derive(Clone, Debug)]
pub struct Call {
    pub target: CallTarget,
    /// For a variadic callee these include the count of xmm arguments, in `rax`.
    pub args: SmallVec<[(VReg, PReg); 8]>,
    pub results: PinnedList,
    /// The bytes of stack arguments.
    pub stack_bytes: u32,
    /// Whether the callee pops them. Whoever pops rounds their size up to 16.
    pub callee_pops: bool,
    /// The instruction of the IR that it was made for.
    pub origin: Option<sedge_ir::Inst>,
    pub position: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum CallTarget {
    Direct(Callee),
    Indirect(RegMem),
}

/// `base + index * scale + displacement`, in 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Base,
    /// Only with a base that [takes one](Base::takes_index).
    pub index: PackedOption<VReg>,
    pub scale: Scale,
    /// From a base in the frame, at most 2^29 either way, so that the frame's own offset fits too.
    pub displacement: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    None,
    Reg(VReg),
    /// The pinned context register.
    Context,
    Slot(FrameSlot),
    /// The first of this function's stack arguments.
    Incoming,
    /// The first stack argument of the next call.
    Outgoing,
    /// A symbol that the module defines.
    Symbol(Symbol),
    /// The word that holds a symbol's address. It takes no displacement.
    SymbolWord(Symbol),
    Literal(Literal),
    /// With the displacement, a [`CodeAddress`](crate::mir::CodeAddress).
    Block(BlockId),
}

impl Base {
    /// The others are reached from `rip`.
    pub fn takes_index(self) -> bool {
        matches!(self, Base::None | Base::Reg(_) | Base::Context) || self.is_in_frame()
    }

    pub fn is_in_frame(self) -> bool {
        matches!(self, Base::Slot(_) | Base::Incoming | Base::Outgoing)
    }
}

impl Address {
    pub fn new(base: Base, displacement: i32) -> Address {
        Address { base, index: None.into(), scale: Scale::One, displacement }
    }

    pub fn indexed(self, index: VReg, scale: Scale) -> Address {
        Address { index: index.into(), scale, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegMem {
    Reg(VReg),
    Mem(Address),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegImm {
    Reg(VReg),
    /// Sign-extended or truncated to the operand size.
    Imm(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Reg(VReg),
    Mem(Address),
    /// Sign-extended or truncated to the operand size.
    Imm(i32),
}

impl From<RegMem> for Source {
    fn from(operand: RegMem) -> Source {
        match operand {
            RegMem::Reg(reg) => Source::Reg(reg),
            RegMem::Mem(address) => Source::Mem(address),
        }
    }
}

impl From<RegImm> for Source {
    fn from(operand: RegImm) -> Source {
        match operand {
            RegImm::Reg(reg) => Source::Reg(reg),
            RegImm::Imm(value) => Source::Imm(value),
        }
    }
}

/// A condition that may take two jumps to decide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Flags(Cond),
    /// After `ucomis`: equal, and neither is a NaN.
    FloatEqual,
    /// After `ucomis`: different, or either is a NaN.
    FloatNotEqual,
}

impl Test {
    pub fn inverse(self) -> Test {
        match self {
            Test::Flags(cond) => Test::Flags(cond.inverse()),
            Test::FloatEqual => Test::FloatNotEqual,
            Test::FloatNotEqual => Test::FloatEqual,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AluOp {
    Add,
    Adc,
    Sub,
    Sbb,
    And,
    Or,
    Xor,
}

impl AluOp {
    pub fn is_commutative(self) -> bool {
        !matches!(self, AluOp::Sub | AluOp::Sbb)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Not,
    /// At `Dword` or `Qword`.
    Bswap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShiftOp {
    Shl,
    Shr,
    Sar,
    Rol,
    Ror,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BmiOp {
    /// `src & !control`.
    Andn,
    /// Clears the bits of `src` from number `control` up.
    Bzhi,
    Shlx,
    Shrx,
    Sarx,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitsOp {
    /// For zero, sets `Cond::Equal` and gives an unspecified result. So does `Bsr`.
    Bsf,
    Bsr,
    Tzcnt,
    Lzcnt,
    Popcnt,
    /// `src & (src - 1)`.
    Blsr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    /// The flags of `lhs - rhs`. A register against zero is emitted as `test`.
    Cmp,
    /// The flags of `lhs & rhs`.
    Test,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    And,
    Nand,
    Or,
    Xor,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
}

/// What an instruction does with the flags that were set before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flags {
    /// Of the readers, `Adc` and `Sbb` set them anew, and the others keep them.
    Reads,
    Keeps,
    Destroys,
}

impl Inst {
    pub fn flags(&self) -> Flags {
        use Inst::*;
        match self {
            Alu { op: AluOp::Adc | AluOp::Sbb, .. } | AluToMemory { op: AluOp::Adc | AluOp::Sbb, .. } => {
                Flags::Reads
            }
            SetIf { .. } | Select { .. } | XmmSelect { .. } => Flags::Reads,
            TrapIf { .. } | Branch { .. } => Flags::Reads,

            Constant { .. } | XmmConstant { .. } | Copy { .. } | Lea { .. } => Flags::Keeps,
            Move { .. } | MoveSigned { .. } | Store { .. } | AtomicSwap { .. } | Fence => Flags::Keeps,
            Unary { op: UnaryOp::Not | UnaryOp::Bswap, .. } => Flags::Keeps,
            Bmi { op: BmiOp::Shlx | BmiOp::Shrx | BmiOp::Sarx, .. } => Flags::Keeps,
            XmmBinary { .. } | XmmUnary { .. } | XmmShift { .. } | XmmExtract { .. } => Flags::Keeps,
            XmmStore { .. } | XmmBlend { .. } | XmmFma { .. } => Flags::Keeps,
            StackSave { .. } | StackRestore { .. } | SetContext { .. } => Flags::Keeps,

            _ => Flags::Destroys,
        }
    }
}

impl HasExit for Inst {
    fn exit(&self) -> Exit {
        match *self {
            Inst::Jump { target } => Exit::Jump(target),
            Inst::Branch { if_true, if_false, .. } => Exit::Branch { if_true, if_false },
            Inst::JumpTable { .. } | Inst::JumpIndirect { .. } => Exit::Indirect,
            Inst::Return { .. } => Exit::Return,
            _ => Exit::Other,
        }
    }
}

const _: () = assert!(size_of::<Inst>() <= 40);
