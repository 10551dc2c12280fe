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

/// How far back a search goes in one list. An equal node that is missed is only made again.
const MOST_CANDIDATES: usize = 12;
/// How many built nodes there are for each list of leaves.
const NODES_PER_BUCKET: usize = 2;
const FEWEST_BUCKETS: usize = 16;

/// Finds the latest node of a shape.
///
/// Equal nodes have the same newest operand, so each node is listed under that one. It was most
/// likely just made, and so a search stays in the cache however large the function is. Only nodes
/// with no operand are hashed.
#[derive(Default)]
pub struct NodeTable {
    buckets: Vec<PackedOption<NodeId>>,
    /// For each node, the last one listed under it.
    last_users: Vec<PackedOption<NodeId>>,
    /// For each node, the one before it in its list.
    previous: Vec<PackedOption<NodeId>>,
}

#[derive(Clone, Copy)]
enum List {
    Bucket(usize),
    UsersOf(NodeId),
}

impl NodeTable {
    pub fn clear(&mut self, built_nodes: usize) {
        refill(
            &mut self.buckets,
            (built_nodes / NODES_PER_BUCKET).max(FEWEST_BUCKETS).next_power_of_two(),
            None.into(),
        );
        refill(&mut self.last_users, built_nodes, None.into());
        refill(&mut self.previous, built_nodes, None.into());
    }

    #[inline]
    fn list_for(&self, dag: &Dag, node: &Node, ty: Type) -> List {
        let mut newest = None;
        dag.visit_operands_of(node, |operand| newest = newest.max(Some(operand)));
        let bucket = || FxBuildHasher.hash_one((node, ty)) as usize & (self.buckets.len() - 1);
        newest.map_or_else(|| List::Bucket(bucket()), List::UsersOf)
    }

    #[inline]
    fn find(&self, dag: &Dag, list: List, node: &Node, ty: Type) -> Option<NodeId> {
        let last = match list {
            List::Bucket(index) => self.buckets[index],
            List::UsersOf(operand) => *self.last_users.get(operand.index())?,
        };
        std::iter::successors(last.expand(), |id| self.previous[id.index()].expand())
            .take(MOST_CANDIDATES)
            .find(|&id| dag.ty(id) == ty && is_same(dag, &dag[id], node))
    }

    #[inline]
    fn insert(&mut self, list: List, id: NodeId) {
        if self.previous.len() <= id.index() {
            self.previous.resize(2 * (id.index() + 1), None.into());
            self.last_users.resize(self.previous.len(), None.into());
        }
        let last = match list {
            List::Bucket(index) => &mut self.buckets[index],
            List::UsersOf(operand) => &mut self.last_users[operand.index()],
        };
        self.previous[id.index()] = std::mem::replace(last, id.into());
    }
}

#[inline]
fn is_same(dag: &Dag, a: &Node, b: &Node) -> bool {
    a == b || matches!((a, b), (Node::Target(a), Node::Target(b)) if a.is_twin_of(b, dag))
}

impl Lowerer<'_> {
    /// Adds a node as it stands. `ty` is legal.
    #[track_caller]
    pub fn add(&mut self, node: Node<Val>, ty: Type) -> Val {
        self.trace_addition();
        let node = node.map(|operand| operand.node);
        if node.effect() != Effect::None {
            let id = self.dag.add(node, ty);
            self.note_known_bits(id);
            return Val { node: id, ty };
        }
        let block = self.home(&node);
        let list = self.context.table.list_for(self.dag, &node, ty);
        if let Some(equal) = self.context.table.find(self.dag, list, &node, ty)
            && self.serves(equal, block)
        {
            return Val { node: equal, ty };
        }
        let id = self.dag.add_in(block, node, ty);
        self.context.table.insert(list, id);
        self.note_known_bits(id);
        Val { node: id, ty }
    }

    /// Adds a node that only stands for others.
    pub(super) fn add_form(&mut self, node: Node<Val>, ty: Type) -> Val {
        Val { node: self.dag.add(node.map(|part| part.node), ty), ty }
    }

    /// A node of this shape that the current block can use, if there is one.
    pub(super) fn existing(&self, node: Node<Val>, ty: Type) -> Option<Val> {
        let (table, node) = (&self.context.table, node.map(|operand| operand.node));
        let equal = table.find(self.dag, table.list_for(self.dag, &node, ty), &node, ty)?;
        self.serves(equal, self.dag.current).then_some(Val { node: equal, ty })
    }

    pub(super) fn note_known_bits(&mut self, id: NodeId) {
        let known = &mut self.context.known;
        let bits =
            KnownBits::of(self.dag, &self.dag[id], self.dag.ty(id), self.frame, |id| known[id.index()]);
        // Token factors and forms have no bits, so what fills their places is never read.
        known.resize(id.index() + 1, bits);
    }

    /// Says what is known of a target's node, whose bits the shared rules cannot work out.
    pub fn assume(&mut self, value: Val, bits: KnownBits) {
        let known = &mut self.context.known[value.node.index()];
        *known = known.both(bits);
    }

    /// Keeps what is known of an operation's result once a target's node stands for it.
    pub(super) fn inherit_known_bits(&mut self, value: Val, node: Node<Val>, ty: Type) -> Val {
        let register = self.register_type(ty);
        // Others may leave undefined what the shared rules take for zero, such as the bits above a loaded byte.
        let is_exact = matches!(node, Node::Binary { .. } | Node::Unary { .. } | Node::Select { .. });
        if is_exact && matches!(self.dag[value.node], Node::Target(_)) && self.dag.ty(value.node) == register
        {
            let node = node.map(|operand| operand.node);
            let bits =
                KnownBits::of(self.dag, &node, register, self.frame, |id| self.context.known[id.index()]);
            self.assume(value, bits);
        }
        value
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
            // These fold into their users, but for a symbol, which takes a register or a long field.
            Node::Binary { op: BinaryOp::Add, rhs, .. } => match self.dag[rhs] {
                Node::Address { base, .. } => base.callee().is_some(),
                other => !other.is_leaf(),
            },
            Node::IntCompare { .. } | Node::FloatCompare { .. } | Node::Overflows { .. } => false,
            _ => !node.is_leaf(),
        }
    }
}
