//! The shapes that the rules of several targets look for.

use sedge_ir::{BinaryOp, ConvertOp, OverflowOp, SymbolKind};

use super::{Select, Selector};
use crate::Callee;
use crate::dag::{Base, Dag, Node, NodeId};
use crate::mir::PinnedList;
use crate::mir::op::Arg::{self, Frame, Imm, Symbol};
use crate::mir::op::{Call, CallTarget, Region};

impl<T: Select> Selector<'_, T> {
    /// The low word of a constant.
    pub fn number(&self, id: NodeId) -> Option<i32> {
        self.dag.constant(id).map(|bits| bits as i32)
    }

    /// A constant word or a symbol's address.
    pub fn immediate(&self, id: NodeId) -> Option<Arg> {
        match self.dag[id] {
            Node::Constant(bits) => Some(Imm(bits as i32)),
            Node::Address { base, offset } => Some(Symbol(base.callee()?, offset)),
            Node::Binary { op: BinaryOp::Add, lhs, rhs }
                if let Node::Address { base, offset } = self.dag[lhs] =>
            {
                Some(Symbol(base.callee()?, offset.wrapping_add(self.number(rhs)?)))
            }
            _ => None,
        }
    }

    /// An address in the frame, plus some bytes.
    pub fn in_frame(&self, id: NodeId, more: i32) -> Option<Arg> {
        let Node::Address { base, offset } = self.dag[id] else { return None };
        let region = match base {
            Base::Slot(slot) => Region::Slot(slot),
            Base::IncomingArguments => Region::Incoming,
            Base::OutgoingArguments => Region::Outgoing,
            _ => return None,
        };
        Some(Frame(region, offset.wrapping_add(more)))
    }

    /// The operands of an operation that only this user needs.
    pub fn folded(&self, id: NodeId, wanted: BinaryOp) -> Option<(NodeId, NodeId)> {
        match self.sole_use(id)? {
            Node::Binary { op, lhs, rhs } if op == wanted => Some((lhs, rhs)),
            _ => None,
        }
    }

    /// The same, with a constant on the right.
    pub fn folded_with(&self, id: NodeId, wanted: BinaryOp) -> Option<(NodeId, u64)> {
        let (lhs, rhs) = self.folded(id, wanted)?;
        Some((lhs, self.dag.constant(rhs)?))
    }

    /// `x` of `!x`.
    pub fn complemented(&self, id: NodeId) -> Option<NodeId> {
        let (operand, ones) = self.folded(id, BinaryOp::Xor)?;
        (self.dag.signed_constant(ones) == Some(-1)).then_some(operand)
    }

    /// `c` of `c ^ 1`, however many users that has.
    pub fn negated(&self, cond: NodeId) -> Option<NodeId> {
        let Node::Binary { op: BinaryOp::Xor, lhs, rhs } = self.dag[cond] else { return None };
        (self.dag.constant(rhs) == Some(1)).then_some(lhs)
    }

    /// `a` and `b` of the operands `a` and `!b`, in either order.
    pub fn one_complemented(&self, lhs: NodeId, rhs: NodeId) -> Option<(NodeId, NodeId)> {
        [(lhs, rhs), (rhs, lhs)].into_iter().find_map(|(kept, other)| Some((kept, self.complemented(other)?)))
    }

    /// The operands of an addition that costs nothing to do again in an address.
    pub fn sum(&self, id: NodeId) -> Option<(NodeId, NodeId)> {
        match self.dag[id] {
            Node::Binary { op: BinaryOp::Add, lhs, rhs } if self.is_movable(id) => Some((lhs, rhs)),
            _ => None,
        }
    }

    /// A node and a constant that add up to an address.
    pub fn base_and_offset(&self, address: NodeId) -> (NodeId, i32) {
        self.sum(address)
            .and_then(|(base, offset)| Some((base, self.number(offset)?)))
            .unwrap_or((address, 0))
    }

    /// An `or` adds if its operands have no bit in common.
    pub fn is_addition(&self, op: BinaryOp, lhs: NodeId, rhs: NodeId) -> bool {
        op == BinaryOp::Add
            || (op == BinaryOp::Or && self.known(lhs).possible & self.known(rhs).possible == 0)
    }

    /// Folding a sum keeps its operands alive in its place, which must not cost a register.
    pub fn gains_by_folding(&self, sum: NodeId, lhs: NodeId, rhs: NodeId) -> bool {
        if self.dag[rhs].is_leaf() {
            // The next value of a loop's variable should be free to take the register of the last.
            return !(self.is_needed(sum) && matches!(self.dag[lhs], Node::Param(_)));
        }
        !self.is_needed(sum) && self.is_within_reach(sum)
    }

    /// A count without the masks and extensions that the machine's own mask makes needless.
    pub fn shift_count(&self, mut count: NodeId, bits: u32) -> NodeId {
        let keeps_count = |mask| self.dag.constant(mask).is_some_and(|mask| !mask & u64::from(bits - 1) == 0);
        loop {
            count = match self.dag[count] {
                _ if self.is_needed(count) => return count,
                Node::Binary { op: BinaryOp::And, lhs, rhs } if keeps_count(rhs) => lhs,
                Node::Convert { op: ConvertOp::ZeroExtend | ConvertOp::SignExtend, operand } => operand,
                _ => return count,
            };
        }
    }

    /// The test for a carry or a borrow, if this 0 or 1 comes from one that nothing else needs.
    pub fn carry(&self, mut id: NodeId) -> Option<NodeId> {
        if let Node::Convert { op: ConvertOp::ZeroExtend, operand } = self.sole_use(id)? {
            id = operand;
        }
        matches!(self.sole_use(id)?, Node::Overflows { op: OverflowOp::UAdd | OverflowOp::USub, .. })
            .then_some(id)
    }

    /// Whether a condition is a comparison that its user had better make again, on a target with flags.
    pub fn is_worth_comparing(&self, cond: NodeId) -> bool {
        match self.dag[cond] {
            Node::IntCompare { rhs, .. } if self.dag[rhs].is_leaf() => true,
            Node::IntCompare { .. } | Node::FloatCompare { .. } => self.is_within_reach(cond),
            Node::Overflows { .. } => self.is_local(cond),
            _ => false,
        }
    }

    /// A call with the arguments that are glued in front of it.
    pub fn call(&mut self, id: NodeId, callee: NodeId, results: PinnedList, stack_bytes: u32) -> Box<Call> {
        let target = match self.immediate(callee) {
            Some(Symbol(callee, 0)) if self.is_function(callee) => CallTarget::Direct(callee),
            _ => CallTarget::Indirect(self.reg(callee)),
        };
        self.call_of(id, target, results, stack_bytes)
    }

    /// The same, for a callee that the target has made into an operand itself.
    pub fn call_of<C>(
        &mut self,
        id: NodeId,
        target: C,
        results: PinnedList,
        stack_bytes: u32,
    ) -> Box<Call<C>> {
        Box::new(Call {
            target,
            args: self.glued_inputs(),
            results,
            stack_bytes,
            origin: self.dag.origin(id),
            position: self.position(id),
        })
    }

    /// Data that is called may be further from the code than a call reaches.
    fn is_function(&self, callee: Callee) -> bool {
        let Callee::Symbol(symbol) = callee else { return true };
        let symbols = &self.module().symbols;
        let named = if let SymbolKind::Alias { target, .. } = symbols[symbol].kind { target } else { symbol };
        matches!(symbols[named].kind, SymbolKind::Function { .. })
    }
}

/// The operand of a conversion that needs no instruction, on a 64-bit target whose 32-bit instructions clear the
/// upper half of their result.
#[inline]
pub fn free_conversion(dag: &Dag, id: NodeId) -> Option<NodeId> {
    let Node::Convert { op, operand } = dag[id] else { return None };
    let is_free = match op {
        ConvertOp::Truncate => !dag.ty(id).is_vector(),
        ConvertOp::ZeroExtend => !dag.ty(id).is_vector() && clears_upper_half(&dag[operand]),
        ConvertOp::Bitcast => dag.ty(id).is_vector() && dag.ty(operand).is_vector(),
        _ => false,
    };
    is_free.then_some(operand)
}

/// Whether an `i32` comes from a 32-bit instruction of its own, and not from some wider register.
fn clears_upper_half(node: &Node) -> bool {
    use Node::*;
    matches!(node, Binary { .. } | Load { .. } | Select { .. } | SignExtendFrom { .. } | Ternary { .. })
        || matches!(node, IntCompare { .. } | FloatCompare { .. } | Overflows { .. } | Unary { .. })
}
