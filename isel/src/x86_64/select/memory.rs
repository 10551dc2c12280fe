//! Loads, stores, the context register and the stack.

use sedge_ir::{Access, Ordering, Type};

use super::integers::alu_op;
use super::{Selector, size_of_bytes, xmm_load};
use crate::dag::{Node, NodeId, sign_extend};
use crate::x86_64::inst::{Address, AluOp, Base, Inst, RegImm, RegMem, Size, Source, Sse};

impl Selector<'_> {
    /// Makes an access, and then perhaps the next value of its pointer.
    pub(super) fn stepping(&mut self, id: NodeId, address: NodeId, access: impl FnOnce(&mut Self)) {
        let step = self.step_after(id, address);
        access(self);
        if let Some((dst, base, step)) = step {
            let lhs = self.reg(base);
            self.emit(Inst::Alu { op: AluOp::Add, size: Size::Qword, dst, lhs, rhs: Source::Imm(step) });
        }
    }

    pub(super) fn load(&mut self, id: NodeId, address: NodeId, narrow: Option<u8>) {
        let (ty, dst, src) = (self.dag.ty(id), self.def(id), RegMem::Mem(self.address(address)));
        self.emit(match ty {
            Type::I32 | Type::I64 => {
                Inst::Move { size: size_of_bytes(narrow.map_or(ty.bytes(), u32::from)), dst, src }
            }
            _ => Inst::XmmUnary { op: xmm_load(ty), imm: 0, dst, src },
        });
    }

    pub(super) fn store(&mut self, address: NodeId, value: NodeId, narrow: Option<u8>, access: Access) {
        let ty = self.dag.ty(value);
        let bytes = narrow.map_or(ty.bytes(), u32::from);
        let constant = self.dag.constant(value).and_then(|bits| sign_extend(bits, bytes * 8).try_into().ok());
        let inst = match ty {
            _ if let Some(constant) = constant => Inst::Store {
                size: size_of_bytes(bytes),
                address: self.address(address),
                src: RegImm::Imm(constant),
            },
            _ if access.is_plain()
                && let Some(store) = self.store_lane(address, value, bytes) =>
            {
                store
            }
            Type::I32 | Type::I64
                if access.is_plain()
                    && let Some(update) = self.update(address, value, bytes) =>
            {
                update
            }
            Type::I32 | Type::I64 => Inst::Store {
                size: size_of_bytes(bytes),
                src: RegImm::Reg(self.reg(value)),
                address: self.address(address),
            },
            _ => {
                let op = match ty {
                    Type::F32 => Sse::MovssStore,
                    Type::F64 => Sse::MovsdStore,
                    _ => Sse::MovupsStore,
                };
                Inst::XmmStore { op, lane: 0, src: self.reg(value), address: self.address(address) }
            }
        };
        self.emit(inst);
        if access.ordering == Some(Ordering::Sequential) {
            self.emit(Inst::Fence);
        }
    }

    /// store(p, load(p) op x) -> op [p], x
    fn update(&mut self, address: NodeId, value: NodeId, bytes: u32) -> Option<Inst> {
        let Node::Binary { op, lhs, rhs } = self.sole_use(value)? else { return None };
        let is_old = |id| self.foldable_load(id) == Some((address, bytes));
        let (old, operand) = if op.is_commutative() && is_old(rhs) { (rhs, lhs) } else { (lhs, rhs) };
        let op = alu_op(op).filter(|_| is_old(old))?;
        let (src, address) = (self.narrow_reg_imm(operand, bytes), self.address(address));
        Some(Inst::AluToMemory { op, size: size_of_bytes(bytes), is_locked: false, address, src })
    }

    /// An operand of which only the low `bytes` are read.
    pub(super) fn narrow_reg_imm(&mut self, id: NodeId, bytes: u32) -> RegImm {
        let constant = self.dag.constant(id).and_then(|bits| sign_extend(bits, bytes * 8).try_into().ok());
        constant.map_or_else(|| RegImm::Reg(self.reg(id)), RegImm::Imm)
    }

    pub(super) fn copy_context(&mut self, id: NodeId) {
        let dst = self.def(id);
        self.emit(Inst::Lea { size: Size::Qword, dst, address: Address::new(Base::Context, 0) });
    }

    pub(super) fn set_context(&mut self, value: NodeId) {
        let src = self.reg(value);
        self.emit(Inst::SetContext { src });
    }

    pub(super) fn stack(&mut self, id: NodeId) {
        let inst = match self.dag[id] {
            Node::Alloca { size, align } => {
                Inst::Alloca { dst: self.def(id), bytes: self.reg(size), align, position: self.position(id) }
            }
            Node::StackRestore { saved } => Inst::StackRestore { src: self.reg(saved) },
            _ => Inst::StackSave { dst: self.def(id) },
        };
        self.emit(inst);
    }
}
