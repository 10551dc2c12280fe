//! XCore's instructions over virtual registers.
//!
//! Most are a row of the instruction table with their operands. The others stand for sequences that
//! depend on the frame, branch, or pass through r11.

use sedge_ir::{Align, TrapCode};
use sedge_isa::xcore::Opcode;

use super::data::DataPlace;
use super::registers::ARGUMENTS;
use crate::Callee;
use crate::emit::{Exit, HasExit};
use crate::mir::op::{Call, Region, visit_pinned};
use crate::mir::{BlockId, ClobberSet, Constraint, JumpTable, MachineInst, PReg, PinnedList, Role, VReg};

pub type Op = crate::mir::op::Op<Opcode>;

pub const EH_OFFSET: PReg = ARGUMENTS[2];
pub const EH_HANDLER: PReg = ARGUMENTS[3];

#[derive(Clone, Debug)]
#[rustfmt::skip]
pub enum Inst {
    Entry { args: PinnedList },
    Op(Op),
    /// Reads no other register that is allocated.
    Make { dst: VReg, value: Value },
    LoadFrame { dst: VReg, region: Region, offset: i32 },
    StoreFrame { src: VReg, region: Region, offset: i32 },
    Select { dst: VReg, test: Test, if_true: VReg, if_false: VReg },
    Alloca { dst: VReg, bytes: VReg, align: Align },
    /// The markers of a call, which move the stack pointer if the frame has no fixed room for arguments.
    CallStart { bytes: u32 },
    CallEnd { bytes: u32 },
    SaveAllRegisters,
    Call(Box<Call>),
    TailCall(Box<Call>),
    Return { results: PinnedList },
    EhReturn { offset: VReg, handler: VReg },
    Jump { target: BlockId },
    Branch { test: Test, if_true: BlockId, if_false: BlockId },
    JumpTable { table: JumpTable, index: VReg },
    JumpIndirect { target: VReg },
    TrapIf { test: Test, code: TrapCode, position: u32 },
    Trap { code: TrapCode, position: u32 },
}

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Number(u32),
    Symbol(DataPlace, Callee, i32),
    Frame(Region, i32),
    Block(BlockId, i32),
    Thread,
    FrameAddress,
    ReturnAddress,
}

/// Whether a register is other than zero, if `sense` is true, and otherwise whether it is zero.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub reg: VReg,
    pub sense: bool,
}

impl MachineInst for Inst {
    fn visit_operands(&mut self, visit: &mut impl FnMut(&mut VReg, Role, Constraint)) {
        match self {
            Inst::Op(op) => op.visit_operands(visit),
            Inst::Entry { args } => visit_pinned(args, Role::Def, visit),
            Inst::Return { results } => visit_pinned(results, Role::Use, visit),
            Inst::Make { dst, .. } | Inst::LoadFrame { dst, .. } => {
                visit(dst, Role::Def, Constraint::Register)
            }
            Inst::Select { dst, test, if_true, if_false } => {
                visit(dst, Role::Def, Constraint::Tied);
                visit(&mut test.reg, Role::LateUse, Constraint::Register);
                visit(if_true, Role::Use, Constraint::Tied);
                visit(if_false, Role::Use, Constraint::Tied);
            }
            Inst::Alloca { dst, bytes, .. } => {
                visit(dst, Role::Def, Constraint::Tied);
                visit(bytes, Role::Use, Constraint::Tied);
            }
            Inst::Call(call) | Inst::TailCall(call) => call.visit_operands(Constraint::Register, visit),
            Inst::EhReturn { offset, handler } => {
                visit(offset, Role::Use, Constraint::Fixed(EH_OFFSET));
                visit(handler, Role::Use, Constraint::Fixed(EH_HANDLER));
            }
            Inst::StoreFrame { src: vreg, .. }
            | Inst::JumpTable { index: vreg, .. }
            | Inst::JumpIndirect { target: vreg }
            | Inst::Branch { test: Test { reg: vreg, .. }, .. }
            | Inst::TrapIf { test: Test { reg: vreg, .. }, .. } => {
                visit(vreg, Role::Use, Constraint::Register)
            }
            Inst::CallStart { .. } | Inst::CallEnd { .. } | Inst::SaveAllRegisters => {}
            Inst::Jump { .. } | Inst::Trap { .. } => {}
        }
    }

    fn clobbers(&self) -> ClobberSet {
        if matches!(self, Inst::Call(_)) { ClobberSet::CALL } else { ClobberSet::NONE }
    }
}

impl HasExit for Inst {
    fn exit(&self) -> Exit {
        match *self {
            Inst::Jump { target } => Exit::Jump(target),
            Inst::Branch { if_true, if_false, .. } => Exit::Branch { if_true, if_false },
            Inst::JumpIndirect { .. } => Exit::Indirect,
            Inst::Return { .. } => Exit::Return,
            // A jump table is among these, so that it is never copied.
            _ => Exit::Other,
        }
    }
}
