//! AArch64 instructions over virtual registers: what selection writes and emission reads.
//!
//! An `i32` is the lower half of its register, and an instruction of that size clears the upper half.
//! The flags live only within the instructions of one rule, and no constant, move or spill changes them.

use sedge_ir::{Align, AtomicOp, TrapCode, Type};
use sedge_isa::aarch64::{Cond, Instruction, Opcode, Size};

use crate::Callee;
use crate::emit::{Exit, HasExit};
use crate::mir::op::{self, Arg, Call, visit_pinned};
use crate::mir::{
    BlockId, ClobberSet, Constraint, FrameSlot, JumpTable, Literal, MachineInst, PinnedList, Role, VReg,
};

/// A row of the table, with its size.
pub type Form = (Opcode, Size);

/// The size of a scalar, or of the lanes of a vector.
#[inline]
pub fn lane_size(ty: Type) -> Size {
    Size::of_bytes(ty.element_bits() / u8::BITS)
}

#[derive(Clone, Debug)]
#[rustfmt::skip]
pub enum Inst {
    /// The function's first instruction, which defines the arguments that come in registers. A variadic
    /// function stores all of the argument registers in its save area.
    Entry { args: PinnedList, save_area: Option<FrameSlot> },
    Op(op::Op<Form>),
    /// Its operands are the value, and then those of the address.
    Access(op::Op<Access>),

    // Constants.
    Constant { dst: VReg, value: u64 },
    Literal { dst: VReg, size: Size, literal: Literal },
    /// That of a symbol that is linked with the function, of a block, or of a place in the frame.
    Address { dst: VReg, place: Arg },
    /// The address of a symbol that may be anywhere.
    Import { dst: VReg, callee: Callee },

    // Loops round an exclusive load and store. `old` is what memory held, and `order` is as an instruction takes it.
    AtomicUpdate { op: AtomicOp, size: Size, order: i32, old: VReg, value: VReg, pointer: VReg },
    CompareExchange { size: Size, order: i32, old: VReg, expected: VReg, new: VReg, pointer: VReg },

    /// Takes so many bytes, a 64-bit number, from the stack, or traps at `position`.
    Alloca { dst: VReg, bytes: VReg, align: Align, position: u32 },
    Call(Box<Call>),
    /// Checks the stack pointer, and so for an interrupt.
    Poll { position: u32 },
    TrapIf { test: Test, code: TrapCode, position: u32 },

    // The ends of blocks.
    /// Its stack arguments have been stored in the outgoing area, as for a call.
    TailCall(Box<Call>),
    Return { results: PinnedList },
    Jump { target: BlockId },
    Branch { test: Test, if_true: BlockId, if_false: BlockId },
    /// `index` is in range in all 64 bits.
    JumpTable { table: JumpTable, index: VReg },
    JumpIndirect { target: VReg },
    Trap { code: TrapCode, position: u32 },
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub transfer: Transfer,
    pub size: Size,
    pub mode: Mode,
    /// Whether it may become half of a pair.
    pub is_plain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Store,
    Load,
    LoadSignedToX,
    LoadSignedToW,
    StoreFloat,
    LoadFloat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// A register and any offset, a place in the frame, or a symbol that is aligned for the access.
    Offset,
    /// Two registers and the extension of the second.
    Indexed,
    /// A register that is updated, before or after the access, and the step.
    PreIndex,
    PostIndex,
}

impl Transfer {
    pub fn opcode(self, mode: Mode) -> Opcode {
        self.opcodes()[mode as usize]
    }

    /// The row for an offset that is small, but negative or misaligned.
    pub fn unscaled(self) -> Opcode {
        let [.., unscaled] = self.opcodes();
        unscaled
    }

    fn opcodes(self) -> [Opcode; 5] {
        use Opcode::*;
        match self {
            Transfer::Store => [Str, StrIndexed, StrPre, StrPost, StrUnscaled],
            Transfer::Load => [Ldr, LdrIndexed, LdrPre, LdrPost, LdrUnscaled],
            Transfer::LoadSignedToX => [LdrsX, LdrsXIndexed, LdrsXPre, LdrsXPost, LdrsXUnscaled],
            Transfer::LoadSignedToW => [LdrsW, LdrsWIndexed, LdrsWPre, LdrsWPost, LdrsWUnscaled],
            Transfer::StoreFloat => [FStr, FStrIndexed, FStrPre, FStrPost, FStrUnscaled],
            Transfer::LoadFloat => [FLdr, FLdrIndexed, FLdrPre, FLdrPost, FLdrUnscaled],
        }
    }
}

/// Whether a load or a store holds this offset in units of its size.
#[inline]
pub fn is_scaled_offset(offset: i32, size: Size) -> bool {
    const LARGEST: i32 = 4095;
    offset & !(LARGEST << size as u32) == 0
}

/// Whether one holds it in bytes, as it does a step.
#[inline]
pub fn is_unscaled_offset(offset: i32) -> bool {
    (-256..256).contains(&offset)
}

/// What a conditional jump goes by.
#[derive(Clone, Copy, Debug)]
pub enum Test {
    Flags(Cond),
    Zero { reg: VReg, size: Size, is_zero: bool },
    Bit { reg: VReg, bit: u8, is_zero: bool },
}

impl Test {
    pub fn inverse(mut self) -> Test {
        match &mut self {
            Test::Flags(cond) => *cond = cond.inverse(),
            Test::Zero { is_zero, .. } | Test::Bit { is_zero, .. } => *is_zero = !*is_zero,
        }
        self
    }

    /// The instruction that jumps if it holds, with no distance yet.
    pub fn jump(self, register: impl FnOnce(VReg) -> i32) -> Instruction {
        match self {
            Test::Flags(cond) => Instruction::new(Opcode::BCond, Size::D, [cond as i32]),
            Test::Zero { reg, size, is_zero } => {
                Instruction::new(if is_zero { Opcode::Cbz } else { Opcode::Cbnz }, size, [register(reg)])
            }
            Test::Bit { reg, bit, is_zero } => {
                let size = if u32::from(bit) < u32::BITS { Size::S } else { Size::D };
                Instruction::new(
                    if is_zero { Opcode::Tbz } else { Opcode::Tbnz },
                    size,
                    [register(reg), bit.into()],
                )
            }
        }
    }
}

impl MachineInst for Inst {
    fn visit_operands(&mut self, visit: &mut impl FnMut(&mut VReg, Role, Constraint)) {
        let mut registers = |role, vregs: &mut [&mut VReg]| {
            vregs.iter_mut().for_each(|vreg| visit(vreg, role, Constraint::Register));
        };
        match self {
            Inst::Op(op) => op.visit_operands(visit),
            Inst::Access(op) => op.visit_operands(visit),
            Inst::Entry { args, .. } => visit_pinned(args, Role::Def, visit),
            Inst::Return { results } => visit_pinned(results, Role::Use, visit),
            Inst::Call(call) | Inst::TailCall(call) => call.visit_operands(Constraint::Register, visit),
            Inst::Constant { dst, .. } | Inst::Literal { dst, .. } => registers(Role::Def, &mut [dst]),
            Inst::Address { dst, .. } | Inst::Import { dst, .. } => registers(Role::Def, &mut [dst]),
            Inst::AtomicUpdate { old, value, pointer, .. } => {
                registers(Role::Def, &mut [old]);
                registers(Role::LateUse, &mut [value, pointer]);
            }
            Inst::CompareExchange { old, expected, new, pointer, .. } => {
                registers(Role::Def, &mut [old]);
                registers(Role::LateUse, &mut [expected, new, pointer]);
            }
            Inst::Alloca { dst, bytes, .. } => {
                registers(Role::Def, &mut [dst]);
                registers(Role::Use, &mut [bytes]);
            }
            Inst::TrapIf { test, .. } | Inst::Branch { test, .. } => match test {
                Test::Zero { reg, .. } | Test::Bit { reg, .. } => registers(Role::Use, &mut [reg]),
                Test::Flags(_) => {}
            },
            Inst::JumpTable { index: reg, .. } | Inst::JumpIndirect { target: reg } => {
                registers(Role::Use, &mut [reg]);
            }
            Inst::Poll { .. } | Inst::Jump { .. } | Inst::Trap { .. } => {}
        }
    }

    fn clobbers(&self) -> ClobberSet {
        if matches!(self, Inst::Call(_)) { ClobberSet::CALL } else { ClobberSet::NONE }
    }

    fn needs_frame(&self) -> bool {
        match self {
            Inst::Entry { save_area, .. } => save_area.is_some(),
            Inst::Op(op) => matches!(op.opcode, (Opcode::MovFromSp | Opcode::MovToSp, _)),
            Inst::Access(op) => matches!(op.args[..], [_, Arg::Frame(..)]),
            Inst::Address { place, .. } => matches!(place, Arg::Frame(..)),
            Inst::Alloca { .. } | Inst::Call(_) | Inst::TailCall(_) => true,
            Inst::Poll { .. } | Inst::TrapIf { .. } | Inst::Trap { .. } => true,
            _ => false,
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
