//! Finds the natural loops, and an order of the blocks that keeps each loop together.
//!
//! A block heads a loop if it dominates one of its predecessors. Going through the headers from the
//! innermost out, we walk back from those predecessors. A loop that is already known counts as its
//! header alone, so each block is visited once. A cycle with two entries is not a loop.

use sedge_ir::graph::{Dominators, Graph, refill};

use crate::mir::BlockId;

#[derive(Clone, Copy, Debug, Default)]
pub struct Nest {
    pub header: Option<BlockId>,
    /// For a header, the header of the next loop out.
    pub outer: Option<BlockId>,
    /// For a header, the number of blocks in its loop.
    pub size: u32,
    /// The header of some loop further out, which leads to the outermost one known.
    shortcut: Option<BlockId>,
    /// For a header, the number that the next block of its loop gets.
    next_id: BlockId,
}

#[derive(Default)]
pub struct LoopFinder {
    pub old_ids: Vec<BlockId>,
    pub new_ids: Vec<BlockId>,
    nests: Vec<Nest>,
    work: Vec<BlockId>,
}

impl LoopFinder {
    pub fn nest(&self, block: BlockId) -> Nest {
        self.nests[block as usize]
    }

    pub fn find(&mut self, predecessors: &Graph, dominators: &Dominators) {
        let search = dominators.search();
        let reachable_before =
            |block| predecessors.targets(block).iter().copied().filter(|&from| search.is_reachable(from));
        refill(&mut self.nests, predecessors.node_count(), Nest::default());
        for header in search.reverse_postorder().rev() {
            self.work.extend(reachable_before(header).filter(|&from| dominators.dominates(header, from)));
            if self.work.is_empty() {
                continue;
            }
            self.nests[header as usize] = Nest { header: Some(header), size: 1, ..Nest::default() };
            while let Some(block) = self.work.pop() {
                let member = self.outermost(block);
                if member != header {
                    self.adopt(header, member);
                    self.work.extend(reachable_before(member));
                }
            }
        }
        self.number(dominators);
    }

    /// The header of the outermost known loop round a block, or else the block.
    fn outermost(&mut self, mut block: BlockId) -> BlockId {
        while let Some(above) = self.nests[block as usize].shortcut {
            self.nests[block as usize].shortcut = self.nests[above as usize].shortcut.or(Some(above));
            block = above;
        }
        block
    }

    fn adopt(&mut self, header: BlockId, member: BlockId) {
        let nest = &mut self.nests[member as usize];
        nest.shortcut = Some(header);
        match nest.header {
            Some(_) => nest.outer = Some(header),
            None => nest.header = Some(header),
        }
        self.nests[header as usize].size += nest.size.max(1);
    }

    /// Reverse postorder, except that a header reserves the numbers for its whole loop.
    fn number(&mut self, dominators: &Dominators) {
        let order = dominators.search().reverse_postorder();
        refill(&mut self.old_ids, order.len(), 0);
        refill(&mut self.new_ids, self.nests.len(), BlockId::MAX);
        let mut next_outside = 0;
        for block in order {
            let nest = self.nest(block);
            let parent = if nest.header == Some(block) { nest.outer } else { nest.header };
            let next = parent.map_or(&mut next_outside, |header| &mut self.nests[header as usize].next_id);
            let id = std::mem::replace(next, *next + nest.size.max(1));
            self.nests[block as usize].next_id = id + 1;
            self.new_ids[block as usize] = id;
            self.old_ids[id as usize] = block;
        }
    }
}
