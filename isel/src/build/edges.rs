//! Collects the edges between blocks, and splits those that have nowhere to put their moves.

use std::ops::Range;

use sedge_ir::graph::{Graph, refill};

use crate::cfg::BlockHints;
use crate::dag::{Dag, DagBlock, NodeList};
use crate::mir::BlockId;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub target: BlockId,
    pub args: NodeList,
    /// How likely the edge is, against the others from its block.
    pub weight: f32,
}

impl Edge {
    pub fn to(target: BlockId) -> Edge {
        Edge { target, args: NodeList::new(), weight: 1.0 }
    }

    pub fn weighing(self, weight: f32) -> Edge {
        Edge { weight, ..self }
    }
}

#[derive(Default)]
pub struct Edges {
    edges: Vec<Edge>,
    leaving: Vec<Range<usize>>,
    arriving: Vec<u32>,
}

impl Edges {
    pub fn clear(&mut self, block_count: usize) {
        self.edges.clear();
        refill(&mut self.leaving, block_count, 0..0);
        refill(&mut self.arriving, block_count, 0);
    }

    pub fn add_block(&mut self, dag: &mut Dag, hints: &mut Vec<BlockHints>) -> BlockId {
        dag.blocks.push(DagBlock::default());
        hints.push(BlockHints::default());
        self.leaving.push(0..0);
        self.arriving.push(0);
        self.leaving.len() as BlockId - 1
    }

    /// Gives a block all of its edges.
    pub fn leave(&mut self, block: BlockId, edges: &[Edge]) {
        let start = self.edges.len();
        self.edges.extend_from_slice(edges);
        self.leaving[block as usize] = start..self.edges.len();
        for edge in edges {
            self.arriving[edge.target as usize] += 1;
        }
    }

    /// Writes the graph. Where a block has a choice, an edge that passes arguments or joins others
    /// gets a block of its own. Arguments and weights then move from the edges to the blocks.
    pub fn split(&mut self, dag: &mut Dag, hints: &mut Vec<BlockHints>, graph: &mut Graph) {
        graph.clear();
        while graph.node_count() < self.leaving.len() {
            let block = graph.node_count();
            let leaving = self.leaving[block].clone();
            if let [only] = self.edges[leaving.clone()] {
                dag.blocks[block].args = only.args;
            } else {
                leaving.clone().for_each(|index| self.isolate(index, dag, hints));
            }
            graph.push(self.edges[leaving].iter().map(|edge| edge.target));
        }
    }

    fn isolate(&mut self, index: usize, dag: &mut Dag, hints: &mut Vec<BlockHints>) {
        let edge = self.edges[index];
        if !edge.args.is_empty() || self.arriving[edge.target as usize] > 1 {
            let between = self.add_block(dag, hints);
            self.leave(between, &[edge]);
            self.edges[index].target = between;
        }
        hints[self.edges[index].target as usize].weight = edge.weight;
    }
}
