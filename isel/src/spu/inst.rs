//! The SPU's instructions over virtual registers.
//!
//! Most are a row of the instruction table with their operands. The others stand for sequences that
//! depend on the frame, branch, or pass through the scratch registers.

use sedge_ir::{Align, TrapCode};
use sedge_isa::spu::Opcode;

use super::constants::Step;
use crate::Callee;
use crate::emit::{Exit, HasExit};
use crate::mir::op::{Call, Region, visit_pinned};
use crate::mir::{BlockId, ClobberSet, Constraint, JumpTable, Literal, MachineInst, PinnedList, Role, VReg};

pub type Op = crate::mir::op::Op<Opcode>;

#[derive(Clone, Debug)]
#[rustfmt::skip]
pub enum Inst {
    Entry { args: PinnedList },
    Op(Op),
    /// Reads no other register that is allocated.
    Make { dst: VReg, value: Value },
    Alloca { dst: VReg, bytes: VReg, align: Align },
    StackRestore { saved: VReg },
    Call(Box<Call>),
    /// A call of a constant address.
    CallAt(Box<Call<i32>>),
    TailCall(Box<Call>),
    Return { results: PinnedList },
    Jump { target: BlockId },
    Branch { test: Test, if_true: BlockId, if_false: BlockId },
    JumpTable { table: JumpTable, index: VReg },
    JumpIndirect { target: VReg },
    TrapIf { test: Test, code: TrapCode, position: u32 },
    Trap { code: TrapCode, position: u32 },
}

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Steps(Step, Option<Step>),
    Pooled(Literal),
    /// An address that is sure to be in the local store.
    Absolute(Callee, i32),
    /// One that may not be, and so is made of its high and low halves.
    HighLow(Callee, i32),
    Frame(Region, i32),
    Block(BlockId, i32),
}

/// Whether a register's word or halfword is other than zero, if `sense` is true, and otherwise whether it is zero.
#[derive(Clone, Copy, Debug)]
pub struct Test<R = VReg> {
    pub reg: R,
    pub is_halfword: bool,
    pub sense: bool,
}

impl MachineInst for Inst {
    fn visit_operands(&mut self, visit: &mut impl FnMut(&mut VReg, Role, Constraint)) {
        match self {
            Inst::Op(op) => op.visit_operands(visit),
            Inst::Entry { args } => visit_pinned(args, Role::Def, visit),
            Inst::Return { results } => visit_pinned(results, Role::Use, visit),
            Inst::Make { dst, .. } => visit(dst, Role::Def, Constraint::Register),
            Inst::Alloca { dst, bytes, .. } => {
                visit(dst, Role::Def, Constraint::Register);
                visit(bytes, Role::Use, Constraint::Register);
            }
            Inst::Call(call) | Inst::TailCall(call) => call.visit_operands(Constraint::Register, visit),
            Inst::CallAt(call) => {
                visit_pinned(&mut call.args, Role::Use, visit);
                visit_pinned(&mut call.results, Role::Def, visit);
            }
            Inst::StackRestore { saved: vreg }
            | Inst::JumpTable { index: vreg, .. }
            | Inst::JumpIndirect { target: vreg }
            | Inst::Branch { test: Test { reg: vreg, .. }, .. }
            | Inst::TrapIf { test: Test { reg: vreg, .. }, .. } => {
                visit(vreg, Role::Use, Constraint::Register)
            }
            Inst::Jump { .. } | Inst::Trap { .. } => {}
        }
    }

    fn clobbers(&self) -> ClobberSet {
        if matches!(self, Inst::Call(_) | Inst::CallAt(_)) { ClobberSet::CALL } else { ClobberSet::NONE }
    }
}

impl HasExit for Inst {
    fn exit(&self) -> Exit {
        match *self {
            Inst::Jump { target } => Exit::Jump(target),
            Inst::Branch { if_true, if_false, .. } => Exit::Branch { if_true, if_false },
            Inst::Return { .. } => Exit::Return,
            // Nothing predicts an indirect jump, so copies of one would only take room.
            _ => Exit::Other,
        }
    }
}
