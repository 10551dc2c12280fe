//! Spares an interpreter the check for an interrupt on each instruction that only goes on to the next.
//!
//! Such a loop fetches through a pointer and dispatches on what it finds. A trip that moves the pointer
//! forwards by a small constant needs no check: a run of those is straight-line bytecode, which ends with
//! the memory that holds it. So the checks go on the edges that bring any other pointer, which are the
//! interpreted jumps and the ways into the loop.
//!
//! A compiler may keep the pointer as two parameters, the cursor and the address of the fetch. Then the
//! cursor must move, and the address must follow from it.

use rustc_hash::FxHashMap;
use sedge_ir::BinaryOp;

use crate::cfg::Cfg;
use crate::dag::{Dag, Node, NodeId};
use crate::mir::BlockId;

/// Far below a page, so that a run of fetches steps over no gap in memory.
const LONGEST_STEP: u64 = 256;
/// These bound the work.
const MOST_PARAMS: usize = 16;
const MOST_DEPTH: u32 = 12;

/// The blocks that can poll as they end in place of `header`, if it is an interpreter's and they run less often.
pub fn cheaper_polls(dag: &Dag, cfg: &Cfg, header: BlockId) -> Option<Vec<BlockId>> {
    let dispatches = |&block: &BlockId| {
        dag.exit(block)
            .is_some_and(|exit| matches!(dag[exit], Node::IndirectJump { .. } | Node::JumpTable { .. }))
    };
    // A table is reached through a test of its range.
    if !dispatches(&header) && !cfg.successors.targets(header).iter().any(dispatches) {
        return None;
    }
    let fetch = dag.scheduled(header).iter().find_map(|&id| fetch_address(dag, header, id))?;
    let cost = |blocks: &[BlockId]| blocks.iter().map(|&block| cfg.info(block).frequency).sum::<f32>();
    let cursors = dag.list(dag.blocks[header as usize].params).iter().take(MOST_PARAMS);
    let plans = cursors.map(|&cursor| {
        Search { dag, cfg, header, cursor, known: FxHashMap::default(), polls: Vec::new() }.plan(fetch)
    });
    plans.min_by(|a, b| cost(a).total_cmp(&cost(b))).filter(|plan| cost(plan) < cost(&[header]))
}

/// The parameter of `header` at which, or just past which, a node loads.
fn fetch_address(dag: &Dag, header: BlockId, id: NodeId) -> Option<NodeId> {
    let Node::Load { address, .. } = dag[id] else { return None };
    let base = small_step(dag, address).map_or(address, |(base, _)| base);
    (matches!(dag[base], Node::Param(_)) && dag.block(base) == header).then_some(base)
}

fn small_step(dag: &Dag, id: NodeId) -> Option<(NodeId, u64)> {
    let Node::Binary { op: BinaryOp::Add, lhs, rhs } = dag[id] else { return None };
    Some((lhs, dag.constant(rhs).filter(|&step| step <= LONGEST_STEP)?))
}

/// How far a value is past the cursor, on the paths that pass none of the search's polls.
#[derive(Clone, Copy)]
struct Lead {
    least: u64,
    most: u64,
}

struct Search<'a> {
    dag: &'a Dag,
    cfg: &'a Cfg,
    header: BlockId,
    cursor: NodeId,
    known: FxHashMap<NodeId, Option<Lead>>,
    polls: Vec<BlockId>,
}

impl<'a> Search<'a> {
    fn plan(mut self, fetch: NodeId) -> Vec<BlockId> {
        for ((from, cursor), (_, address)) in self.arguments(self.cursor).zip(self.arguments(fetch)) {
            let moves = self.lead(cursor, MOST_DEPTH).is_some_and(|lead| lead.least > 0);
            if !moves || self.lead(address, MOST_DEPTH).is_none() {
                self.polls.push(from);
            }
        }
        self.polls.sort_unstable();
        self.polls.dedup();
        self.polls
    }

    /// What each predecessor of its block passes for a parameter.
    fn arguments(&self, param: NodeId) -> impl Iterator<Item = (BlockId, NodeId)> + use<'a> {
        let (dag, Node::Param(index)) = (self.dag, self.dag[param]) else {
            unreachable!("it is a parameter")
        };
        let predecessors = self.cfg.predecessors.targets(dag.block(param)).iter();
        predecessors.map(move |&from| (from, dag.list(dag.blocks[from as usize].args)[index as usize]))
    }

    fn lead(&mut self, value: NodeId, depth: u32) -> Option<Lead> {
        if value == self.cursor {
            return Some(Lead { least: 0, most: 0 });
        }
        let depth = depth.checked_sub(1)?;
        if let Some((base, step)) = small_step(self.dag, value) {
            let Lead { least, most } = self.lead(base, depth)?;
            return (most + step <= LONGEST_STEP).then_some(Lead { least: least + step, most: most + step });
        }
        let block = self.dag.block(value);
        let is_inside = block != self.header && self.cfg.info(block).loop_header == Some(self.header);
        if is_inside && matches!(self.dag[value], Node::Param(_)) {
            self.merged_lead(value, depth)
        } else {
            None
        }
    }

    /// Where some edges bring a value that follows from the cursor, the others poll.
    fn merged_lead(&mut self, param: NodeId, depth: u32) -> Option<Lead> {
        if let Some(&lead) = self.known.get(&param) {
            return lead;
        }
        // A value that depends on itself follows from nothing.
        self.known.insert(param, None);
        let leads: Vec<_> = self.arguments(param).map(|(from, arg)| (from, self.lead(arg, depth))).collect();
        let widen = |a: Lead, b: Lead| Lead { least: a.least.min(b.least), most: a.most.max(b.most) };
        let merged = leads.iter().filter_map(|&(_, lead)| lead).reduce(widen)?;
        self.polls.extend(leads.iter().filter(|(_, lead)| lead.is_none()).map(|&(from, _)| from));
        self.known.insert(param, Some(merged));
        Some(merged)
    }
}
