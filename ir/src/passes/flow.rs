//! The reachable blocks of a function, in an order in which definitions come before their uses.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;

use crate::dominance::list_successors;
use crate::graph::{DepthFirst, Dominators, Graph};
use crate::{Block, Function, Inst, Value};

const UNREACHABLE: u32 = u32::MAX;

pub(super) struct Flow {
    /// Reverse postorder.
    pub order: Vec<Block>,
    /// Each block's index in `order`.
    ranks: Vec<u32>,
    successors: Graph,
    predecessors: Graph,
    dominators: OnceCell<Dominators>,
}

impl Flow {
    pub fn of(function: &Function) -> Flow {
        let (mut successors, mut search) = (Graph::default(), DepthFirst::default());
        list_successors(function, &mut successors);
        search.compute(&successors);
        let order: Vec<_> = search.reverse_postorder().map(Block::from_u32).collect();
        let mut reversed = Vec::new();
        for source in search.reverse_postorder() {
            reversed.extend(successors.targets(source).iter().map(|&target| (target, source)));
        }
        let predecessors = Graph::from_edges(function.block_count(), &reversed);
        let mut ranks = vec![UNREACHABLE; function.block_count()];
        for (block, rank) in order.iter().zip(0..) {
            ranks[block.index()] = rank;
        }
        Flow { order, ranks, successors, predecessors, dominators: OnceCell::new() }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.ranks[block.index()] != UNREACHABLE
    }

    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let dominators = self.dominators.get_or_init(|| {
            let mut dominators = Dominators::default();
            dominators.compute(&self.successors, &self.predecessors);
            dominators
        });
        dominators.dominates(a.as_u32(), b.as_u32())
    }

    /// The reachable blocks that lead to a block, once for each edge.
    pub fn predecessors(&self, block: Block) -> impl ExactSizeIterator<Item = Block> {
        self.predecessors.targets(block.as_u32()).iter().map(|&source| Block::from_u32(source))
    }

    /// Whether an edge between reachable blocks goes against the order.
    pub fn leads_back(&self, from: Block, to: Block) -> bool {
        self.ranks[from.index()] >= self.ranks[to.index()]
    }

    /// The predecessors that do not come before a block in the order.
    pub fn latches(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors(block).filter(move |&source| self.leads_back(source, block))
    }

    /// Whether an edge leads back to a block. Every cycle has such a block.
    pub fn is_loop_head(&self, block: Block) -> bool {
        self.latches(block).next().is_some()
    }

    /// What all of a block's predecessors say, if they agree and all come before it.
    pub fn agreed<T: PartialEq>(&self, block: Block, says: impl FnMut(Block) -> T) -> Option<T> {
        if self.is_loop_head(block) {
            return None;
        }
        let mut answers = self.predecessors(block).map(says);
        answers.next().filter(|first| answers.all(|answer| answer == *first))
    }

    /// The reachable instructions, in order.
    pub fn insts(&self, function: &Function) -> impl Iterator<Item = Inst> {
        self.order.iter().flat_map(|&block| function.insts(block)).copied()
    }

    /// Visits each argument on a reachable edge, after the parameter that it is for.
    pub fn visit_arguments(&self, function: &Function, mut visit: impl FnMut(Value, Value)) {
        for edge in self.order.iter().flat_map(|&block| function.edges(terminator(function, block))) {
            for (&param, &arg) in function.params(edge.block).iter().zip(function.list(edge.args)) {
                visit(param, arg);
            }
        }
    }
}

pub(super) fn terminator(function: &Function, block: Block) -> Inst {
    *function.insts(block).last().expect("a verified block has a terminator")
}
