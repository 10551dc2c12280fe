//! Places the checks for an interrupt, so that no code runs for long without passing one.
//!
//! However the blocks are numbered, each cycle has an edge that does not go forwards, so the targets of
//! such edges poll. That covers irreducible loops and indirect jumps too. A cycle through several
//! functions passes a prologue's check of the stack, unless it is made of tail calls, so those poll as well.

use sedge_ir::Block;

use super::{Select, Selector};
use crate::dag::{Node, NodeId};

impl<T: Select> Selector<'_, T> {
    pub(super) fn poll_before_tail_call(&mut self, exit: Option<NodeId>) {
        if let Some(exit) = exit
            && matches!(self.dag[exit], Node::TailCall { .. })
            && !self.frame().makes_calls
        {
            self.poll(self.position(exit));
        }
    }

    pub(super) fn poll_if_in_cycle(&mut self) {
        let predecessors = self.source.outline.cfg.predecessors.targets(self.block);
        if predecessors.iter().any(|&from| from >= self.block) {
            self.poll(self.first_position().unwrap_or(0));
        }
    }

    /// The position of the block's first instruction, if it is a block of the IR.
    fn first_position(&self) -> Option<u32> {
        let (function, number) = (self.function(), self.source.outline.cfg.old_ids()[self.block as usize]);
        let block = ((number as usize) < function.block_count()).then(|| Block::from_u32(number))?;
        Some(function.origin(*function.insts(block).first()?).position)
    }

    fn poll(&mut self, position: u32) {
        self.out.frame.polls = true;
        self.emit(T::poll(position));
        self.give_position(|_| position);
    }
}
