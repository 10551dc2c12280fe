//! Nodes as operands: immediates, registers, and the words of pairs.

use sedge_ir::{BinaryOp, ConvertOp};
use sedge_isa::hexagon::Kind;
use sedge_isa::hexagon::Opcode::{self, *};

use super::{Selector, is_pair};
use crate::dag::{Node, NodeId};
use crate::hexagon::inst::{Inst, Op};
use crate::mir::op::Arg::{self, *};

pub const WORD_BITS: u64 = u32::BITS as u64;

/// Whether the last immediate of an instruction can have a value without an extender.
pub fn fits(opcode: Opcode, value: i32) -> bool {
    let mut kinds = opcode.row().operands().iter().map(|operand| operand.kind);
    kinds.rfind(|kind| matches!(kind, Kind::Immediate(_))).is_some_and(|kind| kind.fits(value))
}

impl Selector<'_> {
    /// A word or a pair in a register.
    pub(super) fn any(&mut self, id: NodeId) -> Arg {
        if is_pair(self.dag.ty(id)) { Use(self.reg(id)) } else { self.word(id) }
    }

    /// A word in a register, which may be half of a pair.
    pub(super) fn word(&mut self, id: NodeId) -> Arg {
        match self.dag[id] {
            Node::Convert { op: ConvertOp::Truncate, operand }
                if self.is_movable(id) && self.high_product(operand).is_none() =>
            {
                self.low(operand)
            }
            _ => Use(self.reg(id)),
        }
    }

    /// The low word of a pair, in a register.
    pub(super) fn low(&mut self, pair: NodeId) -> Arg {
        let half = self.low_or_constant(pair);
        self.in_register(half)
    }

    pub(super) fn high(&mut self, pair: NodeId) -> Arg {
        let half = self.high_or_constant(pair);
        self.in_register(half)
    }

    pub(super) fn low_or_constant(&mut self, pair: NodeId) -> Arg {
        match self.dag[pair] {
            Node::Constant(bits) => Imm(bits as i32),
            _ if !self.is_movable(pair) => Low(self.reg(pair)),
            Node::Convert { op: ConvertOp::ZeroExtend | ConvertOp::SignExtend, operand } => {
                Use(self.reg(operand))
            }
            Node::Binary { op: BinaryOp::LShr | BinaryOp::AShr, lhs, rhs }
                if self.dag.constant(rhs) == Some(WORD_BITS) =>
            {
                High(self.reg(lhs))
            }
            Node::Binary { op: BinaryOp::And, lhs, rhs } if self.number(rhs) == Some(-1) => {
                Low(self.reg(lhs))
            }
            _ => Low(self.reg(pair)),
        }
    }

    pub(super) fn high_or_constant(&mut self, pair: NodeId) -> Arg {
        match self.dag[pair] {
            Node::Constant(bits) => Imm((bits >> WORD_BITS) as i32),
            _ if self.dag.ty(pair).is_int() && self.known(pair).unsigned_width() <= u32::BITS => Imm(0),
            _ if let Some((operand, WORD_BITS)) = self.folded_with(pair, BinaryOp::Shl) => {
                self.low_or_constant(operand)
            }
            _ => High(self.reg(pair)),
        }
    }

    pub(super) fn in_register(&mut self, word: Arg) -> Arg {
        if matches!(word, Imm(_)) { Use(self.step(A2_tfrsi, [word])) } else { word }
    }

    /// Makes a node's pair of two words, either of which may be a constant.
    pub(super) fn combine(&mut self, id: NodeId, high: Arg, low: Arg) {
        let dst = self.def(id);
        self.emit(match (high, low) {
            (Imm(high), Imm(low)) => {
                Inst::PairConstant { dst, value: u64::from(high as u32) << WORD_BITS | u64::from(low as u32) }
            }
            (Imm(_), _) => Inst::Op(Op::new(A4_combineir, [Def(dst), high, low])),
            (_, Imm(_)) => Inst::Op(Op::new(A4_combineri, [Def(dst), high, low])),
            _ => Inst::Op(Op::new(A2_combinew, [Def(dst), high, low])),
        });
    }
}
