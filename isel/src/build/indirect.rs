//! Indirect jumps, and the addresses of their targets.
//!
//! The moves for an edge go in a block on that edge, so a target's address is really that block's.
//! This fails if two jumps share a target, since it then has two such blocks. In that case the
//! address of the k-th target is the function's own plus k, and each jump is a switch on k. The same
//! serves a target whose blocks have no addresses.

use rustc_hash::FxHashMap;
use sedge_ir::{BinaryOp, Block, Value};

use super::Builder;
use super::edges::Edge;
use super::switches::Case;
use crate::cfg::Cfg;
use crate::dag::{Base, Node};
use crate::mir::{BlockId, CodeAddress};

#[derive(Default)]
pub struct IndirectJumps {
    /// Numbers the targets from 1, since the function's own address is that of any other block.
    numbers: FxHashMap<Block, u32>,
    pub share_targets: bool,
    /// Each real indirect jump's block, with its targets in the order of its successors.
    jumps: Vec<(BlockId, Vec<Block>)>,
}

impl IndirectJumps {
    pub fn note(&mut self, edges: &[sedge_ir::Edge]) {
        // A jump with one target becomes a plain jump, so that target has no block of its own either.
        self.share_targets |= edges.len() == 1;
        for edge in edges {
            let next = self.numbers.len() as u32 + 1;
            self.share_targets |= *self.numbers.entry(edge.block).or_insert(next) != next;
        }
    }

    pub fn addresses(&self, cfg: &Cfg, addresses: &mut Vec<(Block, CodeAddress)>) {
        addresses.clear();
        if self.share_targets {
            addresses.extend(
                self.numbers.iter().map(|(&target, &offset)| (target, CodeAddress { block: 0, offset })),
            );
        }
        for (jump, targets) in &self.jumps {
            let jump = cfg.new_ids()[*jump as usize];
            if cfg.blocks().contains(&jump) {
                let landings =
                    cfg.successors.targets(jump).iter().map(|&block| CodeAddress { block, offset: 0 });
                addresses.extend(targets.iter().copied().zip(landings));
            }
        }
        addresses.sort_unstable_by_key(|&(target, _)| target);
    }
}

impl Builder<'_> {
    pub(super) fn indirect_jump(&mut self, address: Value, targets: &[sedge_ir::Edge]) {
        let address = self.value(address);
        let edges: Vec<Edge> = targets.iter().map(|&edge| self.edge(edge)).collect();
        let Some(&default) = edges.first() else {
            return self.exit(Node::Trap { code: sedge_ir::TrapCode::Unreachable }, &[]);
        };
        if !self.indirect_jumps.share_targets {
            self.indirect_jumps
                .jumps
                .push((self.dag.current, targets.iter().map(|edge| edge.block).collect()));
            return self.exit(Node::IndirectJump { address }, &edges);
        }
        let start =
            self.dag.add(Node::Address { base: Base::Code(0), offset: 0 }, self.shape.layout.address_type());
        let number = self.binary(BinaryOp::Sub, address, start);
        let case = |(target, edge): (&sedge_ir::Edge, usize)| {
            Case::single(self.indirect_jumps.numbers[&target.block].into(), edge)
        };
        let cases = targets.iter().zip(0..).skip(1).map(case).collect();
        self.dispatch(number, cases, &edges, default);
    }
}
