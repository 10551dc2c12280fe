//! Walks the blocks in their final order, and joins them with as few jumps as it can.
//!
//! A jump to a small block that ends in an indirect jump is replaced by a copy of that block. Each
//! opcode of an interpreter then has its own dispatch, which the processor predicts apart from the
//! others. A frequent jump back to a switch also becomes a copy, with its check of the range, as does one to a short return.

use std::ops::Range;

use super::flow::{Exit, edge_frequency, ends_in_copied_return};
use super::{Cause, Label, Layout, Reason};
use crate::mir::{Allocation, BlockId, Body, Edit, Framing};

/// The most instructions and edits in a block that is copied.
const COPIED_DISPATCH: usize = 16;
const COPIED_RETURN: usize = 5;
/// A copy of a switch must serve this share of its runs, and one of a return this share of the function's.
const SWITCH_SHARE: f32 = 1.0 / 32.0;
const RETURN_SHARE: f32 = 0.2;

/// A target's side of the walk.
pub trait BlockWriter {
    /// Writes the prologue.
    fn make_frame(&mut self);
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
    /// Notes why the code that follows is there. Only the writer of a traced function is told.
    fn note_cause(&mut self, cause: Option<Cause>);

    /// Whether the prologue has run on the way to here. Only a target that has frameless blocks need say.
    fn has_frame(&self) -> bool {
        true
    }
    /// Notes that the code which follows differs from the last in whether it has a frame.
    fn assume_frame(&mut self, _has_frame: bool) {}
}

/// Writes the blocks, with the prologue where they first need it.
pub fn write_blocks(body: &Body, allocation: &Allocation, layout: &Layout, writer: &mut impl BlockWriter) {
    if body.framing(0) == Framing::Framed {
        writer.make_frame();
    }
    let mut walk = Walk { body, allocation, layout, writer, placed: 0 };
    loop {
        let block = walk.placed;
        walk.assume_frame(matches!(body.framing(block), Framing::Framed | Framing::Either));
        walk.contents(block);
        walk.leave(block);
        walk.end_cause();
        let Some(next) = layout.next(block) else { break };
        walk.writer.bind(Label::of_block(next), layout.is_aligned(next));
        walk.placed = next;
    }
    walk.assume_frame(true);
    for skipped in body.block_ids().filter(|&block| layout.flow.is_skipped(block)) {
        writer.alias(Label::of_block(skipped), Label::of_block(layout.flow[skipped].destination));
    }
}

struct Walk<'a, W> {
    body: &'a Body,
    allocation: &'a Allocation,
    layout: &'a Layout,
    writer: &'a mut W,
    /// The block whose place in the layout is being filled.
    placed: BlockId,
}

impl<W: BlockWriter> Walk<'_, W> {
    #[inline]
    fn begin_cause(&mut self, inst: u32, reason: impl Into<Reason>) {
        if self.body.is_traced {
            self.writer.note_cause(Some(Cause { block: self.placed, inst, reason: reason.into() }));
        }
    }

    #[inline]
    fn end_cause(&mut self) {
        if self.body.is_traced {
            self.writer.note_cause(None);
        }
    }

    fn last_inst(&self, block: BlockId) -> u32 {
        self.body.blocks[block as usize].insts.end - 1
    }

    fn jump(&mut self, from: BlockId, to: BlockId) {
        self.begin_cause(self.last_inst(from), Reason::Jump);
        self.writer.jump(Label::of_block(to));
    }

    fn jump_if(&mut self, from: BlockId, when: bool, to: BlockId) {
        let inst = self.last_inst(from);
        self.begin_cause(inst, Reason::Instruction);
        self.writer.branch(inst, when, Label::of_block(to));
    }

    fn assume_frame(&mut self, has_frame: bool) {
        if self.writer.has_frame() != has_frame {
            self.writer.assume_frame(has_frame);
        }
    }

    /// Writes all of a block but the jump or the branch that it may end in.
    fn contents(&mut self, block: BlockId) {
        let Range { start, end } = self.body.blocks[block as usize].insts;
        if self.body.framing(block) == Framing::MakesFrame {
            self.begin_cause(start, Reason::Prologue);
            self.writer.make_frame();
        }
        let flow = &self.layout.flow[block];
        let mut edits = &self.allocation.edits[flow.edits.start as usize..flow.edits.end as usize];
        let written_end = end - u32::from(matches!(flow.exit, Exit::Jump(_) | Exit::Branch { .. }));
        for inst in start..end {
            while let [(before, edit), rest @ ..] = edits
                && *before == inst
            {
                self.begin_cause(inst, *edit);
                self.writer.edit(*edit, inst);
                edits = rest;
            }
            if inst < written_end && !self.allocation.omitted[inst as usize] {
                self.begin_cause(inst, Reason::Instruction);
                self.writer.inst(inst);
            }
        }
    }

    fn leave(&mut self, block: BlockId) {
        match self.layout.flow[block].exit {
            Exit::Jump(target) if ends_in_copied_return(self.body, block) => self.contents(target),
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
            self.jump_if(block, when, taken);
        }
        self.go(block, other);
    }

    fn go(&mut self, from: BlockId, to: BlockId) {
        if self.layout.next(from) == Some(to) {
            return;
        }
        let flow = &self.layout.flow;
        match flow[to].exit {
            _ if flow[from].is_cold => self.jump(from, to),
            Exit::Indirect if self.length(to) <= COPIED_DISPATCH => self.contents(to),
            Exit::Return if self.is_worth_a_return(from, to) => self.contents(to),
            Exit::Branch { if_true, if_false } if self.is_worth_a_switch(from, to, if_true) => {
                self.contents(to);
                self.jump_if(to, false, flow[if_false].destination);
                self.contents(if_true);
            }
            _ => self.jump(from, to),
        }
    }

    fn is_worth_a_return(&self, from: BlockId, to: BlockId) -> bool {
        let length = self.length(to) + self.writer.epilogue_length();
        length == 1 || length <= COPIED_RETURN && self.frequency(from) >= RETURN_SHARE
    }

    /// Whether a jump goes back to a check of a range that leads to a short dispatch.
    fn is_worth_a_switch(&self, from: BlockId, check: BlockId, dispatch: BlockId) -> bool {
        check <= from
            && self.layout.flow[dispatch].exit == Exit::Indirect
            && self.length(check) + self.length(dispatch) <= COPIED_DISPATCH
            && self.frequency(from) >= SWITCH_SHARE * self.frequency(check)
    }

    fn length(&self, block: BlockId) -> usize {
        self.body.blocks[block as usize].insts.len() + self.layout.flow[block].edits.len()
    }

    fn frequency(&self, block: BlockId) -> f32 {
        self.body.blocks[block as usize].frequency
    }
}
