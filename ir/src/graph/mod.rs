//! Control-flow graphs as flat arrays, and their dominators. Both keep their memory for reuse.

mod dominators;

pub use dominators::{DepthFirst, Dominators};

/// A list of successors for each node. Node 0 is the entry.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    ends: Vec<u32>,
    targets: Vec<u32>,
}

impl Graph {
    pub fn clear(&mut self) {
        self.ends.clear();
        self.targets.clear();
    }

    /// Adds the next node.
    pub fn push(&mut self, successors: impl IntoIterator<Item = u32>) {
        // Nested iterators are much faster when they drive the loop.
        successors.into_iter().for_each(|target| self.targets.push(target));
        self.ends.push(self.targets.len() as u32);
    }

    pub fn node_count(&self) -> usize {
        self.ends.len()
    }

    /// The nodes that edges from `node` lead to, once for each edge.
    #[inline]
    pub fn targets(&self, node: u32) -> &[u32] {
        let start = node.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.targets[start as usize..self.ends[node as usize] as usize]
    }

    /// A graph with these edges, each from a node to any number. A node's targets keep their order.
    pub fn from_edges(node_count: usize, edges: &[(u32, u32)]) -> Graph {
        let mut graph = Graph::default();
        graph.fill(node_count, edges.iter().map(|&(source, _)| source), edges.iter().copied());
        graph
    }

    /// Becomes `graph` with every edge turned round, so that `targets` gives predecessors in rising order.
    pub fn reverse_of(&mut self, graph: &Graph) {
        let edges = (0..graph.node_count() as u32)
            .flat_map(|node| graph.targets(node).iter().map(move |&target| (target, node)));
        self.fill(graph.node_count(), graph.targets.iter().copied(), edges);
    }

    /// A counting sort of the edges. `sources` has the source of each, in any order.
    fn fill(
        &mut self,
        node_count: usize,
        sources: impl ExactSizeIterator<Item = u32>,
        edges: impl Iterator<Item = (u32, u32)>,
    ) {
        refill(&mut self.ends, node_count, 0);
        refill(&mut self.targets, sources.len(), 0);
        sources.for_each(|source| self.ends[source as usize] += 1);
        let mut start = 0;
        for end in &mut self.ends {
            start += std::mem::replace(end, start);
        }
        edges.for_each(|(source, target)| {
            let end = &mut self.ends[source as usize];
            self.targets[*end as usize] = target;
            *end += 1;
        });
    }
}

/// Empties a vector and fills it with `len` copies of a value, keeping its memory.
pub fn refill<T: Clone>(vector: &mut Vec<T>, len: usize, value: T) {
    vector.clear();
    vector.resize(len, value);
}
