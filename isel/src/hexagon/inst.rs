//! Hexagon's instructions over virtual registers.
//!
//! Most are a row of the instruction table with their operands. The others stand
//! for sequences that depend on the frame, or that the allocator must not come between.

use sedge_ir::{Align, TrapCode};
use sedge_isa::hexagon::{Guard, Opcode};
use smallvec::SmallVec;

use super::registers::TAIL_TARGET;
use crate::emit::{Exit, HasExit};
use crate::mir::op::{Call, visit_pinned};
use crate::mir::{BlockId, ClobberSet, Constraint, MachineInst, PinnedList, Role, VReg};

pub type Op = crate::mir::op::Op<Opcode>;

/// Guarding more instructions would cost the path that skips them more packets than a jump costs.
pub const LONGEST_GUARDED: usize = 3;

#[derive(Clone, Debug)]
#[rustfmt::skip]
pub enum Inst {
    Entry { args: PinnedList },
    Op(Op),
    /// An access that keeps its place among all others.
    Ordered(Op),
    PairConstant { dst: VReg, value: u64 },
    PredicateConstant { dst: VReg, value: bool },
    Retry(Box<Retry>),
    /// `spare` is a predicate to work in.
    Alloca { dst: VReg, bytes: VReg, spare: VReg, align: Align },
    Call(Box<Call>),
    TailCall(Box<Call>),
    Return { results: PinnedList },
    Jump { target: BlockId },
    Branch { test: Test, if_true: BlockId, if_false: BlockId },
    EndLoop { level: u8, repeat: BlockId, leave: BlockId },
    JumpIndirect { target: VReg },
    TrapIf { test: Test, code: TrapCode, position: u32 },
    Trap { code: TrapCode, position: u32 },
}

/// Whether a predicate is `sense`.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub predicate: VReg,
    pub sense: bool,
    /// Nothing else reads the predicate, so a jump that compares for itself may leave it unwritten.
    pub is_sole_use: bool,
}

/// Instructions from a locked load to a locked store, which run again until the store sets `success`.
#[derive(Clone, Debug)]
pub struct Retry {
    pub inputs: SmallVec<[VReg; 4]>,
    /// The registers that the instructions work in, and may write more than once.
    pub outputs: SmallVec<[VReg; 4]>,
    pub success: VReg,
    pub ops: Vec<Op>,
}

impl MachineInst for Inst {
    fn visit_operands(&mut self, visit: &mut impl FnMut(&mut VReg, Role, Constraint)) {
        match self {
            Inst::Op(op) | Inst::Ordered(op) => op.visit_operands(visit),
            Inst::Entry { args } => visit_pinned(args, Role::Def, visit),
            Inst::Return { results } => visit_pinned(results, Role::Use, visit),
            Inst::PairConstant { dst, .. } | Inst::PredicateConstant { dst, .. } => {
                visit(dst, Role::Def, Constraint::Register);
            }
            Inst::Retry(retry) => {
                retry.inputs.iter_mut().for_each(|input| visit(input, Role::LateUse, Constraint::Register));
                retry.outputs.iter_mut().for_each(|output| visit(output, Role::Def, Constraint::Register));
            }
            Inst::Alloca { dst, bytes, spare, .. } => {
                visit(dst, Role::Def, Constraint::Tied);
                visit(bytes, Role::Use, Constraint::Tied);
                visit(spare, Role::Def, Constraint::Register);
            }
            Inst::Call(call) => call.visit_operands(Constraint::Register, visit),
            Inst::TailCall(call) => call.visit_operands(Constraint::Fixed(TAIL_TARGET), visit),
            Inst::JumpIndirect { target: vreg }
            | Inst::Branch { test: Test { predicate: vreg, .. }, .. }
            | Inst::TrapIf { test: Test { predicate: vreg, .. }, .. } => {
                visit(vreg, Role::Use, Constraint::Register)
            }
            Inst::Jump { .. } | Inst::EndLoop { .. } | Inst::Trap { .. } => {}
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
            Inst::EndLoop { repeat, leave, .. } => Exit::Branch { if_true: repeat, if_false: leave },
            Inst::JumpIndirect { .. } => Exit::Indirect,
            Inst::Return { .. } => Exit::Return,
            _ => Exit::Other,
        }
    }

    fn can_guard(insts: &[Inst]) -> bool {
        let has_form = |op: &Op| op.opcode.with_guard(Some(Guard { sense: true, is_new: false })).is_some();
        insts.len() <= LONGEST_GUARDED
            && insts.iter().all(|inst| matches!(inst, Inst::Op(op) | Inst::Ordered(op) if has_form(op)))
    }
}
