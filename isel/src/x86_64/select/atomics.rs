//! Atomic updates and fences.

use sedge_ir::{AtomicOp, BinaryOp, Ordering, Type};

use super::integers::alu_op;
use super::{Selector, size_of_bytes};
use crate::dag::{Node, NodeId};
use crate::x86_64::inst::{self, AluOp, Inst, Size, UnaryOp};

impl Selector<'_> {
    pub(super) fn atomic(&mut self, id: NodeId) {
        let inst = match self.dag[id] {
            Node::AtomicUpdate { op, address, value, bytes, .. } => {
                self.atomic_update(id, op, address, value, bytes.into())
            }
            Node::CompareExchange { address, expected, replacement, bytes, .. } => {
                let [expected, new, pointer] =
                    [expected, replacement, address].map(|operand| self.reg(operand));
                Inst::CompareExchange {
                    size: size_of_bytes(bytes.into()),
                    old: self.def(id),
                    expected,
                    new,
                    pointer,
                }
            }
            // Only a store followed by a load can be seen out of order.
            Node::Fence { ordering: Some(Ordering::Sequential) } => Inst::Fence,
            _ => return,
        };
        self.emit(inst);
    }

    fn atomic_update(
        &mut self,
        id: NodeId,
        op: AtomicOp,
        address: NodeId,
        value: NodeId,
        bytes: u32,
    ) -> Inst {
        let size = size_of_bytes(bytes);
        if let Some(op) = in_place(op).filter(|_| !self.is_needed(id)) {
            let (src, address) = (self.narrow_reg_imm(value, bytes), self.address(address));
            return Inst::AluToMemory { op, size, is_locked: true, address, src };
        }
        let (old, src) = (self.def(id), self.reg(value));
        let op = match op {
            AtomicOp::Exchange => return Inst::AtomicSwap { size, old, src, address: self.address(address) },
            AtomicOp::Add => return Inst::AtomicAdd { size, old, src, address: self.address(address) },
            AtomicOp::Sub => {
                let negated = self.temp(Type::I64);
                self.emit(Inst::Unary { op: UnaryOp::Neg, size: Size::Qword, dst: negated, src });
                return Inst::AtomicAdd { size, old, src: negated, address: self.address(address) };
            }
            AtomicOp::And => inst::AtomicOp::And,
            AtomicOp::Nand => inst::AtomicOp::Nand,
            AtomicOp::Or => inst::AtomicOp::Or,
            AtomicOp::Xor => inst::AtomicOp::Xor,
            AtomicOp::SMin => inst::AtomicOp::SignedMin,
            AtomicOp::SMax => inst::AtomicOp::SignedMax,
            AtomicOp::UMin => inst::AtomicOp::UnsignedMin,
            AtomicOp::UMax => inst::AtomicOp::UnsignedMax,
        };
        Inst::AtomicUpdate { op, size, old, temp: self.temp(Type::I64), src, pointer: self.reg(address) }
    }
}

/// The instruction that makes an atomic update when the old value is not wanted.
fn in_place(op: AtomicOp) -> Option<AluOp> {
    alu_op(match op {
        AtomicOp::Add => BinaryOp::Add,
        AtomicOp::Sub => BinaryOp::Sub,
        AtomicOp::And => BinaryOp::And,
        AtomicOp::Or => BinaryOp::Or,
        AtomicOp::Xor => BinaryOp::Xor,
        _ => return None,
    })
}
