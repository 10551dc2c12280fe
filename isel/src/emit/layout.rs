//! Orders the blocks so that the likely path falls through.
//!
//! Loops are taken from the inside out. Within each, edges join blocks into chains, the most valuable
//! edge first, as Pettis and Hansen do. Then the loop's chains become one, which keeps the loop in one
//! piece while the next level out is ordered. Cold blocks chain only with each other, and come last.
//!
//! Falling through in place of a jump saves more than doing so at a branch, and a branch back is never
//! a fall-through. So `head: branch out; body; jump head` is rotated to `body; head: branch body`.

use std::cmp::Reverse;
use std::ops::Range;

use sedge_ir::graph::refill;

use super::chains::Chains;
use super::flow::{Exit, Flow, HasExit, NO_LOOP, edge_frequency, enclosing_loop, ends_in_copied_return};
use crate::mir::{Allocation, BlockId, Body, MachineFunction};

/// What falling through in place of a jump is worth, against doing so at a branch.
const JUMP_WORTH: f32 = 2.0;

/// An innermost loop is aligned if its header runs this often for each run of the function.
const ALIGNED_FREQUENCY: f32 = 1.0;

/// Sorts in the order in which edges are tried: inner loops have later headers than those round them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    /// The header of the edge's loop, above the bits of its worth, which sort as the float does.
    rank: Reverse<u64>,
    from: Reverse<BlockId>,
    to: BlockId,
}

impl Edge {
    fn level(self) -> BlockId {
        (self.rank.0 >> u32::BITS) as BlockId
    }
}

#[derive(Clone, Copy, Default)]
struct Nesting {
    /// For a header, the first warm block directly inside its loop. Inner headers count as such.
    first_member: Option<BlockId>,
    next_member: Option<BlockId>,
    has_inner_loop: bool,
    is_aligned: bool,
}

#[derive(Default)]
pub struct Layout {
    pub(super) flow: Flow,
    chains: Chains,
    edges: Vec<Edge>,
    nesting: Vec<Nesting>,
}

impl Layout {
    pub fn compute<I: HasExit>(&mut self, function: &MachineFunction<I>, allocation: &Allocation) {
        let body = &function.body;
        self.flow.compute(function, allocation);
        self.chains.reset(body.blocks.len());
        self.join_guarded_arms(function);
        self.collect(body);
        self.edges.sort_unstable();
        let mut tried = 0;
        for level in body.block_ids().rev() {
            while let Some(edge) = self.edges.get(tried).filter(|edge| edge.level() == level) {
                self.chains.try_link(edge.from.0, edge.to);
                tried += 1;
            }
            if level == NO_LOOP || body.blocks[level as usize].loop_header == Some(level) {
                self.gather_loop(body, level);
            }
        }
        // What is still apart is cold.
        for block in body.block_ids() {
            if !self.flow.is_skipped(block) {
                self.chains.append(0, block);
            }
        }
    }

    /// The block that is placed after this one. The entry is first.
    pub(super) fn next(&self, block: BlockId) -> Option<BlockId> {
        self.chains.next(block)
    }

    pub(super) fn is_aligned(&self, block: BlockId) -> bool {
        self.nesting[block as usize].is_aligned
    }

    /// Puts both arms of a short choice straight after its branch, where they can be guarded.
    fn join_guarded_arms<I: HasExit>(&mut self, function: &MachineFunction<I>) {
        let join_of = |arm: BlockId| {
            let Range { start, end } = function.body.blocks[arm as usize].insts;
            let is_short = I::can_guard(&function.insts[start as usize..end as usize - 1]);
            match self.flow[arm].exit {
                Exit::Jump(join) if is_short && !self.flow.is_skipped(arm) && !self.flow[arm].is_cold => {
                    Some(join)
                }
                _ => None,
            }
        };
        for block in function.body.block_ids() {
            if let Exit::Branch { if_true, if_false } = self.flow[block].exit
                && join_of(if_true).is_some_and(|join| join_of(if_false) == Some(join))
            {
                self.chains.try_link(block, if_true);
                self.chains.try_link(if_true, if_false);
            }
        }
    }

    /// Lists the members of each loop, and the edges that could fall through.
    fn collect(&mut self, body: &Body) {
        self.edges.clear();
        refill(&mut self.nesting, body.blocks.len(), Nesting::default());
        for block in body.block_ids().rev() {
            if self.flow.is_skipped(block) {
                continue;
            }
            if !self.flow[block].is_cold {
                let level = &mut self.nesting[enclosing_loop(body, block) as usize];
                level.has_inner_loop |= body.blocks[block as usize].loop_header == Some(block);
                self.nesting[block as usize].next_member = level.first_member.replace(block);
            }
            match self.flow[block].exit {
                Exit::Jump(_) if ends_in_copied_return(body, block) => {}
                Exit::Jump(target) => self.add_edge(body, block, target, true),
                Exit::Branch { if_true, if_false } => {
                    self.add_edge(body, block, if_true, false);
                    self.add_edge(body, block, if_false, false);
                }
                Exit::Indirect | Exit::Return | Exit::Other => {}
            }
        }
    }

    fn add_edge(&mut self, body: &Body, from: BlockId, successor: BlockId, is_jump: bool) {
        let to = self.flow[successor].destination;
        let goes_back = to <= from;
        if (goes_back && !is_jump) || self.flow[from].is_cold != self.flow[to].is_cold {
            return;
        }
        let level = if goes_back {
            body.blocks[to as usize].loop_header.unwrap_or(NO_LOOP)
        } else {
            enclosing_loop(body, to)
        };
        let worth = edge_frequency(body, from, successor) * if is_jump { JUMP_WORTH } else { 1.0 };
        let rank = u64::from(level) << u32::BITS | u64::from(worth.to_bits());
        self.edges.push(Edge { rank: Reverse(rank), from: Reverse(from), to });
    }

    /// Makes one chain of the warm blocks of a loop, or of the function.
    fn gather_loop(&mut self, body: &Body, header: BlockId) {
        let Nesting { mut first_member, has_inner_loop, .. } = self.nesting[header as usize];
        if self.flow[header].is_cold {
            return;
        }
        while let Some(member) = first_member {
            self.chains.append(header, member);
            first_member = self.nesting[member as usize].next_member;
        }
        if header != NO_LOOP && !has_inner_loop && body.blocks[header as usize].frequency >= ALIGNED_FREQUENCY
        {
            let top = self.chains.first(header);
            self.nesting[top as usize].is_aligned = true;
        }
    }
}
