//! Turns a packet's graph into steps.
//!
//! The effects come first, then the values that are written, then the jumps. A node gets its step when
//! something first needs it, so what nothing needs costs nothing. Each result starts in a temporary, and
//! moves to its register at the end of the packet. Most of those moves are then dropped.
//!
//! For example, `{ r0 = add(r1,#1); r1 = r0 }` becomes `t = r1 + 1; r1 = r0; r0 = t`.

mod moves;
mod temporaries;
mod values;

use super::step::{Action, Slot, Step};
use crate::operations::graph::{Effect, Graph, Node, USUAL_NODES};
use crate::operations::{Binary, Handle, Place};

/// It is kept from one packet to the next, to save allocations.
pub struct Schedule {
    steps: Vec<Step>,
    /// The steps that end the packet: the moves to registers, and then the jumps.
    ending: Vec<Step>,
    /// Where each node that has been computed is.
    homes: Vec<Option<Slot>>,
    temporaries: u16,
}

impl Default for Schedule {
    fn default() -> Schedule {
        let (steps, ending) = (Vec::with_capacity(USUAL_NODES / 2), Vec::with_capacity(USUAL_NODES / 4));
        Schedule { steps, ending, homes: Vec::with_capacity(USUAL_NODES), temporaries: 0 }
    }
}

impl Schedule {
    pub fn packet(&mut self, graph: &Graph) -> &[Step] {
        self.steps.clear();
        self.homes.clear();
        self.homes.resize(graph.nodes.len(), None);
        self.temporaries = 0;
        graph.effects.iter().for_each(|&effect| self.effect(graph, effect));
        let last_effect = self.steps.len().saturating_sub(1);
        // A constant reads no register, so it can wait for those that do.
        let writes =
            |constant| graph.writes.iter().filter(move |write| graph.known(write.1).is_some() == constant);
        for &(register, value) in writes(false).chain(writes(true)) {
            let result = self.slot(graph, value);
            let result = if result.is_temporary() { result } else { self.copy(result) };
            self.ending.push(values::copy_of(result).writing(register.into()));
        }
        graph.jumps.iter().for_each(|&(guard, target)| self.jump(graph, guard, target));
        self.drop_moves(graph.writes.len(), last_effect);
        self.steps.append(&mut self.ending);
        temporaries::fit(&mut self.steps, self.temporaries);
        &self.steps
    }

    fn effect(&mut self, graph: &Graph, effect: Effect) {
        let (guard, step) = match effect {
            Effect::Load { place, is_signed, words } => {
                let mut step = self.access(graph, Action::Load { bytes: place.bytes, is_signed }, place);
                for (to, word) in step.to.iter_mut().zip(words.into_iter().flatten()) {
                    *to = self.temporary();
                    self.homes[word.0 as usize] = Some(*to);
                }
                (place.guard, step)
            }
            Effect::Store { place, words } => {
                let mut step = self.access(graph, Action::Store { bytes: place.bytes }, place);
                for (from, word) in step.from[2..].iter_mut().zip(words.into_iter().flatten()) {
                    *from = self.slot(graph, word);
                }
                (place.guard, step)
            }
            Effect::Check { place, access } => {
                (place.guard, self.access(graph, Action::Check { bytes: place.bytes, access }, place))
            }
            Effect::Raise { guard, exception } => (guard, Step::new(Action::Raise(exception), &[], 0)),
        };
        if let Some(test) = self.test(graph, guard) {
            self.steps.push(test);
        }
        self.steps.push(step);
    }

    fn access(&mut self, graph: &Graph, action: Action, place: Place) -> Step {
        let (base, offset) = match graph[place.address] {
            Node::Binary(Binary::Add, base, offset) => (self.slot(graph, base), offset),
            Node::Constant(address) => return Step::new(action, &[], address as i32),
            _ => return Step::new(action, &[self.slot(graph, place.address)], 0),
        };
        let (index, scale) = match graph[offset] {
            Node::Constant(offset) => return Step::new(action, &[base], offset as i32),
            Node::Binary(Binary::ShiftLeft, index, by) if let Some(by @ 0..32) = graph.known(by) => {
                (index, 1 << by)
            }
            _ => (offset, 1),
        };
        Step::new(action, &[base, self.slot(graph, index)], scale)
    }

    /// The step that skips the next unless the guard holds, if it may not.
    fn test(&mut self, graph: &Graph, guard: Handle) -> Option<Step> {
        if graph.always_holds(guard) {
            return None;
        }
        Some(match (self.comparison(graph, guard), graph.inverted(guard)) {
            (Some((comparison, lhs, rhs)), _) => self.operate(graph, Action::If(comparison), lhs, rhs),
            (_, Some(opposite)) => Step::new(Action::IfBit(false), &[self.slot(graph, opposite)], 0),
            _ => Step::new(Action::IfBit(true), &[self.slot(graph, guard)], 0),
        })
    }

    /// Jumps follow the writes, so they read copies of the registers that change.
    fn jump(&mut self, graph: &Graph, guard: Handle, target: Handle) {
        let jump = self.operate_on(graph, Action::Jump, Slot::ZERO, target);
        for mut step in self.test(graph, guard).into_iter().chain([jump]) {
            for slot in &mut step.from[..2] {
                if graph.writes.iter().any(|&(register, _)| Slot::from(register) == *slot) {
                    *slot = self.copy(*slot);
                }
            }
            self.ending.push(step);
        }
    }
}
