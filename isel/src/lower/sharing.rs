//! Adds legal nodes to the graph: reuses an equal one where that is allowed, and hoists out of loops.
//!
//! A node can stand for another if its block dominates the other's. We do not reach across blocks for
//! a cheap node, since keeping its value costs more than making it again.

use std::hash::BuildHasher;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxBuildHasher;
use sedge_ir::graph::refill;
use sedge_ir::{BinaryOp, ConvertOp, Type};

use super::{Lowerer, Val};
use crate::dag::{Dag, Effect, KnownBits, Node, NodeId};
use crate::mir::BlockId;

/// The latest node of each shape, by open addressing. It is sized for each function, so that
/// clearing it after a huge function does not slow down the small ones.
#[derive(Default)]
pub struct NodeTable {
    slots: Vec<PackedOption<NodeId>>,
    occupied: usize,
}

impl NodeTable {
    pub fn clear(&mut self, expected: usize) {
        refill(&mut self.slots, (2 * expected).next_power_of_two().max(16), None.into());
        self.occupied = 0;
    }

    /// The slot that holds an equal node, or the empty one where it belongs.
    #[inline]
    fn slot(&self, dag: &Dag, node: &Node, ty: Type) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = FxBuildHasher.hash_one((node, ty)) as usize & mask;
        while self.slots[slot].expand().is_some_and(|id| dag.ty(id) != ty || dag[id] != *node) {
            slot = (slot + 1) & mask;
        }
        slot
    }

    fn fill(&mut self, dag: &Dag, slot: usize, id: NodeId) {
        self.occupied += usize::from(self.slots[slot].is_none());
        self.slots[slot] = id.into();
        if 2 * self.occupied > self.slots.len() {
            let doubled = vec![None.into(); 2 * self.slots.len()];
            for id in std::mem::replace(&mut self.slots, doubled).into_iter().filter_map(PackedOption::expand)
            {
                let slot = self.slot(dag, &dag[id], dag.ty(id));
                self.slots[slot] = id.into();
            }
        }
    }
}

impl Lowerer<'_> {
    /// Adds a node as it stands. `ty` is legal.
    pub fn add(&mut self, node: Node<Val>, ty: Type) -> Val {
        let node = node.map(|operand| operand.node);
        if node.effect() != Effect::None {
            let id = self.dag.add(node, ty);
            self.note_known_bits(id);
            return Val { node: id, ty };
        }
        let block = self.home(&node);
        let slot = self.context.table.slot(self.dag, &node, ty);
        if let Some(equal) =
            self.context.table.slots[slot].expand().filter(|&equal| self.serves(equal, block))
        {
            return Val { node: equal, ty };
        }
        let id = self.dag.add_in(block, node, ty);
        self.context.table.fill(self.dag, slot, id);
        self.note_known_bits(id);
        Val { node: id, ty }
    }

    /// Adds a node that only stands for others.
    pub(super) fn add_form(&mut self, node: Node<Val>, ty: Type) -> Val {
        Val { node: self.dag.add(node.map(|part| part.node), ty), ty }
    }

    /// A node of this shape that the current block can use, if there is one.
    pub(super) fn existing(&self, node: Node<Val>, ty: Type) -> Option<Val> {
        let slot = self.context.table.slot(self.dag, &node.map(|operand| operand.node), ty);
        let equal = self.context.table.slots[slot].expand()?;
        self.serves(equal, self.dag.current).then_some(Val { node: equal, ty })
    }

    pub(super) fn note_known_bits(&mut self, id: NodeId) {
        let known = &mut self.context.known;
        let bits =
            KnownBits::of(self.dag, &self.dag[id], self.dag.ty(id), self.frame, |id| known[id.index()]);
        // Token factors and forms have no bits, so what fills their places is never read.
        known.resize(id.index() + 1, bits);
    }

    fn serves(&self, id: NodeId, block: BlockId) -> bool {
        let (node, home) = (&self.dag[id], self.dag.block(id));
        home == block || node.is_leaf() || (!self.is_cheap(node) && self.outline.cfg.dominates(home, block))
    }

    fn is_cheap(&self, node: &Node) -> bool {
        match *node {
            Node::Binary { op: BinaryOp::Add | BinaryOp::And | BinaryOp::Shl, rhs, .. } => {
                self.dag[rhs].is_leaf()
            }
            Node::Convert { op, .. } => matches!(op, ConvertOp::Truncate | ConvertOp::ZeroExtend),
            Node::IntCompare { .. } | Node::FloatCompare { .. } | Node::SignExtendFrom { .. } => true,
            _ => false,
        }
    }

    /// The current block, or one before the loops in which the node's operands do not change.
    #[inline]
    fn home(&self, node: &Node) -> BlockId {
        /// Bounds the work for each node in a very deep nest.
        const MOST_LOOPS: usize = 4;

        let mut block = self.dag.current;
        if self.outline.cfg.info(block).loop_header.is_none() || !self.gains_by_hoisting(node) {
            return block;
        }
        let mut latest = 0;
        self.dag.visit_operands_of(node, |operand| {
            if !self.dag[operand].is_leaf() {
                latest = latest.max(self.dag.block(operand));
            }
        });
        for _ in 0..MOST_LOOPS {
            match self.outline.cfg.hoisting_point(block) {
                Some((before, header)) if latest < header => block = before,
                _ => break,
            }
        }
        block
    }

    fn gains_by_hoisting(&self, node: &Node) -> bool {
        match *node {
            // A division must stay behind its checks.
            Node::Binary { op, .. } if op.can_trap() => false,
            // These fold into their users.
            Node::Binary { op: BinaryOp::Add, rhs, .. } => !self.dag[rhs].is_leaf(),
            Node::IntCompare { .. } | Node::FloatCompare { .. } | Node::Overflows { .. } => false,
            _ => !node.is_leaf(),
        }
    }
}
