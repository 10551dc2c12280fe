//! Walks the blocks in their final order, and joins them with as few jumps as it can.
//!
//! A jump to a small block that ends in an indirect jump is replaced by a copy of that block. Each
//! opcode of an interpreter then has its own dispatch, which the processor predicts apart from the
//! others. A jump to a short return is replaced likewise.

use std::ops::Range;

use super::flow::{Exit, edge_frequency};
use super::{Label, Layout};
use crate::mir::{Allocation, BlockId, Body, Edit};

/// The most instructions and edits in a block that is copied.
const COPIED_DISPATCH: usize = 16;
const COPIED_RETURN: usize = 5;

/// A target's side of the walk.
pub trait BlockWriter {
    /// Binds a label here, after padding if it starts a hot loop.
    fn bind(&mut self, label: Label, is_aligned: bool);
    /// Binds a label to where another is.
    fn alias(&mut self, label: Label, bound: Label);
    fn edit(&mut self, edit: Edit, before: u32);
    /// Any instruction but a jump or a branch.
    fn inst(&mut self, inst: u32);
    fn jump(&mut self, target: Label);
    /// Jumps if the condition of the branch `inst` is `when`, and otherwise falls through.
    fn branch(&mut self, inst: u32, when: bool, target: Label);
    /// How many instructions a return adds to undo the frame.
    fn epilogue_length(&self) -> usize;
}

/// Writes the blocks, after the prologue that the writer has written.
pub fn write_blocks(body: &Body, allocation: &Allocation, layout: &Layout, writer: &mut impl BlockWriter) {
    let mut walk = Walk { body, allocation, layout, writer };
    let mut block = 0;
    loop {
        walk.contents(block);
        walk.leave(block);
        let Some(next) = layout.next(block) else { break };
        walk.writer.bind(Label::of_block(next), layout.is_aligned(next));
        block = next;
    }
    for skipped in (0..body.blocks.len() as BlockId).filter(|&block| layout.flow.is_skipped(block)) {
        writer.alias(Label::of_block(skipped), Label::of_block(layout.flow[skipped].destination));
    }
}

struct Walk<'a, W> {
    body: &'a Body,
    allocation: &'a Allocation,
    layout: &'a Layout,
    writer: &'a mut W,
}

impl<W: BlockWriter> Walk<'_, W> {
    /// Writes all of a block but the jump or the branch that it may end in.
    fn contents(&mut self, block: BlockId) {
        let flow = &self.layout.flow[block];
        let Range { start, end } = self.body.blocks[block as usize].insts;
        let mut edits = &self.allocation.edits[flow.edits.start as usize..flow.edits.end as usize];
        let written_end = end - u32::from(matches!(flow.exit, Exit::Jump(_) | Exit::Branch { .. }));
        for inst in start..end {
            while let [(before, edit), rest @ ..] = edits
                && *before == inst
            {
                self.writer.edit(*edit, inst);
                edits = rest;
            }
            if inst < written_end && !self.allocation.omitted[inst as usize] {
                self.writer.inst(inst);
            }
        }
    }

    fn leave(&mut self, block: BlockId) {
        match self.layout.flow[block].exit {
            Exit::Jump(target) => self.go(block, self.layout.flow[target].destination),
            Exit::Branch { if_true, if_false } => self.branch(block, if_true, if_false),
            Exit::Indirect | Exit::Return | Exit::Other => {}
        }
    }

    fn branch(&mut self, block: BlockId, if_true: BlockId, if_false: BlockId) {
        let (on_true, on_false) =
            (self.layout.flow[if_true].destination, self.layout.flow[if_false].destination);
        let when = match self.layout.next(block) {
            Some(next) if next == on_false => true,
            Some(next) if next == on_true => false,
            // The likelier way takes one jump and the other two.
            _ => edge_frequency(self.body, block, if_true) >= edge_frequency(self.body, block, if_false),
        };
        let (taken, other) = if when { (on_true, on_false) } else { (on_false, on_true) };
        if taken != other {
            let inst = self.body.blocks[block as usize].insts.end - 1;
            self.writer.branch(inst, when, Label::of_block(taken));
        }
        self.go(block, other);
    }

    fn go(&mut self, from: BlockId, to: BlockId) {
        if self.layout.next(from) == Some(to) {
            return;
        }
        if !self.layout.flow[from].is_cold && self.is_worth_copying(to) {
            self.contents(to);
        } else {
            self.writer.jump(Label::of_block(to));
        }
    }

    fn is_worth_copying(&self, block: BlockId) -> bool {
        let flow = &self.layout.flow[block];
        let length = self.body.blocks[block as usize].insts.len() + flow.edits.len();
        match flow.exit {
            Exit::Indirect => length <= COPIED_DISPATCH,
            Exit::Return => length + self.writer.epilogue_length() <= COPIED_RETURN,
            Exit::Jump(_) | Exit::Branch { .. } | Exit::Other => false,
        }
    }
}
