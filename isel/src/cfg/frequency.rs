//! Estimates how often each block runs.
//!
//! A block's frequency flows to its successors in proportion to their weights. A loop runs a fixed
//! number of times for each entry, and the flows that leave it are scaled to add up to the flow that
//! went in. Loops are contiguous, so that sum is known before any block after the loop needs it.

use sedge_ir::graph::refill;

use super::Cfg;
use crate::mir::BlockId;

const TRIP_COUNT: f32 = 10.0;
const LOOP_EXIT_WEIGHT: f32 = 1.0 / 12.0;
const COLD_WEIGHT: f32 = 1.0 / 2048.0;
/// Keeps long chains of branches and deep nests within what a float can sum.
const LOWEST: f32 = 1e-9;
const HIGHEST: f32 = 1e12;
/// Bounds the walk up the nest for each edge that leaves a loop.
const MOST_LOOPS_LEFT: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Flow {
    /// What flows to the block from a predecessor that has a choice.
    chosen: f32,
    /// The outermost loop that this flow leaves.
    leaves: Option<BlockId>,
    /// For a header, the flows into and out of its loop.
    entering: f32,
    leaving: f32,
}

impl Cfg {
    pub(super) fn estimate_frequencies(&mut self) {
        refill(&mut self.flows, self.info.len(), Flow::default());
        self.spread_coldness();
        for block in self.blocks() {
            let mut frequency = self.inflow(block);
            if self.info(block).loop_header == Some(block) {
                self.flows[block as usize].entering = frequency;
                frequency *= TRIP_COUNT;
            }
            self.info[block as usize].frequency = frequency.clamp(LOWEST, HIGHEST);
            if self.successors.targets(block).len() > 1 {
                self.divide_flow(block);
            }
        }
        self.count_loop_calls();
    }

    /// A block that leads only to cold ones is cold.
    fn spread_coldness(&mut self) {
        for block in self.blocks().rev() {
            let successors = self.successors.targets(block);
            if !successors.is_empty() && successors.iter().all(|&to| to > block && self.info(to).hints.cold) {
                self.info[block as usize].hints.cold = true;
            }
        }
    }

    fn inflow(&self, block: BlockId) -> f32 {
        match *self.predecessors.targets(block) {
            [] => 1.0,
            [from] if self.successors.targets(from).len() > 1 => {
                let flow = self.flows[block as usize];
                let left_loop = flow.leaves.map(|header| self.flows[header as usize]);
                left_loop.map_or(flow.chosen, |left| flow.chosen / left.leaving * left.entering)
            }
            // Blocks later in the order still have a frequency of zero.
            ref all => all.iter().map(|&from| self.info(from).frequency).sum(),
        }
    }

    fn divide_flow(&mut self, block: BlockId) {
        let successors = self.successors.targets(block);
        let total: f32 = successors.iter().map(|&to| self.weight(block, to)).sum();
        for &to in successors {
            let chosen = self.info(block).frequency * self.weight(block, to) / total;
            let leaves = self.outermost_loop_left(block, to);
            self.flows[to as usize] = Flow { chosen, leaves, ..Flow::default() };
            if let Some(header) = leaves {
                self.flows[header as usize].leaving += chosen;
            }
        }
    }

    fn weight(&self, from: BlockId, to: BlockId) -> f32 {
        let hints = self.info(to).hints;
        let leaves_loop = self.info(from).loop_header.is_some_and(|header| !self.loop_contains(header, to));
        match (hints.cold, leaves_loop) {
            (true, _) => hints.weight * COLD_WEIGHT,
            (false, true) => hints.weight * LOOP_EXIT_WEIGHT,
            (false, false) => hints.weight,
        }
    }

    fn outermost_loop_left(&self, from: BlockId, to: BlockId) -> Option<BlockId> {
        std::iter::successors(self.info(from).loop_header, |&header| self.info(header).outer_loop)
            .take(MOST_LOOPS_LEFT)
            .take_while(|&header| !self.loop_contains(header, to))
            .last()
    }

    fn count_loop_calls(&mut self) {
        for block in self.blocks().rev() {
            let info = *self.info(block);
            if let Some(header) = info.loop_header.filter(|_| info.hints.has_call) {
                self.info[header as usize].loop_calls += info.frequency;
            }
            if let Some(outer) = info.outer_loop {
                self.info[outer as usize].loop_calls += self.info(block).loop_calls;
            }
        }
    }
}
