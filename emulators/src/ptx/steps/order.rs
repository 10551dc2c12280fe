//! Ranks a function's instructions so that lanes which have diverged meet again as early as they can.
//!
//! The lanes at the lowest rank run first, so each place must rank above all that lead to it, but for jumps back
//! to a loop's header, and a loop must rank below whatever follows it. The order of the text will not do, since
//! compilers move cold blocks to the end. Reverse postorder has the first property. Keeping the members of each
//! loop together, behind its header, adds the second.

use std::slice;

use rustc_hash::FxHashMap;

use crate::ptx::instruction::{Action, Instruction};

pub fn ranks(instructions: &[Instruction]) -> Vec<u32> {
    let search = Search::of(instructions);
    let headers = search.loop_headers();
    // The list of each loop's members is in postorder, so that they pop off a stack in reverse.
    let (mut members, mut waiting) = (vec![Vec::new(); instructions.len()], Vec::new());
    for &index in &search.postorder {
        headers[index].map_or(&mut waiting, |header| &mut members[header]).push(index);
    }
    let (mut ranks, mut next) = (vec![0; instructions.len()], 0..);
    while let Some(index) = waiting.pop() {
        ranks[index] = next.next().expect("it has no end");
        waiting.append(&mut members[index]);
    }
    ranks
}

/// Where control can go.
struct Graph<'a> {
    instructions: &'a [Instruction],
    /// The first jump through each table. The others count as jumps to that one, so that the edges stay few.
    first_users: FxHashMap<*const u32, u32>,
}

impl Graph<'_> {
    fn of(instructions: &[Instruction]) -> Graph<'_> {
        let mut first_users = FxHashMap::default();
        for (index, instruction) in (0..).zip(instructions) {
            if let Action::JumpTable { targets, .. } = &instruction.action {
                first_users.entry(targets.as_ptr()).or_insert(index);
            }
        }
        Graph { instructions, first_users }
    }

    fn successor(&self, index: usize, nth: usize) -> Option<usize> {
        let Instruction { guard, action, .. } = &self.instructions[index];
        let (targets, goes_on) = match action {
            Action::Jump(target) => (slice::from_ref(target), guard.is_some()),
            Action::JumpTable { targets, .. } => match &self.first_users[&targets.as_ptr()] {
                &first if first as usize == index => (&targets[..], guard.is_some()),
                first => (slice::from_ref(first), guard.is_some()),
            },
            Action::Return | Action::Exit | Action::Trap => (&[][..], guard.is_some()),
            _ => (&[][..], true),
        };
        let next = (goes_on && nth == targets.len()).then_some(index + 1);
        targets.get(nth).map(|&target| target as usize).or(next)
    }
}

/// What a depth-first search from the entry finds.
struct Search {
    preorder: Vec<usize>,
    postorder: Vec<usize>,
    /// For each instruction, the places in the preorder of itself and its descendants.
    descendants: Vec<std::ops::Range<usize>>,
    predecessors: Vec<Vec<usize>>,
}

impl Search {
    fn of(instructions: &[Instruction]) -> Search {
        let (mut descendants, mut predecessors) =
            (vec![0..0; instructions.len()], vec![Vec::new(); instructions.len()]);
        let (mut preorder, mut postorder, mut path) = (vec![0], Vec::new(), vec![(0, 0)]);
        let graph = Graph::of(instructions);
        descendants[0] = 0..1;
        while let Some((index, nth)) = path.pop() {
            let Some(next) = graph.successor(index, nth) else {
                descendants[index].end = preorder.len();
                postorder.push(index);
                continue;
            };
            path.push((index, nth + 1));
            predecessors[next].push(index);
            if descendants[next].is_empty() {
                descendants[next] = preorder.len()..preorder.len() + 1;
                preorder.push(next);
                path.push((next, 0));
            }
        }
        Search { preorder, postorder, descendants, predecessors }
    }

    /// The header of the innermost loop around each instruction, apart from the loop that it heads.
    /// Inner loops are found first, by walking back from the jumps to their headers, and then count as their header.
    fn loop_headers(&self) -> Vec<Option<usize>> {
        let mut headers = vec![None; self.predecessors.len()];
        let mut outermost: Vec<usize> = (0..headers.len()).collect();
        for &header in self.preorder.iter().rev() {
            let mut waiting = self.predecessors[header].clone();
            while let Some(mut index) = waiting.pop() {
                while outermost[index] != index {
                    outermost[index] = outermost[outermost[index]];
                    index = outermost[index];
                }
                if index != header && self.descendants[header].contains(&self.descendants[index].start) {
                    (headers[index], outermost[index]) = (Some(header), header);
                    waiting.extend(&self.predecessors[index]);
                }
            }
        }
        headers
    }
}
