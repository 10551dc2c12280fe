//! Turns a packet's graph into steps.
//!
//! The effects come first, then the values that are written, then the jumps. A node gets its step when
//! something first needs it, so what nothing needs costs nothing. Each result starts in a temporary, and
//! moves to its register at the end of the packet. But if no later step can fault or reads that register,
//! nobody can tell when it was written, and the step writes straight to it.
//!
//! For example, `{ r0 = add(r1,#1); r1 = r0 }` becomes `t = r1 + 1; r1 = r0; r0 = t`.

mod values;

use super::graph::{Effect, Graph, Node};
use super::step::{Action, Detail, Slot, Step};
use crate::memory::Access;
use crate::operations::{Binary, Handle, Place};

/// The steps of every block, and what they refer to.
#[derive(Default)]
pub struct Program {
    pub steps: Vec<Step>,
    pub details: Vec<Detail>,
    /// Room for the scheduler, kept to save allocations.
    homes: Vec<Option<Slot>>,
    held: Vec<Step>,
}

struct Scheduler<'a> {
    graph: &'a Graph,
    steps: &'a mut Vec<Step>,
    details: &'a mut Vec<Detail>,
    /// Where each node that has been computed is.
    homes: &'a mut Vec<Option<Slot>>,
    /// The steps that end the packet: the moves to registers, and then the jumps.
    held: &'a mut Vec<Step>,
    last_temporary: Slot,
}

impl Program {
    pub fn add_packet(&mut self, graph: &Graph) {
        let Program { steps, details, homes, held } = self;
        homes.clear();
        homes.resize(graph.nodes.len(), None);
        Scheduler { graph, steps, details, homes, held, last_temporary: Slot::ZERO }.run();
    }
}

impl Scheduler<'_> {
    fn run(mut self) {
        let start = self.steps.len();
        self.graph.effects.iter().for_each(|&effect| self.effect(effect));
        let last_fault = self.steps.len().saturating_sub(1).max(start);
        for &(register, value) in &self.graph.writes {
            let result = self.slot(value);
            let result = if result.is_temporary() { result } else { self.copy(result) };
            self.held.push(Step { to: register, ..Step::new(Action::Add, &[result], 0) });
        }
        self.graph.jumps.iter().for_each(|&(guard, target)| self.jump(guard, target));
        self.write_early(last_fault);
        self.steps.append(self.held);
    }

    fn effect(&mut self, effect: Effect) {
        let (guard, step) = match effect {
            Effect::Load { place, is_signed, result } => {
                let to = self.temporary();
                self.homes[result.0 as usize] = Some(to);
                (place.guard, Step { to, ..self.access(load_action(place.bytes, is_signed), place) })
            }
            Effect::Store { place, value } => {
                let mut step = self.access(store_action(place.bytes), place);
                step.from[2] = self.slot(value);
                (place.guard, step)
            }
            Effect::Check { place, access } => {
                let action = if access == Access::Store { Action::CheckStore } else { Action::CheckLoad };
                (place.guard, Step { to: Slot(place.bytes.into()), ..self.access(action, place) })
            }
            Effect::Raise { guard, exception } => (guard, self.detailed(Detail::Raise(exception), &[])),
        };
        let test = self.test(guard);
        self.steps.extend(test.into_iter().chain([step]));
    }

    fn access(&mut self, action: Action, place: Place) -> Step {
        match self.graph[place.address] {
            Node::Binary(Binary::Add, base, offset) => self.operate(action, base, offset),
            _ => self.operate_on(action, Slot::ZERO, place.address),
        }
    }

    /// The step that skips the next unless the guard holds, if it may not.
    fn test(&mut self, guard: Handle) -> Option<Step> {
        let is_computed = self.homes[guard.0 as usize].is_some();
        Some(match self.graph[guard] {
            Node::Constant(known) if known & 1 == 1 => return None,
            Node::Binary(comparison, lhs, rhs)
                if !is_computed && let Some(action) = if_action(comparison) =>
            {
                self.operate(action, lhs, rhs)
            }
            _ if let Some(opposite) = self.graph.inverted(guard) => {
                Step::new(Action::IfClear, &[self.slot(opposite)], 0)
            }
            _ => Step::new(Action::IfSet, &[self.slot(guard)], 0),
        })
    }

    /// Jumps follow the writes, so they read copies of the registers that change.
    fn jump(&mut self, guard: Handle, target: Handle) {
        let jump = self.operate_on(Action::Jump, Slot::ZERO, target);
        for mut step in self.test(guard).into_iter().chain([jump]) {
            for slot in &mut step.from {
                if self.graph.writes.iter().any(|(register, _)| register == slot) {
                    *slot = self.copy(*slot);
                }
            }
            self.held.push(step);
        }
    }

    /// Drops each move whose value can be computed in its register, by a step at `earliest` or later.
    fn write_early(&mut self, earliest: usize) {
        for index in (0..self.graph.writes.len()).rev() {
            let Step { to: register, from: [result, ..], .. } = self.held[index];
            let steps = &mut self.steps[earliest..];
            let Some(position) = steps.iter().position(|step| step.to == result) else { continue };
            let (step, later) = steps[position..].split_first_mut().expect("the position is in range");
            let is_read = later.iter().any(|step| step.from.contains(&register));
            if is_read || !result.is_temporary() {
                continue;
            }
            step.to = register;
            self.held.remove(index);
            let reads = later.iter_mut().chain(self.held.iter_mut()).flat_map(|step| &mut step.from);
            reads.filter(|slot| **slot == result).for_each(|slot| *slot = register);
        }
    }
}

fn load_action(bytes: u8, is_signed: bool) -> Action {
    match (bytes, is_signed) {
        (1, true) => Action::LoadI8,
        (1, false) => Action::LoadU8,
        (2, true) => Action::LoadI16,
        (2, false) => Action::LoadU16,
        (4, true) => Action::LoadI32,
        (4, false) => Action::LoadU32,
        _ => Action::Load64,
    }
}

fn store_action(bytes: u8) -> Action {
    match bytes {
        1 => Action::Store8,
        2 => Action::Store16,
        4 => Action::Store32,
        _ => Action::Store64,
    }
}

fn if_action(comparison: Binary) -> Option<Action> {
    Some(match comparison {
        Binary::Equal => Action::IfEqual,
        Binary::NotEqual => Action::IfNotEqual,
        Binary::Greater => Action::IfGreater,
        Binary::NotGreater => Action::IfNotGreater,
        Binary::Above => Action::IfAbove,
        Binary::NotAbove => Action::IfNotAbove,
        _ => return None,
    })
}
