//! The selected instructions, and the lowered nodes that each stands for.

use rustc_hash::{FxHashMap, FxHashSet};
use sedge_ir::Block;

use super::graph::{Graph, Vertex};
use super::{Item, Link, Passed, Rule, Selected, Site, notation};
use crate::dag::{Node, NodeId};
use crate::mir::{BlockId, MachineFunction, MachineInst};
use crate::select::trace::{Maker, Purpose};

/// How many nodes one rule is said to have folded. It bounds the search.
const MOST_FOLDED: usize = 32;

/// Finds the nodes that have no instruction of their own, since they are part of another's.
struct Coverage<'a> {
    graph: &'a Graph,
    /// The items that nothing folds, because they have instructions or arrive in a register.
    unfolded: FxHashSet<usize>,
    /// For an item, those that its instruction takes or gives on the side.
    companions: FxHashMap<usize, Vec<usize>>,
}

impl Passed<'_> {
    pub(super) fn selected<I: MachineInst>(
        &self,
        function: &MachineFunction<I>,
        lowered: &Graph,
        owners: &[Block],
    ) -> Vec<Item<Selected>> {
        let coverage = self.coverage(lowered);
        let blocks = function.body.blocks.iter().zip(0..);
        let blocks = blocks.flat_map(|(block, id): (_, BlockId)| block.insts.clone().map(move |_| id));
        let made = function.insts.iter().zip(self.selection.makers.iter().rev());
        let item = |((inst, maker), dag_block): ((&I, &Maker), BlockId)| {
            let root = match maker.purpose {
                Purpose::Node(id) => lowered.index_of_node(id),
                Purpose::Jump => lowered.index(Vertex::Jump(dag_block)),
                Purpose::Other => None,
            };
            let subject = root.map(|root| lowered.items[root].text.clone()).unwrap_or_default();
            Item {
                text: notation::instruction(inst, &self.printer),
                block: Some(owners[dag_block as usize]),
                from: root.map(|root| coverage.of(root)).unwrap_or_default(),
                rules: vec![Rule { action: "select", subject, site: Site::of_rule(maker.site) }],
                detail: Selected { dag_block },
            }
        };
        made.zip(blocks).map(item).collect()
    }

    fn coverage<'g>(&self, graph: &'g Graph) -> Coverage<'g> {
        let selected = self.selection.makers.iter().filter_map(|maker| match maker.purpose {
            Purpose::Node(id) => graph.index_of_node(id),
            Purpose::Jump | Purpose::Other => None,
        });
        let mut coverage = Coverage { graph, unfolded: selected.collect(), companions: FxHashMap::default() };
        self.selection.delegated.iter().for_each(|&(id, maker)| coverage.accompany(id, Some(maker)));
        for &vertex in &graph.vertices {
            let Vertex::Node(id) = vertex else { continue };
            let before = self.lowered.chain(id);
            match self.lowered[id] {
                _ if let Some(source) = (self.alias)(self.lowered, id)
                    && graph.index_of_node(source).is_some_and(|it| coverage.unfolded.contains(&it)) =>
                {
                    coverage.accompany(id, Some(source))
                }
                Node::Param(_) => coverage.accompany(id, None),
                Node::CopyFromReg { .. } | Node::Result => coverage.accompany(id, before),
                _ if let Some(copy) = before.filter(|_| self.lowered.is_glued(id)) => {
                    coverage.accompany(copy, Some(id))
                }
                _ => {}
            }
        }
        coverage
    }
}

impl Coverage<'_> {
    fn accompany(&mut self, companion: NodeId, maker: Option<NodeId>) {
        let Some(companion) = self.graph.index_of_node(companion) else { return };
        self.unfolded.insert(companion);
        if let Some(maker) = maker.and_then(|maker| self.graph.index_of_node(maker)) {
            self.companions.entry(maker).or_default().push(companion);
        }
    }

    /// An item, and all that its instructions do the work of.
    fn of(&self, root: usize) -> Vec<usize> {
        let (mut covered, mut searched) = (vec![root], 0);
        while let Some(&item) = covered.get(searched).filter(|_| covered.len() <= MOST_FOLDED) {
            searched += 1;
            let operands =
                self.graph.items[item].detail.inputs.iter().filter(|(_, link)| *link == Link::Operand);
            let folded = operands.map(|(operand, _)| operand).filter(|it| !self.unfolded.contains(it));
            for &next in folded.chain(self.companions.get(&item).into_iter().flatten()).take(MOST_FOLDED) {
                if !covered.contains(&next) {
                    covered.push(next);
                }
            }
        }
        covered
    }
}
