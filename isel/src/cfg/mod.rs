//! The control-flow graph that both DAGs and the machine function share.
//!
//! Blocks are numbered so that each comes after all that dominate it, and each loop is contiguous.

mod frequency;
mod loops;

use std::ops::Range;

use sedge_ir::graph::{Dominators, Graph};

use crate::mir::BlockId;
use loops::LoopFinder;

/// What is known of how likely a block is to run.
#[derive(Clone, Copy, Debug)]
pub struct BlockHints {
    /// The weight of the edge into the block, against the other edges from the same predecessor.
    /// Critical edges are split, so wherever there is a choice, the block has only that edge.
    pub weight: f32,
    /// The block ends in a trap or makes a call that is marked as rare.
    pub cold: bool,
    pub has_call: bool,
}

impl Default for BlockHints {
    fn default() -> BlockHints {
        BlockHints { weight: 1.0, cold: false, has_call: false }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BlockInfo {
    pub hints: BlockHints,
    /// The nearest block that dominates this one.
    pub dominator: BlockId,
    /// The header of the innermost loop that holds the block. A header is in its own loop.
    pub loop_header: Option<BlockId>,
    /// For a header, the header of the next loop out.
    pub outer_loop: Option<BlockId>,
    /// For a header, the number of blocks in its loop.
    pub loop_size: u32,
    /// For a header, how often its loop makes a call for each run of the function.
    pub loop_calls: f32,
    /// How often the block runs for each run of the function.
    pub frequency: f32,
}

#[derive(Default)]
pub struct Cfg {
    pub successors: Graph,
    pub predecessors: Graph,
    info: Vec<BlockInfo>,
    /// Both in the numbering of the graph that this one was made from.
    dominators: Dominators,
    finder: LoopFinder,
    flows: Vec<frequency::Flow>,
}

impl Cfg {
    /// Analyses a graph with no critical edge, drops its unreachable blocks and numbers the others.
    pub fn compute(&mut self, graph: &Graph, hints: &[BlockHints]) {
        self.predecessors.reverse_of(graph);
        self.dominators.compute(graph, &self.predecessors);
        self.finder.find(&self.predecessors, &self.dominators);

        let new_id = |old: BlockId| self.finder.new_ids[old as usize];
        self.successors.clear();
        self.info.clear();
        for &old in &self.finder.old_ids {
            self.successors.push(graph.targets(old).iter().map(|&target| new_id(target)));
            let nest = self.finder.nest(old);
            self.info.push(BlockInfo {
                hints: hints[old as usize],
                dominator: new_id(self.dominators.parent(old)),
                loop_header: nest.header.map(new_id),
                outer_loop: nest.outer.map(new_id),
                loop_size: nest.size,
                loop_calls: 0.0,
                frequency: 0.0,
            });
        }
        self.predecessors.reverse_of(&self.successors);
        self.estimate_frequencies();
    }

    /// For each block, its number in the graph that this one was made from.
    pub fn old_ids(&self) -> &[BlockId] {
        &self.finder.old_ids
    }

    /// The inverse of [`Cfg::old_ids`]. An unreachable block has a number past the last.
    pub fn new_ids(&self) -> &[BlockId] {
        &self.finder.new_ids
    }

    pub fn blocks(&self) -> Range<BlockId> {
        0..self.info.len() as BlockId
    }

    pub fn info(&self, block: BlockId) -> &BlockInfo {
        &self.info[block as usize]
    }

    pub fn dominates(&self, a: BlockId, b: BlockId) -> bool {
        self.dominators.dominates(self.old_ids()[a as usize], self.old_ids()[b as usize])
    }

    pub fn loop_contains(&self, header: BlockId, block: BlockId) -> bool {
        block.wrapping_sub(header) < self.info(header).loop_size
    }

    /// The block before the innermost loop round `block`, and that loop's header, if work that is
    /// moved there runs less often and its result does not have to live through calls.
    pub fn hoisting_point(&self, block: BlockId) -> Option<(BlockId, BlockId)> {
        /// In a larger loop, registers are too scarce to spend on what can be made again.
        const MOST_BLOCKS: u32 = 64;
        const LEAST_GAIN: f32 = 2.0;

        let header = self.info(block).loop_header?;
        let BlockInfo { dominator, loop_size, loop_calls, .. } = *self.info(header);
        let cost = self.info(dominator).frequency + loop_calls;
        (loop_size <= MOST_BLOCKS && cost * LEAST_GAIN < self.info(block).frequency)
            .then_some((dominator, header))
    }
}
