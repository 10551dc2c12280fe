//! Turns a switch into jump tables, bit tests and a search tree.
//!
//! Neighbouring keys with one target merge into ranges. Runs of ranges that are dense enough become
//! clusters, each a table or a bit test. A balanced tree of comparisons then finds the cluster.

use rustc_hash::FxHashMap;
use sedge_ir::{BinaryOp, Constant, ConvertOp, EdgeTableData, IntCond, Type, Value};
use smallvec::SmallVec;

use super::Builder;
use super::edges::Edge;
use crate::dag::{Node, NodeId, low_mask, sign_extend};

const FEWEST_RANGES_FOR_TABLE: usize = 4;
const FEWEST_RANGES_FOR_BIT_TEST: usize = 3;
/// A table has at most this many entries for each range that it serves.
const MOST_ENTRIES_PER_RANGE: u64 = 10;
/// Some targets' tables are jumps, and each must reach past the table's end.
const LONGEST_TABLE: u64 = 1 << 13;
/// So many clusters are tested one after another.
const LONGEST_CHAIN: usize = 3;

/// The keys from `low` to `high`, read as signed numbers, and the index of their edge.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    low: i64,
    high: i64,
    edge: usize,
}

impl Case {
    pub fn single(key: i64, edge: usize) -> Case {
        Case { low: key, high: key, edge }
    }
}

/// One less than the number of values from the first key to the last.
fn span(cases: &[Case]) -> u64 {
    cases[cases.len() - 1].high.abs_diff(cases[0].low)
}

struct Switch<'s> {
    value: NodeId,
    edges: &'s [Edge],
    default: Edge,
}

impl Builder<'_> {
    pub(super) fn switch(&mut self, value: Value, table: &EdgeTableData) {
        let (edges, edge_indices) = self.distinct_edges(&table.edges);
        let keyed =
            table.keys.iter().copied().zip(edge_indices[1..].iter().copied()).filter(|&(_, edge)| edge != 0);
        let mut value = self.value(value);
        let bits = self.dag.ty(value).bits();
        let mut cases = Vec::with_capacity(table.keys.len());
        for (key, edge) in keyed {
            if let Some(Constant::Bits(key)) = self.function.constant(key) {
                cases.push(Case::single(sign_extend(key, bits), edge));
            } else {
                let key = self.value(key);
                let matches = self.compare(IntCond::Eq, value, key);
                self.leave_if(matches, edges[edge], 1.0);
            }
        }
        if bits > u64::BITS {
            let too_large = self.compare_with(IntCond::UGt, value, u64::MAX);
            self.leave_if(too_large, edges[0], 1.0);
            value = self.resize(value, Type::I64, ConvertOp::ZeroExtend);
        }
        self.dispatch(value, cases, &edges, edges[0]);
    }

    /// The edges that differ, and for each of the given ones its index among them.
    fn distinct_edges(&mut self, all: &[sedge_ir::Edge]) -> (Vec<Edge>, Vec<usize>) {
        let function = self.function;
        let mut seen = FxHashMap::default();
        let mut distinct = Vec::new();
        let mut index_of = |&edge: &sedge_ir::Edge| {
            // Equal constants need not be one value.
            let args = function.list(edge.args).iter().map(|&arg| function.constant(arg).ok_or(arg));
            *seen.entry((edge.block, args.collect::<SmallVec<[_; 2]>>())).or_insert_with(|| {
                distinct.push(self.edge(edge));
                distinct.len() - 1
            })
        };
        let indices = all.iter().map(&mut index_of).collect();
        (distinct, indices)
    }

    /// Takes the edge if the condition holds, and otherwise goes on in a new block.
    fn leave_if(&mut self, cond: NodeId, edge: Edge, onward_weight: f32) {
        let onward = self.new_block();
        self.branch(cond, edge, Edge::to(onward).weighing(onward_weight));
        self.dag.enter(onward);
    }

    pub(super) fn dispatch(&mut self, value: NodeId, mut cases: Vec<Case>, edges: &[Edge], default: Edge) {
        cases.sort_unstable_by_key(|case| case.low);
        cases.dedup_by(|next, range| {
            let continues = range.edge == next.edge && range.high + 1 == next.low;
            if continues {
                range.high = next.high;
            }
            continues
        });
        let clusters = self.cluster(&cases);
        self.search(&Switch { value, edges, default }, &clusters);
    }

    /// Greedily takes the longest run that is dense at every step.
    fn cluster<'c>(&self, mut cases: &'c [Case]) -> Vec<&'c [Case]> {
        let is_dense = |run: &[Case]| {
            span(run)
                < LONGEST_TABLE.min(MOST_ENTRIES_PER_RANGE * run.len().max(FEWEST_RANGES_FOR_TABLE) as u64)
        };
        let mut clusters = Vec::new();
        while !cases.is_empty() {
            let longest =
                |fits: &dyn Fn(&[Case]) -> bool| (1..=cases.len()).take_while(|&n| fits(&cases[..n])).count();
            let table = if is_dense(cases) { cases.len() } else { longest(&is_dense) };
            let bit_test = longest(&|run| self.is_bit_test(run));
            let length = match (table >= FEWEST_RANGES_FOR_TABLE, bit_test >= FEWEST_RANGES_FOR_BIT_TEST) {
                (true, _) => table.max(bit_test),
                (false, true) => bit_test,
                (false, false) => 1,
            };
            let (cluster, rest) = cases.split_at(length);
            clusters.push(cluster);
            cases = rest;
        }
        clusters
    }

    fn is_bit_test(&self, run: &[Case]) -> bool {
        span(run) < self.shape.layout.pointer_bits.into() && run.iter().all(|case| case.edge == run[0].edge)
    }

    /// Recurses only to the logarithm of the number of clusters.
    fn search(&mut self, switch: &Switch<'_>, clusters: &[&[Case]]) {
        let weight = |clusters: &[&[Case]]| clusters.iter().map(|cluster| cluster.len() as f32).sum::<f32>();
        if clusters.len() > LONGEST_CHAIN {
            let (below, above) = clusters.split_at(clusters.len() / 2);
            let is_below = self.compare_with(IntCond::SLt, switch.value, above[0][0].low as u64);
            let halves = [below, above].map(|half| (half, Edge::to(self.new_block()).weighing(weight(half))));
            self.branch(is_below, halves[0].1, halves[1].1);
            for (half, edge) in halves {
                self.dag.enter(edge.target);
                self.search(switch, half);
            }
            return;
        }
        if clusters.is_empty() {
            return self.jump(switch.default);
        }
        for (index, cluster) in clusters.iter().enumerate() {
            let rest = &clusters[index + 1..];
            if rest.is_empty() {
                self.test_cluster(switch, cluster, switch.default);
            } else {
                let onward = Edge::to(self.new_block()).weighing(weight(rest) + 1.0);
                self.test_cluster(switch, cluster, onward);
                self.dag.enter(onward.target);
            }
        }
    }

    fn test_cluster(&mut self, switch: &Switch<'_>, cluster: &[Case], outside: Edge) {
        let first = cluster[0];
        if span(cluster) == 0 {
            let matches = self.compare_with(IntCond::Eq, switch.value, first.low as u64);
            return self.branch(matches, switch.edges[first.edge], outside);
        }
        let index = self.binary_with(BinaryOp::Sub, switch.value, first.low as u64);
        let is_inside = self.compare_with(IntCond::ULe, index, span(cluster));
        if cluster.len() == 1 {
            return self.branch(is_inside, switch.edges[first.edge], outside);
        }
        let inside = self.new_block();
        self.branch(is_inside, Edge::to(inside).weighing(cluster.len() as f32), outside);
        self.dag.enter(inside);
        let index = self.resize_to_address(index);
        if self.is_bit_test(cluster) {
            self.bit_test(switch, cluster, index)
        } else {
            self.table(switch, cluster, index)
        }
    }

    fn bit_test(&mut self, switch: &Switch<'_>, cluster: &[Case], index: NodeId) {
        let bits = |case: &Case| low_mask((case.high - case.low + 1) as u32) << (case.low - cluster[0].low);
        let members = self.int(self.shape.layout.address_type(), cluster.iter().map(bits).sum());
        let shifted = self.binary(BinaryOp::LShrUnchecked, members, index);
        let bit = self.binary_with(BinaryOp::And, shifted, 1);
        let is_member = self.compare_with(IntCond::Ne, bit, 0);
        self.branch(is_member, switch.edges[cluster[0].edge], switch.default);
    }

    fn table(&mut self, switch: &Switch<'_>, cluster: &[Case], index: NodeId) {
        let mut successors = Vec::new();
        let mut positions = FxHashMap::default();
        let mut position = |edge: Option<usize>| {
            *positions.entry(edge).or_insert_with(|| {
                successors.push(edge.map_or(switch.default, |edge| switch.edges[edge]));
                successors.len() as u32 - 1
            })
        };
        let mut entries = Vec::with_capacity(span(cluster) as usize + 1);
        for case in cluster {
            let offset = |key: i64| key.abs_diff(cluster[0].low) as usize;
            if entries.len() < offset(case.low) {
                entries.resize(offset(case.low), position(None));
            }
            entries.resize(offset(case.high) + 1, position(Some(case.edge)));
        }
        let table = self.outline.jump_tables.push(entries);
        self.exit(Node::JumpTable { index, table }, &successors);
    }
}
