//! Loads, stores, and operations that change memory in place.

use sedge_ir::{Access, BinaryOp};
use sedge_isa::hexagon::Opcode::{self, *};

use super::addresses::{load_opcode, store_opcode};
use super::operands::fits;
use super::{Selector, is_pair};
use crate::dag::{Node, NodeId};
use crate::hexagon::inst::{Inst, Op};
use crate::mir::op::Arg::{self, *};

const WORD_BYTES: u32 = 4;

impl Selector<'_> {
    pub(super) fn load(&mut self, id: NodeId, address: NodeId, narrow: Option<u8>, access: Access) {
        let delegated = self.take_delegated(id);
        let extension =
            delegated.iter().copied().find(|&id| matches!(self.dag[id], Node::SignExtendFrom { .. }));
        let address = self.post_increment(id, address, &delegated).unwrap_or_else(|| self.address(address));
        let ty = self.dag.ty(id);
        let bytes = narrow.map_or(ty.bytes(), u32::from);
        debug_assert_eq!(is_pair(ty), bytes > WORD_BYTES);
        let dst = self.def(extension.unwrap_or(id));
        let opcode = load_opcode(bytes, extension.is_some(), address.mode);
        self.access(Op::new(opcode, [Def(dst)].into_iter().chain(address.args)), access);
    }

    pub(super) fn store(
        &mut self,
        id: NodeId,
        address: NodeId,
        value: NodeId,
        narrow: Option<u8>,
        access: Access,
    ) {
        let bytes = narrow.map_or(self.dag.ty(value).bytes(), u32::from);
        let delegated = self.take_delegated(id);
        let address = match self.post_increment(id, address, &delegated) {
            Some(stepping) => stepping,
            None if let Some(op) = self.short_store(address, value, bytes, access) => {
                return self.access(op, access);
            }
            None => self.address(address),
        };
        let value = self.any(value);
        self.access(
            Op::new(store_opcode(bytes, address.mode), address.args.into_iter().chain([value])),
            access,
        );
    }

    fn access(&mut self, op: Op, access: Access) {
        self.emit(if access.is_plain() { Inst::Op(op) } else { Inst::Ordered(op) });
    }

    /// A store of a constant, or a change in place. Both take only a small offset from a register.
    fn short_store(&mut self, address: NodeId, value: NodeId, bytes: u32, access: Access) -> Option<Op> {
        let (base, offset) = self.base_and_offset(address);
        let size = bytes.ilog2() as usize;
        let of_constant = *[S4_storeirb_io, S4_storeirh_io, S4_storeiri_io].get(size)?;
        let is_register =
            !self.dag[base].is_leaf() && (self.dag.uses(base) > 1 || !self.is_local(base) || offset != 0);
        if !(is_register || matches!(self.dag[base], Node::Param(_) | Node::CopyFromReg { .. }))
            || !of_constant.row().operands()[1].kind.fits(offset)
        {
            return None;
        }
        let (opcode, operand) = match self.immediate(value) {
            Some(Imm(bits)) => {
                let unused = (WORD_BYTES - bytes) * u8::BITS;
                (of_constant, Imm(bits << unused >> unused))
            }
            Some(symbol) => (of_constant, symbol),
            None if access.is_plain() => {
                let (by_size, operand) = self.change_in_place(address, value, bytes)?;
                (by_size[size], operand)
            }
            None => return None,
        };
        Some(Op::new(opcode, [self.word(base), Imm(offset), operand]))
    }

    /// The opcodes for each size and the operand, if `value` changes what is at `address`.
    fn change_in_place(&mut self, address: NodeId, value: NodeId, bytes: u32) -> Option<([Opcode; 3], Arg)> {
        const ADD: [Opcode; 3] = [L4_iadd_memopb_io, L4_iadd_memoph_io, L4_iadd_memopw_io];
        const SUBTRACT: [Opcode; 3] = [L4_isub_memopb_io, L4_isub_memoph_io, L4_isub_memopw_io];

        let Node::Binary { op, lhs, rhs } = self.sole_use(value)? else { return None };
        let is_old = |id| self.foldable_load(id) == Some((address, bytes)) && self.delegated(id).is_empty();
        let operand = match () {
            _ if is_old(lhs) => rhs,
            _ if is_old(rhs) && op.is_commutative() => lhs,
            _ => return None,
        };
        let by_size = match (op, self.number(operand)) {
            (BinaryOp::Add, Some(amount)) if fits(ADD[0], amount) => return Some((ADD, Imm(amount))),
            (BinaryOp::Add, Some(amount)) if fits(SUBTRACT[0], amount.wrapping_neg()) => {
                return Some((SUBTRACT, Imm(-amount)));
            }
            (BinaryOp::Add, _) => [L4_add_memopb_io, L4_add_memoph_io, L4_add_memopw_io],
            (BinaryOp::Sub, _) => [L4_sub_memopb_io, L4_sub_memoph_io, L4_sub_memopw_io],
            (BinaryOp::And, _) => [L4_and_memopb_io, L4_and_memoph_io, L4_and_memopw_io],
            (BinaryOp::Or, _) => [L4_or_memopb_io, L4_or_memoph_io, L4_or_memopw_io],
            _ => return None,
        };
        Some((by_size, self.word(operand)))
    }
}
