//! Induction variables: values that change by the same amount on each turn of a loop.
//!
//! [`affine`] writes an address as a sum over a loop's counters. With that, [`pointers`] replaces
//! indexing by pointers that step, and [`counts`] hands a loop whose turns are known at its start to the
//! processor. Both read the built DAG and add to the lowered one. A counter that then has no other use
//! is dead, and is dropped like any other node.

mod affine;
mod counts;
mod pointers;

use sedge_ir::BinaryOp;

use crate::cfg::Cfg;
use crate::dag::{Dag, Node, NodeId};
use crate::mir::BlockId;
pub use pointers::Pointers;

/// How many additions may lie between a counter and its next value.
const LONGEST_STEP: usize = 16;

/// A loop of the built DAG with one way in and one way back.
#[derive(Clone, Copy)]
struct Loop<'a> {
    cfg: &'a Cfg,
    built: &'a Dag,
    header: BlockId,
    /// The blocks that jump to the header from outside and from inside.
    before: BlockId,
    back: BlockId,
}

/// A parameter of a loop's header that grows by a constant, modulo its width.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Counter {
    param: NodeId,
    start: NodeId,
    step: u64,
}

impl<'a> Loop<'a> {
    fn headed_by(header: BlockId, cfg: &'a Cfg, built: &'a Dag) -> Option<Loop<'a>> {
        let &[first, second] = cfg.predecessors.targets(header) else { return None };
        let (before, back) = (first.min(second), first.max(second));
        let is_loop = cfg.info(header).loop_header == Some(header) && !cfg.loop_contains(header, before);
        is_loop.then_some(Loop { cfg, built, header, before, back })
    }

    fn contains(self, block: BlockId) -> bool {
        self.cfg.loop_contains(self.header, block)
    }

    fn is_invariant(self, id: NodeId) -> bool {
        self.built[id].is_leaf() || !self.contains(self.built.block(id))
    }

    /// The blocks that run exactly once on each full turn, the last first.
    fn spine(self) -> impl Iterator<Item = BlockId> + use<'a> {
        /// Bounds the work in a deep nest, whose inner blocks are on the way.
        const LONGEST: usize = 64;
        let above = move |&block: &BlockId| (block != self.header).then(|| self.cfg.info(block).dominator);
        let dominators = std::iter::successors(Some(self.back), above).take(LONGEST);
        dominators.filter(move |&block| self.cfg.info(block).loop_header == Some(self.header))
    }

    /// Whether control can come back to a block of the loop other than by a header. The numbering
    /// does not show such cycles as loops, so a block in one may run several times in a turn.
    fn has_stray_cycle(self) -> bool {
        let mut block = self.header + 1;
        while self.contains(block) {
            let next = block + self.cfg.info(block).loop_size.max(1);
            if self.cfg.predecessors.targets(block).iter().any(|&from| from >= next) {
                return true;
            }
            block = next;
        }
        false
    }

    /// A value that is a counter plus a constant.
    fn counter_plus(self, id: NodeId) -> Option<(Counter, u64)> {
        let (param, offset) = self.without_constants(id);
        let Node::Param(index) = self.built[param] else { return None };
        if self.built.block(param) != self.header {
            return None;
        }
        let argument = |from: BlockId| self.built.list(self.built.blocks[from as usize].args)[index as usize];
        let (previous, step) = self.without_constants(argument(self.back));
        (previous == param).then_some((Counter { param, start: argument(self.before), step }, offset))
    }

    /// Takes off the constants that are added to a value, and gives their sum.
    fn without_constants(self, mut id: NodeId) -> (NodeId, u64) {
        let mut sum = 0_u64;
        for _ in 0..LONGEST_STEP {
            let Node::Binary { op, lhs, rhs } = self.built[id] else { break };
            let (rest, amount) = match (op, self.built.constant(lhs), self.built.constant(rhs)) {
                (BinaryOp::Add, _, Some(amount)) => (lhs, amount),
                (BinaryOp::Add, Some(amount), _) => (rhs, amount),
                (BinaryOp::Sub, _, Some(amount)) => (lhs, amount.wrapping_neg()),
                _ => break,
            };
            (id, sum) = (rest, sum.wrapping_add(amount));
        }
        (id, sum)
    }
}
