//! Sequences of blocks that can be joined end to start. Each block begins as a chain of its own.

use crate::mir::BlockId;

#[derive(Clone, Copy)]
struct Link {
    next: Option<BlockId>,
    /// An earlier block of the same chain, or for the first block, itself.
    earlier: BlockId,
    /// Kept true only in the first block.
    last: BlockId,
}

#[derive(Default)]
pub(super) struct Chains {
    links: Vec<Link>,
}

impl Chains {
    pub fn reset(&mut self, block_count: usize) {
        self.links.clear();
        self.links.extend((0..block_count as BlockId).map(|block| Link {
            next: None,
            earlier: block,
            last: block,
        }));
    }

    /// The first block of the chain that holds `block`.
    pub fn first(&mut self, mut block: BlockId) -> BlockId {
        loop {
            let earlier = self.links[block as usize].earlier;
            if earlier == block {
                return block;
            }
            // Halving the path keeps later searches short.
            let skip = self.links[earlier as usize].earlier;
            self.links[block as usize].earlier = skip;
            block = skip;
        }
    }

    /// Puts `to` right after `from`, if one ends a chain and the other starts another.
    pub fn try_link(&mut self, from: BlockId, to: BlockId) {
        if self.links[from as usize].next.is_none() && self.links[to as usize].earlier == to {
            self.append(from, to);
        }
    }

    /// Puts the chain that holds `back` after the one that holds `front`, unless they are the same.
    pub fn append(&mut self, front: BlockId, back: BlockId) {
        let (front, back) = (self.first(front), self.first(back));
        if front != back {
            let joint = self.links[front as usize].last;
            self.links[joint as usize].next = Some(back);
            self.links[front as usize].last = self.links[back as usize].last;
            self.links[back as usize].earlier = front;
        }
    }

    pub fn next(&self, block: BlockId) -> Option<BlockId> {
        self.links[block as usize].next
    }
}
