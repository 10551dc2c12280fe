//! Places the checks for an interrupt, so that no code runs for ever without passing one.
//!
//! However the blocks are numbered, each cycle has an edge that does not go forwards, so the targets of
//! such edges poll. That covers irreducible loops and indirect jumps too. A cycle through several
//! functions passes a prologue's check of the stack, unless it is made of tail calls, so those poll as well.

mod cursors;

use sedge_ir::Block;
use sedge_ir::graph::refill;

use super::{Lowered, Select, Selector};
use crate::dag::{Node, NodeId};
use crate::mir::BlockId;

/// The position of a block's poll at either end, if it has one there.
#[derive(Clone, Copy, Default)]
pub struct BlockPolls {
    at_start: Option<u32>,
    at_end: Option<u32>,
}

pub fn plan(source: Lowered<'_>, polls: &mut Vec<BlockPolls>) {
    let cfg = &source.outline.cfg;
    refill(polls, cfg.blocks().len(), BlockPolls::default());
    for block in
        cfg.blocks().filter(|&block| cfg.predecessors.targets(block).iter().any(|&from| from >= block))
    {
        let position = Some(first_position(source, block).unwrap_or(0));
        match cursors::cheaper_polls(source.dag, cfg, block) {
            Some(others) => others.into_iter().for_each(|other| polls[other as usize].at_end = position),
            None => polls[block as usize].at_start = position,
        }
    }
}

/// The position of a block's first instruction, if it is a block of the IR.
fn first_position(Lowered { function, outline, .. }: Lowered<'_>, block: BlockId) -> Option<u32> {
    let number = outline.cfg.old_ids()[block as usize];
    let block = ((number as usize) < function.block_count()).then(|| Block::from_u32(number))?;
    Some(function.origin(*function.insts(block).first()?).position)
}

impl<T: Select> Selector<'_, T> {
    pub(super) fn poll_at_start(&mut self) {
        self.poll(self.context.polls[self.block as usize].at_start);
    }

    pub(super) fn poll_before(&mut self, exit: Option<NodeId>) {
        self.poll(match exit {
            Some(exit) if matches!(self.dag[exit], Node::TailCall { .. }) => {
                (!self.frame().makes_calls).then(|| self.position(exit))
            }
            _ => self.context.polls[self.block as usize].at_end,
        });
    }

    fn poll(&mut self, position: Option<u32>) {
        let Some(position) = position else { return };
        self.give_position(|_| 0);
        self.out.frame.polls = true;
        self.emit(T::poll(position));
        self.give_position(|_| position);
    }
}
