//! Finds dominance frontiers without listing them all, which can take quadratic space.
//!
//! Number the blocks in a preorder of the dominator tree, so that those which `n` dominates form a range.
//! An edge `x -> y` puts `y` in the frontier of `n` if `x` is in that range and the immediate dominator of
//! `y` is numbered below it. So we sort the edges by source and give each a key: the number of that
//! dominator for the first edge into `y`, and the previous edge's source for the others. The edges from
//! the range whose key is below the range then name each block of the frontier once, and a tree of
//! minimum keys finds each of them in logarithmic time.

use std::ops::Range;

use crate::graph::{Dominators, Graph};

/// The key of an edge that no search finds.
const HIDDEN: u32 = u32::MAX;

pub(super) struct Frontiers {
    /// Each edge's source by its number, and its target.
    edges: Vec<(u32, u32)>,
    /// The second half has the edges' keys. Node `i` of the first is the least of `2i` and `2i + 1`.
    keys: Vec<u32>,
    /// The nodes of the edges that were taken, with their keys.
    taken: Vec<(usize, u32)>,
    pending: Vec<usize>,
}

impl Frontiers {
    /// `preorder` lists the reachable blocks by their numbers.
    pub(super) fn new(successors: &Graph, dominators: &Dominators, preorder: &[u32]) -> Frontiers {
        let mut previous_source = vec![None; successors.node_count()];
        let (mut edges, mut leaves) = (Vec::new(), Vec::new());
        for (&block, source) in preorder.iter().zip(0..) {
            for &target in successors.targets(block) {
                let dominator = dominators.subtree(dominators.parent(target)).start;
                edges.push((source, target));
                leaves.push(previous_source[target as usize].replace(source).unwrap_or(dominator));
            }
        }
        let mut keys = vec![HIDDEN; leaves.len()];
        keys.extend(leaves);
        for node in (1..edges.len()).rev() {
            keys[node] = keys[2 * node].min(keys[2 * node + 1]);
        }
        Frontiers { edges, keys, taken: Vec::new(), pending: Vec::new() }
    }

    /// Visits the frontier of the block that dominates `subtree`. So that overlapping frontiers cost no
    /// more than their union, it may leave out blocks that were visited since the last `restore`.
    /// If `visit` returns false, not even that brings the edge back.
    pub(super) fn take(&mut self, subtree: Range<u32>, mut visit: impl FnMut(u32) -> bool) {
        let first_leaf = self.edges.len();
        let leaf_from = |number| first_leaf + self.edges.partition_point(|&(source, _)| source < number);
        let (mut low, mut high) = (leaf_from(subtree.start), leaf_from(subtree.end));
        while low < high {
            self.pending.extend((low % 2 == 1).then_some(low));
            self.pending.extend((high % 2 == 1).then_some(high - 1));
            (low, high) = (low.div_ceil(2), high / 2);
        }
        while let Some(node) = self.pending.pop() {
            if self.keys[node] >= subtree.start {
                continue;
            }
            if node < first_leaf {
                self.pending.extend([2 * node, 2 * node + 1]);
            } else {
                if visit(self.edges[node - first_leaf].1) {
                    self.taken.push((node, self.keys[node]));
                }
                self.set_key(node, HIDDEN);
            }
        }
    }

    pub(super) fn restore(&mut self) {
        while let Some((node, key)) = self.taken.pop() {
            self.set_key(node, key);
        }
    }

    fn set_key(&mut self, mut node: usize, key: u32) {
        self.keys[node] = key;
        while node > 1 {
            node /= 2;
            self.keys[node] = self.keys[2 * node].min(self.keys[2 * node + 1]);
        }
    }
}
