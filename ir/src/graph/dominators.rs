//! A depth-first search, and the dominators that the Semi-NCA algorithm with path compression finds from it.
//! Nothing here recurses.

use super::{Graph, refill};

const UNVISITED: u32 = u32::MAX;

/// A depth-first search from the entry.
#[derive(Clone, Debug, Default)]
pub struct DepthFirst {
    /// For each node, its place in the preorder.
    number: Vec<u32>,
    /// The nodes in preorder, each with its parent's number.
    preorder: Vec<(u32, u32)>,
    postorder: Vec<u32>,
    stack: Vec<(u32, u32)>,
}

impl DepthFirst {
    /// Takes each node's last successor first, so that the first one comes first in reverse postorder.
    pub fn compute(&mut self, successors: &Graph) {
        refill(&mut self.number, successors.node_count(), UNVISITED);
        self.preorder.clear();
        self.postorder.clear();
        self.visit(successors, 0, 0);
        while let Some((node, remaining)) = self.stack.last_mut() {
            let node = *node;
            let Some(next) = remaining.checked_sub(1) else {
                self.postorder.push(node);
                self.stack.pop();
                continue;
            };
            *remaining = next;
            let target = successors.targets(node)[next as usize];
            if !self.is_reachable(target) {
                self.visit(successors, target, self.number[node as usize]);
            }
        }
    }

    fn visit(&mut self, successors: &Graph, node: u32, parent: u32) {
        self.number[node as usize] = self.preorder.len() as u32;
        self.preorder.push((node, parent));
        self.stack.push((node, successors.targets(node).len() as u32));
    }

    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.number[node as usize] != UNVISITED
    }

    /// The reachable nodes, each after all that dominate it.
    pub fn reverse_postorder(&self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator {
        self.postorder.iter().rev().copied()
    }
}

/// What Semi-NCA knows of a node. All fields are preorder numbers.
#[derive(Clone, Copy, Debug)]
struct Vertex {
    ancestor: u32,
    /// The lowest semidominator on the compressed path from here to `ancestor`.
    lowest: u32,
    semidominator: u32,
    dominator: u32,
}

/// A node's place in the dominator tree.
#[derive(Clone, Copy, Debug, Default)]
struct Subtree {
    parent: u32,
    /// The subtree's nodes are numbered `first..first + size`. An unreachable node has size 0.
    first: u32,
    size: u32,
    /// The number that the next child gets.
    next: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Dominators {
    search: DepthFirst,
    vertices: Vec<Vertex>,
    tree: Vec<Subtree>,
    path: Vec<u32>,
}

impl Dominators {
    pub fn compute(&mut self, successors: &Graph, predecessors: &Graph) {
        self.search.compute(successors);
        self.find_semidominators(predecessors);
        for number in 1..self.vertices.len() {
            let Vertex { mut dominator, semidominator, .. } = self.vertices[number];
            while dominator > semidominator {
                dominator = self.vertices[dominator as usize].dominator;
            }
            self.vertices[number].dominator = dominator;
        }
        self.number_tree(successors.node_count());
    }

    pub fn search(&self) -> &DepthFirst {
        &self.search
    }

    /// The nearest node that dominates a reachable one. The entry is its own.
    #[inline]
    pub fn parent(&self, node: u32) -> u32 {
        self.tree[node as usize].parent
    }

    /// Whether every path to the reachable node `b` passes `a`. A node dominates itself.
    #[inline]
    pub fn dominates(&self, a: u32, b: u32) -> bool {
        let a = self.tree[a as usize];
        self.tree[b as usize].first.wrapping_sub(a.first) < a.size
    }

    /// The numbers, in a preorder of the dominator tree, of the nodes that a reachable one dominates.
    pub fn subtree(&self, node: u32) -> std::ops::Range<u32> {
        let Subtree { first, size, .. } = self.tree[node as usize];
        first..first + size
    }

    fn find_semidominators(&mut self, predecessors: &Graph) {
        self.vertices.clear();
        self.vertices.extend(self.search.preorder.iter().zip(0..).map(|(&(_, parent), number)| Vertex {
            ancestor: parent,
            lowest: number,
            semidominator: number,
            dominator: parent,
        }));
        for number in (1..self.vertices.len()).rev() {
            let (node, mut lowest) = self.search.preorder[number];
            for &predecessor in predecessors.targets(node) {
                let from = self.search.number[predecessor as usize];
                if from != UNVISITED {
                    lowest = lowest.min(self.lowest_above(from, number as u32));
                }
            }
            self.vertices[number].semidominator = lowest;
            self.vertices[number].lowest = lowest;
        }
    }

    /// The lowest semidominator on the way up from `from`, through vertices numbered above `current`.
    fn lowest_above(&mut self, from: u32, current: u32) -> u32 {
        let mut top = from;
        while self.vertices[top as usize].ancestor > current {
            self.path.push(top);
            top = self.vertices[top as usize].ancestor;
        }
        let mut above = self.vertices[top as usize];
        while let Some(below) = self.path.pop() {
            let vertex = &mut self.vertices[below as usize];
            vertex.lowest = vertex.lowest.min(above.lowest);
            vertex.ancestor = above.ancestor;
            above = *vertex;
        }
        above.lowest
    }

    fn number_tree(&mut self, node_count: usize) {
        refill(&mut self.tree, node_count, Subtree::default());
        let preorder = &self.search.preorder;
        for (&(node, _), vertex) in preorder.iter().zip(&self.vertices).rev() {
            let parent = preorder[vertex.dominator as usize].0;
            self.tree[node as usize].parent = parent;
            self.tree[node as usize].size += 1;
            if node != parent {
                self.tree[parent as usize].size += self.tree[node as usize].size;
            }
        }
        self.tree[0].next = 1;
        for &(node, _) in &preorder[1..] {
            let Subtree { parent, size, .. } = self.tree[node as usize];
            let first = self.tree[parent as usize].next;
            self.tree[parent as usize].next += size;
            self.tree[node as usize] = Subtree { parent, first, size, next: first + 1 };
        }
    }
}
