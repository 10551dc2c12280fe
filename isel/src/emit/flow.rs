//! What allocation has left of the control flow: which blocks are only a jump, and which are cold.

use std::ops::Range;

use sedge_ir::graph::refill;

use crate::mir::{Allocation, BlockId, Body, Framing, MachineFunction};

/// How a block ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Jump(BlockId),
    Branch {
        if_true: BlockId,
        if_false: BlockId,
    },
    /// A jump to a computed address.
    Indirect,
    Return,
    /// A trap or a tail call.
    Other,
}

pub trait HasExit: Sized {
    /// Asked only of a block's last instruction.
    fn exit(&self) -> Exit;

    /// Whether emission would guard these instructions in place of jumping over them.
    fn can_guard(_insts: &[Self]) -> bool {
        false
    }
}

/// An edge is cold if it is taken this many times less often than its alternative.
const COLD_RATIO: f32 = 64.0;

/// The entry block heads no loop, so its number stands for the function's outermost level.
pub(super) const NO_LOOP: BlockId = 0;

#[derive(Clone)]
pub(super) struct FlowBlock {
    pub exit: Exit,
    /// Its part of `Allocation::edits`.
    pub edits: Range<u32>,
    /// Where a jump to this block should go. That is the block itself, unless it is only a jump.
    pub destination: BlockId,
    pub is_cold: bool,
    /// How often it is entered other than by a back edge.
    entries: f32,
    is_jumped_back_to: bool,
}

#[derive(Default)]
pub(super) struct Flow {
    blocks: Vec<FlowBlock>,
}

impl std::ops::Index<BlockId> for Flow {
    type Output = FlowBlock;

    fn index(&self, block: BlockId) -> &FlowBlock {
        &self.blocks[block as usize]
    }
}

impl Flow {
    pub fn compute<I: HasExit>(&mut self, function: &MachineFunction<I>, allocation: &Allocation) {
        let blank = FlowBlock {
            exit: Exit::Other,
            edits: 0..0,
            destination: 0,
            is_cold: true,
            entries: 0.0,
            is_jumped_back_to: false,
        };
        refill(&mut self.blocks, function.body.blocks.len(), blank);
        self.find_exits_and_edits(function, allocation);
        self.find_destinations(&function.body, allocation);
        self.find_warm_blocks(&function.body);
    }

    pub fn is_skipped(&self, block: BlockId) -> bool {
        self[block].destination != block
    }

    fn find_exits_and_edits<I: HasExit>(&mut self, function: &MachineFunction<I>, allocation: &Allocation) {
        let edits = &allocation.edits;
        let (mut next_inst, mut next_edit) = (0, 0);
        for (flow, block) in self.blocks.iter_mut().zip(&function.body.blocks) {
            if block.insts.start != next_inst {
                next_edit = edits.partition_point(|&(before, _)| before < block.insts.start);
            }
            let count =
                edits[next_edit..].iter().take_while(|&&(before, _)| before < block.insts.end).count();
            flow.edits = next_edit as u32..(next_edit + count) as u32;
            flow.exit = function.insts[block.insts.end as usize - 1].exit();
            (next_inst, next_edit) = (block.insts.end, next_edit + count);
        }
    }

    /// Goes backwards, so a later block's destination is known. The target of a skipped jump back is
    /// kept, which leaves a block in every cycle, and so is a loop's header.
    fn find_destinations(&mut self, body: &Body, allocation: &Allocation) {
        for (block, data) in body.blocks.iter().enumerate().rev() {
            let flow = &self.blocks[block];
            let may_skip = block != 0
                && !flow.is_jumped_back_to
                && data.loop_header != Some(block as BlockId)
                && flow.edits.is_empty()
                && data.framing != Framing::MakesFrame
                && !ends_in_copied_return(body, block as BlockId)
                && (data.insts.start..data.insts.end - 1).all(|inst| allocation.omitted[inst as usize]);
            self.blocks[block].destination = match flow.exit {
                Exit::Jump(target) if may_skip && target as usize > block => self[target].destination,
                Exit::Jump(target) if may_skip => {
                    self.blocks[target as usize].is_jumped_back_to = true;
                    target
                }
                _ => block as BlockId,
            };
        }
    }

    /// A block is warm if a warm block reaches it by an edge that is not cold. The alternative to an
    /// edge is its likeliest sibling, or for one that leaves a loop, all the ways to leave it.
    fn find_warm_blocks(&mut self, body: &Body) {
        self.blocks[0].is_cold = false;
        for block in body.block_ids() {
            if self[block].is_cold {
                continue;
            }
            let successors = body.successors.targets(block);
            let likeliest =
                successors.iter().map(|&next| edge_frequency(body, block, next)).fold(0.0, f32::max);
            let own_loop = body.blocks[block as usize].loop_header.unwrap_or(NO_LOOP);
            for &next in successors.iter().filter(|&&next| next > block) {
                let leaves_loop = enclosing_loop(body, next) != own_loop;
                let alternative = if leaves_loop { self[own_loop].entries.min(likeliest) } else { likeliest };
                let frequency = edge_frequency(body, block, next);
                let next = &mut self.blocks[next as usize];
                next.entries += frequency;
                next.is_cold &= frequency * COLD_RATIO < alternative;
            }
        }
    }
}

/// No edge is critical, so one of its ends runs exactly as often as it does.
pub(super) fn edge_frequency(body: &Body, from: BlockId, to: BlockId) -> f32 {
    body.blocks[from as usize].frequency.min(body.blocks[to as usize].frequency)
}

/// The header of the innermost loop that holds a block, apart from the one that it heads.
pub(super) fn enclosing_loop(body: &Body, block: BlockId) -> BlockId {
    let data = &body.blocks[block as usize];
    if data.loop_header == Some(block) { data.outer_loop } else { data.loop_header }.unwrap_or(NO_LOOP)
}

/// Whether a block has no frame, and jumps to a return that has one where it stands.
pub(super) fn ends_in_copied_return(body: &Body, block: BlockId) -> bool {
    body.framing(block) == Framing::Frameless
        && matches!(*body.successors.targets(block), [next] if body.framing(next) == Framing::Either)
}
