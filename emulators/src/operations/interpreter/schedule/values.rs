//! Chooses the step that computes each node.

use super::Schedule;
use crate::operations::graph::{Graph, Node};
use crate::operations::interpreter::step::{Action, Slot, Step};
use crate::operations::{Binary, Field, Handle};

pub fn copy_of(slot: Slot) -> Step {
    Step::new(Action::Binary(Binary::Add), &[slot], 0)
}

impl Schedule {
    /// Where a value is, once the steps that it needs have been added.
    pub(super) fn slot(&mut self, graph: &Graph, value: Handle) -> Slot {
        let index = value.0 as usize;
        if let Some(home) = self.homes[index] {
            return home;
        }
        let step = match graph[value] {
            Node::Register(register) => return register.into(),
            Node::Constant(0) => return Slot::ZERO,
            Node::Constant(constant) => self.constant(constant),
            Node::Unary(operation, value) => {
                Step::new(Action::Unary(operation), &[self.slot(graph, value)], 0)
            }
            Node::Binary(Binary::And, condition, mask)
                if graph.known(mask) == Some(1)
                    && let Some((comparison, lhs, rhs)) = self.comparison(graph, condition) =>
            {
                self.operate(graph, Action::Flag(comparison), lhs, rhs)
            }
            Node::Binary(operation, lhs, rhs) => {
                let (operation, lhs, rhs) = self.comparison(graph, value).unwrap_or((operation, lhs, rhs));
                self.operate(graph, Action::Binary(operation), lhs, rhs)
            }
            Node::Word(Binary::Add, addend, product)
                if let Node::Binary(Binary::Multiply, lhs, rhs) = graph[product] =>
            {
                self.operate_with_third(graph, Action::MultiplyAdd, [lhs, rhs, addend])
            }
            Node::Word(operation, lhs, rhs) => self.operate(graph, Action::Word(operation), lhs, rhs),
            Node::Field(Field::WORD, value) => {
                Step::new(Action::Word(Binary::Add), &[self.slot(graph, value)], 0)
            }
            Node::Field(field, value) => Step::new(Action::Field(field), &[self.slot(graph, value)], 0),
            Node::Select(condition, then, otherwise) => {
                self.operate_with_third(graph, Action::Select, [condition, then, otherwise])
            }
            Node::Call(routine, arguments) => {
                let step = Step::new(Action::Call(routine), &arguments.map(|it| self.slot(graph, it)), 0);
                self.with_second_result(step, value)
            }
            Node::Split(whole) => {
                let step = match graph[whole] {
                    Node::Binary(operation, lhs, rhs) => {
                        self.operate(graph, Action::Split(operation), lhs, rhs)
                    }
                    _ => Step::new(Action::Split(Binary::Add), &[self.slot(graph, whole)], 0),
                };
                self.with_second_result(step, value)
            }
            Node::Second => {
                self.slot(graph, Handle(value.0 - 1));
                return self.slot(graph, value);
            }
            Node::Loaded => unreachable!("a value is loaded before it is used"),
        };
        let home = self.compute(step);
        self.homes[index] = Some(home);
        home
    }

    /// A condition as one comparison, if it is one or its opposite and has not been computed.
    pub(super) fn comparison(&self, graph: &Graph, condition: Handle) -> Option<(Binary, Handle, Handle)> {
        let inverted = graph.inverted(condition);
        let plain = inverted.unwrap_or(condition);
        let Node::Binary(comparison, lhs, rhs) = graph[plain] else { return None };
        let opposite = comparison.opposite().filter(|_| self.homes[plain.0 as usize].is_none())?;
        Some((if inverted.is_some() { opposite } else { comparison }, lhs, rhs))
    }

    pub(super) fn operate(&mut self, graph: &Graph, action: Action, first: Handle, second: Handle) -> Step {
        let first = self.slot(graph, first);
        self.operate_on(graph, action, first, second)
    }

    pub(super) fn operate_on(&mut self, graph: &Graph, action: Action, first: Slot, second: Handle) -> Step {
        match graph.known(second).map(i32::try_from) {
            Some(Ok(number)) => Step::new(action, &[first], number),
            _ => Step::new(action, &[first, self.slot(graph, second)], 0),
        }
    }

    fn operate_with_third(&mut self, graph: &Graph, action: Action, operands: [Handle; 3]) -> Step {
        let mut step = self.operate(graph, action, operands[0], operands[1]);
        step.from[2] = self.slot(graph, operands[2]);
        step
    }

    fn with_second_result(&mut self, mut step: Step, first: Handle) -> Step {
        step.to[1] = self.temporary();
        self.homes[first.0 as usize + 1] = Some(step.to[1]);
        step
    }

    pub(super) fn copy(&mut self, slot: Slot) -> Slot {
        self.compute(copy_of(slot))
    }

    pub(super) fn temporary(&mut self) -> Slot {
        self.temporaries += 1;
        Slot(Slot::ZERO.0 + self.temporaries)
    }

    fn compute(&mut self, step: Step) -> Slot {
        let result = self.temporary();
        self.steps.push(step.writing(result));
        result
    }

    fn constant(&mut self, constant: i64) -> Step {
        let low = Step::new(Action::Binary(Binary::Add), &[], constant as i32);
        match i32::try_from(constant) {
            Ok(_) => low,
            Err(_) => Step::new(Action::Binary(Binary::Join), &[self.compute(low)], (constant >> 32) as i32),
        }
    }
}
