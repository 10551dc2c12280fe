//! Checks that definitions dominate their uses, where the verifier cannot.
//!
//! Some LLVM instructions leave no instruction behind: an `alloca` becomes a constant, and a cast or an
//! `insertvalue` may only rename other values. So their uses are noted as they are read, and so is each use
//! that comes before its definition, which may prove to be of that kind.

use super::locals::Local;
use crate::graph::{Dominators, Graph};
use crate::{Block, Function};

#[derive(Clone, Copy)]
pub struct Use {
    pub local: Local,
    pub at: u32,
    /// The label of the block that holds the use, or for a phi, of the predecessor.
    pub label: Local,
    /// Whether it would run before the definition, if the two were in one block.
    pub comes_first: bool,
}

/// Keeps its memory from one function to the next.
#[derive(Default)]
pub struct Dominance {
    successors: Graph,
    predecessors: Graph,
    dominators: Dominators,
}

impl Dominance {
    pub fn compute(&mut self, function: &Function) {
        self.successors.clear();
        for block in function.blocks() {
            let edges = function.terminator(block).into_iter().flat_map(|inst| function.edges(inst));
            self.successors.push(edges.map(|edge| edge.block.as_u32()));
        }
        self.predecessors.reverse_of(&self.successors);
        self.dominators.compute(&self.successors, &self.predecessors);
    }

    /// Whether a definition in `home` serves a use in `block`.
    pub fn allows(&self, home: Block, used: Use, block: Block) -> bool {
        if !self.dominators.search().is_reachable(block.as_u32()) {
            true
        } else if home == block {
            !used.comes_first
        } else {
            self.dominators.search().is_reachable(home.as_u32())
                && self.dominators.dominates(home.as_u32(), block.as_u32())
        }
    }
}
