//! Which blocks of a function can use what a block defines.

use crate::graph::{Dominators, Graph};
use crate::{Block, Function};

/// Keeps its memory from one function to the next.
#[derive(Debug, Default)]
pub struct Dominance {
    successors: Graph,
    predecessors: Graph,
    dominators: Dominators,
}

impl Dominance {
    /// Every edge must lead to a block of the function.
    pub fn compute(&mut self, function: &Function) {
        list_successors(function, &mut self.successors);
        self.predecessors.reverse_of(&self.successors);
        self.dominators.compute(&self.successors, &self.predecessors);
    }

    /// Whether a definition in `home` serves a use in `block`. `use_is_first` orders the two if they
    /// share a block. A block that cannot be reached may use anything.
    #[inline]
    pub fn allows(&self, home: Block, block: Block, use_is_first: bool) -> bool {
        let is_dominated = if home == block {
            !use_is_first
        } else {
            self.dominators.dominates(home.as_u32(), block.as_u32())
        };
        is_dominated || !self.dominators.search().is_reachable(block.as_u32())
    }
}

/// Makes a graph that of a function's blocks.
pub fn list_successors(function: &Function, successors: &mut Graph) {
    successors.clear();
    for block in function.blocks() {
        let edges = function.terminator(block).into_iter().flat_map(|inst| function.edges(inst));
        successors.push(edges.map(|edge| edge.block.as_u32()));
    }
}
