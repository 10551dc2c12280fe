//! Compares the dominators with their definition, on random graphs.

use proptest::collection::vec;
use proptest::prelude::*;
use sedge_ir::graph::{Dominators, Graph};

use crate::seeded;

/// Which nodes the entry reaches without passing `avoided`.
fn reached(edges: &[Vec<u32>], avoided: Option<u32>) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; edges.len()], vec![0]);
    while let Some(node) = pending.pop() {
        if Some(node) != avoided && !std::mem::replace(&mut seen[node as usize], true) {
            pending.extend(&edges[node as usize]);
        }
    }
    seen
}

fn check(edges: &[Vec<u32>], successors: &mut Graph, predecessors: &mut Graph, dominators: &mut Dominators) {
    successors.clear();
    edges.iter().for_each(|targets| successors.push(targets.iter().copied()));
    predecessors.reverse_of(successors);
    dominators.compute(successors, predecessors);

    let nodes = 0..edges.len() as u32;
    let reachable = reached(edges, None);
    let avoiding: Vec<_> = nodes.clone().map(|node| reached(edges, Some(node))).collect();
    let dominates = |a: u32, b: u32| !avoiding[a as usize][b as usize];
    let order: Vec<u32> = dominators.search().reverse_postorder().collect();
    assert_eq!(order.len(), reachable.iter().filter(|&&is_reached| is_reached).count());
    for node in nodes.clone() {
        let edges_from = |from: u32| edges[from as usize].iter().filter(|&&to| to == node).map(move |_| from);
        assert_eq!(predecessors.targets(node), nodes.clone().flat_map(edges_from).collect::<Vec<_>>());
        assert_eq!(dominators.search().is_reachable(node), reachable[node as usize]);
    }
    for (place, &node) in order.iter().enumerate() {
        for other in nodes.clone() {
            assert_eq!(dominators.dominates(other, node), dominates(other, node), "{other} over {node}");
        }
        let nearest = order[..place].iter().copied().rfind(|&earlier| dominates(earlier, node));
        assert_eq!(dominators.parent(node), nearest.unwrap_or(node));
        assert_eq!(
            dominators.subtree(node).len(),
            order.iter().filter(|&&below| dominates(node, below)).count()
        );
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    /// Several graphs go through the same memory, so that stale state would show.
    #[test]
    fn dominators_match_their_definition(
        graphs in vec((1..24_u32).prop_flat_map(|size| vec(vec(0..size, 1..4), size as usize)), 3),
    ) {
        let (mut successors, mut predecessors, mut dominators) = Default::default();
        for edges in &graphs {
            check(edges, &mut successors, &mut predecessors, &mut dominators);
        }
    }
}
